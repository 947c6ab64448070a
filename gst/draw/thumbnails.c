#include "draw/thumbnails.h"

enum {
    SIDE = 400,
};

static void free_pictures(gpointer data)
{
    cairo_surface_t **pictures = data;
    for (int which = 0; which < VOPS_THUMBNAILS; which++)
        cairo_surface_destroy(pictures[which]);
    g_free(pictures);
}

void vops_thumbnails_draw(VopsWorstFrame *frame, const VopsInks *inks, const VopsImage *truth,
                          const VopsImage *pred)
{
    cairo_surface_t **pictures = g_new0(cairo_surface_t *, VOPS_THUMBNAILS);
    pictures[VOPS_THUMBNAIL_TRUTH] = vops_mask_picture(inks, truth, NULL, SIDE, SIDE);
    pictures[VOPS_THUMBNAIL_PRED] = vops_mask_picture(inks, pred, NULL, SIDE, SIDE);
    pictures[VOPS_THUMBNAIL_ERRORS] = vops_mask_picture(inks, pred, truth, SIDE, SIDE);
    frame->pictures = pictures;
    frame->free_pictures = free_pictures;
}

cairo_surface_t *vops_thumbnail_of(const VopsWorstFrame *frame, VopsThumbnail which)
{
    cairo_surface_t *const *pictures = frame->pictures;
    return pictures ? pictures[which] : NULL;
}
