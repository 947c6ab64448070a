/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "elements/segconfmat/view.h"

#include "frame/pool.h"
#include "meta/name.h"

enum {
    MOST_CAIRO_SIDE = 32767,
};

void gst_vops_view_set_kind(GstVopsView *view, GstVopsViewKind kind)
{
    if (kind == view->kind)
        return;
    vops_pen_clear(&view->pen);
    gst_vops_frame_pool_clear(&view->pool);
    g_clear_pointer(&view->errors, cairo_surface_destroy);
    g_clear_pointer(&view->thumbnails, vops_thumbnails_free);
    view->kind = kind;
}

static cairo_surface_t *panel_picture(const VopsInks *inks, const VopsImage *ids,
                                      const VopsImage *truth)
{
    return vops_mask_picture(inks, ids, truth, VOPS_PANEL_PICTURE_WIDTH, VOPS_PANEL_PICTURE_HEIGHT);
}

/* The surface is kept for as long as the size stays. */
static void paint_errors(GstVopsView *view, const VopsImage *pred, const VopsImage *truth)
{
    const int width = MIN(pred->shape.width, MOST_CAIRO_SIDE);
    const int height = MIN(pred->shape.height, MOST_CAIRO_SIDE);
    if (!view->errors || cairo_image_surface_get_width(view->errors) != width ||
        cairo_image_surface_get_height(view->errors) != height) {
        cairo_surface_destroy(view->errors);
        view->errors = cairo_image_surface_create(CAIRO_FORMAT_RGB24, width, height);
    }
    vops_mask_paint(view->errors, view->inks, pred, truth);
}

void gst_vops_view_note_pair(GstVopsView *view, const VopsEvaluator *evaluator,
                             const VopsImage *truth, cairo_surface_t *photo)
{
    if (gst_vops_view_wants_photos(view)) {
        g_clear_pointer(&view->thumbnails, vops_thumbnails_free);
        view->thumbnails = vops_thumbnails_new(view->inks, photo, truth, &evaluator->last_pred,
                                               VOPS_PHOTO_PANEL_WIDTH, VOPS_PHOTO_PANEL_HEIGHT);
    } else if (view->kind == GST_VOPS_VIEW_ERRORS) {
        paint_errors(view, &evaluator->last_pred, truth);
    } else if (view->kind == GST_VOPS_VIEW_DASHBOARD) {
        cairo_surface_destroy(view->errors);
        view->errors = panel_picture(view->inks, &evaluator->last_pred, truth);
    }
}

static void draw(GstVopsView *view, const VopsEvaluator *evaluator, const VopsImage *pred,
                 cairo_surface_t *surface)
{
    if (view->kind == GST_VOPS_VIEW_ERRORS) {
        memcpy(cairo_image_surface_get_data(surface), cairo_image_surface_get_data(view->errors),
               (gsize)cairo_image_surface_get_stride(surface) *
                   cairo_image_surface_get_height(surface));
        return;
    }
    vops_pen_begin(&view->pen, surface);
    if (view->kind == GST_VOPS_VIEW_MATRIX) {
        vops_draw_matrix(&view->pen, evaluator);
    } else if (view->shows_photos) {
        vops_draw_photo_dashboard(&view->pen, evaluator, view->thumbnails);
    } else {
        cairo_surface_t *picture = panel_picture(view->inks, pred, NULL);
        vops_draw_dashboard(&view->pen, evaluator, picture, view->errors);
        cairo_surface_destroy(picture);
    }
    vops_pen_end(&view->pen);
}

static GstCaps *caps_for(const GstVopsFrame *frame, int width, int height)
{
    int frames = 0, seconds = 1;
    gst_structure_get_fraction(gst_caps_get_structure(frame->caps, 0), "framerate", &frames,
                               &seconds);
    return gst_caps_new_simple("video/x-raw", "format", G_TYPE_STRING, GST_VOPS_VIEW_FORMAT,
                               "width", G_TYPE_INT, width, "height", G_TYPE_INT, height,
                               "framerate", GST_TYPE_FRACTION, frames, seconds,
                               "pixel-aspect-ratio", GST_TYPE_FRACTION, 1, 1, NULL);
}

GstBuffer *gst_vops_view_draw(GstVopsView *view, const VopsEvaluator *evaluator,
                              const GstVopsFrame *frame, const VopsImage *pred, GstCaps **caps,
                              GError **error)
{
    const gboolean is_screen = view->kind != GST_VOPS_VIEW_ERRORS;
    /* Before the first pair nothing is known to be wrong. */
    if (!is_screen && (!view->errors || !evaluator->frame_counts))
        paint_errors(view, pred, pred);
    const int width = is_screen ? VOPS_SCREEN_WIDTH : cairo_image_surface_get_width(view->errors);
    const int height =
        is_screen ? VOPS_SCREEN_HEIGHT : cairo_image_surface_get_height(view->errors);
    GstBuffer *buffer = gst_vops_frame_pool_acquire(&view->pool, (gsize)4 * width * height, error);
    if (!buffer)
        return NULL;
    GstMapInfo map;
    gst_buffer_map(buffer, &map, GST_MAP_WRITE);
    cairo_surface_t *surface =
        cairo_image_surface_create_for_data(map.data, CAIRO_FORMAT_RGB24, width, height, 4 * width);
    draw(view, evaluator, pred, surface);
    cairo_surface_destroy(surface);
    gst_buffer_unmap(buffer, &map);

    gst_buffer_copy_into(buffer, frame->buffer, GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
    if (gst_vops_name_get(frame->buffer))
        gst_vops_name_set(buffer, gst_vops_name_get(frame->buffer));
    *caps = caps_for(frame, width, height);
    return buffer;
}
