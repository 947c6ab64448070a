/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A transform costs the same however little of its tile is used. So a small part of the output gets
 * tiles of about its own size, whose spectrum is made on first use and then kept. */
#include "conv/fft_parts.h"

#include <stdlib.h>

#include "conv/fft.h"
#include "conv/tile.h"
#include "core/status.h"

enum {
    SIZES = 6,
    /* The tiles of a larger kernel are mostly its own reach, and their spectra are large. */
    MOST_KERNEL_SIDE = 128,
};

static const int sizes[SIZES] = {32, 64, 96, 144, 224, VOPS_MAX_SIDE};

typedef struct Tiles {
    ConvTiling tiling;
    ConvFft *fft; /* NULL until it is needed */
} Tiles;

struct ConvFftParts {
    Tiles tiles[SIZES][SIZES];
};

static int size_for(int length)
{
    int index = 0;
    while (sizes[index] < length)
        index++;
    return index;
}

static VopsStatus make_tiles(Tiles *tiles, const VopsConv *plan, int width, int height)
{
    VopsConv small = *plan;
    small.dst.width = vops_min(width, plan->dst.width);
    small.dst.height = vops_min(height, plan->dst.height);
    small.tiling = vops_conv_fft_tiling(&small);
    const VopsStatus status = vops_conv_fft_create(&small);
    if (status != VOPS_OK) {
        vops_conv_fft_destroy(small.fft);
        return status;
    }
    *tiles = (Tiles){small.tiling, small.fft};
    /* A tiling's time is that of the whole plane. */
    tiles->tiling.nanos *=
        (double)plan->dst.width * plan->dst.height / small.dst.width / small.dst.height;
    return VOPS_OK;
}

VopsStatus vops_conv_fft_run_part(VopsConv *plan, const VopsImage *src, const VopsImage *dst,
                                  VopsRect part)
{
    const int across = size_for(part.width), down = size_for(part.height);
    const bool is_whole = part.width == plan->dst.width && part.height == plan->dst.height;
    if (is_whole || (across == SIZES - 1 && down == SIZES - 1) ||
        vops_max(plan->kernel.width, plan->kernel.height) > MOST_KERNEL_SIDE)
        return vops_conv_run_tiles(plan, src, dst, part);
    if (!plan->fft_parts)
        plan->fft_parts = vops_alloc(1, sizeof *plan->fft_parts);
    if (!plan->fft_parts)
        return VOPS_ERROR_MEMORY;
    Tiles *tiles = &plan->fft_parts->tiles[down][across];
    if (!tiles->fft)
        VOPS_TRY(make_tiles(tiles, plan, sizes[across], sizes[down]));
    VopsConv retiled = *plan;
    retiled.tiling = tiles->tiling;
    retiled.fft = tiles->fft;
    return vops_conv_run_tiles(&retiled, src, dst, part);
}

void vops_conv_fft_parts_destroy(ConvFftParts *parts)
{
    for (int i = 0; parts && i < SIZES * SIZES; i++)
        vops_conv_fft_destroy(parts->tiles[i / SIZES][i % SIZES].fft);
    free(parts);
}
