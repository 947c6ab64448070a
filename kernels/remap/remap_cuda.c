/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Launches the remap kernels. */
#include "remap/remap_cuda.h"

#include "core/status.h"
#include "remap/plan.h"

VopsStatus vops_remap_init_cuda(VopsRemap *plan)
{
    const VopsWarp *warp = plan->warp;
    VOPS_TRY(vops_cuda_kernel(warp->context, &plan->kernel, "remap_%d_%s", warp->taps,
                              vops_cuda_type_name(warp->src.type)));
    return vops_cuda_store(warp->context, &plan->device_fill, warp->fill,
                           warp->src.channels * vops_sample_size(warp->src.type));
}

VopsStatus vops_remap_run_cuda(const VopsRemap *plan, const VopsImage *map, const VopsImage *src,
                               const VopsImage *dst)
{
    const VopsShape *shape = &dst->shape;
    const VopsCudaLaunch launch =
        vops_cuda_cover(shape->width, shape->height, vops_plane_count(shape), VOPS_REMAP_THREADS);
    const VopsRemapArgs args = {*map, *src, *dst, plan->warp->border, plan->device_fill.data};
    return vops_cuda_launch(plan->warp->context, plan->kernel, &launch, &args);
}
