/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cuts each channel into windows, and turns each window in 45 degree steps to where its local
 * binary pattern is smallest. The result has the same bits on every back end.
 *
 * A neighbour's bit is set when it is >= the centre; the bits weigh {1, 2, 4}, {8, 0, 16},
 * {32, 64, 128}. One step moves ring r anticlockwise by r places. */
#pragma once

#include <visionops/context.h>

typedef struct VopsLbp VopsLbp;

typedef enum VopsLbpTieBreak {
    VOPS_LBP_TIE_FIRST, /* the first of the step counts 0, 1, 3, 6, 2, 7, 5, 4 */
    /* The smallest ring by value, read clockwise from the top left, inner ring first: all eight
     * turns of a window give one output. */
    VOPS_LBP_TIE_INVARIANT,
} VopsLbpTieBreak;

typedef enum VopsLbpOutput {
    VOPS_LBP_PIXELS,
    VOPS_LBP_CODES, /* one VOPS_U8 sample for each window: its smallest code */
} VopsLbpOutput;

typedef struct VopsLbpParams {
    VopsShape src;
    int kernel_size; /* 3, 5 or 7; 0 = 3 */
    /* 0 or kernel_size: pixels keep the padded size, and leftover rows and columns are copied.
     * Otherwise the windows are laid side by side. */
    int stride;
    int padding; /* zeros added on all sides first */
    VopsLbpTieBreak tie_break;
    VopsLbpOutput output;
    VopsAlpha alpha; /* copied where the output has the source's size and type, else opaque */
} VopsLbpParams;

/* Fails if the parameters are malformed or the output would be empty. */
VOPS_API VopsStatus vops_lbp_output_shape(const VopsLbpParams *params, VopsShape *dst);

VOPS_API VopsStatus vops_lbp_create(VopsLbp **plan, VopsContext *context,
                                    const VopsLbpParams *params);
VOPS_API void vops_lbp_destroy(VopsLbp *plan);

/* The two images must not overlap. */
VOPS_API VopsStatus vops_lbp_run(VopsLbp *plan, const VopsImage *src, const VopsImage *dst);
