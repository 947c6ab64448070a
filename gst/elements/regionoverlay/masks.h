/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tinting a frame with its masks. */
#pragma once

#include "elements/regionoverlay/canvas.h"
#include "meta/movemask.h"

/* Gives an id's 0xRRGGBB, or -1 to leave its pixels as they are. */
typedef gint32 (*VopsIdColor)(guint id, gconstpointer data);

/* The masks of one kind. Earlier masks lie over later ones. */
typedef struct VopsMaskLayer {
    const GArray *masks; /* of GstVopsMask; may be empty */
    VopsIdColor color;
    gconstpointer data;
} VopsMaskLayer;

/* Keeps its memory from frame to frame. Zero is a new one. */
typedef struct VopsMaskPainter {
    VopsContext *context;
    GstVopsMaskMover mover;
    GstVopsMask ids[2]; /* room for each layer at the frame's size */
    GstVopsMask shown;  /* room for what the second layer leaves of the first */
} VopsMaskPainter;

void vops_mask_painter_clear(VopsMaskPainter *painter);

/* Tints the pixels of each id, and outlines them. The first layer has the classes, and the second
 * has the objects, which hide them. */
gboolean vops_mask_painter_draw(VopsMaskPainter *painter, const VopsCanvas *canvas,
                                const VopsMaskLayer layers[2], double opacity, int line_width,
                                GError **error);
