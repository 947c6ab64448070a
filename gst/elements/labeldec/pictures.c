/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Draws picture files and video. In a picture of several channels, places says which of them are
 * red, green and blue. */
#include "elements/labeldec/canvas.h"
#include "util/error.h"
#include "util/image/colours.h"
#include "util/image/png_masks.h"

/* Stops at the first pixel that is not grey, and gives FALSE and its place. */
static gboolean copy_grey(const VopsImage *picture, const int places[3], const VopsImage *ids,
                          int *x_at, int *y_at)
{
    const int channels = picture->shape.channels;
    for (int y = 0; y < picture->shape.height; y++) {
        const guint8 *from = gst_vops_image_row(picture, y);
        guint8 *to = gst_vops_image_row(ids, y);
        for (int x = 0; x < picture->shape.width; x++) {
            const int id = gst_vops_sample_at(picture, from, x * channels + places[0]);
            if (id != gst_vops_sample_at(picture, from, x * channels + places[1]) ||
                id != gst_vops_sample_at(picture, from, x * channels + places[2])) {
                *x_at = x;
                *y_at = y;
                return FALSE;
            }
            gst_vops_set_sample(ids, to, x, id);
        }
    }
    return TRUE;
}

static gboolean draw_picture(GstVopsCanvas *canvas, const VopsImage *picture, const int places[3],
                             GError **error)
{
    const GstVopsDecodeRules *rules = canvas->rules;
    const VopsShape *shape = &picture->shape;
    const gboolean is_deep = shape->type == VOPS_U16;
    const gboolean may_be_colors = rules->palette && !is_deep && places[0] != places[1];
    const int top = is_deep ? G_MAXUINT16 : rules->top_color_id;
    if (!gst_vops_canvas_open(canvas, gst_vops_id_shape(shape->width, shape->height, top), error))
        return FALSE;
    if (may_be_colors && vops_palette_run(canvas->decoder->context, rules->palette, places, picture,
                                          &canvas->raw) == VOPS_OK)
        return canvas->decoder->findings.colors = TRUE;
    int x, y;
    if (copy_grey(picture, places, &canvas->raw, &x, &y))
        return TRUE;
    if (may_be_colors)
        return GST_VOPS_FAIL(error, STREAM, FORMAT,
                             "%s; check dataset or classes-location, and that no lossy codec or "
                             "smooth resizing has touched the mask",
                             vops_last_error());
    const guint8 *pixel =
        gst_vops_image_row(picture, y) + (gsize)x * shape->channels * (is_deep ? 2 : 1);
    return GST_VOPS_FAIL(error, STREAM, FORMAT,
                         "the colour %d,%d,%d at x=%d, y=%d is not a class id; %s",
                         gst_vops_sample_at(picture, pixel, places[0]),
                         gst_vops_sample_at(picture, pixel, places[1]),
                         gst_vops_sample_at(picture, pixel, places[2]), x, y,
                         is_deep ? "colour-coded masks must have 8 bits"
                                 : "for colour-coded masks set dataset or classes-location");
}

/* Decodes and maps in one pass, where it can. */
static gboolean draw_mapped(GstVopsCanvas *canvas, const VopsPicture *picture)
{
    const VopsLabelMap *map = canvas->rules->map;
    const VopsImage *output = &canvas->output;
    canvas->is_mapped = map && !canvas->needs_raw_ids && output->shape.type == VOPS_U8 &&
                        vops_png_samples_to_ids(picture, map->table, output->data,
                                                output->row_stride, canvas->decoder->file_scratch);
    return canvas->is_mapped;
}

static gboolean draw_samples(GstVopsCanvas *canvas, const VopsPicture *picture, GError **error)
{
    GstVopsDecoder *decoder = canvas->decoder;
    VopsShape shape = gst_vops_id_shape(picture->width, picture->height, (1 << picture->depth) - 1);
    if (picture->channels == 1)
        return gst_vops_canvas_open(canvas, shape, error) &&
               (draw_mapped(canvas, picture) ||
                vops_picture_decode(picture, canvas->raw.data, canvas->raw.row_stride,
                                    decoder->file_scratch, error));
    shape.channels = picture->channels;
    VopsImage colors;
    return gst_vops_room_place(&decoder->colors, shape, &colors, error) &&
           vops_picture_decode(picture, colors.data, colors.row_stride, decoder->file_scratch,
                               error) &&
           draw_picture(canvas, &colors,
                        picture->channels < 3 ? (int[]){0, 0, 0} : (int[]){0, 1, 2}, error);
}

/* A threshold is meant for the greys that a viewer shows, from 0 to 255. */
static gboolean draw_shades(GstVopsCanvas *canvas, const VopsPicture *picture, GError **error)
{
    canvas->is_lossy = picture->is_lossy;
    return gst_vops_canvas_open(
               canvas, gst_vops_id_shape(picture->width, picture->height, G_MAXUINT8), error) &&
           vops_picture_decode_as(picture, VOPS_PIXELS_GREY8, canvas->raw.data,
                                  canvas->raw.row_stride, canvas->decoder->file_scratch, error);
}

gboolean gst_vops_canvas_draw_tiff_samples(GstVopsCanvas *canvas, GstVopsTensor tensor,
                                           const void *samples, GError **error)
{
    if (tensor.type != GST_VOPS_TENSOR_FLOAT32 || canvas->rules->has_threshold)
        return gst_vops_canvas_draw_tensor(canvas, &tensor, samples, error);
    const void *ids = gst_vops_whole_numbers(canvas->decoder, &tensor, samples, error);
    if (!ids) {
        gst_vops_error_append(error,
                              ", so it is not a class id; for probabilities set threshold=0.5");
        return FALSE;
    }
    tensor.type = GST_VOPS_TENSOR_INT32;
    return gst_vops_canvas_draw_tensor(canvas, &tensor, ids, error);
}

/* A TIFF of signed, 32-bit or float samples. */
static gboolean draw_wide_samples(GstVopsCanvas *canvas, const VopsPicture *picture, GError **error)
{
    g_autofree guint8 *samples =
        vops_picture_decode_new(picture, canvas->decoder->file_scratch, error);
    const GstVopsTensor tensor = {picture->sample == VOPS_PICTURE_FLOAT32 ? GST_VOPS_TENSOR_FLOAT32
                                                                          : GST_VOPS_TENSOR_INT32,
                                  GST_VOPS_LAYOUT_CHW,
                                  picture->width,
                                  picture->height,
                                  .channels = 1,
                                  .batch = 1};
    return samples && gst_vops_canvas_draw_tiff_samples(canvas, tensor, samples, error);
}

gboolean gst_vops_canvas_draw_file(GstVopsCanvas *canvas, const guint8 *file, gsize size,
                                   GError **error)
{
    VopsPicture picture;
    if (!vops_picture_open(&picture, file, size, VOPS_EXIF_IGNORE, error))
        return FALSE;
    const gboolean cuts = canvas->rules->cuts_shades;
    if (picture.is_lossy && !cuts)
        return GST_VOPS_FAIL(error, STREAM, FORMAT,
                             "%s%s is lossy, and changes the ids; save masks as PNG, or for a "
                             "binary mask set map=binary and threshold=127",
                             picture.kind == VOPS_FILE_JPEG ? "" : "this ",
                             vops_file_kind_title(picture.kind));
    if (picture.channels == 1 && picture.sample >= VOPS_PICTURE_INT32)
        return draw_wide_samples(canvas, &picture, error);
    if (!vops_picture_is_viewable(&picture))
        return GST_VOPS_FAIL(error, STREAM, FORMAT,
                             "the picture has %d bands of %d bits; a mask has one band, or is RGB "
                             "of up to 16 bits",
                             picture.channels, picture.depth);
    if (cuts && (picture.is_lossy || vops_picture_has_grey_palette(&picture) ||
                 (picture.depth < 8 && picture.colours == 0)))
        return draw_shades(canvas, &picture, error);
    if (picture.doubt)
        canvas->decoder->findings.doubt = picture.doubt;
    return draw_samples(canvas, &picture, error);
}

static void interleave(const VopsImage *plane, const VopsImage *picture, int channel)
{
    const VopsImage rows = vops_image_resolve(plane);
    for (int y = 0; y < rows.shape.height; y++) {
        const guint8 *from = gst_vops_image_row(&rows, y);
        guint8 *to = gst_vops_image_row(picture, y) + channel;
        for (int x = 0; x < rows.shape.width; x++)
            to[3 * x] = from[x];
    }
}

gboolean gst_vops_canvas_draw_video(GstVopsCanvas *canvas, const GstVopsMapper *mapper,
                                    GError **error)
{
    const GstVopsFormat *format = &mapper->format;
    VopsImage picture = vops_image_resolve(&mapper->planes[0]);
    if (format->channels == 1)
        return gst_vops_canvas_draw_ids(canvas, &picture, error);
    const gboolean is_planar = format->n_planes > 1;
    if (is_planar) {
        picture.shape.channels = format->n_planes;
        if (!gst_vops_room_place(&canvas->decoder->colors, picture.shape, &picture, error))
            return FALSE;
        for (int plane = 0; plane < format->n_planes; plane++)
            interleave(&mapper->planes[plane], &picture, plane);
    }
    int places[3] = {0};
    for (int i = 0; i < picture.shape.channels; i++) {
        const int component = is_planar ? gst_vops_format_component(format, i, 0)
                                        : gst_vops_format_component(format, 0, i);
        if (component >= GST_VIDEO_COMP_R && component <= GST_VIDEO_COMP_B)
            places[component] = i;
    }
    return draw_picture(canvas, &picture, places, error);
}
