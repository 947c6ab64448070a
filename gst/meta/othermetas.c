/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "meta/othermetas.h"

#include <gst/video/video.h>

#include "meta/movebox.h"

static gboolean has_tag(const GstMeta *meta, const char *tag)
{
    const char *const *tags = gst_meta_api_type_get_tags(meta->info->api);
    return tags && g_strv_contains(tags, tag);
}

/* A crop meta counts too: it tells where in the memory the picture lies. */
static gboolean can_leave_buffer(const GstMeta *meta)
{
    return meta->info->transform_func && !has_tag(meta, GST_META_TAG_MEMORY_STR) &&
           !has_tag(meta, GST_META_TAG_MEMORY_REFERENCE_STR) &&
           meta->info->api != GST_VIDEO_CROP_META_API_TYPE;
}

void gst_vops_other_meta_copy(GstMeta *meta, GstBuffer *in, GstBuffer *out)
{
    GstMetaTransformCopy whole = {.size = -1};
    if (can_leave_buffer(meta))
        meta->info->transform_func(out, meta, in, g_quark_from_static_string("gst-copy"), &whole);
}

gboolean gst_vops_offer_move(const GstVopsMove *move, GstVopsTransform transform, gpointer context)
{
    /* GStreamer has no way to tell a meta of a grid. */
    if (move->bends.count > 0)
        return FALSE;
    GstVideoInfo in_info, out_info;
    gst_video_info_set_format(&in_info, GST_VIDEO_FORMAT_GRAY8, move->in_width, move->in_height);
    gst_video_info_set_format(&out_info, GST_VIDEO_FORMAT_GRAY8, move->out_width, move->out_height);
#if GST_CHECK_VERSION(1, 28, 0)
    const VopsRect to = move->visible;
    GstVideoMetaTransformMatrix stock = {
        .in_info = &in_info,
        .in_rectangle = {0, 0, move->in_width, move->in_height},
        .out_info = &out_info,
        .out_rectangle = {to.x, to.y, to.width, to.height},
    };
    const VopsMatrix matrix = vops_matrix_then(move->matrix, vops_matrix_translate(-to.x, -to.y));
    for (int i = 0; i < 9; i++)
        stock.matrix[i / 3][i % 3] = (float)matrix.m[i / 3][i % 3];
    if (transform(gst_video_meta_transform_matrix_get_quark(), &stock, context))
        return TRUE;
#endif
    return gst_vops_move_is_stretch(move) &&
           transform(gst_video_meta_transform_scale_get_quark(),
                     &(GstVideoMetaTransform){&in_info, &out_info}, context);
}

typedef struct Passage {
    GstMeta *meta;
    GstBuffer *in, *out;
} Passage;

static gboolean transform_meta(GQuark type, gpointer data, gpointer context)
{
    const Passage *passage = context;
    return passage->meta->info->transform_func(passage->out, passage->meta, passage->in, type,
                                               data);
}

void gst_vops_other_meta_carry(const GstVopsMove *move, GstMeta *meta, GstBuffer *in,
                               GstBuffer *out)
{
    const gboolean is_affected = has_tag(meta, GST_META_TAG_VIDEO_SIZE_STR) ||
                                 (has_tag(meta, GST_META_TAG_VIDEO_ORIENTATION_STR) &&
                                  !(move && gst_vops_move_is_stretch(move)));
    if (!is_affected)
        gst_vops_other_meta_copy(meta, in, out);
    else if (move && can_leave_buffer(meta))
        gst_vops_offer_move(move, transform_meta, &(Passage){meta, in, out});
}
