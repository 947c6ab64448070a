/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Checks the parameters, makes the plan, and shares a run among threads. */
#include <math.h>
#include <stdlib.h>

#include "core/status.h"
#include "resize/plan.h"
#include "resize/resize_cuda.h"

#define MOST_SCRATCH ((size_t)1 << 30)

/* clang-format off */
const VopsEngine *const vops_resize_engines[] = {
#if VOPS_ARCH_X86
    &vops_resize_copy_avx2.base,
    &vops_resize_halve_avx512.base,
    &vops_resize_halve_avx2.base,
    &vops_resize_halve_planes_avx2.base,
    &vops_resize_sparse_avx2.base,
    &vops_resize_pillow_avx2.base,
    &vops_resize_enlarge_avx512.base,
    &vops_resize_enlarge_avx2.base,
    &vops_resize_fixed_avx512.base,
    &vops_resize_fixed_avx2.base,
    &vops_resize_float_avx512.base,
    &vops_resize_enlarge_float_avx2.base,
    &vops_resize_dots_avx2.base,
    &vops_resize_float_avx2.base,
#elif VOPS_ARCH_ARM
    &vops_resize_filter_neon.base,
#endif
    &vops_resize_copy_scalar.base,
    &vops_resize_filter_scalar.base,
    NULL,
};
/* clang-format on */

static VopsStatus check_method(const VopsResizeParams *params)
{
    if ((unsigned)params->method > VOPS_RESIZE_NEAREST)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "unknown resize method %d", (int)params->method);
    if (!params->pillow_exact)
        return VOPS_OK;
    if (params->src.type != VOPS_U8)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "pillow-exact needs 8-bit samples");
    if (params->method > VOPS_RESIZE_LANCZOS ||
        (params->no_antialias && params->method != VOPS_RESIZE_LANCZOS))
        return VOPS_FAIL(VOPS_ERROR_INVALID,
                         "pillow-exact needs bilinear, bicubic or lanczos, with antialiasing");
    return VOPS_OK;
}

static VopsStatus check_outputs(const VopsResize *plan, const VopsResizeOutput *outputs)
{
    if (plan->dst.type != VOPS_F32 || plan->dst.batch != plan->src.batch)
        return VOPS_FAIL(VOPS_ERROR_INVALID,
                         "a converted output must be float32, with the source's batch of %d",
                         plan->src.batch);
    for (int c = 0; c < plan->dst.channels; c++) {
        if (outputs[c].source < 0 || outputs[c].source >= plan->src.channels)
            return VOPS_FAIL(VOPS_ERROR_INVALID, "output %d takes channel %d of a source with %d",
                             c, outputs[c].source, plan->src.channels);
        if (!isfinite((float)outputs[c].gain) || !isfinite((float)outputs[c].bias))
            return VOPS_FAIL(VOPS_ERROR_INVALID, "output %d has a gain or bias that is not finite",
                             c);
    }
    return VOPS_OK;
}

static VopsStatus keep_outputs(VopsResize *plan, const VopsResizeOutput *outputs)
{
    VOPS_TRY(check_outputs(plan, outputs));
    const bool planar = plan->src.layout == VOPS_PLANAR;
    plan->outputs = vops_alloc(plan->dst.channels, sizeof *plan->outputs);
    plan->source_planes = vops_alloc(plan->dst.channels, sizeof *plan->source_planes);
    if (!plan->outputs || !plan->source_planes)
        return VOPS_ERROR_MEMORY;
    for (int c = 0; c < plan->dst.channels; c++) {
        plan->outputs[c] = outputs[c];
        if (planar) {
            plan->source_planes[c] = outputs[c].source;
            plan->outputs[c].source = 0;
        }
    }
    plan->planes = plan->src.batch * (planar ? plan->dst.channels : 1);
    return VOPS_OK;
}

static bool goes_vertical_first(const VopsResize *plan)
{
    if (plan->pillow_exact)
        return plan->y.in > 100 * plan->x.in && plan->y.out < plan->y.in;
    return vops_resize_work(plan, true) < vops_resize_work(plan, false);
}

static void release_tables(VopsResize *plan)
{
    if (plan->tables && plan->engine->release)
        plan->engine->release(plan->tables);
    free(plan->tables);
    plan->tables = NULL;
}

static VopsStatus prepare_engine(VopsResize *plan, const VopsResizeEngine *engine)
{
    release_tables(plan);
    plan->engine = engine;
    plan->band_rows = 1;
    plan->scratch_bytes = 0;
    plan->declined = false;
    plan->tables = vops_alloc(1, engine->tables_bytes);
    return plan->tables ? engine->prepare(plan) : VOPS_ERROR_MEMORY;
}

static VopsStatus choose_engine(VopsResize *plan)
{
    const VopsEngine *engine = vops_engine_choose(plan->context, vops_resize_engines, plan);
    for (;; engine = vops_engine_after(plan->context, vops_resize_engines, plan, engine)) {
        VOPS_TRY(prepare_engine(plan, (const VopsResizeEngine *)engine));
        /* Transposing multiplies the room that a very long window of very many channels needs. */
        if (!engine->cpu || (!plan->declined && plan->scratch_bytes <= MOST_SCRATCH))
            return VOPS_OK;
    }
}

static VopsStatus fill_plan(VopsResize *plan, const VopsResizeParams *params)
{
    VOPS_TRY(vops_shape_accept(&params->src, "the source", &plan->src));
    VOPS_TRY(vops_shape_accept(&params->dst, "the output", &plan->dst));
    VOPS_TRY(vops_shape_check_alpha(&plan->src, params->alpha));
    VOPS_TRY(check_method(params));
    plan->channels = vops_plane_channels(&plan->src);
    plan->planes = vops_plane_count(&plan->src);
    VOPS_TRY(params->outputs ? keep_outputs(plan, params->outputs)
                             : vops_shape_check_alike(&plan->src, &plan->dst));
    VOPS_TRY(
        vops_resize_axis_init(&plan->x, plan->src.width, plan->dst.width, params->grid_x, params));
    VOPS_TRY(vops_resize_axis_init(&plan->y, plan->src.height, plan->dst.height, params->grid_y,
                                   params));
    const bool blends =
        params->method < VOPS_RESIZE_NEAREST_EXACT && !(plan->x.identity && plan->y.identity);
    plan->alpha = blends ? vops_alpha_channel(params->alpha) : -1;
    /* A filter may have one tap too, as plain bilinear has at 3:1. It still blackens clear pixels.
     */
    plan->copies = plan->x.taps == 1 && plan->y.taps == 1 && plan->alpha < 0 && !plan->outputs;
    plan->pillow_exact = params->pillow_exact;
    plan->vertical_first = goes_vertical_first(plan);
    return plan->context->cuda ? vops_resize_init_cuda(plan) : choose_engine(plan);
}

VopsStatus vops_resize_create(VopsResize **plan, VopsContext *context,
                              const VopsResizeParams *params)
{
    *plan = NULL;
    VopsResize *made = vops_alloc(1, sizeof *made);
    if (!made)
        return VOPS_ERROR_MEMORY;
    made->context = context;
    const VopsStatus status = fill_plan(made, params);
    if (status == VOPS_OK)
        *plan = made;
    else
        vops_resize_destroy(made);
    return status;
}

void vops_resize_destroy(VopsResize *plan)
{
    if (!plan)
        return;
    release_tables(plan);
    vops_resize_free_cuda(plan);
    vops_resize_axis_free(&plan->x);
    vops_resize_axis_free(&plan->y);
    free(plan->outputs);
    free(plan->source_planes);
    free(plan);
}

typedef struct Run {
    const VopsResize *plan;
    VopsImage src, dst;
    int bands; /* in a plane */
} Run;

/* A planar source is converted one output channel at a time, an interleaved one all at once. */
static VopsResizePlane converted_plane(const Run *run, int index)
{
    const VopsResize *plan = run->plan;
    const int per_item = plan->planes / plan->src.batch;
    const int item = index / per_item, channel = index % per_item;
    const bool to_planes = plan->dst.layout == VOPS_PLANAR;
    VopsResizePlane plane = {
        .src = vops_image_plane(&run->src, item * vops_planes_per_item(&plan->src) +
                                               plan->source_planes[channel]),
        .dst = vops_image_plane(&run->dst, item * vops_planes_per_item(&plan->dst)),
        .outputs = plan->outputs + channel,
        .output_count = plan->dst.channels / per_item,
        .channel_step = to_planes ? run->dst.channel_stride : (ptrdiff_t)sizeof(float),
        .pixel_step = vops_plane_channels(&plan->dst) * (ptrdiff_t)sizeof(float),
    };
    plane.dst.data += channel * plane.channel_step;
    return plane;
}

static void run_bands(void *arg, int begin, int end, const VopsWorker *worker)
{
    const Run *run = arg;
    const VopsResize *plan = run->plan;
    while (begin < end) {
        const int index = begin / run->bands, first = begin % run->bands;
        const int count = vops_min(end - begin, run->bands - first);
        const VopsResizePlane plane =
            plan->outputs ? converted_plane(run, index)
                          : (VopsResizePlane){.src = vops_image_plane(&run->src, index),
                                              .dst = vops_image_plane(&run->dst, index)};
        plan->engine->rows(plan, &plane, first * plan->band_rows,
                           vops_min((first + count) * plan->band_rows, plan->y.out),
                           worker->scratch);
        begin += count;
    }
}

VopsStatus vops_resize_run(VopsResize *plan, const VopsImage *src, const VopsImage *dst)
{
    VopsContext *context = plan->context;
    Run run = {.plan = plan};
    VOPS_TRY(vops_image_accept(src, &plan->src, context->memory, "the source", &run.src));
    VOPS_TRY(vops_image_accept(dst, &plan->dst, context->memory, "the output", &run.dst));
    if (plan->cuda) {
        context->last_engine = "resize/cuda";
        return vops_resize_run_cuda(plan, &run.src, &run.dst);
    }
    run.bands = vops_div_up(plan->y.out, plan->band_rows);
    vops_engine_note(context, &plan->engine->base);
    const VopsJob job = {
        .count = plan->planes * run.bands,
        .nanos = plan->planes * plan->nanos,
        .scratch_bytes = plan->scratch_bytes,
        .run = run_bands,
        .arg = &run,
    };
    return vops_parallel_run(context, &job);
}
