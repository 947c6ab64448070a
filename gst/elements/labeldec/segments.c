/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decodes a picture of COCO's panoptic format, whose colours are the ids of its segments. */
#include "meta/segments.h"

#include "elements/labeldec/canvas.h"
#include "util/error.h"
#include "util/image/png_masks.h"

G_DEFINE_AUTOPTR_CLEANUP_FUNC(VopsPalette, vops_palette_destroy)

static gboolean open_picture(VopsPicture *picture, const guint8 *file, gsize size, GError **error)
{
    if (!vops_picture_open(picture, file, size, VOPS_EXIF_IGNORE, error))
        return FALSE;
    if (picture->channels < 3 || picture->channels > 4 || picture->depth != 8 || picture->is_lossy)
        return GST_VOPS_FAIL(error, STREAM, FORMAT,
                             "a panoptic mask must be a lossless 8-bit RGB picture, in which a "
                             "segment's id is red + 256 * green + 65536 * blue");
    return TRUE;
}

static gboolean decode_colors(GstVopsDecoder *decoder, const VopsPicture *picture,
                              VopsImage *colors, GError **error)
{
    const VopsShape shape = {VOPS_U8, .width = picture->width, .height = picture->height,
                             .channels = picture->channels};
    return gst_vops_room_place(&decoder->colors, shape, colors, error) &&
           vops_picture_decode(picture, colors->data, colors->row_stride, decoder->file_scratch,
                               error);
}

static gboolean draw_numbers(GstVopsCanvas *canvas, const VopsPicture *picture, const GArray *known,
                             GError **error)
{
    const VopsLabelColor *listed = (const VopsLabelColor *)known->data;
    const int count = (int)known->len;
    if (!gst_vops_canvas_open(canvas, gst_vops_id_shape(picture->width, picture->height, count - 1),
                              error))
        return FALSE;
    if (vops_png_colors_to_ids(picture, listed, count, canvas->raw.data, canvas->raw.row_stride,
                               canvas->decoder->file_scratch))
        return TRUE;
    VopsImage colors;
    g_autoptr(VopsPalette) palette = NULL;
    if (!decode_colors(canvas->decoder, picture, &colors, error) ||
        !gst_vops_check(vops_palette_create(&palette, listed, count), error))
        return FALSE;
    return vops_palette_run(canvas->decoder->context, palette, (int[]){0, 1, 2}, &colors,
                            &canvas->raw) == VOPS_OK ||
           GST_VOPS_FAIL(error, STREAM, FORMAT,
                         "%s, as %s lists no such segment for this picture; an id is red + 256 * "
                         "green + 65536 * blue, so check that the picture was not saved as BGR",
                         vops_last_error(), canvas->rules->panoptic->path);
}

GstBuffer *gst_vops_decode_segments(GstVopsDecoder *decoder, const GstVopsDecodeRules *rules,
                                    const char *path, const guint8 *file, gsize size,
                                    GError **error)
{
    const VopsPanopticPicture *picture = path ? vops_panoptic_find(rules->panoptic, path) : NULL;
    if (!picture) {
        GST_VOPS_SET_ERROR(error, STREAM, FORMAT, "no annotation of %s has this \"file_name\"; %s",
                           rules->panoptic->path,
                           path ? "add one, or take the picture out of the folder"
                                : "read the files with foldersrc");
        return NULL;
    }
    VopsPicture mask;
    GstVopsCanvas canvas = {.decoder = decoder, .rules = rules};
    const gboolean is_drawn = gst_vops_decode_rules_check(rules, NULL, error) &&
                              open_picture(&mask, file, size, error) &&
                              draw_numbers(&canvas, &mask, picture->colors, error);
    GstBuffer *labels = gst_vops_canvas_close(&canvas, is_drawn, error);
    if (labels)
        gst_vops_segments_attach(labels, picture->segments, rules->panoptic->kinds);
    return labels;
}
