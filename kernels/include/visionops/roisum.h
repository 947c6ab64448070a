/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sums each channel inside each of many boxes.
 *
 * Integer sums are exact at any size. The error of a float sum is at most 1e-6 of the sum of the
 * absolute values in the box. A NaN, an infinity or a huge value outside the box does not affect
 * it. Where an integral image cannot give that accuracy, the box is summed directly, in a time that
 * grows with its area.
 *
 * A variance has a relative error of at most 1e-6, so a flat box gives exactly 0. */
#pragma once

#include <stdbool.h>
#include <visionops/context.h>

#define VOPS_MAX_BOXES 1000000

typedef struct VopsRoiSum VopsRoiSum;

typedef enum VopsRoiSumMethod {
    VOPS_ROISUM_AUTO, /* Chooses the faster method for each run. */
    VOPS_ROISUM_DIRECT,
    VOPS_ROISUM_INTEGRAL,
} VopsRoiSumMethod;

typedef struct VopsRoiSumParams {
    VopsShape src;
    VopsRoiSumMethod method;
} VopsRoiSumParams;

/* Creates a plan that sums boxes in images of one shape. */
VOPS_API VopsStatus vops_roisum_create(VopsRoiSum **plan, VopsContext *context,
                                       const VopsRoiSumParams *params);

/* Frees the plan. */
VOPS_API void vops_roisum_destroy(VopsRoiSum *plan);

/* Sums each channel of src inside each box. Boxes are clipped to the image, and one that is empty
 * or outside it gives 0. The results are laid out as [item][box][channel]. variances receives the
 * population variances, and may be NULL.
 *
 * The three arrays are in host memory on every back end, and the results are there when the call
 * returns. */
VOPS_API VopsStatus vops_roisum_run(VopsRoiSum *plan, const VopsImage *src, const VopsRect *boxes,
                                    int n_boxes, double *sums, double *variances);
