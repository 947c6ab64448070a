/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The part of the source that a tile of the output reads, and how the border folds it back in. */
#pragma once

#include "warp/plan.h"

/* Indices that the border turns into first, first + step, first + 2 * step and so on. */
typedef struct VopsWarpRun {
    int first; /* -1 = the constant */
    int step;  /* 1, 0 or -1 */
    int count;
} VopsWarpRun;

/* The run that starts at the index, cut off after most. */
VopsWarpRun vops_warp_border_run(VopsBorder border, int index, int length, int most);

/* One axis of a footprint. A position p lies sign * (p - origin) from the start of tap first. */
typedef struct VopsWarpSpan {
    int first;
    int count; /* INT32_MAX = without bound */
    int sign;
    int64_t origin;
    bool constant; /* all taps are the fill */
} VopsWarpSpan;

/* The box around all of a tile's taps. A span that lies in one of the border's copies of the source
 * is moved into the source, and one that only repeats a pixel shrinks to a single window. */
typedef struct VopsWarpFootprint {
    VopsWarpSpan x, y;
} VopsWarpFootprint;

VopsWarpFootprint vops_warp_footprint(const VopsWarpPlane *plane, VopsRect tile);
