/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where a frame's labels lie in the picture that the frame was made from. */
#pragma once

#include "meta/projection.h"

/* A width or height of 0 keeps the shape, and two keep the size. */
void gst_vops_label_size(int *width, int *height, int asked_width, int asked_height);

typedef struct GstVopsWayBack {
    GstVopsProjection projection; /* from the input to the labels */
    GstVopsSource source;         /* the record that the labels get */
} GstVopsWayBack;

/* Plans to bring one item of an input of this size to its source, at the size that is asked for. */
gboolean gst_vops_way_back_plan(GstVopsWayBack *way, GstBuffer *input, int item, int width,
                                int height, int asked_width, int asked_height, GError **error);

/* The id that labels get where the input does not show the source. top is the largest class. */
int gst_vops_void_id(int ignore_index, VopsSampleType type, int top);

/* For labels that stay in the input's coordinates: gives them the item's record, if it has one. */
void gst_vops_way_back_keep(GstBuffer *labels, GstBuffer *input, int item, int width, int height);
