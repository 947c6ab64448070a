/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finding kernels in the embedded code, and launching them. */
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "core/arith.h"
#include "core/status.h"
#include "cuda/device.h"

struct VopsCudaKernel {
    char name[96];
    VopsCuFunction function;
    VopsCudaKernel *next;
};

const char *vops_cuda_type_name(VopsSampleType type)
{
    return type == VOPS_U8 ? "u8" : type == VOPS_U16 ? "u16" : "f32";
}

static VopsStatus load_module(VopsCuda *cuda, int index)
{
    if (cuda->modules[index])
        return VOPS_OK;
    const VopsCudaCode *code = &vops_cuda_codes[index];
    VopsCuModule module = NULL;
    const VopsStatus status = VOPS_CUDA_CALL(cuda, cuModuleLoadData, &module, code->image);
    if (status == VOPS_OK)
        cuda->modules[index] = module;
    if (code->size == 0)
        return vops_cuda_explain(status, "visionops was built without nvcc, and has no GPU code");
    return vops_cuda_explain(status, "cannot load the %s kernels on %s", code->stem, cuda->name);
}

/* A kernel's name starts with its file's stem. Several stems may fit, as conv and conv_fft do. */
static VopsStatus find_function(VopsCuda *cuda, const char *name, VopsCuFunction *function)
{
    for (int i = 0; i < vops_cuda_code_count; i++) {
        const char *stem = vops_cuda_codes[i].stem;
        if (strncmp(name, stem, strlen(stem)) != 0)
            continue;
        VOPS_TRY(load_module(cuda, i));
        VOPS_TRY(vops_cuda_enter(cuda));
        const VopsCuResult result =
            cuda->driver->cuModuleGetFunction(function, cuda->modules[i], name);
        const VopsStatus status = vops_cuda_leave(cuda, "cuModuleGetFunction", result);
        if (result != VOPS_CU_ERROR_NOT_FOUND)
            return status;
    }
    return VOPS_FAIL(VOPS_ERROR_DEVICE, "there is no CUDA kernel %s", name);
}

/* A block gets more than 48 KB only by leave. The leave itself reserves nothing. */
static VopsStatus allow_all_shared_memory(const VopsCuda *cuda, VopsCuFunction function)
{
    int used = 0;
    VOPS_TRY(
        VOPS_CUDA_CALL(cuda, cuFuncGetAttribute, &used, VOPS_CU_FUNCTION_STATIC_SHARED, function));
    return VOPS_CUDA_CALL(cuda, cuFuncSetAttribute, function, VOPS_CU_FUNCTION_MAX_DYNAMIC_SHARED,
                          cuda->limits.shared_bytes - used);
}

VopsStatus vops_cuda_kernel(VopsContext *context, const VopsCudaKernel **kernel, const char *format,
                            ...)
{
    VopsCuda *cuda = context->cuda;
    VopsCudaKernel wanted = {.next = cuda->kernels};
    va_list args;
    va_start(args, format);
    vsnprintf(wanted.name, sizeof wanted.name, format, args);
    va_end(args);
    for (*kernel = cuda->kernels; *kernel; *kernel = (*kernel)->next)
        if (strcmp((*kernel)->name, wanted.name) == 0)
            return VOPS_OK;

    VOPS_TRY(find_function(cuda, wanted.name, &wanted.function));
    VOPS_TRY(allow_all_shared_memory(cuda, wanted.function));
    VopsCudaKernel *found = vops_alloc(1, sizeof *found);
    if (!found)
        return VOPS_ERROR_MEMORY;
    *found = wanted;
    *kernel = cuda->kernels = found;
    return VOPS_OK;
}

void vops_cuda_unload_kernels(VopsCuda *cuda)
{
    while (cuda->kernels) {
        VopsCudaKernel *kernel = cuda->kernels;
        cuda->kernels = kernel->next;
        free(kernel);
    }
    for (int i = 0; i < vops_cuda_code_count; i++)
        if (cuda->modules[i])
            (void)VOPS_CUDA_CALL(cuda, cuModuleUnload, cuda->modules[i]);
}

VopsCudaLaunch vops_cuda_cover(int width, int height, int planes, int threads)
{
    int across = 1;
    while (across < width && across < VOPS_CUDA_WARP)
        across *= 2;
    while (across < width && across * height < threads)
        across *= 2;
    const int down = threads / across;
    return (VopsCudaLaunch){
        .grid = {vops_div_up(width, across), vops_div_up(height, down),
                 vops_min(planes, VOPS_CUDA_MAX_GRID)},
        .block = {across, down},
    };
}

static VopsCudaDim resolve(VopsCudaDim dim)
{
    return (VopsCudaDim){dim.x, dim.y ? dim.y : 1, dim.z ? dim.z : 1};
}

VopsStatus vops_cuda_launch(VopsContext *context, const VopsCudaKernel *kernel,
                            const VopsCudaLaunch *launch, const void *args)
{
    const VopsCuda *cuda = context->cuda;
    const VopsCudaDim grid = resolve(launch->grid), block = resolve(launch->block);
    context->implementation = VOPS_IMPLEMENTATION_CUDA;
    if (grid.x == 0)
        return VOPS_OK;
    void *pointers[] = {(void *)args};
    const VopsStatus status =
        VOPS_CUDA_CALL(cuda, cuLaunchKernel, kernel->function, grid.x, grid.y, grid.z, block.x,
                       block.y, block.z, launch->shared_bytes, cuda->stream, pointers, NULL);
    return vops_cuda_explain(status, "cannot run %s on %dx%dx%d blocks", kernel->name, grid.x,
                             grid.y, grid.z);
}
