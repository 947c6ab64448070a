/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Draws tensors of ids and of logits. */
#include "elements/labeldec/canvas.h"
#include "util/error.h"
#include "util/image/npy.h"

static inline gboolean is_id(gint64 value, const VopsLabelMap *map)
{
    return G_LIKELY(value == (guint16)value) ||
           (value == (gint16)value && map && map->is_negative[(guint16)value]);
}

const gint32 *gst_vops_whole_numbers(GstVopsDecoder *decoder, const GstVopsTensor *tensor,
                                     const void *item, GError **error)
{
    const VopsNpy floats = {{'f', (int)gst_vops_tensor_sample_size(tensor->type)},
                            .sides = {1, 1, tensor->height, tensor->width},
                            .count = (gsize)tensor->width * tensor->height,
                            .data = item};
    /* A float32 has the size of an int32. */
    const VopsShape shape = {VOPS_F32, .width = tensor->width, .height = tensor->height};
    VopsImage numbers;
    return gst_vops_room_place(&decoder->wide_ids, shape, &numbers, error) &&
                   vops_npy_convert(&floats, (VopsNpyType){'i', 4}, numbers.data, error)
               ? numbers.data
               : NULL;
}

const gint32 *gst_vops_ids_in_floats(GstVopsDecoder *decoder, const GstVopsDecodeRules *rules,
                                     const GstVopsTensor *tensor, const void *item)
{
    if (!gst_vops_tensor_is_float(tensor->type) || tensor->channels != 1 || rules->has_threshold)
        return NULL;
    const gint32 *numbers = gst_vops_whole_numbers(decoder, tensor, item, NULL);
    const int count = tensor->width * tensor->height;
    for (int i = 0; numbers && i < count; i++)
        if (!is_id(numbers[i], rules->map)) {
            decoder->findings.cut_whole_numbers = TRUE;
            return NULL;
        }
    if (!numbers && !decoder->has_met_logits) {
        decoder->has_met_logits = TRUE;
        gboolean may_be_probabilities = tensor->type == GST_VOPS_TENSOR_FLOAT32;
        for (int i = 0; i < count && may_be_probabilities; i++)
            may_be_probabilities = !(((const float *)item)[i] < 0);
        decoder->findings.cut_probabilities = may_be_probabilities;
    }
    return numbers;
}

static gboolean draw_wide_ids(GstVopsCanvas *canvas, const GstVopsTensor *tensor, const void *item,
                              GError **error)
{
    const VopsLabelMap *map = canvas->rules->map;
    const gboolean is_64 = tensor->type == GST_VOPS_TENSOR_INT64;
    if (!gst_vops_canvas_open(canvas, gst_vops_id_shape(tensor->width, tensor->height, G_MAXUINT16),
                              error))
        return FALSE;
    for (int y = 0, at = 0; y < tensor->height; y++) {
        guint16 *row = (guint16 *)gst_vops_image_row(&canvas->raw, y);
        for (int x = 0; x < tensor->width; x++, at++) {
            const gint64 id = is_64 ? ((const gint64 *)item)[at] : ((const gint32 *)item)[at];
            row[x] = (guint16)id;
            if (!is_id(id, map))
                return GST_VOPS_FAIL(
                    error, STREAM, FORMAT,
                    "the id %" G_GINT64_FORMAT " at x=%d, y=%d is outside 0 to 65535%s", id, x, y,
                    id < 0 ? "; map it to a valid id, as in map=\"-1=255\"" : "");
        }
    }
    return TRUE;
}

static gboolean draw_stretched_logits(GstVopsCanvas *canvas, const VopsImage *logits,
                                      GError **error)
{
    GstVopsDecoder *decoder = canvas->decoder;
    const GstVopsDecodeRules *rules = canvas->rules;
    int width = logits->shape.width, height = logits->shape.height;
    gst_vops_label_size(&width, &height, rules->width, rules->height);
    const VopsArgmaxParams params = {logits->shape,
                                     gst_vops_id_shape(width, height, logits->shape.channels - 1),
                                     rules->threshold};
    const VopsArgmaxParams *planned = &decoder->argmax_params;
    if (!decoder->argmax || params.threshold != planned->threshold ||
        memcmp(&params, planned, offsetof(VopsArgmaxParams, threshold)) != 0) {
        vops_argmax_destroy(decoder->argmax);
        decoder->argmax_params = params;
        if (!gst_vops_check(vops_argmax_create(&decoder->argmax, decoder->context, &params), error))
            return FALSE;
    }
    return gst_vops_canvas_open(canvas, params.dst, error) &&
           gst_vops_check(vops_argmax_run(decoder->argmax, logits, &canvas->raw), error);
}

static gboolean draw_projected_logits(GstVopsCanvas *canvas, const VopsImage *logits,
                                      GError **error)
{
    const GstVopsProjection *projection = canvas->projection;
    const GstVopsMove *move = &projection->move;
    /* One id beyond the classes is kept free for void. */
    if (!gst_vops_canvas_open(
            canvas, gst_vops_id_shape(move->out_width, move->out_height, logits->shape.channels),
            error))
        return FALSE;
    canvas->top_class = logits->shape.channels - 1;
    /* The map reads every pixel, also those that will be void. */
    if (canvas->rules->map && !canvas->decoder->device)
        vops_convex_fill_outside(&projection->reached, &canvas->raw, 0);
    return gst_vops_project_logits(projection, canvas->decoder->context, logits,
                                   canvas->rules->threshold, &canvas->raw, error);
}

static gboolean draw_logits(GstVopsCanvas *canvas, const GstVopsTensor *tensor, const void *item,
                            GError **error)
{
    const VopsShape shape = {tensor->type == GST_VOPS_TENSOR_FLOAT16 ? VOPS_U16 : VOPS_F32,
                             tensor->layout == GST_VOPS_LAYOUT_CHW ? VOPS_PLANAR : VOPS_INTERLEAVED,
                             tensor->width, tensor->height, .channels = tensor->channels};
    const VopsImage logits = {.data = (void *)item,
                              .shape = shape,
                              .memory = canvas->decoder->device ? VOPS_DEVICE : VOPS_HOST};
    return canvas->projection ? draw_projected_logits(canvas, &logits, error)
                              : draw_stretched_logits(canvas, &logits, error);
}

gboolean gst_vops_decode_parse_tensor(GstVopsTensor *tensor, const GstStructure *caps,
                                      GstVopsTensorLayout layout, gboolean is_named, GError **error)
{
    GstVopsTensor stack;
    /* Narrow integers that come from no file may be a model's quantised logits. */
    const gboolean may_be_stack =
        layout != GST_VOPS_LAYOUT_HWC && !gst_structure_has_field(caps, "layout") &&
        gst_vops_tensor_parse(&stack, caps, GST_VOPS_LAYOUT_CHW, NULL) && stack.batch == 1 &&
        !gst_vops_tensor_is_float(stack.type) &&
        (is_named || gst_vops_tensor_sample_size(stack.type) >= sizeof(gint32));
    const gboolean is_interleaved =
        gst_vops_tensor_parse(tensor, caps, layout, NULL) && tensor->layout == GST_VOPS_LAYOUT_HWC;
    if (!may_be_stack || is_interleaved || (layout == GST_VOPS_LAYOUT_AUTO && stack.width == 1))
        return gst_vops_tensor_parse(tensor, caps, layout, error);
    *tensor = stack;
    tensor->batch = stack.channels;
    tensor->channels = 1;
    return TRUE;
}

gboolean gst_vops_decode_rules_check(const GstVopsDecodeRules *rules, const GstVopsTensor *tensor,
                                     GError **error)
{
    if (tensor && gst_vops_tensor_is_float(tensor->type))
        return TRUE;
    if (tensor && tensor->channels != 1)
        return GST_VOPS_FAIL(error, STREAM, FORMAT,
                             "a tensor of ids has one channel, not %d. If these are logits, make "
                             "them float32 or float16. If they are a batch of ids, give it the "
                             "dimensions W:H:1:N, or the array shape (N, H, W)",
                             tensor->channels);
    return (!rules->width && !rules->height) ||
           GST_VOPS_FAIL(error, LIBRARY, SETTINGS,
                         "width and height are for logits; resize ids with regionresize after "
                         "labeldec");
}

gboolean gst_vops_canvas_draw_tensor(GstVopsCanvas *canvas, const GstVopsTensor *tensor,
                                     const void *item, GError **error)
{
    if (!gst_vops_decode_rules_check(canvas->rules, tensor, error))
        return FALSE;
    if (gst_vops_tensor_is_float(tensor->type))
        return draw_logits(canvas, tensor, item, error);
    if (tensor->type == GST_VOPS_TENSOR_INT32 || tensor->type == GST_VOPS_TENSOR_INT64)
        return draw_wide_ids(canvas, tensor, item, error);
    const VopsShape shape = {(VopsSampleType)tensor->type, .width = tensor->width,
                             .height = tensor->height};
    return gst_vops_canvas_draw_ids(canvas, &(VopsImage){.data = (void *)item, .shape = shape},
                                    error);
}
