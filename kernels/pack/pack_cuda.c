/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Launches the packing kernels. */
#include "pack/pack_cuda.h"

#include "core/status.h"
#include "cuda/runtime.h"

static int row_bytes(const VopsShape *shape)
{
    return shape->width * vops_plane_channels(shape) * (int)vops_sample_size(shape->type);
}

static VopsCudaLaunch cover(const VopsShape *shape)
{
    return vops_cuda_cover(vops_div_up(row_bytes(shape), VOPS_PACK_RUN_BYTES), shape->height,
                           vops_plane_count(shape), VOPS_PACK_THREADS);
}

/* The values travel among the arguments, so that nothing is uploaded. */
static VopsStatus fill(VopsContext *context, const VopsPackTask *task)
{
    const VopsShape *shape = &task->dst.shape;
    const VopsCudaKernel *kernel;
    VOPS_TRY(vops_cuda_kernel(context, &kernel, "pack_fill_%s", vops_cuda_type_name(shape->type)));
    const VopsCudaLaunch launch = cover(shape);
    VopsPackFillArgs args = {.dst = task->dst};
    for (; args.first < shape->channels; args.first += args.count) {
        args.count = vops_min(shape->channels - args.first, VOPS_PACK_FILL_CHANNELS);
        for (int c = 0; c < args.count; c++)
            vops_store_sample(args.samples, shape->type, c, task->values[args.first + c],
                              vops_shape_top(shape));
        VOPS_TRY(vops_cuda_launch(context, kernel, &launch, &args));
    }
    return VOPS_OK;
}

VopsStatus vops_pack_run_cuda(VopsContext *context, const VopsPackTask *task)
{
    static const char *const names[] = {
        [VOPS_PACK_COPY] = "copy",
        [VOPS_PACK_SHIFT] = "shift",
        [VOPS_PACK_SWAP_BYTES] = "swap_bytes",
        [VOPS_PACK_SPLIT_422] = "split_422",
        [VOPS_PACK_MERGE_422] = "merge_422",
    };
    if (task->kind == VOPS_PACK_FILL)
        return fill(context, task);
    const VopsShape *shape =
        task->kind == VOPS_PACK_MERGE_422 ? &task->src.shape : &task->dst.shape;
    const VopsPackArgs args = {
        .src = task->src,
        .dst = task->dst,
        .chroma = task->chroma,
        .row_bytes = row_bytes(shape),
        .bits = task->bits,
        .luma_at = task->order == VOPS_UYVY,
    };
    const VopsCudaLaunch launch = cover(shape);
    const VopsCudaKernel *kernel;
    VOPS_TRY(vops_cuda_kernel(context, &kernel, "pack_%s", names[task->kind]));
    return vops_cuda_launch(context, kernel, &launch, &args);
}
