/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What an operation's host code needs to run on a GPU. It is plain C, and compiles in every build,
 * so it needs no #if. context->cuda is set exactly when the context is a CUDA one.
 *
 * An operation has three CUDA files (kernels/lbp/ is a short example):
 *   OP_cuda.h  the struct that its kernels take, shared by the other two
 *   OP_cuda.c  in kernel_sources: uploads the plan's tables, and launches
 *   OP.cu      in cuda_sources: the kernels; see cuda/kernel.cuh
 *
 * Work is queued on the context's stream, in order. Only vops_cuda_download,
 * vops_cuda_mailbox_wait and vops_context_synchronize wait for it. A failure carries the driver's
 * reason. */
#pragma once

#include <stdbool.h>

#include "core/context.h"

enum {
    VOPS_CUDA_WARP = 32,
    /* Of blocks along y and z; x takes any int. Where a count may pass it, as planes may, launch
     * vops_min(count, VOPS_CUDA_MAX_GRID) blocks and let each step on by gridDim. */
    VOPS_CUDA_MAX_GRID = 65535,
};

typedef struct VopsCudaLimits {
    int multiprocessors;
    int shared_bytes; /* for a block, static and dynamic together: 64 KB on sm_75, 227 on sm_90 */
} VopsCudaLimits;

VopsCudaLimits vops_cuda_limits(const VopsContext *context);

/* Device memory, aligned to 256 bytes, that grows on demand. Zero is an empty one. */
typedef struct VopsCudaBuffer {
    void *data;
    size_t size;
    bool is_borrowed;
} VopsCudaBuffer;

/* Makes room for size bytes. The contents are undefined at first, and after growing. */
VopsStatus vops_cuda_reserve(VopsContext *context, VopsCudaBuffer *buffer, size_t size);

/* The same, for the tables of a plan that may live for only one run, as that of a crop does. The
 * memory goes back to the context when it is freed. So once the context has enough of it, making
 * and destroying such plans allocates nothing and never waits. */
VopsStatus vops_cuda_borrow(VopsContext *context, VopsCudaBuffer *buffer, size_t size);

/* Makes room for a table, or a run's list of boxes, and uploads it. */
VopsStatus vops_cuda_store(VopsContext *context, VopsCudaBuffer *buffer, const void *host,
                           size_t size);

/* Queued work may still use the buffer. An empty one is accepted, with any kind of context. */
void vops_cuda_free(VopsContext *context, VopsCudaBuffer *buffer);

VopsStatus vops_cuda_memset(VopsContext *context, void *device, int byte, size_t size);

/* The host's bytes are free to change on return. Small uploads do not wait for the device. */
VopsStatus vops_cuda_upload(VopsContext *context, void *device, const void *host, size_t size);

/* Follows all queued work. The bytes are there on return. */
VopsStatus vops_cuda_download(VopsContext *context, void *host, const void *device, size_t size);

/* Pinned host memory that a kernel writes its results to. Zero is an empty one. */
typedef struct VopsCudaMailbox {
    void *data; /* the same pointer serves the host and the device */
    size_t size;
    struct CUevent_st *written;
} VopsCudaMailbox;

/* Makes room for size bytes. The contents are undefined at first, and after growing. */
VopsStatus vops_cuda_mailbox_reserve(VopsContext *context, VopsCudaMailbox *mailbox, size_t size);

/* Call the first after the launch that writes to it. The second waits for that launch, but not for
 * any later work. */
VopsStatus vops_cuda_mailbox_post(VopsContext *context, VopsCudaMailbox *mailbox);
VopsStatus vops_cuda_mailbox_wait(VopsContext *context, VopsCudaMailbox *mailbox);

/* An empty one is accepted, with any kind of context. */
void vops_cuda_mailbox_free(VopsContext *context, VopsCudaMailbox *mailbox);

/* Belongs to the context. */
typedef struct VopsCudaKernel VopsCudaKernel;

/* Finds a kernel by its name in VOPS_KERNEL, given as to printf, and loads its file if need be.
 * Finding it again is cheap enough for each run, but doing it in the plan fails sooner. */
VopsStatus vops_cuda_kernel(VopsContext *context, const VopsCudaKernel **kernel, const char *format,
                            ...) __attribute__((format(printf, 3, 4)));

/* "u8", "u16" or "f32", for kernels' names. */
const char *vops_cuda_type_name(VopsSampleType type);

/* A y or z of 0 counts as 1. */
typedef struct VopsCudaDim {
    int x, y, z;
} VopsCudaDim;

typedef struct VopsCudaLaunch {
    VopsCudaDim grid; /* with an x of 0 nothing runs */
    VopsCudaDim block;
    size_t shared_bytes; /* dynamic; may pass 48 KB, up to the device's limit */
} VopsCudaLaunch;

/* A thread for each place of width x height, in blocks of a power of two of threads that are no
 * wider than the rows need. z has a block for each plane, up to VOPS_CUDA_MAX_GRID. */
VopsCudaLaunch vops_cuda_cover(int width, int height, int planes, int threads);

/* args is the struct that the kernel takes, and is copied at once. Its pointers are device
 * pointers or NULL. Sets context->implementation. */
VopsStatus vops_cuda_launch(VopsContext *context, const VopsCudaKernel *kernel,
                            const VopsCudaLaunch *launch, const void *args);
