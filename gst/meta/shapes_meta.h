/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The meta VisionOpsShapes, which holds the shapes of the boxes in a VisionOpsRegions. It has a
 * copy of those boxes. By that the two find each other, and both drop the same boxes when a stock
 * element moves the picture. For this folder only. */
#pragma once

#include "meta/boxes_meta.h"

/* Adds the meta, unless no box has shapes. boxes is the table of the VisionOpsRegions. */
void gst_vops_shapes_meta_write(const GArray *links, GBytes *boxes, GstBuffer *buffer, int width,
                                int height);

/* Gives their shapes to the boxes that were just read from the fields of a VisionOpsRegions, which
 * are the last of the regions. *state starts as NULL for each buffer. */
void gst_vops_shapes_meta_read(GstVopsRegions *regions, const GstStructure *fields,
                               GstBuffer *buffer, gpointer *state);

/* After the last such call: marks the regions as stale if there are shapes that found no boxes. */
void gst_vops_shapes_meta_check_all_read(GstVopsRegions *regions, GstBuffer *buffer,
                                         gpointer state);

gboolean gst_vops_shapes_meta_follow(GstStructure *fields, const GstVopsStockMove *stock);
