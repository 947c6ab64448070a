/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Memory on a GPU for tensors and grey frames, which GStreamer's CUDA memory cannot hold.
 *
 * It has no caps feature, and is laid out as system memory would be. An ordinary map downloads it,
 * so every element can read and write it. The elements that know it map it on the device instead.
 * They tell upstream so in the allocation query. */
#pragma once

#include <gst/gst.h>
#include <visionops/device.h>

/* Maps the memory to a device pointer. The lower flags are those of video frames and CUDA memory.
 */
#define GST_VOPS_MAP_DEVICE (GST_MAP_FLAG_LAST << 3)

/* The allocator of such memory in one CUDA context. Its memories keep it alive. */
typedef GstAllocator GstVopsDevice;

/* owner is the object that keeps the context's CUcontext alive, or NULL for a primary context. */
GstVopsDevice *gst_vops_device_new(const VopsContext *context, gpointer owner, GError **error);

/* A library context on that device, with a stream of its own. It must not outlive the device. */
VopsContext *gst_vops_device_open(GstVopsDevice *device, GError **error);

/* NULL unless the buffer is one piece of device memory. */
GstVopsDevice *gst_vops_device_of(GstBuffer *buffer);

/* Whether the buffer is device memory that this context can work on. */
gboolean gst_vops_device_reaches(const VopsContext *context, GstBuffer *buffer);

/* The context's work on a buffer that is mapped on the device goes between these two. They order it
 * among the work of other elements, and do not wait. */
VopsStatus gst_vops_device_begin(VopsContext *context, GstBuffer *buffer);
void gst_vops_device_end(VopsContext *context, GstBuffer *buffer);

/* The same two, together with mapping and unmapping. */
gboolean gst_vops_device_map(VopsContext *context, GstBuffer *buffer, GstMapInfo *map,
                             GstMapFlags access, GError **error);
void gst_vops_device_unmap(VopsContext *context, GstBuffer *buffer, GstMapInfo *map);

/* Fills a whole buffer of device memory, which has not been resized. */
gboolean gst_vops_device_fill(VopsContext *context, GstBuffer *buffer, const void *from,
                              VopsMemory memory, GError **error);

/* For the allocation query. */
void gst_vops_device_welcome(GstQuery *query);
gboolean gst_vops_device_is_welcome(GstQuery *query);
