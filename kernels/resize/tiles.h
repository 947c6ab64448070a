/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The walk that the fixed-point and float engines share, on AVX2.
 *
 * A tile of 16 output rows is filtered down into "columns": one vector for each source sample,
 * holding that sample in all 16 rows. Filtering across is then a sum of whole vectors, whatever the
 * ratio and the channel count. The result is transposed back as it is stored. */
#pragma once

#include <immintrin.h>

#include "resize/prefetch.h"

#define VOPS_TILE_ROWS 16

/* Filtering down writes blocks of 16 rows of two vectors, which are then transposed. */
#define VOPS_BLOCK_VECTORS 32

typedef struct VopsResizeTile {
    const VopsResize *plan;
    const VopsResizePlane *plane;
    int y, rows;
    int x, pixels;            /* of the piece that is being filtered across and stored */
    VopsResizeWindow samples; /* of a source row; columns starts with the first of them */
    bool premultiplies;       /* set by down; false where alpha is opaque all over the tile */
    VopsLookahead ahead;
    void *columns, *results;
    void *spare; /* the rest of the scratch */
} VopsResizeTile;

typedef struct VopsResizeTiling {
    int column_bytes;
    int unit; /* a tile has a multiple of so many samples, unless it has the whole row */
    void (*down)(VopsResizeTile *tile);
    void (*across)(VopsResizeTile *tile);
    void (*store)(VopsResizeTile *tile);

    /* Set by vops_resize_tiling_init. */
    int pixels;               /* across a tile */
    int piece;                /* pixels that are filtered across and stored at a time */
    int most_samples;         /* that a tile reads of a row */
    VopsResizeWindow *strips; /* the samples of each column of tiles; for free() */
    size_t columns_bytes, results_bytes;
} VopsResizeTiling;

/* Each block is written one place further on than its columns will be, so that transposing needs
 * no second buffer. */
VOPS_INLINE __m256i *vops_row_in_blocks(void *columns, int row)
{
    return (__m256i *)columns + VOPS_BLOCK_VECTORS + 2 * row;
}

/* Cuts the output into tiles, and sets the plan's band_rows and scratch_bytes. */
VopsStatus vops_resize_tiling_init(VopsResizeTiling *tiling, VopsResize *plan);

/* Most video that has an alpha channel makes no use of it. Checks the source of one of the tile's
 * rows, but for what the row above it has read. */
bool vops_resize_row_is_opaque(const VopsResizeTile *tile, int row);

/* An engine's rows, if its tables start with a VopsResizeTiling. */
void vops_resize_tiled_rows(const VopsResize *plan, const VopsResizePlane *plane, int y0, int y1,
                            void *scratch);
