/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A backend's dealings with GStreamer's CUDA library: the context that neighbours share, and CUDA
 * memory with its pools and streams. In a build without that library, cuda_stub.c stands in: there
 * is then no CUDA memory, and backend=cuda stages every frame. */
#pragma once

#include "frame/backend.h"

#define GST_VOPS_CUDA_FEATURE "memory:CUDAMemory"

/* Adds the CUDA memory twin of each video structure. Takes the caps. */
GstCaps *gst_vops_cuda_add_caps(GstCaps *caps);

/* Takes over the class's set_context. */
void gst_vops_cuda_install(gpointer element_class);

/* The CUcontext of the neighbours or the application, or else a new one that they are told of.
 * NULL if there can be none. It is kept until stop, which follows the library's context. */
gpointer gst_vops_cuda_find_context(GstVopsBackend *backend);
void gst_vops_cuda_stop(GstVopsBackend *backend);

/* The GstCudaContext that was found, or NULL. */
gpointer gst_vops_cuda_peek_context(GstVopsBackend *backend);

/* Has the element's pipeline work in the primary context of that device, unless it has a context
 * already. Call it before the other elements start. A failure is left for them to report. */
void gst_vops_cuda_share_primary(GstElement *element, int device);

/* FALSE unless the query asks for a CUDA context, and the backend has one. For any thread. */
gboolean gst_vops_cuda_answer(GstVopsBackend *backend, GstQuery *query);

/* A pool of CUDA memory for the caps, configured, and the size of its buffers. It is the offered
 * one, which may be NULL, if that suits. */
GstBufferPool *gst_vops_cuda_pool(GstVopsBackend *backend, GstBufferPool *offered, GstCaps *caps,
                                  guint *size, GError **error);

/* The flag that maps the buffer to device pointers, or 0 unless it is in the backend's context. */
GstMapFlags gst_vops_cuda_map_flag(GstVopsBackend *backend, GstBuffer *buffer);

/* Before mapping a buffer so: puts the backend's work after the work that is pending on it. */
VopsStatus gst_vops_cuda_join(GstVopsBackend *backend, GstBuffer *buffer, GstMapFlags access);

/* After writing to such a buffer: waits, unless the frame's buffers all go by the backend's stream.
 */
VopsStatus gst_vops_cuda_finish(GstVopsBackend *backend);
