/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Moving a mask's pixels: each output takes the id at its centre. */
#pragma once

#include <visionops/resize.h>
#include <visionops/warp.h>

#include "meta/mask.h"

/* Keeps its plans from one mask to the next. Zero is a new one. Masks are in host memory whatever
 * the picture is in, so it has a CPU context of its own. */
typedef struct GstVopsMaskMover {
    VopsContext *context;
    VopsResize *resize;
    VopsResizeParams resize_params;
    VopsWarp *warp;
    VopsWarpParams warp_params;
    double warp_fill;
} GstVopsMaskMover;

void gst_vops_mask_mover_clear(GstVopsMaskMover *mask_mover);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(GstVopsMaskMover, gst_vops_mask_mover_clear)

/* Fills all of dst with the ids of src, whose edges are repeated. The matrix maps src to dst. */
gboolean gst_vops_mask_mover_sample(GstVopsMaskMover *mask_mover, const VopsMatrix *matrix,
                                    const VopsImage *src, const VopsImage *dst, GError **error);

/* Fills dst with the ids of src at the map's positions. */
gboolean gst_vops_mask_mover_remap(GstVopsMaskMover *mask_mover, const VopsImage *map,
                                   const VopsImage *src, const VopsImage *dst, VopsBorder border,
                                   int fill, GError **error);

/* Makes the mask of the output frame, with as many samples to a pixel as the mask had. One that
 * covered only a part of the frame still does, and gets no data if it has left the frame. */
gboolean gst_vops_mask_mover_move(GstVopsMaskMover *mask_mover, const GstVopsMask *mask,
                                  const GstVopsMove *move, GstVopsMask *moved, GError **error);

/* Moves the masks, and paints their ids but the blank ones into an image that covers the output
 * frame at any resolution. Earlier masks lie over later ones. The rest of the image becomes blank.
 */
gboolean gst_vops_mask_mover_flatten(GstVopsMaskMover *mask_mover, const GstVopsMask *masks,
                                     guint count, const GstVopsMove *move, int blank,
                                     const VopsImage *image, GError **error);
