/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Filtering down into rows of floats, in passes along whole rows: the tables.
 *
 * A pass adds a few source rows to an output row and, while it has them loaded, to a carry that the
 * next output row starts from. A bilinear filter thus reads each source row just once. The weights
 * stay in registers, and each load keeps to one row, so that the CPU prefetches for it. */
#pragma once

#include "resize/plan.h"

enum {
    VOPS_PASS_ROWS = 6
};

typedef struct VopsResizePass {
    int count;
    int rows[VOPS_PASS_ROWS];
    float weights[2][VOPS_PASS_ROWS]; /* in the output row, and in the carry */
    /* All ones for the rows that the carry takes. A weight of zero would not keep out a NaN. */
    uint16_t carried[VOPS_PASS_ROWS];
    /* Bytes are summed as integers, and scaled to floats in a row's last pass. */
    int16_t words[2][VOPS_PASS_ROWS];
    float scale; /* 0 in the other passes */
} VopsResizePass;

typedef struct VopsResizePasses {
    VopsResizePass *passes;
    int *starts; /* output i has the passes from starts[i] to starts[i + 1], and at least one */
} VopsResizePasses;

/* On failure the passes may still be freed. */
VopsStatus vops_resize_passes_init(VopsResizePasses *passes, const VopsResizeAxis *axis);
void vops_resize_passes_free(VopsResizePasses *passes);

/* Makes output row y from the carry of the row before, and leaves its own carry in that place. The
 * carry that it leaves does not depend on the one that it found, and row 0 needs none. Both rows
 * are aligned, and are written up to a multiple of 64 floats. */
void vops_resize_passes_run_avx512(const VopsResizePasses *passes, const VopsPlane *src,
                                   VopsSampleType type, int y, float *row, float *carry);

/* The same for source rows of eight words or floats or more, writing up to a multiple of eight
 * floats. Says whether it has left a carry. start is the carry of the row before, or zeros if it
 * left none. */
bool vops_resize_passes_run_avx2(const VopsResizePasses *passes, const VopsPlane *src,
                                 VopsSampleType type, int y, const float *start, float *row,
                                 float *carry);
