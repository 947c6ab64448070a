/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes a volume one slice at a time. An engine of the resize operation works inside the slices,
 * and the volume's own engine blends between them. Nothing is rounded until the last step. */
#include "volume/plan.h"

static const double unit_weight = 1;

/* A worker's scratch. */
typedef struct Slices {
    void *for_resize;
    float *source;     /* of the source's size */
    float *resized[2]; /* of the output's size; a resized source slice z is kept in z % 2 */
    int resized_z[2];
} Slices;

static size_t float_bytes(size_t samples)
{
    return vops_resize_pitch(samples * sizeof(float));
}

size_t vops_volume_scratch_bytes(const VopsVolumeResize *plan)
{
    const size_t slices = float_bytes(plan->src_samples) + 2 * float_bytes(plan->dst_samples);
    return vops_resize_pitch(plan->slice->scratch_bytes) +
           (plan->order == VOPS_VOLUME_PICK ? 0 : slices);
}

static Slices share_scratch(const VopsVolumeResize *plan, uint8_t *scratch)
{
    if (plan->order == VOPS_VOLUME_PICK)
        return (Slices){scratch};
    uint8_t *source = scratch + vops_resize_pitch(plan->slice->scratch_bytes);
    uint8_t *resized = source + float_bytes(plan->src_samples);
    return (Slices){scratch,
                    (float *)source,
                    {(float *)resized, (float *)(resized + float_bytes(plan->dst_samples))},
                    {-1, -1}};
}

static VopsPlane plane_at(const void *data, const VopsShape *shape)
{
    const ptrdiff_t stride =
        (ptrdiff_t)shape->width * shape->channels * vops_type_size(shape->type);
    return (VopsPlane){(uint8_t *)data, stride, shape->width, shape->height, shape->channels};
}

static void resize_slice(const VopsVolumeResize *plan, const void *src, void *dst,
                         const Slices *slices)
{
    const VopsResize *resize = plan->slice;
    const VopsResizePlane plane = {plane_at(src, &resize->src), plane_at(dst, &resize->dst)};
    resize->engine->rows(resize, &plane, 0, resize->y.out, slices->for_resize);
}

static ptrdiff_t source_step(const VopsVolumeResize *plan)
{
    return (ptrdiff_t)plan->src_samples * vops_type_size(plan->type);
}

/* The blend of source slices, as floats. One slice of floats needs no work. */
static const void *blend_source(const VopsVolumeResize *plan, const uint8_t *src,
                                VopsResizeWindow window, const double *weights,
                                const Slices *slices)
{
    const VopsVolumeBlend blend = {src + window.start * source_step(plan),
                                   source_step(plan),
                                   plan->type,
                                   weights,
                                   window.count,
                                   plan->src_samples};
    if (window.count == 1 && plan->type == VOPS_F32)
        return blend.first;
    plan->engine->blend(&blend, VOPS_F32, slices->source);
    return slices->source;
}

static void blend_resized(const VopsVolumeResize *plan, const Slices *slices,
                          VopsResizeWindow window, const double *weights, void *dst)
{
    const uint8_t *first = (const uint8_t *)slices->resized[window.start % 2];
    const uint8_t *second = (const uint8_t *)slices->resized[1 - window.start % 2];
    const VopsVolumeBlend blend = {first,   second - first, VOPS_F32,
                                   weights, window.count,   plan->dst_samples};
    plan->engine->blend(&blend, plan->type, dst);
}

static void blend_then_resize(const VopsVolumeResize *plan, const uint8_t *src, int z, void *dst,
                              const Slices *slices)
{
    const void *blended =
        blend_source(plan, src, plan->z.windows[z], vops_resize_axis_weights(&plan->z, z), slices);
    resize_slice(plan, blended, plan->type == VOPS_F32 ? dst : slices->resized[0], slices);
    if (plan->type != VOPS_F32)
        blend_resized(plan, slices, (VopsResizeWindow){0, 1}, &unit_weight, dst);
}

static void resize_then_blend(const VopsVolumeResize *plan, const uint8_t *src, int z, void *dst,
                              Slices *slices)
{
    const VopsResizeWindow window = plan->z.windows[z];
    for (int k = window.start; k < window.start + window.count; k++) {
        if (slices->resized_z[k % 2] == k)
            continue;
        slices->resized_z[k % 2] = k;
        const void *floats =
            blend_source(plan, src, (VopsResizeWindow){k, 1}, &unit_weight, slices);
        resize_slice(plan, floats, slices->resized[k % 2], slices);
    }
    blend_resized(plan, slices, window, vops_resize_axis_weights(&plan->z, z), dst);
}

void vops_volume_run_slices(const VopsVolumeResize *plan, VopsVolumeStack stack, int z0, int z1,
                            void *scratch)
{
    Slices slices = share_scratch(plan, scratch);
    for (int z = z0; z < z1; z++) {
        uint8_t *dst = stack.dst + z * plan->dst_samples * vops_type_size(plan->type);
        if (plan->order == VOPS_VOLUME_PICK)
            resize_slice(plan, stack.src + plan->z.windows[z].start * source_step(plan), dst,
                         &slices);
        else if (plan->order == VOPS_VOLUME_BLEND_FIRST)
            blend_then_resize(plan, stack.src, z, dst, &slices);
        else
            resize_then_blend(plan, stack.src, z, dst, &slices);
    }
}
