/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the engines share that take the mean of 2x2 pixels. */
#pragma once

#include "resize/plan.h"

/* Whether each output is the mean of the two samples after those of the output before it. */
static inline bool vops_resize_axis_halves(const VopsResizeAxis *axis)
{
    for (int i = 0; i < axis->out; i++) {
        const VopsResizeWindow window = axis->windows[i];
        const double *weights = vops_resize_axis_weights(axis, i);
        if (window.count != 2 || window.start != axis->windows[0].start + 2 * i ||
            weights[0] != 0.5 || weights[1] != 0.5)
            return false;
    }
    return true;
}

static inline bool vops_resize_halves(const VopsResize *plan)
{
    return plan->alpha < 0 && !plan->outputs && !plan->pillow_exact &&
           vops_resize_axis_halves(&plan->x) && vops_resize_axis_halves(&plan->y);
}

static inline int vops_resize_halve_pixel_bytes(const VopsResize *plan)
{
    return plan->channels * (int)vops_type_size(plan->src.type);
}

static inline VopsStatus vops_resize_halve_prepare(VopsResize *plan)
{
    plan->nanos = 0.08 * plan->x.out * plan->y.out * vops_resize_halve_pixel_bytes(plan);
    return VOPS_OK;
}

/* The upper of the two source rows of an output row. */
VOPS_INLINE const uint8_t *vops_resize_halve_source(const VopsResize *plan,
                                                    const VopsResizePlane *plane, int y)
{
    return vops_plane_row(&plane->src, plan->y.windows[y].start) +
           plan->x.windows[0].start * vops_resize_halve_pixel_bytes(plan);
}
