/* Boxes, their captions and masks, as a drawing to lay over a frame. */
#pragma once

#include <visionops/image.h>

#include "draw/pen.h"
#include "model/shapes.h"

/* Zero is a new one. */
typedef struct VopsOverlay {
    cairo_surface_t *drawing; /* ARGB32 */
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

/* Tints the pixels of each id, and outlines them. The ids are 16 bits deep and of the drawing's
 * size. color gives an id's 0xRRGGBB, or -1 to leave it as it is. */
void vops_overlay_mask(VopsOverlay *overlay, const VopsImage *ids, double opacity,
                       gint32 (*color)(guint id, gconstpointer data), gconstpointer data);

void vops_overlay_box(VopsOverlay *overlay, const VopsBox *box, guint32 rgb);

/* Draws the oriented box, the polygons, and the keypoints with their limbs. A visible keypoint has
 * a light centre, and a hidden one has a dark centre. */
void vops_overlay_shapes(VopsOverlay *overlay, const VopsShapes *shapes, guint32 rgb);

/* Sets a title, with a note under it, where it hides no earlier caption. Either may be empty. Gives
 * FALSE if there is no room. */
gboolean vops_overlay_caption(VopsOverlay *overlay, const VopsBox *box, guint32 rgb,
                              const char *title, const char *note);
