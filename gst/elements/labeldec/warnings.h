/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* labeldec's warnings of what its decoders have found. Each is posted once. */
#pragma once

#include "elements/labeldec/decoder.h"

/* Adds the findings to those that all decoders have met so far, and warns of the new ones.
 * frame is the title of the frame that was decoded last. */
void gst_vops_findings_warn(gpointer element, GstVopsFindings *met, GstVopsFindings findings,
                            const VopsClasses *classes, const char *frame);

/* Follows every branch from a source pad, and gives the name of the last element of one that leads
 * to no segconfmat. NULL if there is no such branch. */
char *gst_vops_find_unscored_end(GstPad *source);
