/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* labeldec's warnings of what its decoders have found. Each is posted once. */
#pragma once

#include "elements/labeldec/decoder.h"

/* Adds the findings to those that all decoders have met so far, and warns of the new ones.
 * frame is the title of the frame that was decoded last. */
void gst_vops_findings_warn(gpointer element, GstVopsFindings *met, GstVopsFindings findings,
                            const VopsClasses *classes, const char *frame);
