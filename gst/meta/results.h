/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A frame's results: one structure, which rides on the buffer as a meta and goes to the bus. */
#pragma once

#include <gst/gst.h>

#define GST_VOPS_ROI_SUMS_META "VisionOpsRoiSums"
#define GST_VOPS_SCORES_META "VisionOpsScores"

/* A structure named after the element's factory, with frame, timestamp, running-time and duration.
 * buffer may be NULL, for results that belong to no frame. */
GstStructure *gst_vops_results_new(gpointer element, guint64 frame, GstBuffer *buffer,
                                   const GstSegment *segment);

/* Sets a GBytes field, and takes the bytes. */
void gst_vops_results_take_table(GstStructure *results, const char *field, GBytes *table);

/* Puts the fields on a writable buffer, in place of an earlier meta of that name. */
void gst_vops_results_attach(const GstStructure *results, GstBuffer *buffer, const char *meta);
