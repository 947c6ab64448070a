/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the tensor kernels take. For each item, one kernel filters every component down into
 * columns of floats, and another filters those across and writes the tensor. */
#pragma once

#include "resize/axis.h"
#include "tensor/colour.h"
#include "tensor/samples.h"

enum {
    VOPS_TENSOR_THREADS = 256,
};

typedef struct VopsTensorAxisArgs {
    const VopsResizeWindow *windows;
    const float *weights; /* taps for each output */
    int taps, out;
    int first, count; /* the samples of the crop */
} VopsTensorAxisArgs;

typedef struct VopsTensorArgs {
    int components;
    bool premultiplies;
    float *columns; /* by component, row of the rectangle to, and column of the crop */
    VopsRect to;
    VopsTensorFloatColours colours;
    VopsTensorOutput output;
    int width, height, channels;
    /* These come last and have no padding. The emulation clears padding with a builtin, which in
     * GCC 12 clears the wrong bytes after a long array of structs. */
    VopsTensorInput inputs[4];
    VopsTensorAxisArgs x[4], y[4]; /* for each component */
} VopsTensorArgs;

struct VopsTensorItem;

VopsStatus vops_tensor_init_cuda(VopsTensor *plan);
void vops_tensor_free_cuda(VopsTensor *plan);
VopsStatus vops_tensor_prepare_cuda(VopsTensor *plan, struct VopsTensorItem *item);
VopsStatus vops_tensor_run_cuda(VopsTensor *plan, const VopsTensorInput *inputs,
                                const VopsImage *dst);
