/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a move does to a box. */
#pragma once

#include "meta/move.h"
#include "model/shapes.h"

/* A move by the matrix between two frames, with all of the output visible. */
GstVopsMove gst_vops_move_new(VopsMatrix matrix, int in_width, int in_height, int out_width,
                              int out_height);

GstVopsMove gst_vops_move_none(int width, int height);
GstVopsMove gst_vops_move_stretch(int in_width, int in_height, int out_width, int out_height);

VopsRoute gst_vops_move_route(const GstVopsMove *move);
void gst_vops_move_set_route(GstVopsMove *move, const VopsRoute *route);

/* As vops_route_roughly. */
VopsMatrix gst_vops_move_roughly(const GstVopsMove *move);

/* The move and then the matrix, to a frame of this size that is all visible. */
GstVopsMove gst_vops_move_then(const GstVopsMove *move, VopsMatrix matrix, int out_width,
                               int out_height);

/* As vops_shapes_follow, into the visible part. */
VopsShapes *gst_vops_move_shapes(const GstVopsMove *move, const VopsShapes *shapes);

/* Whether the whole input is stretched over the whole output, and nothing else. */
gboolean gst_vops_move_is_stretch(const GstVopsMove *move);

/* Whether everything stays where it is. */
gboolean gst_vops_move_is_idle(const GstVopsMove *move);

/* Makes the box the envelope of the quadrangle after the move, clipped. FALSE if it is dropped. */
gboolean gst_vops_move_corners(const GstVopsMove *move, const VopsPoint corners[4], VopsBox *box);

/* Likewise with the box's own corners. */
gboolean gst_vops_move_box(const GstVopsMove *move, VopsBox *box);

/* Tells the element's debug log why the move has dropped the box with this index. */
void gst_vops_log_dropped_box(gpointer element, const GstVopsMove *move, guint index,
                              const VopsBox *box);

/* The pixels whose centres are in the box, however far outside the frame. */
VopsRect gst_vops_box_pixels(const VopsBox *box);

VopsBox gst_vops_box_from_rect(VopsRect rect);
