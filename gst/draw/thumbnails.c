/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "draw/thumbnails.h"

/* Over a photo, what is right shows the photo in dim grey, so that one sees what the errors lie on.
 */
static void underlay_photo(cairo_surface_t *errors, cairo_surface_t *photo)
{
    const gsize count = (gsize)cairo_image_surface_get_stride(errors) / sizeof(guint32) *
                        cairo_image_surface_get_height(errors);
    guint32 *pixels = (guint32 *)cairo_image_surface_get_data(errors);
    const guint32 *colours = (const guint32 *)cairo_image_surface_get_data(photo);
    for (gsize i = 0; i < count; i++)
        if (pixels[i] != VOPS_INK_WRONG && pixels[i] != VOPS_INK_IGNORED)
            pixels[i] = 0x242934 + vops_lightness(colours[i] & 0xffffff) * 3 / 5 * 0x010101;
    cairo_surface_mark_dirty(errors);
}

VopsThumbnails *vops_thumbnails_new(const VopsInks *inks, cairo_surface_t *photo,
                                    const VopsImage *truth, const VopsImage *pred, int most_width,
                                    int most_height)
{
    VopsThumbnails *thumbnails = g_new(VopsThumbnails, 1);
    *thumbnails = (VopsThumbnails){{
        [VOPS_THUMBNAIL_PHOTO] = photo,
        [VOPS_THUMBNAIL_TRUTH] = vops_mask_picture(inks, truth, NULL, most_width, most_height),
        [VOPS_THUMBNAIL_PRED] = vops_mask_picture(inks, pred, NULL, most_width, most_height),
        [VOPS_THUMBNAIL_ERRORS] = vops_mask_picture(inks, pred, truth, most_width, most_height),
    }};
    if (photo)
        underlay_photo(thumbnails->pictures[VOPS_THUMBNAIL_ERRORS], photo);
    return thumbnails;
}

void vops_thumbnails_free(gpointer thumbnails)
{
    for (int which = 0; which < VOPS_THUMBNAILS; which++)
        cairo_surface_destroy(((VopsThumbnails *)thumbnails)->pictures[which]);
    g_free(thumbnails);
}
