/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Launches the warp kernels. The map travels among their arguments, so a new matrix costs nothing.
 */
#include "warp/warp_cuda.h"

#include "core/status.h"
#include "warp/plan.h"

static bool works_in_tiles(const VopsShape *shape)
{
    return vops_plane_channels(shape) <= VOPS_WARP_THREAD_CHANNELS;
}

static VopsStatus find_kernel(const VopsWarp *plan, int taps, const VopsCudaKernel **kernel)
{
    return vops_cuda_kernel(plan->context, kernel, "warp_%s_%d_%s",
                            works_in_tiles(&plan->src) ? "tiles" : "channels", taps,
                            vops_cuda_type_name(plan->src.type));
}

VopsStatus vops_warp_init_cuda(VopsWarp *plan)
{
    VOPS_TRY(find_kernel(plan, plan->taps, &plan->kernel));
    VOPS_TRY(find_kernel(plan, 1, &plan->copying_kernel));
    return vops_cuda_store(plan->context, &plan->device_fill, plan->fill,
                           plan->src.channels * vops_sample_size(plan->src.type));
}

static VopsCudaLaunch plan_launch(const VopsShape *shape)
{
    const int planes = vops_plane_count(shape);
    if (!works_in_tiles(shape)) {
        const int sharers = vops_div_up(shape->channels, VOPS_WARP_THREAD_CHANNELS);
        return vops_cuda_cover(shape->width * sharers, shape->height, planes, VOPS_WARP_THREADS);
    }
    return (VopsCudaLaunch){
        .grid = {vops_div_up(shape->width, VOPS_WARP_TILE_SIDE),
                 vops_div_up(shape->height, VOPS_WARP_TILE_SIDE),
                 vops_min(planes, VOPS_CUDA_MAX_GRID)},
        .block = {.x = VOPS_WARP_THREADS},
    };
}

VopsStatus vops_warp_run_cuda(const VopsWarp *plan, const VopsWarpMap *map, const VopsImage *src,
                              const VopsImage *dst)
{
    const VopsCudaLaunch launch = plan_launch(&plan->dst);
    const VopsWarpArgs args = {*src, *dst, *map, plan->border, plan->device_fill.data};
    return vops_cuda_launch(plan->context, map->taps == 1 ? plan->copying_kernel : plan->kernel,
                            &launch, &args);
}
