/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The sum of each channel inside each of many boxes.
 *
 * Integer sums are exact at any size. A float sum is within 1e-6 of the box's own sum of
 * magnitudes: a NaN, an infinity or a huge value outside a box does not touch it. A box that
 * the integral method cannot vouch for is summed directly, at the cost of its area. A variance is
 * within 1e-6 of its own value, so a flat box gives exactly 0. */
#pragma once

#include <stdbool.h>
#include <visionops/context.h>

#define VOPS_MAX_BOXES 1000000

typedef struct VopsRoiSum VopsRoiSum;

typedef enum VopsRoiSumMethod {
    VOPS_ROISUM_AUTO, /* picks by cost for each run */
    VOPS_ROISUM_DIRECT,
    VOPS_ROISUM_INTEGRAL,
} VopsRoiSumMethod;

typedef struct VopsRoiSumParams {
    VopsShape src;
    VopsRoiSumMethod method;
} VopsRoiSumParams;

VOPS_API VopsStatus vops_roisum_create(VopsRoiSum **plan, VopsContext *context,
                                       const VopsRoiSumParams *params);
VOPS_API void vops_roisum_destroy(VopsRoiSum *plan);

/* Boxes are clipped to the image; an empty or outside one gives 0. The results are laid out
 * [item][box][channel]. variances, the population variances, may be NULL. The three arrays are in
 * host memory on every back end, and the results are there on return. */
VOPS_API VopsStatus vops_roisum_run(VopsRoiSum *plan, const VopsImage *src, const VopsRect *boxes,
                                    int n_boxes, double *sums, double *variances);
