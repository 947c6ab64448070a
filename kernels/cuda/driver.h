/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The part of NVIDIA's driver API that the library uses. It is declared here and found at run time,
 * so that the library builds without the toolkit's headers and loads without a driver.
 * tests/cuda/abi.c holds these declarations against cuda.h. */
#pragma once

#include <stddef.h>
#include <visionops/status.h>

typedef unsigned VopsCuResult; /* 0 is success */
typedef unsigned long long VopsCuPointer;
typedef struct CUctx_st *VopsCuContext;
typedef struct CUstream_st *VopsCuStream;
typedef struct CUevent_st *VopsCuEvent;
typedef struct CUmod_st *VopsCuModule;
typedef struct CUfunc_st *VopsCuFunction;

enum {
    VOPS_CU_ERROR_NOT_FOUND = 500,
    VOPS_CU_DEVICE_MULTIPROCESSORS = 16,
    VOPS_CU_DEVICE_SHARED_OPTIN = 97,
    VOPS_CU_FUNCTION_STATIC_SHARED = 1,
    VOPS_CU_FUNCTION_MAX_DYNAMIC_SHARED = 8,
    VOPS_CU_EVENT_DISABLE_TIMING = 2,
    VOPS_CU_STREAM_NON_BLOCKING = 1,
    VOPS_CU_MEMORY_HOST = 1,
    VOPS_CU_MEMORY_DEVICE = 2,
};

typedef struct VopsCuCopySide {
    size_t x_bytes, y;
    unsigned memory;
    void *host;
    VopsCuPointer device;
    void *array;
    size_t pitch;
} VopsCuCopySide;

/* CUDA_MEMCPY2D */
typedef struct VopsCuCopy {
    VopsCuCopySide src, dst;
    size_t row_bytes, rows;
} VopsCuCopy;

/* Each member has the name of the driver's symbol, version and all. */
typedef struct VopsCudaDriver {
    VopsCuResult (*cuInit)(unsigned flags);
    VopsCuResult (*cuGetErrorName)(VopsCuResult result, const char **name);
    VopsCuResult (*cuGetErrorString)(VopsCuResult result, const char **words);
    VopsCuResult (*cuDeviceGet)(int *device, int id);
    VopsCuResult (*cuDeviceGetName)(char *name, int size, int device);
    VopsCuResult (*cuDeviceGetAttribute)(int *value, unsigned attribute, int device);
    VopsCuResult (*cuDevicePrimaryCtxRetain)(VopsCuContext *context, int device);
    VopsCuResult (*cuDevicePrimaryCtxRelease_v2)(int device);
    VopsCuResult (*cuCtxPushCurrent_v2)(VopsCuContext context);
    VopsCuResult (*cuCtxPopCurrent_v2)(VopsCuContext *context);
    VopsCuResult (*cuCtxGetDevice)(int *device);
    VopsCuResult (*cuMemAlloc_v2)(VopsCuPointer *data, size_t size);
    VopsCuResult (*cuMemFree_v2)(VopsCuPointer data);
    VopsCuResult (*cuMemAllocHost_v2)(void **data, size_t size);
    VopsCuResult (*cuMemFreeHost)(void *data);
    VopsCuResult (*cuMemcpy2DAsync_v2)(const VopsCuCopy *copy, VopsCuStream stream);
    VopsCuResult (*cuMemcpyDtoDAsync_v2)(VopsCuPointer to, VopsCuPointer from, size_t size,
                                         VopsCuStream stream);
    VopsCuResult (*cuMemsetD8Async)(VopsCuPointer data, unsigned char value, size_t size,
                                    VopsCuStream stream);
    VopsCuResult (*cuStreamCreate)(VopsCuStream *stream, unsigned flags);
    VopsCuResult (*cuStreamDestroy_v2)(VopsCuStream stream);
    VopsCuResult (*cuStreamSynchronize)(VopsCuStream stream);
    VopsCuResult (*cuStreamWaitEvent)(VopsCuStream stream, VopsCuEvent event, unsigned flags);
    VopsCuResult (*cuEventCreate)(VopsCuEvent *event, unsigned flags);
    VopsCuResult (*cuEventRecord)(VopsCuEvent event, VopsCuStream stream);
    VopsCuResult (*cuEventSynchronize)(VopsCuEvent event);
    VopsCuResult (*cuEventDestroy_v2)(VopsCuEvent event);
    VopsCuResult (*cuModuleLoadData)(VopsCuModule *module, const void *image);
    VopsCuResult (*cuModuleUnload)(VopsCuModule module);
    VopsCuResult (*cuModuleGetFunction)(VopsCuFunction *function, VopsCuModule module,
                                        const char *name);
    VopsCuResult (*cuFuncGetAttribute)(int *value, unsigned attribute, VopsCuFunction function);
    VopsCuResult (*cuFuncSetAttribute)(VopsCuFunction function, unsigned attribute, int value);
    VopsCuResult (*cuLaunchKernel)(VopsCuFunction function, unsigned grid_x, unsigned grid_y,
                                   unsigned grid_z, unsigned block_x, unsigned block_y,
                                   unsigned block_z, unsigned shared_bytes, VopsCuStream stream,
                                   void **args, void **extra);
} VopsCudaDriver;

/* Applies EACH to the name of every member. */
/* clang-format off */
#define VOPS_CUDA_DRIVER_FUNCTIONS(EACH)                                                           \
    EACH(cuInit) EACH(cuGetErrorName) EACH(cuGetErrorString)                                       \
    EACH(cuDeviceGet) EACH(cuDeviceGetName) EACH(cuDeviceGetAttribute)                             \
    EACH(cuDevicePrimaryCtxRetain) EACH(cuDevicePrimaryCtxRelease_v2)                              \
    EACH(cuCtxPushCurrent_v2) EACH(cuCtxPopCurrent_v2) EACH(cuCtxGetDevice)                        \
    EACH(cuMemAlloc_v2) EACH(cuMemFree_v2) EACH(cuMemAllocHost_v2) EACH(cuMemFreeHost)             \
    EACH(cuMemcpy2DAsync_v2) EACH(cuMemcpyDtoDAsync_v2) EACH(cuMemsetD8Async)                      \
    EACH(cuStreamCreate) EACH(cuStreamDestroy_v2)                                                  \
    EACH(cuStreamSynchronize) EACH(cuStreamWaitEvent)                                              \
    EACH(cuEventCreate) EACH(cuEventRecord) EACH(cuEventSynchronize) EACH(cuEventDestroy_v2)       \
    EACH(cuModuleLoadData) EACH(cuModuleUnload) EACH(cuModuleGetFunction)                          \
    EACH(cuFuncGetAttribute) EACH(cuFuncSetAttribute) EACH(cuLaunchKernel)
/* clang-format on */

/* The process's one driver, which is loaded on the first call and then kept. */
VopsStatus vops_cuda_driver(const VopsCudaDriver **driver);
