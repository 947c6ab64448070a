/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "frames.h"

static GstVideoMeta *describe(GstBuffer *buffer, GstVideoInfo *layout)
{
    return gst_buffer_add_video_meta_full(buffer, 0, GST_VIDEO_INFO_FORMAT(layout), layout->width,
                                          layout->height, GST_VIDEO_INFO_N_PLANES(layout),
                                          layout->offset, layout->stride);
}

static GstBuffer *copy_into(GstBuffer *frame, const GstVideoInfo *info, GstVideoInfo *layout)
{
    GstBuffer *copy = gst_buffer_new_wrapped(g_malloc0(layout->size), layout->size);
    describe(copy, layout);
    GstVideoFrame from, to;
    fail_unless(gst_video_frame_map(&from, info, frame, GST_MAP_READ));
    fail_unless(gst_video_frame_map(&to, info, copy, GST_MAP_WRITE));
    for (guint plane = 0; plane < GST_VIDEO_INFO_N_PLANES(info); plane++) {
        int components[GST_VIDEO_MAX_COMPONENTS];
        gst_video_format_info_component(info->finfo, plane, components);
        for (int y = 0; y < GST_VIDEO_INFO_COMP_HEIGHT(info, components[0]); y++)
            memcpy((guint8 *)to.data[plane] + y * to.info.stride[plane],
                   (guint8 *)from.data[plane] + y * from.info.stride[plane], info->stride[plane]);
    }
    gst_video_frame_unmap(&to);
    gst_video_frame_unmap(&from);
    return copy;
}

GstBuffer *frame_padded(GstBuffer *frame, const GstVideoInfo *info, int gap)
{
    GstVideoInfo padded = *info;
    padded.size = gap;
    for (guint plane = 0; plane < GST_VIDEO_INFO_N_PLANES(info); plane++) {
        padded.offset[plane] = padded.size;
        padded.stride[plane] += gap;
        padded.size += (gsize)padded.stride[plane] * info->height;
    }
    return copy_into(frame, info, &padded);
}

GstBuffer *frame_in_margins(GstBuffer *frame, const GstVideoInfo *info, int left, int top)
{
    GstVideoInfo inner = *info, outer;
    fail_unless(gst_video_info_align(&inner, &(GstVideoAlignment){top, 2, left, 8}));
    gst_video_info_set_format(&outer, GST_VIDEO_INFO_FORMAT(info), info->width + left + 8,
                              info->height + top + 2);
    GstBuffer *copy = copy_into(frame, info, &inner);
    gst_buffer_remove_meta(copy, (GstMeta *)gst_buffer_get_video_meta(copy));
    describe(copy, &outer);
    GstVideoCropMeta *crop = gst_buffer_add_video_crop_meta(copy);
    *crop = (GstVideoCropMeta){crop->meta, left, top, info->width, info->height};
    return copy;
}

static void add_component(GChecksum *sum, const GstVideoFrame *frame, int c, int left, int top)
{
    const GstVideoFormatInfo *format = frame->info.finfo;
    const int step = format->pixel_stride[c], size = format->depth[c] > 8 ? 2 : 1;
    /* Rounded up, since GStreamer 1.22 puts P010's V at byte 1. */
    const guint8 *start =
        (guint8 *)frame->data[format->plane[c]] + GST_ROUND_UP_N(format->poffset[c], size);
    for (int y = 0; y < GST_VIDEO_FRAME_COMP_HEIGHT(frame, c); y++) {
        const guint8 *row =
            start + (y + (top >> format->h_sub[c])) * GST_VIDEO_FRAME_COMP_STRIDE(frame, c);
        for (int x = 0; x < GST_VIDEO_FRAME_COMP_WIDTH(frame, c); x++)
            g_checksum_update(sum, row + (x + (left >> format->w_sub[c])) * step, size);
    }
}

char *frame_checksum(GstBuffer *frame, const GstCaps *caps)
{
    GstVideoInfo info;
    GstVideoFrame mapped;
    fail_unless(gst_video_info_from_caps(&info, caps));
    fail_unless(gst_video_frame_map(&mapped, &info, frame, GST_MAP_READ));
    mapped.info.width = info.width;
    mapped.info.height = info.height;
    const GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta(frame);
    g_autoptr(GChecksum) sum = g_checksum_new(G_CHECKSUM_MD5);
    for (guint c = 0; c < GST_VIDEO_INFO_N_COMPONENTS(&info); c++)
        add_component(sum, &mapped, c, crop ? crop->x : 0, crop ? crop->y : 0);
    gst_video_frame_unmap(&mapped);
    return g_strdup_printf("%s %dx%d %s", GST_VIDEO_INFO_NAME(&info), info.width, info.height,
                           g_checksum_get_string(sum));
}
