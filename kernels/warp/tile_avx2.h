/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the AVX2 files share. The output is made tile by tile: tiles_avx2.c finds where each pixel's
 * window of taps lies, and a sampler then blends the windows, eight pixels to a group. A sampler
 * knows nothing of matrices or borders. */
#pragma once

#include <stdlib.h>

#include "core/avx2.h"
#include "warp/footprint.h"

enum {
    GROUP = 8,
    MOST_TILE_WIDTH = 128,
    TILE_HEIGHT = VOPS_WARP_BAND_ROWS,
    TABLE_SIDE = 8,
    LANE_BYTES = 16,
    MOST_SCATTERED_PIXELS = 64, /* in a tile whose windows are copied one by one */
    CACHE_LINE = 64,
    /* Wider pixels are long enough for the CPU's own prefetcher. */
    WIDEST_PREFETCHED_PIXEL = 64,
    /* A tile that would fetch more has taps so sparse that most of it would go unread. */
    MOST_LINES = 4096,
    /* Rows take equal shares, and each group at least one line, so they may pass the end. */
    SPARE_LINES = TILE_HEIGHT + MOST_TILE_WIDTH / GROUP,
};

/* Where a group's windows lie, counted from the start of the tile's source. */
typedef struct Windows {
    __m256i x, y;            /* their positions */
    uint32_t offsets[GROUP]; /* of their first taps, in bytes */
} Windows;

typedef struct ColumnTerms {
    _Alignas(32) uint32_t x[GROUP], y[GROUP];
} ColumnTerms;

/* A tile's positions, each the sum of its row's term and its column's. Rows are padded to whole
 * groups with windows that may be read. The spare row below the tile may hold anything. */
typedef struct Points {
    Windows windows[MOST_TILE_WIDTH / GROUP]; /* of the row in hand */
    bool shared_columns;                      /* the first row's terms serve all */
    VopsRect columns_key; /* of shared terms: their x and width, and as y and height their signs */
    uint32_t rows[2][TILE_HEIGHT + 1]; /* x and y */
    ColumnTerms columns[TILE_HEIGHT + 1][MOST_TILE_WIDTH / GROUP];
} Points;

/* Cache lines of the source, in bytes from the start of a footprint. */
typedef struct Lines {
    int count;
    uint32_t offsets[MOST_LINES + SPARE_LINES];
} Lines;

typedef struct Lookahead {
    Lines box, outline;
    int outline_sign; /* of the mirroring that it was listed for; 0 = not yet listed */
} Lookahead;

/* What the next tile will read and write. */
typedef struct Upcoming {
    const uint8_t *src;
    const uint32_t *lines;
    int lines_per_row;   /* of this tile */
    ptrdiff_t dst_ahead; /* in bytes from this tile's output */
} Upcoming;

typedef struct Tile {
    const uint8_t *src;
    ptrdiff_t src_stride;
    VopsPlane dst;
    Points *points;
    Upcoming upcoming;
} Tile;

VOPS_INLINE void place_windows(Windows *windows, const ColumnTerms *columns, __m256i row_x,
                               __m256i row_y, int pixel_bytes, ptrdiff_t stride,
                               bool with_positions)
{
    const __m256i x = _mm256_add_epi32(row_x, vops_load256(columns->x));
    const __m256i y = _mm256_add_epi32(row_y, vops_load256(columns->y));
    /* A column and a pixel's size fit 16 bits, which makes their product cheaper. */
    __m256i along = _mm256_srli_epi32(x, VOPS_WARP_FRACTION_BITS);
    if (pixel_bytes > 1)
        along = _mm256_madd_epi16(along, _mm256_set1_epi32(pixel_bytes));
    const __m256i down = _mm256_mullo_epi32(_mm256_srli_epi32(y, VOPS_WARP_FRACTION_BITS),
                                            _mm256_set1_epi32((int32_t)stride));
    vops_store256(windows->offsets, _mm256_add_epi32(along, down));
    if (with_positions) {
        windows->x = x;
        windows->y = y;
    }
}

/* Fills in the terms of a tile whose source starts where its footprint does. */
void vops_warp_locate_avx2(const VopsWarpMap *map, VopsRect rect,
                           const VopsWarpFootprint *footprint, Points *points);

/* For the tile rect, after which comes next, with that footprint. */
Upcoming vops_warp_find_upcoming_avx2(const VopsWarpPlane *plane, VopsRect rect, VopsRect next,
                                      const VopsWarpFootprint *footprint, Lookahead *lookahead);

VOPS_INLINE Upcoming nothing_upcoming(const VopsWarpPlane *plane)
{
    static const uint32_t no_lines[SPARE_LINES];
    return (Upcoming){plane->src.data, no_lines};
}

/* Grey pixels cost so little that it takes more of them to pay for setting up a tile. */
VOPS_INLINE int tile_width(int pixel_bytes)
{
    return pixel_bytes == 1 ? MOST_TILE_WIDTH : MOST_TILE_WIDTH / 2;
}

VOPS_INLINE VopsPlane output_part(const VopsWarpPlane *plane, VopsRect rect)
{
    return (VopsPlane){vops_plane_row(&plane->dst, rect.y) + rect.x * plane->pixel_bytes,
                       plane->dst.stride, rect.width, rect.height, plane->dst.channels};
}

VOPS_INLINE VopsPlane upside_down(VopsPlane plane)
{
    plane.data = vops_plane_row(&plane, plane.height - 1);
    plane.stride = -plane.stride;
    return plane;
}

/* A sampler may read this many pixels past the right end of a window. */
VOPS_INLINE int overread_pixels(int pixel_bytes)
{
    return pixel_bytes == 1 ? 3 : pixel_bytes == 3 ? 4 : pixel_bytes == 4 ? 2 : 1;
}

/* The walk that every engine with tiles uses. */
extern const VopsWarpBands vops_warp_tiled_bands;

/* The samplers. They take the tile by value, so that no store can be thought to change it. */
void vops_warp_copy_pixels_avx2(const VopsWarpPlane *plane, Tile tile);
void vops_warp_blend_bytes_avx2(const VopsWarpPlane *plane, Tile tile);
void vops_warp_blend_floats_avx2(const VopsWarpPlane *plane, Tile tile);

/* Runs the one that suits the plane, on a tile whose points hold its terms. */
void vops_warp_sample_tile_avx2(const VopsWarpPlane *plane, Tile tile);

/* A faster sampler for some grey tiles. From a first tap on it reads TABLE_SIDE rows of a lane. */
bool vops_warp_is_in_blocks_avx2(const VopsWarpPlane *plane, VopsRect rect);
void vops_warp_sample_blocks_avx2(const VopsWarpPlane *plane, Tile tile);

/* Its like for bilinear grey floats. It reads lanes too, and QUAD rows more. */
enum {
    QUAD = 2,
    QUAD_STRIP = 2 * GROUP,
};

bool vops_warp_is_in_quads_avx2(const VopsWarpPlane *plane, VopsRect rect);
void vops_warp_sample_quads_avx2(Tile tile);

/* Their like in AVX-512, for pixels of up to 4 bytes. A table is rows of so many bytes. */
enum {
    WIDE_STRIP = 16 /* pixels across that are stored together */
};

VOPS_INLINE int wide_block_side(int pixel_bytes)
{
    return pixel_bytes == 1 ? 8 : 4;
}

VOPS_INLINE int wide_table_side(int pixel_bytes)
{
    return 2 * wide_block_side(pixel_bytes);
}

VOPS_INLINE int wide_table_pitch(int pixel_bytes)
{
    return pixel_bytes == 1 ? 16 : 32;
}

void vops_warp_blend_cubic_avx512(Tile tile); /* needs no tables */
void vops_warp_sample_tables_avx512(const VopsWarpPlane *plane, Tile tile);

/* Whether so many source pixels along this axis hold the taps of a block of the output,
 * wherever in the first it starts. The margin is for the tables' coarser positions. */
VOPS_INLINE bool block_fits(const VopsWarpAxis *axis, int width, int height, int taps, int side)
{
    const int64_t steps =
        (width - 1) * llabs(axis->per_column) + (height - 1) * llabs(axis->per_row);
    return (steps >> VOPS_WARP_GUARD_BITS) + VOPS_WARP_ONE / 4096 <= (side - taps) * VOPS_WARP_ONE;
}

/* Terms rise or fall steadily, though they may wrap around. */
VOPS_INLINE uint32_t least_of_block(const uint32_t *terms, int block)
{
    return (int32_t)(terms[block - 1] - terms[0]) < 0 ? terms[block - 1] : terms[0];
}

/* Whether the plane's map turns rows into columns, and its pixels have up to 4 bytes. */
bool vops_warp_is_transposition(const void *job);

/* Output pixel (x, y) is the one at src + x * src_stride + y * step pixels, where step is 1 or -1.
 * For whole 8x8 blocks of pixels of up to 4 bytes. The tile needs no points. */
void vops_warp_transpose_tile_avx2(Tile tile, int step, int pixel_bytes);

/* Fills dst with the source from (x, y) on, as the border extends it. */
void vops_warp_copy_patch_avx2(const VopsWarpPlane *plane, int x, int y, bool mirrored,
                               const VopsPlane *dst);

/* The same for a single window, which is too small to be cut into blocks. */
void vops_warp_copy_window_avx2(const VopsWarpPlane *plane, int x, int y, VopsPlane dst);

/* Copies each pixel's window into the patch, whose stride it gives, and fills in their terms. */
ptrdiff_t vops_warp_copy_scattered_windows_avx2(const VopsWarpPlane *plane, VopsRect rect,
                                                uint8_t *patch, Points *points);
