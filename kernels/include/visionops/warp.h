/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Affine and perspective warps. Each output pixel's centre is mapped back to the source and sampled
 * there, as torch's grid_sample does in float64. Every channel is treated alike.
 *
 * 8-bit results are within 1 level of the rounded definition, 16-bit within 2, and float32 within
 * 1e-4 of the largest sample. Nearest sampling gives the same bits everywhere, and may differ from
 * its definition only within 0.002 pixel of a tie. A matrix that maps pixel centres to pixel
 * centres is lossless with every method. */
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
    VopsShape src, dst; /* the same but for the size */
    VopsWarpMethod method;
    VopsBorder border;
    /* For VOPS_BORDER_CONSTANT: one for each channel, rounded to the sample type; NULL = zeros. */
    const double *fill;
} VopsWarpParams;

VOPS_API VopsStatus vops_warp_create(VopsWarp **plan, VopsContext *context,
                                     const VopsWarpParams *params);
VOPS_API void vops_warp_destroy(VopsWarp *plan);

/* The matrix maps the source to the output, and may differ with every run at no cost.
 * A singular one is an error. All its multiples, negative ones too, mean the same: as in OpenCV, a
 * point beyond the horizon is mapped like any other. A point on the horizon, or more than 2^30
 * pixels out, is taken to be 2^30 pixels out, where the border decides its value.
 * The images must not overlap. */
VOPS_API VopsStatus vops_warp_run(VopsWarp *plan, const VopsMatrix *matrix, const VopsImage *src,
                                  const VopsImage *dst);
