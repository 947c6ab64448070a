/* Every input goes the same way: its raw ids are written to a canvas, which the map then turns into
 * the output. Where their types agree, the canvas is the output. */
#include "elements/labeldec/decoder.h"

#include <visionops/pack.h>

#include "frame/pool.h"
#include "meta/labels.h"
#include "meta/movebox.h"
#include "model/blendcheck.h"
#include "util/error.h"
#include "util/image/png.h"

/* Memory that only grows. */
typedef struct Room {
    void *data;
    gsize size;
} Room;

struct GstVopsDecoder {
    VopsContext *context;
    GstBufferPool *pool, *projected_pool;
    GstVopsMaskMover mask_mover;
    Room colors, raw_ids;
    GByteArray *png_scratch;
    VopsArgmax *argmax;
    VopsArgmaxParams argmax_params;
    guint64 pictures;
    GstVopsFindings findings;
};

GstVopsDecoder *gst_vops_decoder_new(VopsContext *context)
{
    GstVopsDecoder *decoder = g_new0(GstVopsDecoder, 1);
    decoder->context = context;
    decoder->png_scratch = g_byte_array_new();
    return decoder;
}

void gst_vops_decoder_free(GstVopsDecoder *decoder)
{
    gst_vops_frame_pool_clear(&decoder->pool);
    gst_vops_frame_pool_clear(&decoder->projected_pool);
    gst_vops_mask_mover_clear(&decoder->mask_mover);
    g_free(decoder->colors.data);
    g_free(decoder->raw_ids.data);
    g_byte_array_unref(decoder->png_scratch);
    vops_argmax_destroy(decoder->argmax);
    g_free(decoder);
}

GstVopsFindings gst_vops_decoder_findings(const GstVopsDecoder *decoder)
{
    return decoder->findings;
}

static gboolean place_image(Room *room, VopsShape shape, VopsImage *image, GError **error)
{
    const gsize size = vops_shape_bytes(&shape);
    if (room->size < size) {
        g_free(room->data);
        room->data = g_try_malloc(size);
        room->size = room->data ? size : 0;
    }
    *image = vops_image_resolve(&(VopsImage){.data = room->data, .shape = shape});
    return room->data ||
           GST_VOPS_FAIL(error, RESOURCE, FAILED, "there is no memory for %zu bytes", size);
}

static guint8 *row_of(const VopsImage *image, int y)
{
    return (guint8 *)image->data + y * image->row_stride;
}

static VopsShape id_shape(int width, int height, int top)
{
    return (VopsShape){top > G_MAXUINT8 ? VOPS_U16 : VOPS_U8, .width = width, .height = height};
}

/* The rows lie as GStreamer's default has them for grey video. */
static VopsImage label_image(void *data, VopsShape shape)
{
    const gsize stride = GST_ROUND_UP_4(shape.width * vops_sample_size(shape.type));
    return vops_image_resolve(&(VopsImage){data, shape, .row_stride = (gssize)stride});
}

typedef struct Canvas {
    GstVopsDecoder *decoder;
    const GstVopsDecodeRules *rules;
    const GstVopsProjection *projection; /* may be NULL; what it does not reach becomes void */
    int top_class;
    GstBufferPool **pool; /* NULL for the decoder's usual one */
    GstBuffer *buffer;
    GstMapInfo mapping;
    VopsImage raw, output;
} Canvas;

/* Whatever comes of it, end with close_canvas. */
static gboolean open_canvas(Canvas *canvas, VopsShape raw, GError **error)
{
    const VopsLabelMap *map = canvas->rules->map;
    const VopsShape shape =
        map ? id_shape(raw.width, raw.height, raw.type == VOPS_U8 ? map->top_of_bytes : map->top)
            : raw;
    if (!gst_vops_check(vops_shape_check(&shape), error))
        return FALSE;
    const gsize row_bytes = shape.width * vops_sample_size(shape.type);
    const gsize stride = label_image(NULL, shape).row_stride;
    canvas->buffer = gst_vops_frame_pool_acquire(
        canvas->pool ? canvas->pool : &canvas->decoder->pool, stride * shape.height, error);
    if (!canvas->buffer)
        return FALSE;
    gst_buffer_map(canvas->buffer, &canvas->mapping, GST_MAP_WRITE);
    canvas->output = canvas->raw = label_image(canvas->mapping.data, shape);
    for (int y = 0; y < shape.height && stride > row_bytes; y++)
        memset(row_of(&canvas->output, y) + row_bytes, 0, stride - row_bytes);
    return shape.type == raw.type ||
           place_image(&canvas->decoder->raw_ids, raw, &canvas->raw, error);
}

/* Gives the id that the labels' meta is to name as the ignore index. */
static int fill_void(const Canvas *canvas)
{
    const GstVopsDecodeRules *rules = canvas->rules;
    if (!canvas->projection || gst_vops_projection_reaches_all(canvas->projection))
        return rules->ignore_index;
    const int id = gst_vops_void_id(rules->ignore_index, canvas->output.shape.type,
                                    rules->map ? rules->map->top : canvas->top_class);
    vops_convex_fill_outside(&canvas->projection->reached, &canvas->output, id);
    return id;
}

static GstBuffer *close_canvas(Canvas *canvas, gboolean is_drawn, GError **error)
{
    const VopsLabelMap *map = canvas->rules->map;
    if (!canvas->buffer)
        return NULL;
    is_drawn =
        is_drawn && (!map || gst_vops_check(vops_labels_map(canvas->decoder->context, map->table,
                                                            &canvas->raw, &canvas->output),
                                            error));
    const int ignore_index = fill_void(canvas);
    gst_buffer_unmap(canvas->buffer, &canvas->mapping);
    if (!is_drawn) {
        gst_buffer_unref(canvas->buffer);
        return NULL;
    }
    const VopsShape *shape = &canvas->output.shape;
    gst_vops_labels_set(canvas->buffer,
                        &(GstVopsLabels){shape->width, shape->height, shape->depth, ignore_index});
    gst_vops_labels_set_decoding(canvas->buffer, canvas->rules->map_text, canvas->rules->threshold);
    return canvas->buffer;
}

static GstBuffer *close_picture(Canvas *canvas, gboolean is_drawn, GError **error)
{
    GstVopsDecoder *decoder = canvas->decoder;
    if (is_drawn && canvas->rules->map && vops_blend_check_is_due(decoder->pictures++))
        decoder->findings.blended |= vops_ids_look_blended(&canvas->raw);
    return close_canvas(canvas, is_drawn, error);
}

static gboolean draw_ids(Canvas *canvas, const VopsImage *ids, GError **error)
{
    return open_canvas(canvas, ids->shape, error) &&
           gst_vops_check(vops_copy(canvas->decoder->context, ids, &canvas->raw), error);
}

/* Pictures of several channels. places says which of them are red, green and blue. */

static inline int sample_at(const VopsImage *image, const guint8 *row, int index)
{
    return image->shape.type == VOPS_U8 ? row[index] : ((const guint16 *)row)[index];
}

/* Stops at the first pixel that is not grey, and gives FALSE and its place. */
static gboolean copy_grey(const VopsImage *picture, const int places[3], const VopsImage *ids,
                          int *x_at, int *y_at)
{
    const int channels = picture->shape.channels;
    for (int y = 0; y < picture->shape.height; y++) {
        const guint8 *from = row_of(picture, y);
        guint8 *to = row_of(ids, y);
        for (int x = 0; x < picture->shape.width; x++) {
            const int id = sample_at(picture, from, x * channels + places[0]);
            if (id != sample_at(picture, from, x * channels + places[1]) ||
                id != sample_at(picture, from, x * channels + places[2])) {
                *x_at = x;
                *y_at = y;
                return FALSE;
            }
            if (ids->shape.type == VOPS_U8)
                to[x] = id;
            else
                ((guint16 *)to)[x] = id;
        }
    }
    return TRUE;
}

static gboolean draw_picture(Canvas *canvas, const VopsImage *picture, const int places[3],
                             GError **error)
{
    const GstVopsDecodeRules *rules = canvas->rules;
    const VopsShape *shape = &picture->shape;
    const gboolean is_deep = shape->type == VOPS_U16;
    const gboolean may_be_colors = rules->palette && !is_deep && places[0] != places[1];
    const int top = is_deep ? G_MAXUINT16 : rules->top_color_id;
    if (!open_canvas(canvas, id_shape(shape->width, shape->height, top), error))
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
    const guint8 *pixel = row_of(picture, y) + (gsize)x * shape->channels * (is_deep ? 2 : 1);
    return GST_VOPS_FAIL(error, STREAM, FORMAT, "the colour %d,%d,%d at x=%d, y=%d is no id; %s",
                         sample_at(picture, pixel, places[0]), sample_at(picture, pixel, places[1]),
                         sample_at(picture, pixel, places[2]), x, y,
                         is_deep ? "colour-coded masks must have 8 bits"
                                 : "for colour-coded masks set dataset or classes-location");
}

static gboolean draw_png(Canvas *canvas, const guint8 *file, gsize size, GError **error)
{
    GstVopsDecoder *decoder = canvas->decoder;
    VopsPng png;
    if (!vops_png_read_header(&png, file, size, error))
        return FALSE;
    VopsShape shape = id_shape(png.width, png.height, (1 << png.depth) - 1);
    if (png.channels == 1)
        return open_canvas(canvas, shape, error) &&
               vops_png_decode(&png, file, size, canvas->raw.data, canvas->raw.row_stride,
                               decoder->png_scratch, error);
    shape.channels = png.channels;
    VopsImage picture;
    return place_image(&decoder->colors, shape, &picture, error) &&
           vops_png_decode(&png, file, size, picture.data, picture.row_stride, decoder->png_scratch,
                           error) &&
           draw_picture(canvas, &picture, png.channels < 3 ? (int[]){0, 0, 0} : (int[]){0, 1, 2},
                        error);
}

static void interleave(const VopsImage *plane, const VopsImage *picture, int channel)
{
    const VopsImage rows = vops_image_resolve(plane);
    for (int y = 0; y < rows.shape.height; y++) {
        const guint8 *from = row_of(&rows, y);
        guint8 *to = row_of(picture, y) + channel;
        for (int x = 0; x < rows.shape.width; x++)
            to[3 * x] = from[x];
    }
}

static gboolean draw_video(Canvas *canvas, const GstVopsMapper *mapper, GError **error)
{
    const GstVopsFormat *format = &mapper->format;
    VopsImage picture = vops_image_resolve(&mapper->planes[0]);
    if (format->channels == 1)
        return draw_ids(canvas, &picture, error);
    const gboolean is_planar = format->n_planes > 1;
    if (is_planar) {
        picture.shape.channels = format->n_planes;
        if (!place_image(&canvas->decoder->colors, picture.shape, &picture, error))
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

static gboolean draw_wide_ids(Canvas *canvas, const GstVopsTensor *tensor, const void *item,
                              GError **error)
{
    const VopsLabelMap *map = canvas->rules->map;
    const gboolean is_64 = tensor->type == GST_VOPS_TENSOR_INT64;
    if (!open_canvas(canvas, id_shape(tensor->width, tensor->height, G_MAXUINT16), error))
        return FALSE;
    for (int y = 0, at = 0; y < tensor->height; y++) {
        guint16 *row = (guint16 *)row_of(&canvas->raw, y);
        for (int x = 0; x < tensor->width; x++, at++) {
            const gint64 id = is_64 ? ((const gint64 *)item)[at] : ((const gint32 *)item)[at];
            row[x] = (guint16)id;
            if (G_UNLIKELY(id != row[x]) && !(id == (gint16)id && map && map->is_negative[row[x]]))
                return GST_VOPS_FAIL(error, STREAM, FORMAT,
                                     "the id %" G_GINT64_FORMAT
                                     " at x=%d, y=%d is outside 0 to 65535%s",
                                     id, x, y, id < 0 ? "; give it one, as in map=\"-1=255\"" : "");
        }
    }
    return TRUE;
}

static gboolean draw_stretched_logits(Canvas *canvas, const VopsImage *logits, GError **error)
{
    GstVopsDecoder *decoder = canvas->decoder;
    const GstVopsDecodeRules *rules = canvas->rules;
    int width = logits->shape.width, height = logits->shape.height;
    gst_vops_label_size(&width, &height, rules->width, rules->height);
    const VopsArgmaxParams params = {
        logits->shape, id_shape(width, height, logits->shape.channels - 1), rules->threshold};
    const VopsArgmaxParams *planned = &decoder->argmax_params;
    if (!decoder->argmax || params.threshold != planned->threshold ||
        memcmp(&params, planned, offsetof(VopsArgmaxParams, threshold)) != 0) {
        vops_argmax_destroy(decoder->argmax);
        decoder->argmax_params = params;
        if (!gst_vops_check(vops_argmax_create(&decoder->argmax, decoder->context, &params), error))
            return FALSE;
    }
    return open_canvas(canvas, params.dst, error) &&
           gst_vops_check(vops_argmax_run(decoder->argmax, logits, &canvas->raw), error);
}

static gboolean draw_projected_logits(Canvas *canvas, const VopsImage *logits, GError **error)
{
    const GstVopsProjection *projection = canvas->projection;
    const GstVopsMove *move = &projection->move;
    /* One id beyond the classes is kept free for void. */
    if (!open_canvas(canvas, id_shape(move->out_width, move->out_height, logits->shape.channels),
                     error))
        return FALSE;
    canvas->top_class = logits->shape.channels - 1;
    /* The map reads every pixel, also those that will be void. */
    if (canvas->rules->map)
        vops_convex_fill_outside(&projection->reached, &canvas->raw, 0);
    return gst_vops_project_logits(projection, canvas->decoder->context, logits,
                                   canvas->rules->threshold, &canvas->raw, error);
}

static gboolean draw_logits(Canvas *canvas, const GstVopsTensor *tensor, const void *item,
                            GError **error)
{
    const VopsShape shape = {tensor->type == GST_VOPS_TENSOR_FLOAT16 ? VOPS_U16 : VOPS_F32,
                             tensor->layout == GST_VOPS_LAYOUT_CHW ? VOPS_PLANAR : VOPS_INTERLEAVED,
                             tensor->width, tensor->height, .channels = tensor->channels};
    const VopsImage logits = {.data = (void *)item, .shape = shape};
    return canvas->projection ? draw_projected_logits(canvas, &logits, error)
                              : draw_stretched_logits(canvas, &logits, error);
}

static gboolean has_logits(const GstVopsTensor *tensor)
{
    return tensor->type == GST_VOPS_TENSOR_FLOAT32 || tensor->type == GST_VOPS_TENSOR_FLOAT16;
}

gboolean gst_vops_decode_rules_check(const GstVopsDecodeRules *rules, const GstVopsTensor *tensor,
                                     GError **error)
{
    if (tensor && has_logits(tensor))
        return TRUE;
    if (tensor && tensor->channels != 1)
        return GST_VOPS_FAIL(error, STREAM, FORMAT,
                             "a tensor of ids has one channel, not %d; logits are float32 or "
                             "float16, and a batch of ids is W:H:1:N",
                             tensor->channels);
    return (!rules->width && !rules->height) ||
           GST_VOPS_FAIL(error, LIBRARY, SETTINGS,
                         "width and height are for logits; resize ids with regionresize after "
                         "labeldec");
}

static gboolean draw_tensor(Canvas *canvas, const GstVopsTensor *tensor, const void *item,
                            GError **error)
{
    if (!gst_vops_decode_rules_check(canvas->rules, tensor, error))
        return FALSE;
    if (has_logits(tensor))
        return draw_logits(canvas, tensor, item, error);
    if (tensor->type == GST_VOPS_TENSOR_INT32 || tensor->type == GST_VOPS_TENSOR_INT64)
        return draw_wide_ids(canvas, tensor, item, error);
    const VopsShape shape = {(VopsSampleType)tensor->type, .width = tensor->width,
                             .height = tensor->height};
    return draw_ids(canvas, &(VopsImage){.data = (void *)item, .shape = shape}, error);
}

GstBuffer *gst_vops_decode_png(GstVopsDecoder *decoder, const GstVopsDecodeRules *rules,
                               const guint8 *file, gsize size, GError **error)
{
    Canvas canvas = {.decoder = decoder, .rules = rules};
    return close_picture(&canvas,
                         gst_vops_decode_rules_check(rules, NULL, error) &&
                             draw_png(&canvas, file, size, error),
                         error);
}

GstBuffer *gst_vops_decode_video(GstVopsDecoder *decoder, const GstVopsDecodeRules *rules,
                                 const GstVopsMapper *mapper, GError **error)
{
    Canvas canvas = {.decoder = decoder, .rules = rules};
    return close_picture(&canvas,
                         gst_vops_decode_rules_check(rules, NULL, error) &&
                             draw_video(&canvas, mapper, error),
                         error);
}

GstBuffer *gst_vops_decode_tensor(GstVopsDecoder *decoder, const GstVopsDecodeRules *rules,
                                  const GstVopsTensor *tensor, const void *item,
                                  const GstVopsProjection *projection, GError **error)
{
    Canvas canvas = {.decoder = decoder, .rules = rules};
    canvas.projection = has_logits(tensor) ? projection : NULL;
    GstBuffer *labels = close_canvas(&canvas, draw_tensor(&canvas, tensor, item, error), error);
    return labels && projection && !canvas.projection
               ? gst_vops_decoder_project(decoder, rules, labels, projection, error)
               : labels;
}

GstBuffer *gst_vops_decoder_project(GstVopsDecoder *decoder, const GstVopsDecodeRules *rules,
                                    GstBuffer *labels, const GstVopsProjection *projection,
                                    GError **error)
{
    if (gst_vops_move_is_idle(&projection->move) && gst_vops_projection_reaches_all(projection))
        return labels;
    GstVopsLabels made;
    gst_vops_labels_get(labels, &made);
    GstMapInfo map;
    gst_buffer_map(labels, &map, GST_MAP_READ);
    const int top = (1 << made.depth) - 1;
    const VopsImage ids = label_image(map.data, id_shape(made.width, made.height, top));

    GstVopsDecodeRules unmapped = *rules;
    unmapped.map = NULL;
    Canvas canvas = {decoder, &unmapped, projection, .top_class = rules->top_color_id,
                     .pool = &decoder->projected_pool};
    const GstVopsMove *move = &projection->move;
    const gboolean is_drawn =
        open_canvas(&canvas, id_shape(move->out_width, move->out_height, top), error) &&
        gst_vops_project_ids(projection, &decoder->mask_mover, &ids, &canvas.raw, 0, error);
    gst_buffer_unmap(labels, &map);
    gst_buffer_unref(labels);
    return close_canvas(&canvas, is_drawn, error);
}
