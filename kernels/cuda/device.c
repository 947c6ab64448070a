/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Opening a device, its stream, and its errors. */
#include "cuda/device.h"

#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <visionops/device.h>

#include "core/status.h"

static VopsStatus check(const VopsCuda *cuda, const char *function, VopsCuResult result)
{
    if (result == 0)
        return VOPS_OK;
    const char *name = NULL, *words = NULL;
    cuda->driver->cuGetErrorName(result, &name);
    cuda->driver->cuGetErrorString(result, &words);
    const int unversioned = (int)strcspn(function, "_");
    return VOPS_FAIL(VOPS_ERROR_DEVICE, "%.*s failed: %s (%s, %u)", unversioned, function,
                     words ? words : "unknown error", name ? name : "no name", result);
}

/* For the functions that need no current context. */
#define CALL(cuda, function, ...) check(cuda, #function, (cuda)->driver->function(__VA_ARGS__))

VopsStatus vops_cuda_enter(const VopsCuda *cuda)
{
    return CALL(cuda, cuCtxPushCurrent_v2, cuda->handle);
}

VopsStatus vops_cuda_leave(const VopsCuda *cuda, const char *function, VopsCuResult result)
{
    VopsCuContext popped;
    cuda->driver->cuCtxPopCurrent_v2(&popped);
    return check(cuda, function, result);
}

VopsStatus vops_cuda_explain(VopsStatus status, const char *format, ...)
{
    if (status == VOPS_OK)
        return VOPS_OK;
    char words[200], cause[300];
    va_list args;
    va_start(args, format);
    vsnprintf(words, sizeof words, format, args);
    va_end(args);
    snprintf(cause, sizeof cause, "%s", vops_last_error());
    return VOPS_FAIL(status, "%s: %s", words, cause);
}

static VopsStatus retain_primary(VopsCuda *cuda, int id)
{
    VOPS_TRY(CALL(cuda, cuInit, 0));
    VOPS_TRY(CALL(cuda, cuDeviceGet, &cuda->device, id));
    VOPS_TRY(CALL(cuda, cuDevicePrimaryCtxRetain, &cuda->handle, cuda->device));
    cuda->retained = true;
    return VOPS_OK;
}

static VopsStatus start(VopsCuda *cuda, const VopsContextParams *params)
{
    VOPS_TRY(vops_cuda_driver(&cuda->driver));
    cuda->handle = params->cuda_context;
    cuda->stream = params->cuda_stream;
    if (cuda->handle)
        VOPS_TRY(VOPS_CUDA_CALL(cuda, cuCtxGetDevice, &cuda->device));
    else
        VOPS_TRY(vops_cuda_explain(retain_primary(cuda, params->cuda_device),
                                   "cannot open CUDA device %d", params->cuda_device));
    VOPS_TRY(CALL(cuda, cuDeviceGetName, cuda->name, sizeof cuda->name, cuda->device));
    VOPS_TRY(CALL(cuda, cuDeviceGetAttribute, &cuda->limits.multiprocessors,
                  VOPS_CU_DEVICE_MULTIPROCESSORS, cuda->device));
    VOPS_TRY(CALL(cuda, cuDeviceGetAttribute, &cuda->limits.shared_bytes,
                  VOPS_CU_DEVICE_SHARED_OPTIN, cuda->device));
    VOPS_TRY(VOPS_CUDA_CALL(cuda, cuEventCreate, &cuda->handover, VOPS_CU_EVENT_DISABLE_TIMING));
    cuda->modules = vops_alloc(vops_cuda_code_count, sizeof *cuda->modules);
    return cuda->modules ? VOPS_OK : VOPS_ERROR_MEMORY;
}

VopsStatus vops_cuda_open(VopsCuda **cuda, const VopsContextParams *params)
{
    *cuda = vops_alloc(1, sizeof **cuda);
    return *cuda ? start(*cuda, params) : VOPS_ERROR_MEMORY;
}

void vops_cuda_close(VopsCuda *cuda)
{
    if (!cuda)
        return;
    if (cuda->modules) {
        (void)VOPS_CUDA_CALL(cuda, cuStreamSynchronize, cuda->stream);
        vops_cuda_unload_kernels(cuda);
        vops_cuda_free_stages(cuda);
        vops_cuda_free_spares(cuda);
    }
    if (cuda->own_stream)
        (void)VOPS_CUDA_CALL(cuda, cuStreamDestroy_v2, cuda->own_stream);
    if (cuda->handover)
        (void)VOPS_CUDA_CALL(cuda, cuEventDestroy_v2, cuda->handover);
    if (cuda->retained)
        cuda->driver->cuDevicePrimaryCtxRelease_v2(cuda->device);
    free(cuda->modules);
    free(cuda);
}

VopsCudaLimits vops_cuda_limits(const VopsContext *context)
{
    return context->cuda->limits;
}

const char *vops_context_device_name(const VopsContext *context)
{
    return context->cuda ? context->cuda->name : NULL;
}

VopsStatus vops_context_set_stream(VopsContext *context, void *stream)
{
    VopsCuda *cuda = context->cuda;
    if (!cuda)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "only a CUDA context has a stream");
    if (stream == cuda->stream)
        return VOPS_OK;
    VOPS_TRY(VOPS_CUDA_CALL(cuda, cuEventRecord, cuda->handover, cuda->stream));
    VOPS_TRY(VOPS_CUDA_CALL(cuda, cuStreamWaitEvent, stream, cuda->handover, 0));
    cuda->stream = stream;
    return VOPS_OK;
}

VopsStatus vops_context_use_own_stream(VopsContext *context)
{
    VopsCuda *cuda = context->cuda;
    if (cuda && !cuda->own_stream)
        VOPS_TRY(
            VOPS_CUDA_CALL(cuda, cuStreamCreate, &cuda->own_stream, VOPS_CU_STREAM_NON_BLOCKING));
    return vops_context_set_stream(context, cuda ? cuda->own_stream : NULL);
}

VopsCudaHandles vops_context_cuda_handles(const VopsContext *context)
{
    const VopsCuda *cuda = context->cuda;
    return cuda ? (VopsCudaHandles){cuda->device, cuda->handle, cuda->stream}
                : (VopsCudaHandles){0};
}

VopsStatus vops_context_synchronize(VopsContext *context)
{
    const VopsCuda *cuda = context->cuda;
    return cuda ? VOPS_CUDA_CALL(cuda, cuStreamSynchronize, cuda->stream) : VOPS_OK;
}
