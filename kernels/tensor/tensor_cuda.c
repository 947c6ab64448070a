/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Launches the tensor kernels. */
#include "tensor/tensor_cuda.h"

#include "core/status.h"
#include "tensor/plan.h"

VopsStatus vops_tensor_init_cuda(VopsTensor *plan)
{
    const VopsShape *picture = &plan->params.planes[plan->params.components[0].plane];
    return vops_cuda_kernel(plan->context, &plan->kernel, "tensor_%s",
                            vops_cuda_type_name(picture->type));
}

VopsStatus vops_tensor_run_cuda(VopsTensor *plan, const VopsTensorInput *inputs,
                                const VopsImage *dst)
{
    const VopsTensorParams *params = &plan->params;
    plan->context->last_engine = "tensor/cuda";
    VopsTensorArgs args = {
        .yuv = params->yuv,
        .method = params->method,
        .antialiases = !params->no_antialias || params->method == VOPS_RESIZE_LANCZOS,
        .has_alpha = params->colour == VOPS_TENSOR_RGBA,
        .components = plan->components,
        .grids = plan->grids,
        .colours = plan->float_colours,
        .item_step = dst->item_stride,
        .width = plan->dst.width,
        .height = plan->dst.height,
        .channels = plan->dst.channels,
    };
    memcpy(args.inputs, inputs, plan->components * sizeof *inputs);
    for (int first = 0; first < dst->shape.batch; first += VOPS_TENSOR_LAUNCH_ITEMS) {
        const int count = vops_min(dst->shape.batch - first, VOPS_TENSOR_LAUNCH_ITEMS);
        for (int i = 0; i < count; i++)
            args.placements[i] = plan->items[first + i].placement;
        args.output = vops_tensor_output(dst, first, params->type);
        const VopsCudaLaunch launch = {{vops_div_up(args.width, VOPS_TENSOR_TILE_WIDTH),
                                        vops_div_up(args.height, VOPS_TENSOR_TILE_HEIGHT), count},
                                       {VOPS_TENSOR_THREADS}};
        VOPS_TRY(vops_cuda_launch(plan->context, plan->kernel, &launch, &args));
    }
    return VOPS_OK;
}
