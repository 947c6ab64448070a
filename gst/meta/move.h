/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Taking a frame's metas over to the frame that an element made from it. */
#pragma once

#include <gst/gst.h>
#include <visionops/image.h>

#include "model/route.h"

/* How the picture moved. */
typedef struct GstVopsMove {
    VopsMatrix matrix; /* input to output */
    int in_width, in_height, out_width, out_height;
    VopsRect visible;  /* the part of the output that shows the input; boxes are clipped to it */
    VopsBorder border; /* how the picture was continued past its edges */
    double min_visibility; /* a box with less than this share of its area left is dropped */
    gboolean refits_boxes; /* a box shrinks to its object's mask or polygons */
    int mask_fill;         /* -1 = automatic */
    gboolean one_region;   /* the output is a crop of one box, and carries only that: */
    guint region;          /* its index in gst_vops_regions_boxes */
    /* With the matrix, these make up a VopsRoute. Code that may meet them takes that whole route
     * from gst_vops_move_route, and does not go by the matrix alone. */
    gboolean has_horizon;
    VopsBends bends;
} GstVopsMove;

/* What one element keeps from frame to frame. */
typedef struct GstVopsMover GstVopsMover;

/* Warnings go to the element's bus. */
GstVopsMover *gst_vops_mover_new(GstElement *element);
void gst_vops_mover_free(GstVopsMover *mover);

/* Gives out, which is writable and new, every meta of in that can be right there: boxes and masks
 * moved, the way back to the source extended, metas that do not depend on the geometry copied.
 * A move that changes nothing keeps everything but the metas about memory. */
gboolean gst_vops_mover_carry(GstVopsMover *mover, const GstVopsMove *move, GstBuffer *in,
                              GstBuffer *out, GError **error);

/* The same for a batch that has a move for each item. Each item gets its own way back
 * to the source. Boxes, masks and other metas about geometry have no items, and are left out. */
void gst_vops_carry_to_batch(const GstVopsMove *moves, guint count, GstBuffer *in, GstBuffer *out);
