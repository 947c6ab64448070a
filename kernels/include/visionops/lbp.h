/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cuts each channel into windows, and turns each window in steps of 45 degrees until its local
 * binary pattern is smallest. The result has the same bits on every back end.
 *
 * A neighbour's bit is set when its value is at least the centre's. Row by row, the bits have the
 * weights {1, 2, 4}, {8, 0, 16} and {32, 64, 128}. One step moves the ring at distance r from the
 * centre anticlockwise by r places. */
#pragma once

#include <visionops/context.h>

typedef struct VopsLbp VopsLbp;

typedef enum VopsLbpTieBreak {
    VOPS_LBP_TIE_FIRST, /* Tries 0, 1, 3, 6, 2, 7, 5 and 4 steps, and takes the first. */
    /* Takes the turn whose rings are smallest by value, so that all eight turns of a window give
     * the same output. They are read clockwise from the top left, with the inner ring first. */
    VOPS_LBP_TIE_INVARIANT,
} VopsLbpTieBreak;

typedef enum VopsLbpOutput {
    VOPS_LBP_PIXELS,
    VOPS_LBP_CODES, /* Gives each window's smallest code, as one VOPS_U8 sample. */
} VopsLbpOutput;

typedef struct VopsLbpParams {
    VopsShape src;
    int kernel_size; /* It must be 3, 5 or 7. 0 means 3. */
    /* The distance between windows. If it is 0 or kernel_size, an output of pixels has the padded
     * source's size, and leftover rows and columns are copied. Otherwise the windows are laid side
     * by side. */
    int stride;
    int padding; /* The number of zeros to add on each side first. */
    VopsLbpTieBreak tie_break;
    VopsLbpOutput output;
    /* Alpha is copied if the output has the source's size and type. Otherwise it is opaque. */
    VopsAlpha alpha;
} VopsLbpParams;

/* Computes the shape of the output. It fails if the parameters are malformed or the output would be
 * empty. */
VOPS_API VopsStatus vops_lbp_output_shape(const VopsLbpParams *params, VopsShape *dst);

/* Creates a plan that turns the windows of images of one shape. */
VOPS_API VopsStatus vops_lbp_create(VopsLbp **plan, VopsContext *context,
                                    const VopsLbpParams *params);

/* Frees the plan. */
VOPS_API void vops_lbp_destroy(VopsLbp *plan);

/* Turns the windows of src, and writes the result to dst. The two images must not overlap. */
VOPS_API VopsStatus vops_lbp_run(VopsLbp *plan, const VopsImage *src, const VopsImage *dst);
