/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Warps images by an affine or perspective matrix. Each output pixel's centre is mapped back to the
 * source, which is sampled there. The reference is torch's grid_sample in float64. Every channel is
 * treated alike.
 *
 * 8-bit results are within 1 level of the rounded reference, and 16-bit results within 2. The error
 * of float32 results is at most 1e-4 of the largest sample. Nearest sampling gives the same bits on
 * every back end. It may differ from the reference only within 0.002 pixel of a tie. A matrix that
 * maps pixel centres to pixel centres is lossless with every method. */
#pragma once

#include <visionops/context.h>
#include <visionops/matrix.h>

typedef struct VopsWarp VopsWarp;

typedef enum VopsWarpMethod {
    VOPS_WARP_BILINEAR,
    VOPS_WARP_BICUBIC, /* a = -0.75 */
    VOPS_WARP_NEAREST, /* the pixel that holds the point */
} VopsWarpMethod;

typedef struct VopsWarpParams {
    VopsShape src, dst; /* They may differ only in width and height. */
    VopsWarpMethod method;
    VopsBorder border;
    /* The values for VOPS_BORDER_CONSTANT, one for each channel. They are rounded to the sample
     * type. NULL means zeros. */
    const double *fill;
} VopsWarpParams;

/* Creates a plan that warps images of one shape into another. */
VOPS_API VopsStatus vops_warp_create(VopsWarp **plan, VopsContext *context,
                                     const VopsWarpParams *params);

/* Frees the plan. */
VOPS_API void vops_warp_destroy(VopsWarp *plan);

/* Warps src into dst, which must not overlap it. The matrix maps the source to the output, and may
 * differ with every run at no cost. A singular matrix is an error.
 *
 * Multiplying the matrix by any number but 0 changes nothing, so a point beyond the horizon is
 * mapped like any other, as in OpenCV. A point on the horizon, or more than 2^30 pixels out, is
 * taken to be 2^30 pixels out, where the border decides its value. */
VOPS_API VopsStatus vops_warp_run(VopsWarp *plan, const VopsMatrix *matrix, const VopsImage *src,
                                  const VopsImage *dst);
