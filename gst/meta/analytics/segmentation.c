/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Analytics segmentations as masks. */
#include "meta/analytics/mtd.h"
#include "util/error.h"

#if GST_VOPS_HAS_SEGMENTATION

gboolean gst_vops_is_segmentation(GstAnalyticsMtd *mtd)
{
    return gst_analytics_mtd_get_mtd_type(mtd) == gst_analytics_segmentation_mtd_get_mtd_type();
}

/* The library has no getter for the type, which is the first member of the data. */
gboolean gst_vops_is_class_segmentation(GstAnalyticsMtd *mtd)
{
    return gst_vops_is_segmentation(mtd) &&
           *(GstSegmentationType *)gst_analytics_relation_meta_get_mtd_data(mtd->meta, mtd->id) ==
               GST_SEGMENTATION_TYPE_SEMANTIC;
}

/* The stock YOLO decoder packs an instance's rows, and leaves the stride of a wider mask. */
static gboolean has_packed_rows(GstVopsMaskKind kind, int stride, int row_size)
{
    const char *rows = g_getenv("VISIONOPS_MASK_ROWS");
    if (rows && (g_str_equal(rows, "packed") || g_str_equal(rows, "strided")))
        return g_str_equal(rows, "packed");
    return kind == GST_VOPS_MASK_INSTANCE && stride > GST_ROUND_UP_4(row_size);
}

static gboolean copy_samples(GstVopsMask *mask, GstBuffer *buffer)
{
    const GstVideoMeta *video = buffer ? gst_buffer_get_video_meta(buffer) : NULL;
    if (!video || !GST_VIDEO_FORMAT_INFO_IS_GRAY(gst_video_format_get_info(video->format)))
        return FALSE;
    const gboolean is_big_endian = video->format == GST_VIDEO_FORMAT_GRAY16_BE;
    const gboolean is_deep = is_big_endian || video->format == GST_VIDEO_FORMAT_GRAY16_LE;
    VopsImage image = {.shape = {is_deep ? VOPS_U16 : VOPS_U8, .width = (int)video->width,
                                 .height = (int)video->height}};
    if ((!is_deep && video->format != GST_VIDEO_FORMAT_GRAY8) ||
        vops_shape_check(&image.shape) != VOPS_OK)
        return FALSE;
    const int row_size = image.shape.width * (is_deep ? 2 : 1);
    image.row_stride =
        has_packed_rows(mask->kind, video->stride[0], row_size) ? row_size : video->stride[0];
    GstMapInfo map;
    if (image.row_stride < row_size ||
        video->offset[0] + (image.shape.height - 1) * image.row_stride + row_size >
            gst_buffer_get_size(buffer) ||
        !gst_buffer_map(buffer, &map, GST_MAP_READ))
        return FALSE;
    image.data = map.data + video->offset[0];
    gst_vops_mask_copy_image(mask, &image);
    gst_buffer_unmap(buffer, &map);
    guint16 *samples = mask->image.data;
    for (gsize i = 0; is_big_endian && i < g_bytes_get_size(mask->data) / 2; i++)
        samples[i] = GUINT16_FROM_BE(samples[i]);
    return TRUE;
}

/* An empty mask is no fault, and gets no data. */
static gboolean read_mask(GstVopsMask *mask, GstAnalyticsMtd *mtd, GError **error)
{
    *mask = (GstVopsMask){gst_vops_is_class_segmentation(mtd) ? GST_VOPS_MASK_CLASS
                                                              : GST_VOPS_MASK_INSTANCE,
                          .ignore_index = -1};
    guint width = 0, height = 0;
    g_autoptr(GstBuffer) buffer =
        gst_analytics_segmentation_mtd_get_mask(mtd, &mask->area.x, &mask->area.y, &width, &height);
    mask->area.width = (int)width;
    mask->area.height = (int)height;
    const GstVideoMeta *video = buffer ? gst_buffer_get_video_meta(buffer) : NULL;
    if (mask->area.width <= 0 || mask->area.height <= 0 ||
        (video && (video->width == 0 || video->height == 0)))
        return TRUE;
    return copy_samples(mask, buffer) ||
           GST_VOPS_FAIL(
               error, STREAM, FORMAT,
               "an analytics mask is not a whole GRAY8 or GRAY16 buffer with a video meta");
}

void gst_vops_analytics_read_masks(GArray *masks, GstBuffer *buffer, GError **warning)
{
    gpointer metas = NULL;
    for (GstAnalyticsRelationMeta *meta; (meta = gst_vops_relations_next(buffer, &metas));) {
        GstAnalyticsMtd mtd;
        for (gpointer state = NULL; gst_analytics_relation_meta_iterate(
                 meta, &state, gst_analytics_segmentation_mtd_get_mtd_type(), &mtd);) {
            GstVopsMask mask;
            if (read_mask(&mask, &mtd, *warning ? NULL : warning) && mask.data)
                g_array_append_val(masks, mask);
        }
    }
}

/* With no gaps between the rows, as the stock overlay takes no notice of the stride. */
static GstBuffer *buffer_of(const GstVopsMask *mask)
{
    const VopsShape *shape = &mask->image.shape;
    GstBuffer *buffer = gst_buffer_new_wrapped_bytes(mask->data);
    gst_buffer_add_video_meta_full(buffer, GST_VIDEO_FRAME_FLAG_NONE,
                                   shape->type == VOPS_U8 ? GST_VIDEO_FORMAT_GRAY8
                                                          : GST_VIDEO_FORMAT_GRAY16_LE,
                                   shape->width, shape->height, 1, (gsize[GST_VIDEO_MAX_PLANES]){0},
                                   (int[GST_VIDEO_MAX_PLANES]){(int)mask->image.row_stride});
    return buffer;
}

gboolean gst_vops_segmentation_add(GstAnalyticsRelationMeta *meta, GstAnalyticsMtd *segmentation,
                                   GstVopsMaskMover *mask_mover, const GstVopsMove *move,
                                   GstAnalyticsMtd *added, GError **error)
{
    g_auto(GstVopsMask) mask = {0};
    g_auto(GstVopsMask) moved = {0};
    if (!read_mask(&mask, segmentation, error) ||
        (mask.data && !gst_vops_mask_mover_move(mask_mover, &mask, move, &moved, error)))
        return FALSE;
    if (!moved.data)
        return TRUE;
    const gsize count = gst_analytics_segmentation_mtd_get_region_count(segmentation);
    g_autofree guint *ids = g_new0(guint, count + 1);
    for (gsize i = 0; i < count; i++)
        ids[i] = gst_analytics_segmentation_mtd_get_region_id(segmentation, i);
    gst_analytics_relation_meta_add_segmentation_mtd(
        meta, buffer_of(&moved),
        mask.kind == GST_VOPS_MASK_CLASS ? GST_SEGMENTATION_TYPE_SEMANTIC
                                         : GST_SEGMENTATION_TYPE_INSTANCE,
        count, ids, moved.area.x, moved.area.y, moved.area.width, moved.area.height, added);
    return TRUE;
}

#else

void gst_vops_analytics_read_masks(G_GNUC_UNUSED GArray *masks, G_GNUC_UNUSED GstBuffer *buffer,
                                   G_GNUC_UNUSED GError **warning)
{
}

#endif
