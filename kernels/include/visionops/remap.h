/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Warps by a map, which names a position in the source for each output pixel. The map means what it
 * means in OpenCV's remap: the centre of source pixel (i, j) is at (i, j), with no half added. The
 * methods, the borders and the accuracy are those of warp.h, and every channel is treated alike.
 *
 * Nearest sampling rounds a position to the nearest pixel, and a tie to the even one, as OpenCV and
 * torch do. It gives the same bits everywhere. */
#pragma once

#include <visionops/warp.h>

typedef struct VopsRemap VopsRemap;

typedef struct VopsRemapParams {
    size_t size;        /* sizeof(VopsRemapParams) */
    VopsShape src, dst; /* They may differ only in width and height. */
    VopsWarpMethod method;
    VopsBorder border;
    /* The values for VOPS_BORDER_CONSTANT, one for each channel. They are rounded to the sample
     * type. NULL means zeros. */
    const double *fill;
} VopsRemapParams;

/* Creates a plan that warps images of one shape by maps. */
VOPS_API VopsStatus vops_remap_create(VopsRemap **plan, VopsContext *context,
                                      const VopsRemapParams *params);

/* Frees the plan. */
VOPS_API void vops_remap_destroy(VopsRemap *plan);

/* Warps src into dst by the map. The map has the output's width and height, and two interleaved
 * channels of VOPS_F32 for x and y. It has either one item, which serves the whole batch, or an
 * item for each image. It lies in the same kind of memory as the images, and may differ with every
 * run at no cost.
 *
 * A position more than 2^30 pixels out is taken to be 2^30 pixels out, and NaN counts as -2^30. The
 * border decides the value there. The output must not overlap the source or the map. */
VOPS_API VopsStatus vops_remap_run(VopsRemap *plan, const VopsImage *map, const VopsImage *src,
                                   const VopsImage *dst);
