/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Every input goes the same way: its raw ids are written to a canvas, which the map then turns into
 * the output. Where their types agree, the canvas is the output. */
#pragma once

#include "elements/labeldec/decoder.h"

/* Memory that only grows. */
typedef struct GstVopsRoom {
    void *data;
    gsize size;
} GstVopsRoom;

struct GstVopsDecoder {
    VopsContext *context;
    GstVopsDevice *device; /* NULL on the CPU. With a device, the decoder owns its context */
    VopsImage device_ids;  /* takes the place of raw_ids there */
    GstBufferPool *pool, *projected_pool;
    GstVopsMaskMover mask_mover;
    GstVopsRoom colors, raw_ids, wide_ids;
    GByteArray *file_scratch;
    VopsArgmax *argmax;
    VopsArgmaxParams argmax_params;
    guint64 pictures;
    gboolean has_met_logits;
    GstVopsFindings findings;
};

static inline guint8 *gst_vops_image_row(const VopsImage *image, int y)
{
    return (guint8 *)image->data + y * image->row_stride;
}

static inline int gst_vops_sample_at(const VopsImage *image, const guint8 *row, int index)
{
    return image->shape.type == VOPS_U8 ? row[index] : ((const guint16 *)row)[index];
}

static inline void gst_vops_set_sample(const VopsImage *image, guint8 *row, int index, int value)
{
    if (image->shape.type == VOPS_U8)
        row[index] = value;
    else
        ((guint16 *)row)[index] = value;
}

static inline VopsShape gst_vops_id_shape(int width, int height, int top)
{
    return (VopsShape){top > G_MAXUINT8 ? VOPS_U16 : VOPS_U8, .width = width, .height = height};
}

/* The rows lie as GStreamer's default has them for grey video. */
static inline VopsImage gst_vops_label_image(void *data, VopsShape shape)
{
    const gsize stride = GST_ROUND_UP_4(shape.width * vops_sample_size(shape.type));
    return vops_image_resolve(&(VopsImage){data, shape, .row_stride = (gssize)stride});
}

gboolean gst_vops_room_place(GstVopsRoom *room, VopsShape shape, VopsImage *image, GError **error);

typedef struct GstVopsCanvas {
    GstVopsDecoder *decoder;
    const GstVopsDecodeRules *rules;
    const GstVopsProjection *projection; /* may be NULL; what it does not reach becomes void */
    int top_class;
    GstBufferPool **pool; /* NULL for the decoder's usual one */
    GstBuffer *buffer;
    GstMapInfo mapping;
    VopsImage raw, output;
    gboolean is_lossy;      /* so that even the values 0 and 1 are shades, and not ids */
    gboolean needs_raw_ids; /* they are looked at, so a drawing may not go straight to the output */
    gboolean is_mapped;     /* the drawing did go straight there */
} GstVopsCanvas;

/* Whatever comes of it, end with gst_vops_canvas_close. */
gboolean gst_vops_canvas_open(GstVopsCanvas *canvas, VopsShape raw, GError **error);

/* Applies the map, and gives the labels. It gives NULL if is_drawn is FALSE, or on failure. */
GstBuffer *gst_vops_canvas_close(GstVopsCanvas *canvas, gboolean is_drawn, GError **error);

/* Where the rules cut shades, this turns those that are drawn into 0 and 1. */
void gst_vops_canvas_cut(GstVopsCanvas *canvas);

/* Each of these opens the canvas, and draws on it. */
gboolean gst_vops_canvas_draw_ids(GstVopsCanvas *canvas, const VopsImage *ids, GError **error);
gboolean gst_vops_canvas_draw_file(GstVopsCanvas *canvas, const guint8 *file, gsize size,
                                   GError **error);
gboolean gst_vops_canvas_draw_video(GstVopsCanvas *canvas, const GstVopsMapper *mapper,
                                    GError **error);
gboolean gst_vops_canvas_draw_tensor(GstVopsCanvas *canvas, const GstVopsTensor *tensor,
                                     const void *item, GError **error);

/* For an item of floats with one channel. Gives its values as int32, in the decoder's memory. If
 * any is not a whole number it gives NULL. */
const gint32 *gst_vops_whole_numbers(GstVopsDecoder *decoder, const GstVopsTensor *tensor,
                                     const void *item, GError **error);

/* The same, but only if the floats are to be read as ids, and not as logits. */
const gint32 *gst_vops_ids_in_floats(GstVopsDecoder *decoder, const GstVopsDecodeRules *rules,
                                     const GstVopsTensor *tensor, const void *item);

/* One band of a TIFF. Unlike a tensor's, its floats are ids unless they are given a threshold. */
gboolean gst_vops_canvas_draw_tiff_samples(GstVopsCanvas *canvas, GstVopsTensor tensor,
                                           const void *samples, GError **error);
