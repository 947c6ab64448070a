/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Device memory that contexts take turns to use. One event follows all the uses so far. */
#include <pthread.h>
#include <stdlib.h>
#include <visionops/device.h>

#include "core/status.h"
#include "cuda/device.h"

struct VopsDeviceBuffer {
    const VopsCuda *owner;
    VopsCudaBuffer memory;
    VopsCuEvent used;
    pthread_mutex_t lock; /* of the event */
};

static VopsStatus check_user(const VopsDeviceBuffer *buffer, const VopsContext *context)
{
    if (!context->cuda || context->cuda->handle != buffer->owner->handle)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "the buffer belongs to another CUDA context");
    return VOPS_OK;
}

static VopsStatus allocate(VopsDeviceBuffer *buffer, VopsContext *context, size_t size)
{
    const VopsCuda *cuda = context->cuda;
    VOPS_TRY(VOPS_CUDA_CALL(cuda, cuEventCreate, &buffer->used, VOPS_CU_EVENT_DISABLE_TIMING));
    VOPS_TRY(vops_cuda_reserve(context, &buffer->memory, size));
    VOPS_TRY(vops_cuda_memset(context, buffer->memory.data, 0, size));
    return VOPS_CUDA_CALL(cuda, cuEventRecord, buffer->used, cuda->stream);
}

VopsStatus vops_device_buffer_create(VopsDeviceBuffer **buffer, VopsContext *context, size_t size)
{
    *buffer = NULL;
    if (!context->cuda || size == 0)
        return VOPS_FAIL(VOPS_ERROR_INVALID,
                         "a device buffer needs a CUDA context, and a size above 0");
    VopsDeviceBuffer *made = vops_alloc(1, sizeof *made);
    if (!made)
        return VOPS_ERROR_MEMORY;
    made->owner = context->cuda;
    pthread_mutex_init(&made->lock, NULL);
    const VopsStatus status = allocate(made, context, size);
    if (status == VOPS_OK)
        *buffer = made;
    else
        vops_device_buffer_destroy(made);
    return status;
}

void vops_device_buffer_destroy(VopsDeviceBuffer *buffer)
{
    if (!buffer)
        return;
    const VopsCuda *cuda = buffer->owner;
    if (buffer->memory.data) {
        (void)VOPS_CUDA_CALL(cuda, cuEventSynchronize, buffer->used);
        (void)VOPS_CUDA_CALL(cuda, cuMemFree_v2, (uintptr_t)buffer->memory.data);
    }
    if (buffer->used)
        (void)VOPS_CUDA_CALL(cuda, cuEventDestroy_v2, buffer->used);
    pthread_mutex_destroy(&buffer->lock);
    free(buffer);
}

/* A release also waits before it records. Otherwise, of two readers that overlap, the event would
 * follow only the one that was released last. */
static VopsStatus follow_uses(VopsDeviceBuffer *buffer, VopsContext *context, bool ends_use)
{
    VOPS_TRY(check_user(buffer, context));
    const VopsCuda *cuda = context->cuda;
    pthread_mutex_lock(&buffer->lock);
    VopsStatus status = VOPS_CUDA_CALL(cuda, cuStreamWaitEvent, cuda->stream, buffer->used, 0);
    if (status == VOPS_OK && ends_use)
        status = VOPS_CUDA_CALL(cuda, cuEventRecord, buffer->used, cuda->stream);
    pthread_mutex_unlock(&buffer->lock);
    return status;
}

VopsStatus vops_device_buffer_acquire(VopsDeviceBuffer *buffer, VopsContext *context, void **data)
{
    *data = buffer->memory.data;
    return follow_uses(buffer, context, false);
}

VopsStatus vops_device_buffer_release(VopsDeviceBuffer *buffer, VopsContext *context)
{
    return follow_uses(buffer, context, true);
}

/* The driver may refuse a copy of rows within a device, unless it chose their pitch itself. */
static VopsStatus copy_on_device(const VopsCuda *cuda, void *to, const void *from, size_t size)
{
    return VOPS_CUDA_CALL(cuda, cuMemcpyDtoDAsync_v2, (uintptr_t)to, (uintptr_t)from, size,
                          cuda->stream);
}

VopsStatus vops_device_buffer_write(VopsDeviceBuffer *buffer, VopsContext *context,
                                    const void *from, VopsMemory memory)
{
    void *data;
    const size_t size = buffer->memory.size;
    VOPS_TRY(vops_device_buffer_acquire(buffer, context, &data));
    VOPS_TRY(memory == VOPS_DEVICE ? copy_on_device(context->cuda, data, from, size)
                                   : vops_cuda_upload(context, data, from, size));
    return vops_device_buffer_release(buffer, context);
}

/* The download is over on return, so no later use has to follow it. */
VopsStatus vops_device_buffer_read(VopsDeviceBuffer *buffer, VopsContext *context, void *host)
{
    void *data;
    VOPS_TRY(vops_device_buffer_acquire(buffer, context, &data));
    return vops_cuda_download(context, host, data, buffer->memory.size);
}
