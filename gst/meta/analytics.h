/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GstAnalytics' relation meta: detections, segmentation masks, and all that is related to them.
 * In a build without that library these find nothing. For this folder only. */
#pragma once

#include "meta/boxes_meta.h"
#include "meta/movemask.h"

/* The meta's API type; G_TYPE_NONE without the library. */
GType gst_vops_analytics_api(void);

/* Links each detection to the box that is the same object, or else adds a box for it. */
void gst_vops_analytics_read_boxes(GstVopsRegions *regions, GstBuffer *buffer, int width,
                                   int height);

/* Appends to an array of GstVopsMask. Sets the warning, unless it is set, for one that is
 * malformed. */
void gst_vops_analytics_read_masks(GArray *masks, GstBuffer *buffer, GError **warning);

/* FALSE unless the link is to a detection that is turned. */
gboolean gst_vops_analytics_corners(const GstVopsLink *link, VopsPoint corners[4]);

/* Writes in's relation metas anew on out, with the detections that the moved regions link to.
 * If joins is set, their entries are added to the relation meta that out has, if any. Sets the
 * warning, unless it is set, for an entry that cannot be moved and is left out. */
gboolean gst_vops_analytics_carry(GstVopsMaskMover *mask_mover, const GstVopsMove *move,
                                  const GstVopsRegions *moved, GstBuffer *in, GstBuffer *out,
                                  gboolean joins, GError **warning, GError **error);
