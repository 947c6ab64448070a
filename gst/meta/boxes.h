/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The boxes on a buffer, whichever metas hold them. */
#pragma once

#include <gst/gst.h>

#include "meta/move.h"
#include "model/shapes.h"

typedef struct GstVopsRegions GstVopsRegions;

/* The frame's boxes, each once; there may be none. NULL on failure. */
GstVopsRegions *gst_vops_regions_read(GstBuffer *buffer, int width, int height, GError **error);
void gst_vops_regions_free(GstVopsRegions *regions);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(GstVopsRegions, gst_vops_regions_free)

const VopsBox *gst_vops_regions_boxes(const GstVopsRegions *regions, guint *count);

/* NULL for a box that has none. They last as long as the regions do. */
const VopsShapes *gst_vops_regions_shapes(const GstVopsRegions *regions, guint index);

/* The boxes and their shapes after a move. The element's debug log tells of those that are dropped.
 */
GstVopsRegions *gst_vops_regions_move(GstElement *element, const GstVopsMove *move,
                                      const GstVopsRegions *regions);

/* A box's params of that name, which belong to the buffer; NULL if it has none. */
const GstStructure *gst_vops_regions_params(const GstVopsRegions *regions, guint index,
                                            const char *name);

/* Fails, with a message that is fit for a warning, if the boxes were made for another frame, or
 * another element has dropped some. */
gboolean gst_vops_regions_check(const GstVopsRegions *regions, GError **error);

/* Puts boxes on a writable buffer, after those that it has. shapes is NULL, or has an entry for
 * each box, which may be NULL too. */
gboolean gst_vops_regions_attach(GstBuffer *buffer, int width, int height, const VopsBox *boxes,
                                 VopsShapes *const *shapes, guint count, GError **error);

/* Makes way for a new instance mask on a writable buffer. It removes the earlier ones, and with
 * them the boxes' instance ids, which would stand for other objects in the new mask. */
gboolean gst_vops_regions_remove_instances(GstBuffer *buffer, int width, int height,
                                           GError **error);

/* For each box that can hold params, asks make for a structure and adds it to them, in place of an
 * earlier one of that name. The buffer is the one that the regions were read from, and writable. */
void gst_vops_regions_annotate(GstVopsRegions *regions, GstBuffer *buffer,
                               GstStructure *(*make)(guint index, gpointer data), gpointer data);
