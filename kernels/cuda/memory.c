/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Device memory, and pinned memory that kernels write to. */
#include "core/status.h"
#include "cuda/device.h"

enum {
    LEAST_BORROWED = 64 << 10,
    MOST_BORROWED = 4 << 20, /* a larger table is not worth keeping */
};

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

/* All of a context's work runs in order, so a spare can be written while its last user is still
 * queued. */
VopsStatus vops_cuda_borrow(VopsContext *context, VopsCudaBuffer *buffer, size_t size)
{
    VopsCuda *cuda = context->cuda;
    if (size <= buffer->size || size > MOST_BORROWED)
        return vops_cuda_reserve(context, buffer, size);
    vops_cuda_free(context, buffer);
    size_t rounded = LEAST_BORROWED;
    while (rounded < size)
        rounded *= 2;
    for (int i = 0; i < cuda->spare_count; i++) {
        if (cuda->spares[i].size == rounded) {
            *buffer = cuda->spares[i];
            cuda->spares[i] = cuda->spares[--cuda->spare_count];
            return VOPS_OK;
        }
    }
    VOPS_TRY(vops_cuda_reserve(context, buffer, rounded));
    buffer->is_borrowed = true;
    return VOPS_OK;
}

void vops_cuda_free_spares(VopsCuda *cuda)
{
    for (int i = 0; i < cuda->spare_count; i++)
        (void)VOPS_CUDA_CALL(cuda, cuMemFree_v2, (uintptr_t)cuda->spares[i].data);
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
    VopsCuda *cuda = context->cuda;
    if (buffer->is_borrowed && cuda->spare_count < VOPS_CUDA_SPARES) {
        cuda->spares[cuda->spare_count++] = *buffer;
    } else {
        vops_context_synchronize(context);
        (void)VOPS_CUDA_CALL(cuda, cuMemFree_v2, (uintptr_t)buffer->data);
    }
    *buffer = (VopsCudaBuffer){0};
}

VopsStatus vops_cuda_memset(VopsContext *context, void *device, int byte, size_t size)
{
    const VopsCuda *cuda = context->cuda;
    if (size == 0)
        return VOPS_OK;
    return VOPS_CUDA_CALL(cuda, cuMemsetD8Async, (uintptr_t)device, byte, size, cuda->stream);
}

VopsStatus vops_cuda_mailbox_reserve(VopsContext *context, VopsCudaMailbox *mailbox, size_t size)
{
    if (size <= mailbox->size)
        return VOPS_OK;
    const VopsCuda *cuda = context->cuda;
    vops_cuda_mailbox_free(context, mailbox);
    VOPS_TRY(VOPS_CUDA_CALL(cuda, cuEventCreate, &mailbox->written, VOPS_CU_EVENT_DISABLE_TIMING));
    VOPS_TRY(VOPS_CUDA_CALL(cuda, cuMemAllocHost_v2, &mailbox->data, size));
    mailbox->size = size;
    return VOPS_OK;
}

VopsStatus vops_cuda_mailbox_post(VopsContext *context, VopsCudaMailbox *mailbox)
{
    return VOPS_CUDA_CALL(context->cuda, cuEventRecord, mailbox->written, context->cuda->stream);
}

VopsStatus vops_cuda_mailbox_wait(VopsContext *context, VopsCudaMailbox *mailbox)
{
    return VOPS_CUDA_CALL(context->cuda, cuEventSynchronize, mailbox->written);
}

void vops_cuda_mailbox_free(VopsContext *context, VopsCudaMailbox *mailbox)
{
    if (mailbox->size) {
        vops_context_synchronize(context);
        (void)VOPS_CUDA_CALL(context->cuda, cuMemFreeHost, mailbox->data);
    }
    if (mailbox->written)
        (void)VOPS_CUDA_CALL(context->cuda, cuEventDestroy_v2, mailbox->written);
    *mailbox = (VopsCudaMailbox){0};
}
