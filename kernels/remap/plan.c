/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "remap/plan.h"

#include <stdlib.h>

#include "core/parallel.h"
#include "core/status.h"

typedef struct Run {
    const VopsRemap *plan;
    VopsImage map, src, dst;
    int bands; /* in each item */
    const VopsRemapEngine *engine;
} Run;

/* clang-format off */
const VopsEngine *const vops_remap_engines[] = {
#if VOPS_ARCH_X86
    &vops_remap_blocks_avx512.base,
    &vops_remap_cubic_avx512.base,
    &vops_remap_nearest_avx2.base,
    &vops_remap_tiles_avx2.base,
#elif VOPS_ARCH_ARM
    &vops_remap_neon.base,
#endif
    &vops_remap_scalar.base,
    NULL,
};
/* clang-format on */

static VopsStatus init_plan(VopsRemap *plan, VopsContext *context, const VopsRemapParams *params)
{
    if (params->size != sizeof *params)
        return VOPS_FAIL(VOPS_ERROR_INVALID,
                         "the parameters give their size as %zu, but should give %zu", params->size,
                         sizeof *params);
    VOPS_TRY(vops_warp_create(
        &plan->warp, context,
        &(VopsWarpParams){params->src, params->dst, params->method, params->border, params->fill}));
    /* Like a perspective, a map promises nothing about how one position follows from the last. */
    plan->map = (VopsWarpMap){.taps = plan->warp->taps, .projective = true};
    return context->cuda ? vops_remap_init_cuda(plan) : VOPS_OK;
}

VopsStatus vops_remap_create(VopsRemap **plan, VopsContext *context, const VopsRemapParams *params)
{
    *plan = vops_alloc(1, sizeof **plan);
    if (!*plan)
        return VOPS_ERROR_MEMORY;
    const VopsStatus status = init_plan(*plan, context, params);
    if (status != VOPS_OK) {
        vops_remap_destroy(*plan);
        *plan = NULL;
    }
    return status;
}

void vops_remap_destroy(VopsRemap *plan)
{
    if (plan && plan->warp) {
        vops_cuda_free(plan->warp->context, &plan->device_fill);
        vops_warp_destroy(plan->warp);
    }
    free(plan);
}

static VopsRemapItem describe_item(const Run *run, int index)
{
    const int planes = vops_planes_per_item(&run->src.shape);
    VopsRemapItem item = {
        .map = vops_image_plane(&run->map, index % run->map.shape.batch),
        .first = vops_warp_describe_plane(run->plan->warp, &run->plan->map, &run->src, &run->dst,
                                          index * planes),
        .planes = planes,
        .src_step = run->src.channel_stride,
        .dst_step = run->dst.channel_stride,
    };
    item.first.shortcuts = run->engine ? run->engine->shortcuts : 0;
    return item;
}

static void remap_bands(void *arg, int begin, int end, const VopsWorker *worker)
{
    const Run *run = arg;
    for (int band = begin; band < end; band++) {
        const VopsRemapItem item = describe_item(run, band / run->bands);
        const int top = band % run->bands * VOPS_REMAP_BAND_ROWS;
        run->engine->remap(&item, top, vops_min(top + VOPS_REMAP_BAND_ROWS, item.map.height),
                           worker->scratch);
    }
}

static VopsStatus run_on_cpu(Run *run)
{
    VopsContext *context = run->plan->warp->context;
    const VopsShape *shape = &run->dst.shape;
    const double samples = (double)shape->width * shape->height * shape->channels * shape->batch;
    const VopsWarpPlane first = describe_item(run, 0).first;
    const VopsRemapEngine *engine = run->engine =
        (const VopsRemapEngine *)vops_engine_choose(context, vops_remap_engines, &first);
    run->bands = vops_div_up(shape->height, VOPS_REMAP_BAND_ROWS);
    const VopsJob job = {
        .count = shape->batch * run->bands,
        .nanos = samples * first.map->taps * engine->nanos_per_tap,
        .scratch_bytes = engine->scratch_bytes ? engine->scratch_bytes(first.pixel_bytes) : 0,
        .run = remap_bands,
        .arg = run,
    };
    vops_engine_note(context, &engine->base);
    return vops_parallel_run(context, &job);
}

VopsStatus vops_remap_run(VopsRemap *plan, const VopsImage *map, const VopsImage *src,
                          const VopsImage *dst)
{
    Run run = {.plan = plan};
    const VopsWarp *warp = plan->warp;
    const VopsMemory memory = warp->context->memory;
    const VopsShape map_shape = vops_shape_resolve(
        &(VopsShape){VOPS_F32, VOPS_INTERLEAVED, warp->dst.width, warp->dst.height, .channels = 2,
                     .batch = map->shape.batch > 1 ? warp->dst.batch : 1});
    VOPS_TRY(vops_image_accept(map, &map_shape, memory, "the map", &run.map));
    VOPS_TRY(vops_image_accept(src, &warp->src, memory, "the source", &run.src));
    VOPS_TRY(vops_image_accept(dst, &warp->dst, memory, "the output", &run.dst));
    if (dst->data == src->data || dst->data == map->data)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "a remap cannot write over its own source or map");
    if (warp->context->cuda) {
        warp->context->last_engine = "remap/cuda";
        return vops_remap_run_cuda(plan, &run.map, &run.src, &run.dst);
    }
    return run_on_cpu(&run);
}
