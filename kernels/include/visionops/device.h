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
    void *context; /* a CUcontext; NULL for a context on the CPU */
    void *stream;  /* a CUstream; NULL for the default stream */
} VopsCudaHandles;

VOPS_API VopsCudaHandles vops_context_cuda_handles(const VopsContext *context);

/* Moves a CUDA context to a non-blocking stream of its own, which ends with the context. */
VOPS_API VopsStatus vops_context_use_own_stream(VopsContext *context);

/* The bytes start as zeros, and are aligned to 256. The context must outlive the buffer. */
VOPS_API VopsStatus vops_device_buffer_create(VopsDeviceBuffer **buffer, VopsContext *context,
                                              size_t size);

/* Waits for the uses that have been released. */
VOPS_API void vops_device_buffer_destroy(VopsDeviceBuffer *buffer);

/* Gives the device pointer, for work that is then queued on this context's stream. */
VOPS_API VopsStatus vops_device_buffer_acquire(VopsDeviceBuffer *buffer, VopsContext *context,
                                               void **data);
VOPS_API VopsStatus vops_device_buffer_release(VopsDeviceBuffer *buffer, VopsContext *context);

/* Each of these two is a whole use, and copies all of the buffer's bytes. On return a write has
 * read any host memory, and a read has written it. */
VOPS_API VopsStatus vops_device_buffer_write(VopsDeviceBuffer *buffer, VopsContext *context,
                                             const void *from, VopsMemory memory);
VOPS_API VopsStatus vops_device_buffer_read(VopsDeviceBuffer *buffer, VopsContext *context,
                                            void *host);
