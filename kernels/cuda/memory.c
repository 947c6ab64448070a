/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Device memory. */
#include "core/status.h"
#include "cuda/device.h"

VopsStatus vops_cuda_reserve(VopsContext *context, VopsCudaBuffer *buffer, size_t size)
{
    if (size <= buffer->size)
        return VOPS_OK;
    vops_cuda_free(context, buffer);
    VopsCuPointer data = 0;
    VOPS_TRY(vops_cuda_explain(VOPS_CUDA_CALL(context->cuda, cuMemAlloc_v2, &data, size),
                               "cannot allocate %zu bytes on %s", size, context->cuda->name));
    *buffer = (VopsCudaBuffer){(void *)(uintptr_t)data, size};
    return VOPS_OK;
}

VopsStatus vops_cuda_store(VopsContext *context, VopsCudaBuffer *buffer, const void *host,
                           size_t size)
{
    VOPS_TRY(vops_cuda_reserve(context, buffer, size));
    return vops_cuda_upload(context, buffer->data, host, size);
}

void vops_cuda_free(VopsContext *context, VopsCudaBuffer *buffer)
{
    if (!buffer->data)
        return;
    vops_context_synchronize(context);
    (void)VOPS_CUDA_CALL(context->cuda, cuMemFree_v2, (uintptr_t)buffer->data);
    *buffer = (VopsCudaBuffer){0};
}

VopsStatus vops_cuda_memset(VopsContext *context, void *device, int byte, size_t size)
{
    const VopsCuda *cuda = context->cuda;
    if (size == 0)
        return VOPS_OK;
    return VOPS_CUDA_CALL(cuda, cuMemsetD8Async, (uintptr_t)device, byte, size, cuda->stream);
}
