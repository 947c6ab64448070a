/* The small pictures that the web report shows for each of the worst frames. */
#pragma once

#include "draw/masks.h"
#include "scores/totals.h"

typedef enum VopsThumbnail {
    VOPS_THUMBNAIL_TRUTH,
    VOPS_THUMBNAIL_PRED,
    VOPS_THUMBNAIL_ERRORS,
    VOPS_THUMBNAILS,
} VopsThumbnail;

/* Draws the pictures, and gives them to the frame's entry to keep. */
void vops_thumbnails_draw(VopsWorstFrame *frame, const VopsInks *inks, const VopsImage *truth,
                          const VopsImage *pred);

/* NULL if the frame has no such picture. */
cairo_surface_t *vops_thumbnail_of(const VopsWorstFrame *frame, VopsThumbnail which);
