/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where plans run: the back end, the threads and the scratch memory.
 *
 * A context and its plans are used by one thread at a time, and the context outlives its plans.
 * All contexts share one pool of threads, and the child of a fork gets a pool of its own. Scratch
 * grows on a plan's first run and is then kept. */
#pragma once

#include <visionops/image.h>

typedef struct VopsContext VopsContext;

typedef enum VopsBackend {
    VOPS_BACKEND_CPU,    /* the best that the CPU has; scalar if VISIONOPS_CPU=scalar is set */
    VOPS_BACKEND_SCALAR, /* the readable definitions */
    VOPS_BACKEND_CUDA,   /* runs take VOPS_DEVICE images, and are queued on a stream */
} VopsBackend;

typedef enum VopsImplementation {
    VOPS_IMPLEMENTATION_SCALAR,
    VOPS_IMPLEMENTATION_AVX2, /* with AVX-512 in places, unless VISIONOPS_CPU=avx2 is set */
    VOPS_IMPLEMENTATION_NEON,
    VOPS_IMPLEMENTATION_CUDA,
} VopsImplementation;

typedef struct VopsContextParams {
    VopsBackend backend;
    int threads; /* at most so many; 0 = as many as pay off. Never changes a result */
    /* The rest is for VOPS_BACKEND_CUDA. What the caller gives must outlive its use here. */
    int cuda_device;    /* its primary context is used, which the CUDA runtime and torch share */
    void *cuda_context; /* a CUcontext to use instead */
    void *cuda_stream;  /* a CUstream or cudaStream_t; NULL = the default stream */
} VopsContextParams;

VOPS_API VopsStatus vops_context_create(VopsContext **context, const VopsContextParams *params);
VOPS_API void vops_context_destroy(VopsContext *context);

VOPS_API void vops_context_set_threads(VopsContext *context, int threads);

/* Queues later runs on another stream, after the work that this context has queued so far. */
VOPS_API VopsStatus vops_context_set_stream(VopsContext *context, void *cuda_stream);

/* Waits for the stream, and reports any failure of the work on it. On the CPU it does nothing. */
VOPS_API VopsStatus vops_context_synchronize(VopsContext *context);

/* As the CUDA driver gives it; NULL on the CPU. */
VOPS_API const char *vops_context_device_name(const VopsContext *context);

/* The code that the last run used; before the first, the best that this context has. */
VOPS_API VopsImplementation vops_context_implementation(const VopsContext *context);

/* The engine that the last run used, such as "resize/fixed-avx2" or "warp/cuda", or "none" before
 * the first run. The text is static. It is meant for logs: names may change between releases. */
VOPS_API const char *vops_context_last_engine(const VopsContext *context);

/* "scalar", "avx2", "neon" or "cuda". */
VOPS_API const char *vops_implementation_name(VopsImplementation implementation);

/* An uninitialised image with no gaps, in the memory that the context's plans work on. */
VOPS_API VopsStatus vops_image_alloc(VopsContext *context, const VopsShape *shape,
                                     VopsImage *image);

/* Frees what vops_image_alloc made, and zeroes the view. A zeroed view is accepted. */
VOPS_API void vops_image_free(VopsContext *context, VopsImage *image);

/* Copy between two images of one shape, with any strides, through the context's pinned buffers and
 * in the order of its stream. On return an upload has read the host's image, and a download has
 * written it. Only for CUDA contexts. */
VOPS_API VopsStatus vops_image_upload(VopsContext *context, const VopsImage *host,
                                      const VopsImage *device);
VOPS_API VopsStatus vops_image_download(VopsContext *context, const VopsImage *device,
                                        const VopsImage *host);
