/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the warp kernels take. The blocks' z goes through the planes. */
#pragma once

#include "warp/map.h"

enum {
    VOPS_WARP_THREADS = 128,
    /* Up to so many interleaved channels, a block does a square tile and a thread whole pixels.
     * Beyond that, neighbouring threads share a pixel, and each takes as many of its channels. */
    VOPS_WARP_THREAD_CHANNELS = 4,
    VOPS_WARP_TILE_SIDE = 32,
};

typedef struct VopsWarpArgs {
    VopsImage src, dst;
    VopsWarpMap map;
    VopsBorder border;
    const uint8_t *fill; /* a sample for each channel */
} VopsWarpArgs;
