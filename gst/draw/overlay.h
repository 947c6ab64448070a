/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shapes and captions as a drawing to lay over a frame, and upright boxes as bars to fill in it. */
#pragma once

#include <visionops/image.h>

#include "draw/pen.h"
#include "model/shapes.h"

/* A rectangle of one ink, which is a premultiplied 0xAARRGGBB. */
typedef struct VopsBar {
    VopsRect rect;
    guint32 ink;
} VopsBar;

enum {
    VOPS_BARS_PER_BOX = 8
};

/* Zero is a new one. */
typedef struct VopsOverlay {
    cairo_surface_t *drawing; /* ARGB32 */
    /* The drawing is clear outside this. Its edges are at even coordinates or at the frame's. */
    cairo_region_t *touched;
    VopsPen pen;
    GArray *captions; /* of VopsArea: the room that is taken */
    int line_width, text_size;
} VopsOverlay;

/* Starts a clear drawing. A line width or a text size of 0 is chosen to suit the frame. FALSE if
 * the frame is too large. */
gboolean vops_overlay_begin(VopsOverlay *overlay, int width, int height, int line_width,
                            int text_size);
void vops_overlay_end(VopsOverlay *overlay);
void vops_overlay_clear(VopsOverlay *overlay);

/* 0xRRGGBB: bright, and unlike those of nearby numbers. */
guint32 vops_overlay_color(guint64 number);

/* Gives the number of bars that make up the box. They lie inside the frame, and are to be filled in
 * their order. */
int vops_overlay_box(const VopsOverlay *overlay, const VopsBox *box, guint32 rgb,
                     VopsBar bars[VOPS_BARS_PER_BOX]);

/* Draws the oriented box, the polygons, and the keypoints with their limbs. A visible keypoint has
 * a light centre, and a hidden one has a dark centre. */
void vops_overlay_shapes(VopsOverlay *overlay, const VopsShapes *shapes, guint32 rgb);

/* Draws the outline of one polygon. */
void vops_overlay_polygon(VopsOverlay *overlay, const VopsPoint *points, guint count, guint32 rgb);

/* Sets a title, with a note under it, where it hides no earlier caption. Either may be empty. Gives
 * FALSE if there is no room. */
gboolean vops_overlay_caption(VopsOverlay *overlay, const VopsBox *box, guint32 rgb,
                              const char *title, const char *note);
