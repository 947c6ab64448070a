/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The fuzz targets. Each gives one input to a parser, and then uses the result as an element would,
 * so that what is wrongly accepted shows too. */
#pragma once

#include "util/text.h"

#define NO_OPTIONS (&(VopsTextOptions){0})

typedef struct Input {
    const guint8 *bytes;
    gsize size;
    const char *text; /* the bytes up to the first zero */
} Input;

typedef struct Target {
    const char *name; /* NULL ends a list */
    void (*run)(const Input *input);
} Target;

extern const Target text_targets[], box_targets[], writer_targets[], binary_targets[];

/* Saves the input in the present folder, and gives the name back. */
const char *save_as(const Input *input, const char *name);

/* A parser gives a result or a message, and never both. Clears the error; gives has_result. */
gboolean accepted(gboolean has_result, GError **error);
