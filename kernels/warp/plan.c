/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "warp/plan.h"

#include <stdlib.h>

#include "core/parallel.h"
#include "core/status.h"

typedef struct Run {
    const VopsWarp *plan;
    VopsWarpMap map;
    VopsImage src, dst;
    int bands; /* in each plane */
    const VopsWarpEngine *engine;
    unsigned shortcuts;
} Run;

static int bytes_per_pixel(const VopsShape *shape)
{
    return vops_plane_channels(shape) * (int)vops_sample_size(shape->type);
}

/* clang-format off */
const VopsEngine *const vops_warp_engines[] = {
#if VOPS_ARCH_X86
    &vops_warp_copy_avx2.base,
    &vops_warp_turn_avx512.base,
    &vops_warp_turn_avx2.base,
    &vops_warp_transpose_avx2.base,
    &vops_warp_tables_avx512.base,
    &vops_warp_cubic_avx512.base,
    &vops_warp_blocks_avx2.base,
    &vops_warp_quads_avx2.base,
    &vops_warp_tiles_avx2.base,
#elif VOPS_ARCH_ARM
    &vops_warp_neon.base,
#endif
    &vops_warp_scalar.base,
    NULL,
};
/* clang-format on */

static VopsStatus accept_params(const VopsWarpParams *params, VopsWarp *plan)
{
    static const int taps[] = {
        [VOPS_WARP_BILINEAR] = 2, [VOPS_WARP_BICUBIC] = 4, [VOPS_WARP_NEAREST] = 1};
    VOPS_TRY(vops_shape_accept(&params->src, "the source", &plan->src));
    VOPS_TRY(vops_shape_accept(&params->dst, "the output", &plan->dst));
    VOPS_TRY(vops_shape_check_alike(&plan->src, &plan->dst));
    if ((unsigned)params->method > VOPS_WARP_NEAREST)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "unknown warp method %d", (int)params->method);
    if ((unsigned)params->border > VOPS_BORDER_WRAP)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "unknown border %d", (int)params->border);
    plan->taps = taps[params->method];
    plan->border = params->border;
    return VOPS_OK;
}

static VopsStatus init_plan(VopsWarp *plan, VopsContext *context, const VopsWarpParams *params)
{
    plan->context = context;
    VOPS_TRY(accept_params(params, plan));
    const VopsShape *shape = &plan->src;
    plan->fill = vops_alloc(shape->channels, vops_sample_size(shape->type));
    if (!plan->fill)
        return VOPS_ERROR_MEMORY;
    for (int c = 0; params->fill && c < shape->channels; c++)
        vops_store_sample(plan->fill, shape->type, c, params->fill[c], vops_shape_top(shape));
    return context->cuda ? vops_warp_init_cuda(plan) : VOPS_OK;
}

VopsStatus vops_warp_create(VopsWarp **plan, VopsContext *context, const VopsWarpParams *params)
{
    *plan = vops_alloc(1, sizeof **plan);
    if (!*plan)
        return VOPS_ERROR_MEMORY;
    const VopsStatus status = init_plan(*plan, context, params);
    if (status != VOPS_OK) {
        vops_warp_destroy(*plan);
        *plan = NULL;
    }
    return status;
}

void vops_warp_destroy(VopsWarp *plan)
{
    if (!plan)
        return;
    vops_cuda_free(plan->context, &plan->device_fill);
    free(plan->fill);
    free(plan);
}

VopsWarpPlane vops_warp_describe_plane(const VopsWarp *plan, const VopsWarpMap *map,
                                       const VopsImage *src, const VopsImage *dst, int index)
{
    const VopsShape *shape = &plan->src;
    const int pixel_bytes = bytes_per_pixel(shape);
    return (VopsWarpPlane){
        .map = map,
        .src = vops_image_plane(src, index),
        .dst = vops_image_plane(dst, index),
        .type = shape->type,
        .top = vops_shape_top(shape),
        .pixel_bytes = pixel_bytes,
        .border = plan->border,
        .fill = plan->fill + index % vops_planes_per_item(shape) * pixel_bytes,
    };
}

static VopsWarpPlane describe_plane(const Run *run, int index)
{
    VopsWarpPlane plane =
        vops_warp_describe_plane(run->plan, &run->map, &run->src, &run->dst, index);
    plane.shortcuts = run->shortcuts;
    return plane;
}

static void warp_bands(void *arg, int begin, int end, const VopsWorker *worker)
{
    const Run *run = arg;
    const VopsWarpBands *bands = run->engine->bands;
    /* Bands that are done together share cache lines of the source, and small pixels share more. */
    const int most_bands =
        vops_max(bands->most_bands / vops_min(bytes_per_pixel(&run->plan->src), 4), 1);
    while (begin < end) {
        const VopsWarpPlane plane = describe_plane(run, begin / run->bands);
        const int first = begin % run->bands;
        const int count = vops_min(vops_min(end - begin, run->bands - first), most_bands);
        const int y1 = vops_min((first + count) * VOPS_WARP_BAND_ROWS, plane.dst.height);
        bands->warp(&plane, first * VOPS_WARP_BAND_ROWS, y1, worker->scratch);
        begin += count;
    }
}

static void choose_engine(Run *run)
{
    const VopsContext *context = run->plan->context;
    const VopsWarpPlane plane = describe_plane(run, 0);
    const VopsEngine *engine = vops_engine_choose(context, vops_warp_engines, &plane);
    run->engine = (const VopsWarpEngine *)engine;
    for (; engine; engine = vops_engine_after(context, vops_warp_engines, &plane, engine))
        run->shortcuts |= ((const VopsWarpEngine *)engine)->shortcut;
}

static VopsStatus run_on_cpu(Run *run)
{
    const VopsWarp *plan = run->plan;
    const VopsShape *shape = &plan->dst;
    const double samples = (double)shape->width * shape->height * shape->channels * shape->batch;
    run->bands = vops_div_up(shape->height, VOPS_WARP_BAND_ROWS);
    choose_engine(run);
    const VopsWarpBands *bands = run->engine->bands;
    const VopsJob job = {
        .count = vops_plane_count(shape) * run->bands,
        .nanos = samples * run->map.taps * bands->nanos_per_tap,
        .scratch_bytes = bands->scratch_bytes ? bands->scratch_bytes(bytes_per_pixel(shape)) : 0,
        .run = warp_bands,
        .arg = run,
    };
    vops_engine_note(plan->context, &run->engine->base);
    return vops_parallel_run(plan->context, &job);
}

VopsStatus vops_warp_run(VopsWarp *plan, const VopsMatrix *matrix, const VopsImage *src,
                         const VopsImage *dst)
{
    Run run = {.plan = plan};
    const VopsMemory memory = plan->context->memory;
    VOPS_TRY(vops_image_accept(src, &plan->src, memory, "the source", &run.src));
    VOPS_TRY(vops_image_accept(dst, &plan->dst, memory, "the output", &run.dst));
    if (src->data == dst->data)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "a warp cannot write over its own source");
    VOPS_TRY(vops_warp_map_init(&run.map, matrix, plan->taps, plan->dst.width, plan->dst.height));
    if (plan->context->cuda) {
        plan->context->last_engine = "warp/cuda";
        return vops_warp_run_cuda(plan, &run.map, &run.src, &run.dst);
    }
    return run_on_cpu(&run);
}
