/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Running the plugin's elements inside a program. */
#pragma once

#include "options.h"

/* One side's input. */
typedef struct Source {
    const char *location; /* for foldersrc, unless it is a video */
    gboolean is_video;
    const GArray *files;         /* the VopsListedFile that have partners, if that is known */
    struct Annotated *annotated; /* in place of a location, for a truth that is painted */
} Source;

/* Scores the sources, and gives the JSON report. If the run fails or is interrupted, the error is
 * set, and there may still be an incomplete report. */
char *run_pipeline(const Options *options, const Source sources[2], GError **error);
