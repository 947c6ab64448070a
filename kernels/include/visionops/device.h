/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Device memory that several CUDA contexts of this library use in turn, as the stages of a pipeline
 * do. They must all work in one CUcontext, but may have different streams and threads.
 *
 * Each use lies between an acquire and a release. Neither waits on the host: the GPU itself runs
 * each use after those that were released before it was acquired. */
#pragma once

#include <visionops/context.h>

typedef struct VopsDeviceBuffer VopsDeviceBuffer;

/* What a CUDA context works with, for sharing it with other libraries. */
typedef struct VopsCudaHandles {
    int device;
    void *context; /* A CUcontext, or NULL for a context on the CPU. */
    void *stream;  /* A CUstream, or NULL for the default stream. */
} VopsCudaHandles;

/* Returns the device, the CUDA context and the stream that a context uses. */
VOPS_API VopsCudaHandles vops_context_cuda_handles(const VopsContext *context);

/* Moves a CUDA context to a non-blocking stream of its own, which ends with the context. */
VOPS_API VopsStatus vops_context_use_own_stream(VopsContext *context);

/* Allocates size bytes on the GPU. They start as zeros, and are aligned to 256 bytes. The context
 * must outlive the buffer. */
VOPS_API VopsStatus vops_device_buffer_create(VopsDeviceBuffer **buffer, VopsContext *context,
                                              size_t size);

/* Waits for the uses that have been released, and frees the buffer. */
VOPS_API void vops_device_buffer_destroy(VopsDeviceBuffer *buffer);

/* Begins a use of the buffer. It gives the device pointer, for work that you then queue on this
 * context's stream. */
VOPS_API VopsStatus vops_device_buffer_acquire(VopsDeviceBuffer *buffer, VopsContext *context,
                                               void **data);

/* Ends a use of the buffer. Call it when the work has been queued. */
VOPS_API VopsStatus vops_device_buffer_release(VopsDeviceBuffer *buffer, VopsContext *context);

/* Fills the whole buffer from host or device memory. It acquires and releases the buffer itself.
 * Host memory has been read when the call returns. */
VOPS_API VopsStatus vops_device_buffer_write(VopsDeviceBuffer *buffer, VopsContext *context,
                                             const void *from, VopsMemory memory);

/* Copies the whole buffer to host memory, which has been written when the call returns. It acquires
 * and releases the buffer itself. */
VOPS_API VopsStatus vops_device_buffer_read(VopsDeviceBuffer *buffer, VopsContext *context,
                                            void *host);
