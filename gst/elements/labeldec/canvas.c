/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "elements/labeldec/canvas.h"

#include <visionops/pack.h>

#include "frame/pool.h"
#include "meta/labels.h"
#include "util/error.h"

gboolean gst_vops_room_place(GstVopsRoom *room, VopsShape shape, VopsImage *image, GError **error)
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

static gboolean place_device_ids(GstVopsDecoder *decoder, VopsShape shape, VopsImage *image,
                                 GError **error)
{
    VopsImage *room = &decoder->device_ids;
    if (!room->data || vops_shape_bytes(&room->shape) < vops_shape_bytes(&shape)) {
        vops_image_free(decoder->context, room);
        if (!gst_vops_check(vops_image_alloc(decoder->context, &shape, room), error))
            return FALSE;
    }
    *image = vops_image_resolve(&(VopsImage){room->data, shape, .memory = VOPS_DEVICE});
    return TRUE;
}

static gboolean open_on_device(GstVopsCanvas *canvas, VopsShape raw, VopsShape shape,
                               GError **error)
{
    GstVopsDecoder *decoder = canvas->decoder;
    if (!gst_vops_device_map(decoder->context, canvas->buffer, &canvas->mapping, GST_MAP_WRITE,
                             error)) {
        gst_clear_buffer(&canvas->buffer);
        return FALSE;
    }
    canvas->output = gst_vops_label_image(canvas->mapping.data, shape);
    canvas->output.memory = VOPS_DEVICE;
    canvas->raw = canvas->output;
    return shape.type == raw.type || place_device_ids(decoder, raw, &canvas->raw, error);
}

gboolean gst_vops_canvas_open(GstVopsCanvas *canvas, VopsShape raw, GError **error)
{
    const VopsLabelMap *map = canvas->rules->map;
    const VopsShape shape =
        map ? gst_vops_id_shape(raw.width, raw.height,
                                raw.type == VOPS_U8 ? map->top_of_bytes : map->top)
            : raw;
    if (!gst_vops_check(vops_shape_check(&shape), error))
        return FALSE;
    const gsize row_bytes = shape.width * vops_sample_size(shape.type);
    const gsize stride = gst_vops_label_image(NULL, shape).row_stride;
    canvas->buffer =
        gst_vops_frame_pool_acquire_on(canvas->pool ? canvas->pool : &canvas->decoder->pool,
                                       canvas->decoder->device, stride * shape.height, error);
    if (!canvas->buffer)
        return FALSE;
    if (canvas->decoder->device)
        return open_on_device(canvas, raw, shape, error);
    gst_buffer_map(canvas->buffer, &canvas->mapping, GST_MAP_WRITE);
    canvas->output = canvas->raw = gst_vops_label_image(canvas->mapping.data, shape);
    for (int y = 0; y < shape.height && stride > row_bytes; y++)
        memset(gst_vops_image_row(&canvas->output, y) + row_bytes, 0, stride - row_bytes);
    return shape.type == raw.type ||
           gst_vops_room_place(&canvas->decoder->raw_ids, raw, &canvas->raw, error);
}

/* Gives the id that the labels' meta is to name as the ignore index. */
static int fill_void(const GstVopsCanvas *canvas)
{
    const GstVopsDecodeRules *rules = canvas->rules;
    if (!canvas->projection || gst_vops_projection_reaches_all(canvas->projection))
        return rules->ignore_index;
    const int id = gst_vops_void_id(rules->ignore_index, canvas->output.shape.type,
                                    rules->map ? rules->map->top : canvas->top_class);
    gst_vops_projection_fill_unreached(canvas->projection, &canvas->output, id);
    return id;
}

GstBuffer *gst_vops_canvas_close(GstVopsCanvas *canvas, gboolean is_drawn, GError **error)
{
    const VopsLabelMap *map = canvas->is_mapped ? NULL : canvas->rules->map;
    if (!canvas->buffer)
        return NULL;
    is_drawn =
        is_drawn && (!map || gst_vops_check(vops_labels_map(canvas->decoder->context, map->table,
                                                            &canvas->raw, &canvas->output),
                                            error));
    const int ignore_index = fill_void(canvas);
    if (canvas->decoder->device)
        gst_vops_device_end(canvas->decoder->context, canvas->buffer);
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

gboolean gst_vops_canvas_draw_ids(GstVopsCanvas *canvas, const VopsImage *ids, GError **error)
{
    return gst_vops_canvas_open(canvas, ids->shape, error) &&
           gst_vops_check(vops_copy(canvas->decoder->context, ids, &canvas->raw), error);
}

static int largest_value(const VopsImage *image)
{
    int largest = 0;
    for (int y = 0; y < image->shape.height; y++) {
        const guint8 *row = gst_vops_image_row(image, y);
        for (int x = 0; x < image->shape.width; x++)
            largest = MAX(largest, gst_vops_sample_at(image, row, x));
    }
    return largest;
}

void gst_vops_canvas_cut(GstVopsCanvas *canvas)
{
    if (!canvas->rules->cuts_shades)
        return;
    const VopsImage raw = canvas->raw;
    const int largest = largest_value(&raw),
              limit = (int)MIN(canvas->rules->threshold, G_MAXUINT16);
    GstVopsFindings *findings = &canvas->decoder->findings;
    /* One threshold may serve both a truth of shades and predictions that are binary already. */
    if (largest == 1 && !canvas->is_lossy) {
        findings->kept_ones = TRUE;
        return;
    }
    findings->cut_shades |= largest > limit;
    findings->cut_all_away |= largest > 0 && largest <= limit && !canvas->is_lossy;
    for (int y = 0; y < raw.shape.height; y++) {
        guint8 *row = gst_vops_image_row(&raw, y);
        for (int x = 0; x < raw.shape.width; x++)
            gst_vops_set_sample(&raw, row, x, gst_vops_sample_at(&raw, row, x) > limit);
    }
}
