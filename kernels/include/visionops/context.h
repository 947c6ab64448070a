/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A context decides where plans run. It holds the back end, the limit on threads and the scratch
 * memory.
 *
 * Use a context and its plans from one thread at a time, and destroy the plans before the context.
 * All contexts share one pool of threads, and the child of a fork gets a pool of its own. Scratch
 * memory grows during a plan's first run, and is then kept. */
#pragma once

#include <visionops/image.h>

typedef struct VopsContext VopsContext;

typedef enum VopsBackend {
    /* Uses the fastest code that the CPU can run, or scalar code if VISIONOPS_CPU=scalar is set. */
    VOPS_BACKEND_CPU,
    VOPS_BACKEND_SCALAR, /* Uses the plain C code, which defines each operation. */
    VOPS_BACKEND_CUDA,   /* Uses a GPU. Runs take VOPS_DEVICE images, and are queued on a stream. */
} VopsBackend;

typedef enum VopsImplementation {
    VOPS_IMPLEMENTATION_SCALAR,
    /* Some operations also use AVX-512, unless VISIONOPS_CPU=avx2 is set. */
    VOPS_IMPLEMENTATION_AVX2,
    VOPS_IMPLEMENTATION_NEON,
    VOPS_IMPLEMENTATION_CUDA,
} VopsImplementation;

typedef struct VopsContextParams {
    VopsBackend backend;
    /* The largest number of threads to use. With 0, a run uses as many as make it faster. The
     * result does not depend on it. */
    int threads;
    /* The number of the GPU. This field and the next two are only for VOPS_BACKEND_CUDA. The
     * device's primary context is used, which the CUDA runtime and torch share. */
    int cuda_device;
    void *cuda_context; /* A CUcontext to use instead. It must outlive its use here. */
    /* A CUstream or cudaStream_t, or NULL for the default stream. It must outlive its use here. */
    void *cuda_stream;
} VopsContextParams;

/* Creates a context. Parameters that are all zero give the fastest code that the CPU can run. */
VOPS_API VopsStatus vops_context_create(VopsContext **context, const VopsContextParams *params);

/* Frees a context. Destroy its plans first. */
VOPS_API void vops_context_destroy(VopsContext *context);

/* Changes the largest number of threads that later runs use. See VopsContextParams. */
VOPS_API void vops_context_set_threads(VopsContext *context, int threads);

/* Queues later runs on another stream, after the work that this context has queued so far. */
VOPS_API VopsStatus vops_context_set_stream(VopsContext *context, void *cuda_stream);

/* Waits for the stream, and reports any failure of the work on it. On the CPU it does nothing. */
VOPS_API VopsStatus vops_context_synchronize(VopsContext *context);

/* Returns the GPU's name as the CUDA driver gives it, or NULL for a context on the CPU. */
VOPS_API const char *vops_context_device_name(const VopsContext *context);

/* Returns which code the last run used. Before the first run, it is the best that this context
 * has. */
VOPS_API VopsImplementation vops_context_implementation(const VopsContext *context);

/* The engine that the last run used, such as "resize/fixed-avx2" or "warp/cuda", or "none" before
 * the first run. The text is static. It is meant for logs: names may change between releases. */
VOPS_API const char *vops_context_last_engine(const VopsContext *context);

/* Returns "scalar", "avx2", "neon" or "cuda". */
VOPS_API const char *vops_implementation_name(VopsImplementation implementation);

/* Allocates an image in the kind of memory that the context's plans work on. Its rows have no gaps
 * between them, and its pixels are not initialised. */
VOPS_API VopsStatus vops_image_alloc(VopsContext *context, const VopsShape *shape,
                                     VopsImage *image);

/* Frees what vops_image_alloc made, and zeroes the view. A zeroed view is accepted. */
VOPS_API void vops_image_free(VopsContext *context, VopsImage *image);

/* Copies an image from host memory to a device image of the same shape. The two may have any
 * strides. The copy goes through the context's pinned buffers, in the order of its stream, and the
 * host's image has been read when the call returns. It needs a CUDA context. */
VOPS_API VopsStatus vops_image_upload(VopsContext *context, const VopsImage *host,
                                      const VopsImage *device);

/* Copies a device image to host memory, as vops_image_upload does the other way. The host's image
 * has been written when the call returns. */
VOPS_API VopsStatus vops_image_download(VopsContext *context, const VopsImage *device,
                                        const VopsImage *host);
