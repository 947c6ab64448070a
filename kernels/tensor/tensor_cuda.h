/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the tensor kernels take. One launch makes many items, and a block makes one tile of one
 * item. The blocks find their own weights from the placements, so a new crop uploads nothing. */
#pragma once

#include "tensor/colour.h"
#include "tensor/samples.h"

enum {
    VOPS_TENSOR_THREADS = 256,
    VOPS_TENSOR_TILE_WIDTH = 32,
    VOPS_TENSOR_TILE_HEIGHT = 32,
    VOPS_TENSOR_LAUNCH_ITEMS = 100, /* as many placements as fit a kernel's arguments */
};

typedef struct VopsTensorArgs {
    VopsTensorYuv yuv;
    VopsResizeMethod method;
    bool antialiases, has_alpha;
    int components, grids;
    VopsTensorFloatColours colours;
    VopsTensorOutput output; /* the first item */
    ptrdiff_t item_step;
    int width, height, channels;
    /* These come last and have no padding. The emulation clears padding with a builtin, which in
     * GCC 12 clears the wrong bytes after a long array of structs. */
    VopsTensorInput inputs[4];
    VopsPlacement placements[VOPS_TENSOR_LAUNCH_ITEMS];
} VopsTensorArgs;

VopsStatus vops_tensor_init_cuda(VopsTensor *plan);

/* The plan's items must have been placed. */
VopsStatus vops_tensor_run_cuda(VopsTensor *plan, const VopsTensorInput *inputs,
                                const VopsImage *dst);
