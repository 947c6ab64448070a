/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The CUDA part of a context. Operations use cuda/runtime.h instead. */
#pragma once

#include <stdbool.h>

#include "cuda/driver.h"
#include "cuda/runtime.h"

enum {
    VOPS_CUDA_SPARES = 32,
};

/* Pinned host memory that copies pass through. */
typedef struct VopsCudaStage {
    void *data;
    size_t size, used;
    VopsCuEvent copied; /* follows the last copy that used it */
} VopsCudaStage;

struct VopsCuda {
    const VopsCudaDriver *driver;
    int device;
    char name[256];
    VopsCudaLimits limits;
    VopsCuContext handle;
    bool retained; /* handle is the device's primary context, and not the caller's */
    VopsCuStream stream;
    VopsCuStream own_stream; /* NULL unless one was asked for */
    VopsCuEvent handover;    /* puts a new stream's work after the old one's */
    VopsCuModule *modules;   /* one for each of vops_cuda_codes; NULL until it is needed */
    VopsCudaKernel *kernels;
    VopsCudaStage stages[2]; /* the host works on one while the other is on its way */
    int stage;               /* the one that is being filled */
    /* Borrowed buffers that have come back. */
    VopsCudaBuffer spares[VOPS_CUDA_SPARES];
    int spare_count;
};

/* The fatbin of one .cu file. Its size is 0 in a build for no GPU architecture. */
typedef struct VopsCudaCode {
    const char *stem;
    const char *image;
    size_t size;
} VopsCudaCode;

/* Written by embed_code.py. */
extern const VopsCudaCode vops_cuda_codes[];
extern const int vops_cuda_code_count;

VopsStatus vops_cuda_open(VopsCuda **cuda, const VopsContextParams *params);
void vops_cuda_close(VopsCuda *cuda);
void vops_cuda_unload_kernels(VopsCuda *cuda);
void vops_cuda_free_stages(VopsCuda *cuda);
void vops_cuda_free_spares(VopsCuda *cuda);

/* Calls a function of the driver with the context current, and gives a status. The calling
 * thread's own current context is left as it was. */
#define VOPS_CUDA_CALL(cuda, function, ...)                                                        \
    (vops_cuda_enter(cuda) != VOPS_OK                                                              \
         ? VOPS_ERROR_DEVICE                                                                       \
         : vops_cuda_leave(cuda, #function, (cuda)->driver->function(__VA_ARGS__)))
VopsStatus vops_cuda_enter(const VopsCuda *cuda);
VopsStatus vops_cuda_leave(const VopsCuda *cuda, const char *function, VopsCuResult result);

/* Puts words, and a colon, before the last error's message. */
VopsStatus vops_cuda_explain(VopsStatus status, const char *format, ...)
    __attribute__((format(printf, 2, 3)));
