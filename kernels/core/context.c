/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "core/context.h"

#include <stdlib.h>
#include <string.h>

#include "core/cpu.h"
#include "core/image.h"
#include "core/status.h"
#include "cuda/device.h"

enum {
    CACHE_LINE = 64,
    /* Waking a thread and warming its cache costs some tens of microseconds. */
    NANOS_PER_THREAD = 120000,
};

void *vops_alloc(size_t count, size_t size)
{
    size_t bytes;
    void *memory = NULL;
    if (!__builtin_mul_overflow(count, size, &bytes) &&
        posix_memalign(&memory, CACHE_LINE, bytes ? bytes : 1) == 0)
        return memset(memory, 0, bytes);
    vops_set_error("out of memory for %.0f bytes", (double)count * (double)size);
    return NULL;
}

VopsStatus vops_scratch_reserve(VopsScratch *scratch, size_t size)
{
    if (size <= scratch->size)
        return VOPS_OK;
    vops_scratch_free(scratch);
    scratch->data = vops_alloc(size, 1);
    if (!scratch->data)
        return VOPS_ERROR_MEMORY;
    scratch->size = size;
    return VOPS_OK;
}

void vops_scratch_free(VopsScratch *scratch)
{
    free(scratch->data);
    *scratch = (VopsScratch){0};
}

VopsStatus vops_context_create(VopsContext **context, const VopsContextParams *params)
{
    *context = NULL;
    if ((unsigned)params->backend > VOPS_BACKEND_CUDA)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "unknown back end %d", (int)params->backend);
    VopsContext *made = vops_alloc(1, sizeof *made);
    if (!made)
        return VOPS_ERROR_MEMORY;
    made->cpu = params->backend == VOPS_BACKEND_CPU ? vops_cpu_flags() : 0;
    made->implementation = vops_cpu_implementation(made->cpu);
    made->last_engine = "none";
    made->nanos_per_thread = NANOS_PER_THREAD;
    vops_context_set_threads(made, params->threads);
    if (params->backend == VOPS_BACKEND_CUDA) {
        made->memory = VOPS_DEVICE;
        made->implementation = VOPS_IMPLEMENTATION_CUDA;
        const VopsStatus status = vops_cuda_open(&made->cuda, params);
        if (status != VOPS_OK) {
            vops_context_destroy(made);
            return status;
        }
    }
    *context = made;
    return VOPS_OK;
}

void vops_context_destroy(VopsContext *context)
{
    if (!context)
        return;
    for (int i = 0; i < VOPS_MAX_THREADS; i++)
        vops_scratch_free(&context->scratch[i]);
    vops_cuda_close(context->cuda);
    free(context);
}

void vops_context_set_threads(VopsContext *context, int threads)
{
    context->threads = vops_clamp(threads > 0 ? threads : vops_cpu_count(), 1, VOPS_MAX_THREADS);
}

VopsImplementation vops_context_implementation(const VopsContext *context)
{
    return context->implementation;
}

const char *vops_context_last_engine(const VopsContext *context)
{
    return context->last_engine;
}

const char *vops_implementation_name(VopsImplementation implementation)
{
    static const char *const names[] = {"scalar", "avx2", "neon", "cuda"};
    return (unsigned)implementation <= VOPS_IMPLEMENTATION_CUDA ? names[implementation] : "unknown";
}

VopsStatus vops_image_alloc(VopsContext *context, const VopsShape *shape, VopsImage *image)
{
    *image = (VopsImage){0};
    VOPS_TRY(vops_shape_check(shape));
    VopsCudaBuffer buffer = {0};
    if (context->cuda)
        VOPS_TRY(vops_cuda_reserve(context, &buffer, vops_shape_bytes(shape)));
    void *data = context->cuda ? buffer.data : vops_alloc(vops_shape_bytes(shape), 1);
    if (!data)
        return VOPS_ERROR_MEMORY;
    *image =
        vops_image_resolve(&(VopsImage){.data = data, .shape = *shape, .memory = context->memory});
    return VOPS_OK;
}

void vops_image_free(VopsContext *context, VopsImage *image)
{
    if (image->memory == VOPS_DEVICE)
        vops_cuda_free(context, &(VopsCudaBuffer){.data = image->data});
    else
        free(image->data);
    *image = (VopsImage){0};
}
