/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The frame is first converted and shrunk to about the picture's scale, with filtering. A warp then
 * only has to put it in its place. */
#include "elements/segconfmat/photo.h"

#include <visionops/remap.h>

#include "draw/masks.h"
#include "elements/segconfmat/view.h"
#include "frame/mapper.h"
#include "meta/movebox.h"
#include "util/error.h"

void gst_vops_photo_maker_init(GstVopsPhotoMaker *maker, gpointer element)
{
    *maker = (GstVopsPhotoMaker){0};
    gst_vops_aligner_init(&maker->aligner, element, "video", "truth");
}

void gst_vops_photo_maker_clear(GstVopsPhotoMaker *maker)
{
    gst_vops_aligner_clear(&maker->aligner);
    g_clear_pointer(&maker->context, vops_context_destroy);
    g_clear_pointer(&maker->converter, gst_video_converter_free);
}

/* The length of a side of the frame after one of the matrix's columns has scaled it, but no more
 * than it was. */
static int shrunk_side(const VopsMatrix *matrix, int column, int side)
{
    const double scale = hypot(matrix->m[0][column], matrix->m[1][column]) / fabs(matrix->m[2][2]);
    return scale < 1 ? MAX((int)lround(side * scale), 1) : side;
}

static gboolean plan_converter(GstVopsPhotoMaker *maker, const GstVideoInfo *from, int width,
                               int height, GError **error)
{
    GstVideoInfo to;
    gst_video_info_set_format(&to, gst_video_format_from_string(GST_VOPS_VIEW_FORMAT), width,
                              height);
    to.fps_n = from->fps_n;
    to.fps_d = from->fps_d;
    to.interlace_mode = from->interlace_mode;
    if (maker->converter && gst_video_info_is_equal(from, &maker->from) &&
        gst_video_info_is_equal(&to, &maker->to))
        return TRUE;
    g_clear_pointer(&maker->converter, gst_video_converter_free);
    maker->from = *from;
    maker->to = to;
    maker->converter = gst_video_converter_new(
        from, &to,
        gst_structure_new("options", GST_VIDEO_CONVERTER_OPT_RESAMPLER_METHOD,
                          GST_TYPE_VIDEO_RESAMPLER_METHOD, GST_VIDEO_RESAMPLER_METHOD_LINEAR,
                          NULL));
    return maker->converter ||
           GST_VOPS_FAIL(error, STREAM, FORMAT, "its format cannot be converted");
}

/* Gives a frame in the layout of maker->to. */
static GstBuffer *convert(GstVopsPhotoMaker *maker, const GstVopsFormat *format, GstBuffer *buffer,
                          int width, int height, GError **error)
{
    GstVideoFrame from, to;
    if (!gst_vops_video_map(&from, format, buffer, GST_MAP_READ, error))
        return NULL;
    GstBuffer *small = NULL;
    if (plan_converter(maker, &from.info, width, height, error)) {
        small = gst_buffer_new_allocate(NULL, maker->to.size, NULL);
        gst_video_frame_map(&to, &maker->to, small, GST_MAP_WRITE);
        gst_video_converter_frame(maker->converter, &from, &to);
        gst_video_frame_unmap(&to);
    }
    gst_video_frame_unmap(&from);
    return small;
}

static VopsImage image_of(void *data, int width, int height, int stride)
{
    return (VopsImage){
        data, {VOPS_U8, .width = width, .height = height, .channels = 4}, .row_stride = stride};
}

static VopsStatus run_remap(VopsContext *context, const GstVopsProjection *projection,
                            const VopsImage *from, const VopsImage *to)
{
    g_autoptr(VopsRouteMap) map = gst_vops_projection_map(projection);
    const guint32 ink = VOPS_INK_IGNORED;
    const guint8 *bytes = (const guint8 *)&ink;
    const double fill[] = {bytes[0], bytes[1], bytes[2], bytes[3]};
    const VopsRemapParams params = {sizeof params,      from->shape,          to->shape,
                                    VOPS_WARP_BILINEAR, VOPS_BORDER_CONSTANT, fill};
    VopsRemap *plan;
    VopsStatus status = vops_remap_create(&plan, context, &params);
    if (status == VOPS_OK)
        status = vops_remap_run(plan, &map->image, from, to);
    vops_remap_destroy(plan);
    return status;
}

/* Only the part that holds no padding is sampled, so that the picture gets no dark rim. */
static gboolean warp(GstVopsPhotoMaker *maker, GstBuffer *small,
                     const GstVopsProjection *projection, cairo_surface_t *picture, GError **error)
{
    g_auto(VopsUsableCells) cells = vops_convex_usable_cells(&projection->picture);
    if (cells.rect.width < 1 || cells.rect.height < 1)
        return TRUE;
    const VopsMatrix matrix = vops_matrix_then(vops_matrix_translate(cells.rect.x, cells.rect.y),
                                               projection->move.matrix);
    GstMapInfo map;
    gst_buffer_map(small, &map, GST_MAP_READ);
    const VopsImage whole =
        image_of(map.data, maker->to.width, maker->to.height, maker->to.stride[0]);
    const VopsImage from = vops_image_crop(&whole, cells.rect);
    const VopsImage to =
        image_of(cairo_image_surface_get_data(picture), cairo_image_surface_get_width(picture),
                 cairo_image_surface_get_height(picture), cairo_image_surface_get_stride(picture));
    const VopsWarpParams params = {from.shape, to.shape, VOPS_WARP_BILINEAR, VOPS_BORDER_REPLICATE};
    VopsWarp *plan = NULL;
    const gboolean is_warped =
        (maker->context ||
         gst_vops_check(vops_context_create(&maker->context, &(VopsContextParams){.threads = 1}),
                        error)) &&
        (projection->move.bends.count > 0
             ? gst_vops_check(run_remap(maker->context, projection, &whole, &to), error)
             : gst_vops_check(vops_warp_create(&plan, maker->context, &params), error) &&
                   gst_vops_check(vops_warp_run(plan, &matrix, &from, &to), error));
    vops_warp_destroy(plan);
    gst_buffer_unmap(small, &map);
    return is_warped;
}

static void blank_outside(cairo_surface_t *picture, const VopsConvex *outline)
{
    const int width = cairo_image_surface_get_width(picture);
    guint8 *row = cairo_image_surface_get_data(picture);
    for (int y = 0; y < cairo_image_surface_get_height(picture); y++) {
        const VopsRect inside = vops_convex_row(outline, y);
        for (int x = 0; x < width; x++)
            if (x < inside.x || x >= inside.x + inside.width)
                ((guint32 *)row)[x] = VOPS_INK_IGNORED;
        row += cairo_image_surface_get_stride(picture);
    }
    cairo_surface_mark_dirty(picture);
}

static gboolean paint(GstVopsPhotoMaker *maker, const GstVopsFrame *video, GstVopsGeometry geometry,
                      GstVopsAlignedFrame truth, cairo_surface_t *picture, GError **error)
{
    GstVopsFormat format;
    GstVopsAlignment alignment;
    if (!video->caps)
        return GST_VOPS_FAIL(error, CORE, NEGOTIATION, "it has no caps");
    if (!gst_vops_format_parse(&format, video->caps, GST_VOPS_LAYOUT_AUTO, error) ||
        !gst_vops_aligner_align(
            &maker->aligner, geometry,
            (GstVopsAlignedFrame){video->buffer, 0, format.width, format.height}, truth, &alignment,
            error))
        return FALSE;
    GstVopsProjection projection;
    gst_vops_source_stretch(&alignment.target, cairo_image_surface_get_width(picture),
                            cairo_image_surface_get_height(picture));
    if (!gst_vops_projection_init(&projection, &alignment.moved, &alignment.target, error))
        return FALSE;
    const VopsMatrix matrix = gst_vops_move_roughly(&projection.move);
    const int width = shrunk_side(&matrix, 0, format.width);
    const int height = shrunk_side(&matrix, 1, format.height);
    gst_vops_source_stretch(&alignment.moved, width, height);
    g_autoptr(GstBuffer) small = convert(maker, &format, video->buffer, width, height, error);
    if (!small ||
        !gst_vops_projection_init(&projection, &alignment.moved, &alignment.target, error) ||
        !warp(maker, small, &projection, picture, error))
        return FALSE;
    blank_outside(picture, &projection.reached);
    return TRUE;
}

cairo_surface_t *gst_vops_photo_make(GstVopsPhotoMaker *maker, const GstVopsFrame *video,
                                     GstVopsGeometry geometry, GstVopsAlignedFrame truth,
                                     int most_width, int most_height)
{
    cairo_surface_t *picture = vops_picture_new(truth.width, truth.height, most_width, most_height);
    GError *warning = NULL;
    if (paint(maker, video, geometry, truth, picture, &warning))
        return picture;
    g_autofree char *title = gst_vops_frame_title(video);
    g_prefix_error(&warning, "%s of video is not shown: ", title);
    gst_vops_warn_once(maker->aligner.element, &maker->has_warned, warning);
    cairo_surface_destroy(picture);
    return NULL;
}
