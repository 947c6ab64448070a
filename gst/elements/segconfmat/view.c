/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "elements/segconfmat/view.h"

#include "frame/pool.h"
#include "meta/name.h"

void gst_vops_view_set_kind(GstVopsView *view, GstVopsViewKind kind)
{
    if (kind == view->kind)
        return;
    vops_pen_clear(&view->pen);
    gst_vops_frame_pool_clear(&view->pool);
    g_clear_pointer(&view->errors, cairo_surface_destroy);
    g_free(view->error_runs.runs);
    view->error_runs = (VopsColorRuns){0};
    g_clear_pointer(&view->thumbnails, vops_thumbnails_free);
    view->kind = kind;
}

static cairo_surface_t *panel_picture(const VopsInks *inks, const VopsImage *ids,
                                      const VopsImage *truth)
{
    return vops_mask_picture(inks, ids, truth, VOPS_PANEL_PICTURE_WIDTH, VOPS_PANEL_PICTURE_HEIGHT);
}

void gst_vops_view_note_pair(GstVopsView *view, const VopsEvaluator *evaluator,
                             const VopsImage *truth, cairo_surface_t *photo)
{
    if (gst_vops_view_wants_photos(view)) {
        g_clear_pointer(&view->thumbnails, vops_thumbnails_free);
        view->thumbnails = vops_thumbnails_new(view->inks, photo, truth, &evaluator->last_pred,
                                               VOPS_PHOTO_PANEL_WIDTH, VOPS_PHOTO_PANEL_HEIGHT);
    } else if (view->kind == GST_VOPS_VIEW_ERRORS) {
        vops_color_runs_of_errors(&view->error_runs, view->inks, evaluator->last_pred, *truth);
    } else if (view->kind == GST_VOPS_VIEW_DASHBOARD) {
        cairo_surface_destroy(view->errors);
        view->errors = panel_picture(view->inks, &evaluator->last_pred, truth);
    }
}

static void draw_screen(GstVopsView *view, const VopsEvaluator *evaluator, const VopsImage *pred,
                        guint8 *pixels)
{
    cairo_surface_t *surface = cairo_image_surface_create_for_data(
        pixels, CAIRO_FORMAT_RGB24, VOPS_SCREEN_WIDTH, VOPS_SCREEN_HEIGHT, 4 * VOPS_SCREEN_WIDTH);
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
    cairo_surface_destroy(surface);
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
    if (!is_screen && (!view->error_runs.runs || !evaluator->frame_counts))
        vops_color_runs_of_errors(&view->error_runs, view->inks, *pred, *pred);
    const int width = is_screen ? VOPS_SCREEN_WIDTH : view->error_runs.width;
    const int height = is_screen ? VOPS_SCREEN_HEIGHT : view->error_runs.height;
    GstBuffer *buffer = gst_vops_frame_pool_acquire(&view->pool, (gsize)4 * width * height, error);
    if (!buffer)
        return NULL;
    GstMapInfo map;
    gst_buffer_map(buffer, &map, GST_MAP_WRITE);
    if (is_screen)
        draw_screen(view, evaluator, pred, map.data);
    else
        vops_color_runs_paint(&view->error_runs, (guint32 *)map.data);
    gst_buffer_unmap(buffer, &map);

    gst_buffer_copy_into(buffer, frame->buffer, GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
    if (gst_vops_name_get(frame->buffer))
        gst_vops_name_set(buffer, gst_vops_name_get(frame->buffer));
    *caps = caps_for(frame, width, height);
    return buffer;
}
