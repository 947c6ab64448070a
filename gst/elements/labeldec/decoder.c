/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "elements/labeldec/decoder.h"

#include "elements/labeldec/canvas.h"
#include "frame/pool.h"
#include "meta/labels.h"
#include "meta/movebox.h"
#include "model/blendcheck.h"
#include "util/error.h"

GstVopsDecoder *gst_vops_decoder_new(VopsContext *context)
{
    GstVopsDecoder *decoder = g_new0(GstVopsDecoder, 1);
    decoder->context = context;
    decoder->file_scratch = g_byte_array_new();
    return decoder;
}

GstVopsDecoder *gst_vops_decoder_new_on(GstVopsDevice *device, GError **error)
{
    VopsContext *context = gst_vops_device_open(device, error);
    if (!context)
        return NULL;
    GstVopsDecoder *decoder = gst_vops_decoder_new(context);
    decoder->device = gst_object_ref(device);
    return decoder;
}

gboolean gst_vops_decode_suits_device(const GstVopsDecodeRules *rules, const GstVopsTensor *tensor,
                                      const GstVopsProjection *projection)
{
    return gst_vops_tensor_is_float(tensor->type) &&
           (tensor->channels > 1 || rules->has_threshold) &&
           (!projection || gst_vops_projection_reaches_all(projection));
}

VopsContext *gst_vops_decoder_context(const GstVopsDecoder *decoder)
{
    return decoder->context;
}

void gst_vops_decoder_free(GstVopsDecoder *decoder)
{
    gst_vops_frame_pool_clear(&decoder->pool);
    gst_vops_frame_pool_clear(&decoder->projected_pool);
    gst_vops_mask_mover_clear(&decoder->mask_mover);
    g_free(decoder->colors.data);
    g_free(decoder->raw_ids.data);
    g_free(decoder->wide_ids.data);
    g_byte_array_unref(decoder->file_scratch);
    vops_argmax_destroy(decoder->argmax);
    if (decoder->device) {
        vops_image_free(decoder->context, &decoder->device_ids);
        vops_context_destroy(decoder->context);
        gst_object_unref(decoder->device);
    }
    g_free(decoder);
}

GstVopsFindings gst_vops_decoder_findings(const GstVopsDecoder *decoder)
{
    return decoder->findings;
}

static GstBuffer *close_picture(GstVopsCanvas *canvas, gboolean is_drawn, GError **error)
{
    GstVopsDecoder *decoder = canvas->decoder;
    if (is_drawn && canvas->rules->cuts_shades)
        gst_vops_canvas_cut(canvas);
    else if (is_drawn && canvas->rules->map && vops_blend_check_is_due(decoder->pictures++))
        decoder->findings.blended |= vops_ids_look_blended(&canvas->raw);
    return gst_vops_canvas_close(canvas, is_drawn, error);
}

GstBuffer *gst_vops_decode_file(GstVopsDecoder *decoder, const GstVopsDecodeRules *rules,
                                const guint8 *file, gsize size, GError **error)
{
    GstVopsCanvas canvas = {
        .decoder = decoder,
        .rules = rules,
        .needs_raw_ids = rules->cuts_shades || vops_blend_check_is_due(decoder->pictures),
    };
    return close_picture(&canvas,
                         gst_vops_decode_rules_check(rules, NULL, error) &&
                             gst_vops_canvas_draw_file(&canvas, file, size, error),
                         error);
}

GstBuffer *gst_vops_decode_piece(GstVopsDecoder *decoder, const GstVopsDecodeRules *rules,
                                 const GstVopsTensor *tensor, const void *samples, GError **error)
{
    GstVopsCanvas canvas = {.decoder = decoder, .rules = rules};
    return close_picture(&canvas,
                         gst_vops_decode_rules_check(rules, NULL, error) &&
                             gst_vops_canvas_draw_tiff_samples(&canvas, *tensor, samples, error),
                         error);
}

GstBuffer *gst_vops_decode_video(GstVopsDecoder *decoder, const GstVopsDecodeRules *rules,
                                 const GstVopsMapper *mapper, GError **error)
{
    GstVopsCanvas canvas = {.decoder = decoder, .rules = rules};
    return close_picture(&canvas,
                         gst_vops_decode_rules_check(rules, NULL, error) &&
                             gst_vops_canvas_draw_video(&canvas, mapper, error),
                         error);
}

/* width and height were set for floats, so ids that are stored as floats get that size too. */
static GstBuffer *decode_float_ids(GstVopsDecoder *decoder, const GstVopsDecodeRules *rules,
                                   GstVopsTensor tensor, const gint32 *ids,
                                   const GstVopsProjection *projection, GError **error)
{
    GstVopsProjection stretch;
    if (!projection && (rules->width || rules->height)) {
        const GstVopsSource frame = gst_vops_source_of_itself(tensor.width, tensor.height);
        GstVopsSource target = frame;
        int width = tensor.width, height = tensor.height;
        gst_vops_label_size(&width, &height, rules->width, rules->height);
        gst_vops_source_stretch(&target, width, height);
        if (!gst_vops_projection_init(&stretch, &frame, &target, error))
            return NULL;
        projection = &stretch;
    }
    GstVopsDecodeRules unsized = *rules;
    unsized.width = unsized.height = 0;
    tensor.type = GST_VOPS_TENSOR_INT32;
    return gst_vops_decode_tensor(decoder, &unsized, &tensor, ids, projection, error);
}

GstBuffer *gst_vops_decode_tensor(GstVopsDecoder *decoder, const GstVopsDecodeRules *rules,
                                  const GstVopsTensor *tensor, const void *item,
                                  const GstVopsProjection *projection, GError **error)
{
    const gint32 *ids = gst_vops_ids_in_floats(decoder, rules, tensor, item);
    if (ids)
        return decode_float_ids(decoder, rules, *tensor, ids, projection, error);
    const gboolean has_logits = gst_vops_tensor_is_float(tensor->type);
    GstVopsCanvas canvas = {decoder, rules, has_logits ? projection : NULL};
    const gboolean is_drawn = gst_vops_canvas_draw_tensor(&canvas, tensor, item, error);
    if (is_drawn && !has_logits)
        gst_vops_canvas_cut(&canvas);
    GstBuffer *labels = gst_vops_canvas_close(&canvas, is_drawn, error);
    return labels && projection && !has_logits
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
    const VopsImage ids =
        gst_vops_label_image(map.data, gst_vops_id_shape(made.width, made.height, top));

    GstVopsDecodeRules unmapped = *rules;
    unmapped.map = NULL;
    GstVopsCanvas canvas = {decoder, &unmapped, projection, .top_class = rules->top_color_id,
                            .pool = &decoder->projected_pool};
    const GstVopsMove *move = &projection->move;
    const gboolean is_drawn =
        gst_vops_canvas_open(&canvas, gst_vops_id_shape(move->out_width, move->out_height, top),
                             error) &&
        gst_vops_project_ids(projection, &decoder->mask_mover, &ids, &canvas.raw, 0, error);
    gst_buffer_unmap(labels, &map);
    gst_buffer_unref(labels);
    return gst_vops_canvas_close(&canvas, is_drawn, error);
}
