/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The meta VisionOpsLabels: how a label stream's frame was made, so that a stock element that has
 * since scaled or converted it, and so spoiled its ids, is found out. */
#pragma once

#include <gst/gst.h>

typedef struct GstVopsLabels {
    int width, height;
    int depth;        /* 8 or 16 */
    int ignore_index; /* -1 = none known */
} GstVopsLabels;

gboolean gst_vops_labels_get(GstBuffer *buffer, GstVopsLabels *labels);
void gst_vops_labels_set(GstBuffer *buffer, const GstVopsLabels *labels);

/* labeldec's map and threshold, for reports. The text is the buffer's, and NULL if there is none.
 */
void gst_vops_labels_set_decoding(GstBuffer *buffer, const char *map, double threshold);
const char *gst_vops_labels_get_decoding(GstBuffer *buffer, double *threshold);

/* Fails, with a message that is fit for a warning, if the buffer's meta tells of another frame. */
gboolean gst_vops_labels_check(GstBuffer *buffer, int width, int height, int depth, GError **error);
