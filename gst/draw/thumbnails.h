/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The small pictures of one pair, which the dashboard and the web report show side by side. */
#pragma once

#include "draw/masks.h"

typedef enum VopsThumbnail {
    VOPS_THUMBNAIL_PHOTO,
    VOPS_THUMBNAIL_TRUTH,
    VOPS_THUMBNAIL_PRED,
    VOPS_THUMBNAIL_ERRORS,
    VOPS_THUMBNAILS,
} VopsThumbnail;

/* The room for each picture in the web report. */
#define VOPS_REPORT_PICTURE_SIDE 400

typedef struct VopsThumbnails {
    cairo_surface_t *pictures[VOPS_THUMBNAILS]; /* any may be NULL */
} VopsThumbnails;

/* Draws the pictures as large as the box allows. Takes the photo, which is NULL or has their size.
 */
VopsThumbnails *vops_thumbnails_new(const VopsInks *inks, cairo_surface_t *photo,
                                    const VopsImage *truth, const VopsImage *pred, int most_width,
                                    int most_height);
void vops_thumbnails_free(gpointer thumbnails);
