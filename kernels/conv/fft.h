/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The FFT method: overlap-save tiles, with the kernel's spectrum made once. */
#pragma once

#include "conv/fft_tables.h"
#include "conv/plan.h"

/* The cheapest tiles for the plan's image and kernel. Allocates nothing. */
ConvTiling vops_conv_fft_tiling(const VopsConv *plan);

/* Makes the plan's tables and spectrum, once it has that tiling. */
VopsStatus vops_conv_fft_create(VopsConv *plan);
void vops_conv_fft_destroy(ConvFft *fft);

/* One channel of a tile whose window holds wild samples: NaN, infinite, or so large that the
 * transform overflows. They would reach every output, so they are taken out of the transform and
 * added afterwards where they belong. */
typedef struct ConvRepair {
    const ConvKernel *kernel;
    const float *window;
    float *sums;
    ptrdiff_t pitch;   /* of both, in floats */
    int width, height; /* of the outputs */
    int *column_notes; /* scratch for each output column */
} ConvRepair;

/* Puts 0 in sums, which holds a copy of the window, for each wild sample. */
void vops_conv_remove_wild(const ConvRepair *repair);
void vops_conv_add_wild(const ConvRepair *repair);
