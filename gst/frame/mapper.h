/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One pad's buffers as images. A mapper checks each buffer against the caps, honours its strides,
 * and unpacks the formats that the operations do not take as they are. The images lie where the
 * backend works: for one on CUDA, a buffer in system memory is copied to the device or back. */
#pragma once

#include "frame/backend.h"
#include "frame/format.h"

/* Zero is a closed mapper. */
typedef struct GstVopsMapper {
    GstVopsFormat format;
    VopsImage planes[GST_VOPS_MAX_PLANES]; /* while a buffer is mapped */
    GstMapInfo tensor; /* likewise: a tensor's bytes as they are stored, unless it is on a device */
    /* Set it after opening, to get the samples as they are stored. P010 is then not shifted, and
     * YUY2 and UYVY have one plane of four channels. */
    gboolean keeps_packing;
    /* Set it to read the same buffer as last time. It is then not unpacked or uploaded again. */
    gboolean rereads;

    /* The rest is private. */
    GstVopsBackend *backend;
    VopsContext *context; /* one of the backend's */
    VopsImage unpacked[GST_VOPS_MAX_PLANES];
    VopsImage stored[GST_VOPS_MAX_PLANES];
    VopsImage on_host[GST_VOPS_MAX_PLANES], on_device[GST_VOPS_MAX_PLANES]; /* when staged */
    gboolean is_staged, is_unpacked; /* the buffer that was mapped last */
    gboolean is_device_memory;       /* likewise, and it was mapped there */
    GstBuffer *buffer;
    GstVideoFrame video;
} GstVopsMapper;

/* May be called again for new caps. */
gboolean gst_vops_mapper_open(GstVopsMapper *mapper, GstVopsBackend *backend, const GstCaps *caps,
                              GError **error);
void gst_vops_mapper_close(GstVopsMapper *mapper);

/* After opening: has the planes in host memory, wherever the backend works. */
void gst_vops_mapper_keep_on_host(GstVopsMapper *mapper);

/* Undoes that if the buffer is on the backend's device, and can be read there as it is. */
void gst_vops_mapper_follow_to_device(GstVopsMapper *mapper, GstBuffer *buffer);

/* Fails if the buffer cannot hold a frame of the caps. */
gboolean gst_vops_mapper_check(const GstVopsMapper *mapper, GstBuffer *buffer, GError **error);

/* access is GST_MAP_READ or GST_MAP_WRITE. Checks the buffer first. */
gboolean gst_vops_mapper_map(GstVopsMapper *mapper, GstBuffer *buffer, GstMapFlags access,
                             GError **error);

/* One item of the mapped frame's first plane, resolved. */
VopsImage gst_vops_mapper_item(const GstVopsMapper *mapper, int item);

/* After writing to the planes: brings them into the buffer. */
gboolean gst_vops_mapper_commit(GstVopsMapper *mapper, GError **error);

/* Does nothing if no buffer is mapped. */
void gst_vops_mapper_unmap(GstVopsMapper *mapper);

/* Whether the buffer's planes lie where the caps alone put them, so that an element that knows no
 * video meta can read it. */
gboolean gst_vops_mapper_is_plain(const GstVopsMapper *mapper, GstBuffer *buffer);

/* For an element that works on video as it is stored: gst_video_frame_map, with a mapper's checks
 * and any crop meta applied. */
gboolean gst_vops_video_map(GstVideoFrame *frame, const GstVopsFormat *format, GstBuffer *buffer,
                            GstMapFlags access, GError **error);

/* Fails unless the buffer has the tensor's size. */
gboolean gst_vops_tensor_check(const GstVopsTensor *tensor, GstBuffer *buffer, GError **error);

/* For an element that reads a tensor as it is stored: gst_buffer_map, with that check. */
gboolean gst_vops_tensor_map(GstMapInfo *map, const GstVopsTensor *tensor, GstBuffer *buffer,
                             GError **error);

/* Whether the buffer stands for a frame that is not there. */
gboolean gst_vops_buffer_is_gap(GstBuffer *buffer);

/* The event that stands for a buffer from this sink pad which gives no output. An untimed buffer
 * gets the segment's start, since streams that pair by order must count it all the same. NULL if
 * the stream has no times at all. */
GstEvent *gst_vops_gap_event_for(GstBuffer *buffer, GstPad *sink);
