/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "frame/mapper.h"

#include <visionops/pack.h>

#include "frame/cuda.h"
#include "props/settings.h"
#include "util/error.h"

enum {
    P010_SHIFT = 6,
};

static int stored_planes(const GstVopsFormat *format)
{
    return gst_vops_format_is_packed_422(format) ? 1 : format->n_planes;
}

static VopsShape stored_shape(const GstVopsFormat *format, int plane)
{
    if (!gst_vops_format_is_packed_422(format))
        return format->planes[plane].shape;
    VopsShape pairs = format->planes[1].shape;
    pairs.channels = 4;
    return pairs;
}

gboolean gst_vops_mapper_open(GstVopsMapper *mapper, GstVopsBackend *backend, const GstCaps *caps,
                              GError **error)
{
    gst_vops_mapper_close(mapper);
    const GstVopsBackendSettings *settings = gst_vops_settings_peek(backend->element);
    mapper->backend = backend;
    mapper->context = backend->context;
    return gst_vops_format_parse(&mapper->format, caps, settings->tensor_layout, error);
}

void gst_vops_mapper_keep_on_host(GstVopsMapper *mapper)
{
    mapper->context = mapper->backend->host;
}

void gst_vops_mapper_follow_to_device(GstVopsMapper *mapper, GstBuffer *buffer)
{
    if (mapper->format.packing == GST_VOPS_PACKING_NONE &&
        gst_vops_device_reaches(mapper->backend->context, buffer))
        mapper->context = mapper->backend->context;
}

static gboolean is_on_cuda(const GstVopsMapper *mapper)
{
    return mapper->context != mapper->backend->host;
}

void gst_vops_mapper_close(GstVopsMapper *mapper)
{
    gst_vops_mapper_unmap(mapper);
    for (int plane = 0; plane < GST_VOPS_MAX_PLANES; plane++) {
        if (mapper->unpacked[plane].data)
            vops_image_free(mapper->context, &mapper->unpacked[plane]);
        if (mapper->on_device[plane].data)
            vops_image_free(mapper->context, &mapper->on_device[plane]);
    }
    *mapper = (GstVopsMapper){0};
}

/* A crop meta is to be applied when the caps already have its size, and the memory has more. */
static const GstVideoCropMeta *pending_crop(const GstVopsFormat *format, GstBuffer *buffer)
{
    const GstVideoCropMeta *crop = gst_buffer_get_video_crop_meta(buffer);
    const GstVideoMeta *meta = gst_buffer_get_video_meta(buffer);
    if (!crop || !meta || (int)crop->width != format->width || (int)crop->height != format->height)
        return NULL;
    const gboolean fits = (guint64)crop->x + crop->width <= meta->width &&
                          (guint64)crop->y + crop->height <= meta->height;
    return fits ? crop : NULL;
}

static gsize row_bytes(const VopsShape *shape)
{
    return vops_sample_size(shape->type) * shape->channels * shape->width;
}

/* How far into a stored plane the frame starts. */
static gsize crop_offset(const GstVopsFormat *format, GstBuffer *buffer, int plane, int stride)
{
    const GstVideoCropMeta *crop = pending_crop(format, buffer);
    if (!crop)
        return 0;
    const GstVopsPlane *grid = &format->planes[gst_vops_format_is_packed_422(format) ? 1 : plane];
    const VopsShape shape = stored_shape(format, plane);
    return (gsize)(crop->y / grid->subsampling_y) * stride +
           crop->x / grid->subsampling_x * (row_bytes(&shape) / shape.width);
}

static gboolean check_video(const GstVopsFormat *format, GstBuffer *buffer, GError **error)
{
    const GstVideoInfo *info = &format->video;
    const GstVideoMeta *meta = gst_buffer_get_video_meta(buffer);
    if (meta && (meta->format != GST_VIDEO_INFO_FORMAT(info) || (int)meta->width < info->width ||
                 (int)meta->height < info->height))
        return GST_VOPS_FAIL(error, STREAM, FORMAT, "the buffer holds %s %ux%u, not %s %dx%d",
                             gst_video_format_to_string(meta->format), meta->width, meta->height,
                             GST_VIDEO_INFO_NAME(info), info->width, info->height);
    gsize needed = meta ? 0 : info->size;
    for (int plane = 0; meta && plane < stored_planes(format); plane++) {
        const VopsShape shape = stored_shape(format, plane);
        const int stride = meta->stride[plane];
        if (stride < (gssize)row_bytes(&shape))
            return GST_VOPS_FAIL(error, STREAM, FORMAT,
                                 "the buffer's stride of %d is less than its "
                                 "rows of %zu bytes",
                                 stride, row_bytes(&shape));
        const gsize start = meta->offset[plane] + crop_offset(format, buffer, plane, stride);
        needed = MAX(needed, start + (gsize)(shape.height - 1) * stride + row_bytes(&shape));
    }
    const gsize size = gst_buffer_get_size(buffer);
    return size >= needed ||
           GST_VOPS_FAIL(error, STREAM, FORMAT,
                         "the buffer is too short: %zu bytes, where %s %dx%d needs %zu", size,
                         GST_VIDEO_INFO_NAME(info), info->width, info->height, needed);
}

gboolean gst_vops_mapper_check(const GstVopsMapper *mapper, GstBuffer *buffer, GError **error)
{
    const GstVopsFormat *format = &mapper->format;
    if (!format->is_tensor)
        return check_video(format, buffer, error);
    const gsize size = gst_buffer_get_size(buffer), needed = gst_vops_format_bytes(format);
    return size == needed ||
           GST_VOPS_FAIL(error, STREAM, FORMAT,
                         "the buffer is too %s: %zu bytes, where the tensor's caps need %zu",
                         size < needed ? "short" : "long", size, needed);
}

static gboolean fail_to_map(GstBuffer *buffer, GError **error)
{
    const gboolean has_reason = gst_vops_device_of(buffer) != NULL;
    return GST_VOPS_FAIL(error, RESOURCE, FAILED, "the buffer's memory cannot be mapped%s%s",
                         has_reason ? ": " : "", has_reason ? vops_last_error() : "");
}

static gboolean map_video(GstVideoFrame *frame, const GstVopsFormat *format, GstBuffer *buffer,
                          GstMapFlags access)
{
    if (!gst_video_frame_map(frame, &format->video, buffer,
                             access | GST_VIDEO_FRAME_MAP_FLAG_NO_REF))
        return FALSE;
    frame->info.width = format->width;
    frame->info.height = format->height;
    for (int plane = 0; plane < stored_planes(format); plane++)
        frame->data[plane] = (guint8 *)frame->data[plane] +
                             crop_offset(format, buffer, plane, frame->info.stride[plane]);
    return TRUE;
}

gboolean gst_vops_video_map(GstVideoFrame *frame, const GstVopsFormat *format, GstBuffer *buffer,
                            GstMapFlags access, GError **error)
{
    return check_video(format, buffer, error) &&
           (map_video(frame, format, buffer, access) || fail_to_map(buffer, error));
}

static gboolean map_stored(GstVopsMapper *mapper, GstBuffer *buffer, GstMapFlags access,
                           VopsMemory memory)
{
    const GstVopsFormat *format = &mapper->format;
    if (format->is_tensor) {
        if (!gst_buffer_map(buffer, &mapper->tensor, access))
            return FALSE;
        mapper->stored[0] = (VopsImage){
            .data = mapper->tensor.data, .shape = format->planes[0].shape, .memory = memory};
        return TRUE;
    }
    if (!map_video(&mapper->video, format, buffer, access))
        return FALSE;
    for (int plane = 0; plane < stored_planes(format); plane++)
        mapper->stored[plane] =
            (VopsImage){.data = GST_VIDEO_FRAME_PLANE_DATA(&mapper->video, plane),
                        .shape = stored_shape(format, plane),
                        .row_stride = GST_VIDEO_FRAME_PLANE_STRIDE(&mapper->video, plane),
                        .memory = memory};
    return TRUE;
}

/* A buffer cut from a file or a network packet may start at any byte. */
static gboolean is_aligned(const VopsImage *image)
{
    return ((guintptr)image->data | image->row_stride) % vops_sample_size(image->shape.type) == 0;
}

/* The packing that lies between the buffer and the planes. */
static GstVopsPacking packing_of(const GstVopsMapper *mapper)
{
    return mapper->keeps_packing ? GST_VOPS_PACKING_NONE : mapper->format.packing;
}

static gboolean needs_unpacking(const GstVopsMapper *mapper)
{
    for (int plane = 0; plane < stored_planes(&mapper->format); plane++)
        if (!is_aligned(&mapper->stored[plane]))
            return TRUE;
    return packing_of(mapper) != GST_VOPS_PACKING_NONE;
}

/* The same rows as plain bytes. A planar image here is a tensor, and has no gaps. */
static VopsImage as_bytes(const VopsImage *image)
{
    VopsImage bytes = vops_image_resolve(image);
    const int sample_size = (int)vops_sample_size(bytes.shape.type);
    if (bytes.shape.layout == VOPS_PLANAR) {
        bytes.shape.batch *= bytes.shape.channels;
        bytes.item_stride = bytes.channel_stride;
        bytes.shape.channels = 1;
    }
    bytes.shape = (VopsShape){VOPS_U8,
                              VOPS_INTERLEAVED,
                              bytes.shape.width,
                              bytes.shape.height,
                              bytes.shape.channels * sample_size,
                              bytes.shape.batch,
                              8};
    return bytes;
}

static VopsStatus copy_bytes(VopsContext *context, const VopsImage *src, const VopsImage *dst)
{
    const VopsImage from = as_bytes(src), to = as_bytes(dst);
    return vops_copy(context, &from, &to);
}

/* Turns stored samples into plain ones, or back. */
static VopsStatus recode(const GstVopsMapper *mapper, gboolean to_plain, const VopsImage *src,
                         const VopsImage *dst)
{
    VopsContext *context = mapper->context;
    if (packing_of(mapper) == GST_VOPS_PACKING_HIGH_BITS)
        return vops_shift(context, to_plain ? -P010_SHIFT : P010_SHIFT, src, dst);
    if (packing_of(mapper) == GST_VOPS_PACKING_BIG_ENDIAN)
        return vops_swap_bytes(context, src, dst);
    return VOPS_OK;
}

static VopsStatus unpack_plane(const GstVopsMapper *mapper, int plane)
{
    const VopsImage *stored = &mapper->stored[plane], *unpacked = &mapper->unpacked[plane];
    if (is_aligned(stored) && packing_of(mapper) != GST_VOPS_PACKING_NONE)
        return recode(mapper, TRUE, stored, unpacked);
    const VopsStatus status = copy_bytes(mapper->context, stored, unpacked);
    return status == VOPS_OK ? recode(mapper, TRUE, unpacked, unpacked) : status;
}

static VopsStatus pack_plane(const GstVopsMapper *mapper, int plane)
{
    const VopsImage *stored = &mapper->stored[plane], *unpacked = &mapper->unpacked[plane];
    if (is_aligned(stored) && packing_of(mapper) != GST_VOPS_PACKING_NONE)
        return recode(mapper, FALSE, unpacked, stored);
    const VopsStatus status = recode(mapper, FALSE, unpacked, unpacked);
    return status == VOPS_OK ? copy_bytes(mapper->context, unpacked, stored) : status;
}

static VopsStatus repack(const GstVopsMapper *mapper, GstMapFlags access)
{
    VopsContext *context = mapper->context;
    if (gst_vops_format_is_packed_422(&mapper->format)) {
        const VopsPacked422 order =
            packing_of(mapper) == GST_VOPS_PACKING_YUY2 ? VOPS_YUY2 : VOPS_UYVY;
        const VopsImage *luma = &mapper->unpacked[0], *chroma = &mapper->unpacked[1];
        return access == GST_MAP_READ
                   ? vops_split_422(context, order, mapper->stored, luma, chroma)
                   : vops_merge_422(context, order, luma, chroma, mapper->stored);
    }
    VopsStatus status = VOPS_OK;
    for (int plane = 0; plane < mapper->format.n_planes && status == VOPS_OK; plane++)
        status = access == GST_MAP_READ ? unpack_plane(mapper, plane) : pack_plane(mapper, plane);
    return status;
}

static VopsStatus transfer_plane(const GstVopsMapper *mapper, int plane, GstMapFlags access)
{
    VopsImage host = mapper->on_host[plane], device = mapper->on_device[plane];
    if (!is_aligned(&host)) {
        host = as_bytes(&host);
        device = as_bytes(&device);
    }
    return access == GST_MAP_READ ? vops_image_upload(mapper->context, &host, &device)
                                  : vops_image_download(mapper->context, &device, &host);
}

/* Puts images on the device in the place of the stored ones. */
static VopsStatus stage(GstVopsMapper *mapper, GstMapFlags access)
{
    VopsStatus status = VOPS_OK;
    for (int plane = 0; plane < stored_planes(&mapper->format) && status == VOPS_OK; plane++) {
        mapper->on_host[plane] = mapper->stored[plane];
        if (!mapper->on_device[plane].data)
            status = vops_image_alloc(mapper->context, &mapper->on_host[plane].shape,
                                      &mapper->on_device[plane]);
        mapper->stored[plane] = mapper->on_device[plane];
        if (status == VOPS_OK && access == GST_MAP_READ && !mapper->rereads)
            status = transfer_plane(mapper, plane, access);
    }
    return status;
}

static VopsStatus expose_planes(GstVopsMapper *mapper, GstMapFlags access)
{
    const gboolean unpack = needs_unpacking(mapper);
    for (int plane = 0; plane < mapper->format.n_planes; plane++) {
        if (unpack && !mapper->unpacked[plane].data) {
            const VopsStatus status = vops_image_alloc(
                mapper->context, &mapper->format.planes[plane].shape, &mapper->unpacked[plane]);
            if (status != VOPS_OK)
                return status;
        }
        mapper->planes[plane] = unpack ? mapper->unpacked[plane] : mapper->stored[plane];
    }
    const gboolean is_done = mapper->rereads && mapper->is_unpacked;
    mapper->is_unpacked = unpack;
    return unpack && access == GST_MAP_READ && !is_done ? repack(mapper, access) : VOPS_OK;
}

/* The flag that maps the buffer to device pointers, or 0 if it is to be mapped on the host. */
static GstMapFlags device_flag(GstVopsMapper *mapper, GstBuffer *buffer, GstMapFlags access)
{
    /* The kernels take no other types, and roisum reads those on the host. */
    const GstVopsFormat *format = &mapper->format;
    if (!is_on_cuda(mapper) ||
        (format->is_tensor && format->tensor.type > GST_VOPS_TENSOR_FLOAT32 &&
         access == GST_MAP_READ))
        return 0;
    if (gst_vops_device_reaches(mapper->context, buffer))
        return GST_VOPS_MAP_DEVICE;
    return format->is_tensor ? 0 : gst_vops_cuda_map_flag(mapper->backend, buffer);
}

gboolean gst_vops_mapper_map(GstVopsMapper *mapper, GstBuffer *buffer, GstMapFlags access,
                             GError **error)
{
    if (!gst_vops_mapper_check(mapper, buffer, error))
        return FALSE;
    const GstMapFlags on_device = device_flag(mapper, buffer, access);
    mapper->is_device_memory = on_device == GST_VOPS_MAP_DEVICE;
    if (on_device && !mapper->is_device_memory &&
        !gst_vops_check(gst_vops_cuda_join(mapper->backend, buffer, access), error))
        return FALSE;
    if (!map_stored(mapper, buffer, access | on_device, on_device ? VOPS_DEVICE : VOPS_HOST))
        return fail_to_map(buffer, error);
    mapper->buffer = buffer;
    mapper->is_staged = is_on_cuda(mapper) && !on_device;
    if ((!mapper->is_device_memory ||
         gst_vops_check(gst_vops_device_begin(mapper->context, buffer), error)) &&
        (!mapper->is_staged || gst_vops_check(stage(mapper, access), error)) &&
        gst_vops_check(expose_planes(mapper, access), error))
        return TRUE;
    gst_vops_mapper_unmap(mapper);
    return FALSE;
}

VopsImage gst_vops_mapper_item(const GstVopsMapper *mapper, int item)
{
    VopsImage image = vops_image_resolve(&mapper->planes[0]);
    image.data = (guint8 *)image.data + item * image.item_stride;
    image.shape.batch = 1;
    return image;
}

gboolean gst_vops_mapper_commit(GstVopsMapper *mapper, GError **error)
{
    VopsStatus status = needs_unpacking(mapper) ? repack(mapper, GST_MAP_WRITE) : VOPS_OK;
    const int staged_planes = mapper->is_staged ? stored_planes(&mapper->format) : 0;
    for (int plane = 0; plane < staged_planes && status == VOPS_OK; plane++)
        status = transfer_plane(mapper, plane, GST_MAP_WRITE);
    if (status == VOPS_OK && is_on_cuda(mapper))
        status = gst_vops_cuda_finish(mapper->backend);
    return gst_vops_check(status, error);
}

void gst_vops_mapper_unmap(GstVopsMapper *mapper)
{
    if (!mapper->buffer)
        return;
    if (mapper->is_device_memory)
        gst_vops_device_end(mapper->context, mapper->buffer);
    if (mapper->format.is_tensor)
        gst_buffer_unmap(mapper->buffer, &mapper->tensor);
    else
        gst_video_frame_unmap(&mapper->video);
    mapper->buffer = NULL;
}

gboolean gst_vops_mapper_is_plain(const GstVopsMapper *mapper, GstBuffer *buffer)
{
    const GstVideoMeta *meta = gst_buffer_get_video_meta(buffer);
    if (mapper->format.is_tensor || !meta)
        return TRUE;
    const GstVideoInfo *info = &mapper->format.video;
    for (guint plane = 0; plane < meta->n_planes; plane++)
        if (meta->offset[plane] != info->offset[plane] ||
            meta->stride[plane] != info->stride[plane])
            return FALSE;
    return gst_buffer_get_size(buffer) >= info->size && !pending_crop(&mapper->format, buffer);
}

gboolean gst_vops_tensor_check(const GstVopsTensor *tensor, GstBuffer *buffer, GError **error)
{
    const gsize size = gst_buffer_get_size(buffer), needed = gst_vops_tensor_bytes(tensor);
    return size == needed ||
           GST_VOPS_FAIL(error, STREAM, FORMAT,
                         "the buffer has %zu bytes, where the tensor's caps need %zu", size,
                         needed);
}

gboolean gst_vops_tensor_map(GstMapInfo *map, const GstVopsTensor *tensor, GstBuffer *buffer,
                             GError **error)
{
    return gst_vops_tensor_check(tensor, buffer, error) &&
           (gst_buffer_map(buffer, map, GST_MAP_READ) || fail_to_map(buffer, error));
}

gboolean gst_vops_buffer_is_gap(GstBuffer *buffer)
{
    return GST_BUFFER_FLAG_IS_SET(buffer, GST_BUFFER_FLAG_GAP) && gst_buffer_get_size(buffer) == 0;
}

GstEvent *gst_vops_gap_event_for(GstBuffer *buffer, GstPad *sink)
{
    if (GST_BUFFER_PTS_IS_VALID(buffer))
        return gst_event_new_gap(GST_BUFFER_PTS(buffer), GST_BUFFER_DURATION(buffer));
    g_autoptr(GstEvent) event = gst_pad_get_sticky_event(sink, GST_EVENT_SEGMENT, 0);
    const GstSegment *segment = NULL;
    if (event)
        gst_event_parse_segment(event, &segment);
    return segment && segment->format == GST_FORMAT_TIME
               ? gst_event_new_gap(segment->start, GST_CLOCK_TIME_NONE)
               : NULL;
}
