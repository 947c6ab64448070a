/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A strip of the output, as NEON's samplers take it. */
#pragma once

#include "core/neon.h"
#include "warp/plan.h"

enum {
    STRIP = 64,
};

typedef struct Strip {
    int x, count;
    int64_t column_terms[2][STRIP]; /* of an affine map, for each axis */
    /* The positions of one row, for each axis: the first taps, and the low bits. */
    int32_t first[2][STRIP], low[2][STRIP];
} Strip;

/* Takes the positions of the pixels i and i + 1, for each axis. */
VOPS_INLINE void store_two_positions(Strip *strip, int i, const int64x2_t positions[2])
{
    for (int axis = 0; axis < 2; axis++) {
        vst1_s32(strip->first[axis] + i, vshrn_n_s64(positions[axis], VOPS_WARP_FRACTION_BITS));
        vst1_s32(strip->low[axis] + i, vmovn_s64(positions[axis]));
    }
}

/* Writes the strip's part of output row y, whose positions the strip holds. */
void vops_warp_sample_strip_neon(const VopsWarpPlane *plane, const Strip *strip, int y);
