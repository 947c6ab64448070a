/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The definition, in float64. Each output is a weighted sum over a small box of the source. */
#include "volume/plan.h"

/* The sums start at -0, the one number that leaves every other as it is. */
static double sum_in_slice(const VopsVolumeResize *plan, const uint8_t *slice, int y, int x, int c)
{
    const VopsResizeAxis *across = &plan->slice->x, *down = &plan->slice->y;
    const VopsResizeWindow columns = across->windows[x], rows = down->windows[y];
    double sum = -0.0;
    for (int j = 0; j < rows.count; j++) {
        for (int i = 0; i < columns.count; i++) {
            const ptrdiff_t pixel = (ptrdiff_t)(rows.start + j) * across->in + columns.start + i;
            sum += vops_resize_axis_weights(down, y)[j] * vops_resize_axis_weights(across, x)[i] *
                   vops_load_sample(slice, plan->type, pixel * plan->slice->channels + c);
        }
    }
    return sum;
}

static double sum_in_box(const VopsVolumeResize *plan, const uint8_t *src, int z, int y, int x,
                         int c)
{
    const VopsResizeWindow slices = plan->z.windows[z];
    const size_t slice_bytes = plan->src_samples * vops_sample_size(plan->type);
    double sum = -0.0;
    for (int k = 0; k < slices.count; k++)
        sum += vops_resize_axis_weights(&plan->z, z)[k] *
               sum_in_slice(plan, src + (slices.start + k) * slice_bytes, y, x, c);
    return sum;
}

static void define_slices(const VopsVolumeResize *plan, VopsVolumeStack stack, int z0, int z1,
                          void *scratch)
{
    (void)scratch;
    const int top = plan->type == VOPS_U8 ? UINT8_MAX : UINT16_MAX;
    ptrdiff_t index = (ptrdiff_t)plan->dst_samples * z0;
    for (int z = z0; z < z1; z++)
        for (int y = 0; y < plan->slice->y.out; y++)
            for (int x = 0; x < plan->slice->x.out; x++)
                for (int c = 0; c < plan->slice->channels; c++)
                    vops_store_sample(stack.dst, plan->type, index++,
                                      sum_in_box(plan, stack.src, z, y, x, c), top);
}

const VopsVolumeEngine vops_volume_scalar = {{"volume/scalar", 0}, define_slices};
