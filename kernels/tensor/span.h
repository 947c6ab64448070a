/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The samples of a crop along one axis, on the host and in CUDA kernels. */
#pragma once

#include <visionops/tensor.h>

#include "core/arith.h"

/* One axis of an item, on the grid of one component. */
typedef struct VopsTensorSpan {
    int first, count;  /* the samples of the crop, which may reach outside the plane */
    int out;           /* the pixels that they become */
    int start, length; /* the crop in pixels */
    int subsampling;
    VopsResizeGrid grid; /* counted from first, and never the default of zero */
} VopsTensorSpan;

/* Subsampling is 1 or 2, and a shift rounds down on both sides of 0. */
VOPS_INLINE int vops_tensor_sample_covering(int pixel, int subsampling)
{
    return pixel >> (subsampling - 1);
}

VOPS_INLINE VopsTensorSpan vops_tensor_span(int start, int length, int out, int subsampling,
                                            double siting)
{
    const int first = vops_tensor_sample_covering(start, subsampling);
    const int last = vops_tensor_sample_covering(start + length - 1, subsampling);
    const double scale = subsampling == 1 ? 1 : 0.5;
    const VopsResizeGrid grid = {(start - siting) * scale - first, (double)length / out * scale};
    const VopsTensorSpan span = {first, last + 1 - first, out, start, length, subsampling, grid};
    return span;
}

/* Whether a picture with alpha is premultiplied while it is filtered. */
VOPS_INLINE bool vops_tensor_blends(VopsResizeMethod method, const VopsPlacement *placement)
{
    return method < VOPS_RESIZE_NEAREST_EXACT && (placement->from.width != placement->to.width ||
                                                  placement->from.height != placement->to.height);
}
