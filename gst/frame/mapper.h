/* One pad's buffers as images. A port checks each buffer against the caps, honours its strides, and
 * unpacks the formats that the operations do not take as they are. The images lie where the engine
 * works: for one on CUDA, a buffer in system memory is copied to the device or back. */
#pragma once

#include "frame/backend.h"
#include "frame/format.h"

/* Zero is a closed port. */
typedef struct GstVopsPort {
    GstVopsFormat format;
    VopsImage planes[GST_VOPS_MAX_PLANES]; /* while a buffer is mapped */

    /* The rest is private. */
    GstVopsEngine *engine;
    VopsContext *context; /* one of the engine's */
    VopsImage unpacked[GST_VOPS_MAX_PLANES];
    VopsImage stored[GST_VOPS_MAX_PLANES];
    VopsImage on_host[GST_VOPS_MAX_PLANES], on_device[GST_VOPS_MAX_PLANES]; /* when staged */
    gboolean is_staged;
    GstBuffer *buffer;
    GstVideoFrame video;
    GstMapInfo tensor;
} GstVopsPort;

/* May be called again for new caps. */
gboolean gst_vops_port_open(GstVopsPort *port, GstVopsEngine *engine, const GstCaps *caps,
                            GError **error);
void gst_vops_port_close(GstVopsPort *port);

/* After opening: has the planes in host memory, wherever the engine works. */
void gst_vops_port_keep_on_host(GstVopsPort *port);

/* Fails if the buffer cannot hold a frame of the caps. */
gboolean gst_vops_port_check(const GstVopsPort *port, GstBuffer *buffer, GError **error);

/* access is GST_MAP_READ or GST_MAP_WRITE. Checks the buffer first. */
gboolean gst_vops_port_map(GstVopsPort *port, GstBuffer *buffer, GstMapFlags access,
                           GError **error);

/* After writing to the planes: brings them into the buffer. */
gboolean gst_vops_port_commit(GstVopsPort *port, GError **error);

/* Does nothing if no buffer is mapped. */
void gst_vops_port_unmap(GstVopsPort *port);

/* Whether the buffer's planes lie where the caps alone put them, so that an element that knows no
 * video meta can read it. */
gboolean gst_vops_port_is_plain(const GstVopsPort *port, GstBuffer *buffer);

/* For an element that works on video as it is stored: gst_video_frame_map, with a port's checks and
 * any crop meta applied. */
gboolean gst_vops_video_map(GstVideoFrame *frame, const GstVopsFormat *format, GstBuffer *buffer,
                            GstMapFlags access, GError **error);

/* Whether the buffer stands for a frame that is not there. */
gboolean gst_vops_buffer_is_gap(GstBuffer *buffer);
