/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Checks the parameters, makes the plan, and shares a run among threads. */
#include "volume/plan.h"

#include <limits.h>
#include <stdlib.h>

#include "core/status.h"

/* The time to blend one sample of one slice. */
#define BLEND_NANOS 0.1

/* clang-format off */
const VopsEngine *const vops_volume_engines[] = {
#if VOPS_ARCH_X86
    &vops_volume_avx2.base,
#elif VOPS_ARCH_ARM
    &vops_volume_neon.base,
#endif
    &vops_volume_scalar.base,
    NULL,
};
/* clang-format on */

/* Gives the resolved shape of the images that one slice of every item makes. */
static VopsStatus accept_shape(const VopsVolumeShape *shape, const char *role, VopsShape *slice)
{
    const VopsShape given = {shape->type,   shape->layout,   shape->width,
                             shape->height, shape->channels, shape->batch};
    VOPS_TRY(vops_shape_accept(&given, role, slice));
    if (shape->slices < 1)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "%s is empty: it has %d slices", role, shape->slices);
    if (shape->slices > VOPS_MAX_SIDE)
        return VOPS_FAIL(VOPS_ERROR_LIMIT, "%s has %d slices, past the limit of %d", role,
                         shape->slices, VOPS_MAX_SIDE);
    if ((int64_t)slice->batch * slice->channels * slice->height * shape->slices > INT_MAX / 2)
        return VOPS_FAIL(VOPS_ERROR_LIMIT, "%s is past the limit of 2^30 rows", role);
    return VOPS_OK;
}

VopsStatus vops_volume_shape_check(const VopsVolumeShape *shape)
{
    VopsShape slice;
    return accept_shape(shape, "the volume", &slice);
}

static VopsStatus check_params(const VopsContext *context, const VopsVolumeResizeParams *params)
{
    if (params->size != sizeof *params)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "the parameters give their size as %zu, not %zu",
                         params->size, sizeof *params);
    if ((unsigned)params->method > VOPS_RESIZE_NEAREST)
        return VOPS_FAIL(VOPS_ERROR_INVALID, "unknown resize method %d", (int)params->method);
    if (params->method == VOPS_RESIZE_BICUBIC || params->method == VOPS_RESIZE_LANCZOS)
        return VOPS_FAIL(VOPS_ERROR_INVALID,
                         "a volume cannot be resized by bicubic or lanczos; use bilinear (which "
                         "is trilinear here), area, nearest-exact or nearest");
    if (context->cuda)
        return VOPS_FAIL(VOPS_ERROR_INVALID,
                         "volumes are resized only on the CPU, and not with CUDA");
    return VOPS_OK;
}

/* The pass that shrinks more goes first, so that the other has less to do. */
static VopsVolumeOrder choose_order(const VopsVolumeResize *plan)
{
    if (plan->z.taps == 1)
        return VOPS_VOLUME_PICK;
    const double in = (double)plan->src_samples, out = (double)plan->dst_samples;
    const double resizing = in + 3 * out;
    const double blend_first = plan->z.out * (2 * in + resizing);
    const double resize_first =
        vops_min(plan->z.in, 2 * plan->z.out) * resizing + plan->z.out * 2 * out;
    return plan->z.taps == 2 && resize_first < blend_first ? VOPS_VOLUME_RESIZE_FIRST
                                                           : VOPS_VOLUME_BLEND_FIRST;
}

static VopsShape one_plane(const VopsShape *shape)
{
    return (VopsShape){shape->type, .width = shape->width, .height = shape->height,
                       .channels = vops_plane_channels(shape)};
}

static VopsStatus fill_plan(VopsVolumeResize *plan, const VopsVolumeResizeParams *params)
{
    VOPS_TRY(check_params(plan->context, params));
    VopsVolumeShape output = params->src;
    output.width = params->width;
    output.height = params->height;
    output.slices = params->slices;
    VopsShape src, dst;
    VOPS_TRY(accept_shape(&params->src, "the source", &src));
    VOPS_TRY(accept_shape(&output, "the output", &dst));
    VopsResizeParams slice = {one_plane(&src), one_plane(&dst), params->method,
                              .no_antialias = true};
    plan->type = src.type;
    plan->stacks = vops_plane_count(&src);
    plan->src_samples = (size_t)src.width * src.height * slice.src.channels;
    plan->dst_samples = (size_t)dst.width * dst.height * slice.dst.channels;
    VOPS_TRY(vops_resize_axis_init(&plan->z, params->src.slices, params->slices,
                                   (VopsResizeGrid){0}, &slice));
    plan->order = choose_order(plan);
    if (plan->order != VOPS_VOLUME_PICK)
        slice.src.type = slice.dst.type = VOPS_F32;
    plan->engine =
        (const VopsVolumeEngine *)vops_engine_choose(plan->context, vops_volume_engines, plan);
    return vops_resize_create(&plan->slice, plan->context, &slice);
}

VopsStatus vops_volume_resize_create(VopsVolumeResize **plan, VopsContext *context,
                                     const VopsVolumeResizeParams *params)
{
    *plan = vops_alloc(1, sizeof **plan);
    if (!*plan)
        return VOPS_ERROR_MEMORY;
    (*plan)->context = context;
    const VopsStatus status = fill_plan(*plan, params);
    if (status != VOPS_OK) {
        vops_volume_resize_destroy(*plan);
        *plan = NULL;
    }
    return status;
}

void vops_volume_resize_destroy(VopsVolumeResize *plan)
{
    if (!plan)
        return;
    vops_resize_destroy(plan->slice);
    vops_resize_axis_free(&plan->z);
    free(plan);
}

typedef struct Run {
    const VopsVolumeResize *plan;
    VopsVolumeStack first;
} Run;

static void run_stacks(void *arg, int begin, int end, const VopsWorker *worker)
{
    const Run *run = arg;
    const VopsVolumeResize *plan = run->plan;
    const size_t size = vops_sample_size(plan->type);
    for (int index = begin / plan->z.out; index * plan->z.out < end; index++) {
        const VopsVolumeStack stack = {
            run->first.src + size * plan->src_samples * plan->z.in * index,
            run->first.dst + size * plan->dst_samples * plan->z.out * index};
        const int start = index * plan->z.out;
        plan->engine->slices(plan, stack, vops_max(begin - start, 0),
                             vops_min(end - start, plan->z.out), worker->scratch);
    }
}

VopsStatus vops_volume_resize_run(VopsVolumeResize *plan, const void *src, void *dst)
{
    if (!src || !dst || ((uintptr_t)src | (uintptr_t)dst) % vops_sample_size(plan->type) != 0)
        return VOPS_FAIL(VOPS_ERROR_INVALID,
                         "a volume's address is NULL, or is no multiple of its sample's size");
    vops_engine_note(plan->context, &plan->engine->base);
    const int count = plan->stacks * plan->z.out;
    const double blended = (double)plan->src_samples * (plan->z.taps - 1);
    const VopsJob job = {
        .count = count,
        .nanos = count * (plan->slice->nanos + BLEND_NANOS * blended),
        .scratch_bytes = plan->engine->blend ? vops_volume_scratch_bytes(plan) : 0,
        .run = run_stacks,
        .arg = &(Run){plan, {src, dst}},
    };
    return vops_parallel_run(plan->context, &job);
}
