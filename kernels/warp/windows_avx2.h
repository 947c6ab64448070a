/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the samplers share: the walk over a tile, and the loads and stores of a group. */
#pragma once

#include "warp/tile_avx2.h"

/* A place in the walk along one of a tile's rows.
 *
 * Offsets take long to work out and to bring from a vector to the registers that address memory. So
 * a group finds its windows ready, and leaves in their place those of the group below it. */
typedef struct Group {
    Windows *windows;
    uint8_t *out;
    int room; /* the pixels left in the row */
    int pixel_bytes;
    bool blends; /* and so needs positions as well as offsets */
    const ColumnTerms *columns_below;
    __m256i x_below, y_below;
    const uint32_t *line; /* the upcoming one that this group asks for */
} Group;

/* As an integer, since the address may lie outside the image, where a prefetch does no harm. */
VOPS_INLINE void prefetch_line(const uint8_t *base, ptrdiff_t offset)
{
    _mm_prefetch((const char *)((uintptr_t)base + offset), _MM_HINT_T1);
}

VOPS_INLINE void prefetch_source(const uint8_t *src, const uint32_t *lines, int count)
{
    for (int i = 0; i < count; i++)
        prefetch_line(src, lines[i]);
}

VOPS_INLINE void prefetch_output(const Upcoming *next, const uint8_t *out, int pixels,
                                 int pixel_bytes)
{
    for (int i = 0; i < pixels * pixel_bytes && pixel_bytes <= WIDEST_PREFETCHED_PIXEL;
         i += CACHE_LINE)
        prefetch_line(out, next->dst_ahead + i);
}

/* The rows from y on ask for their share of what the next tile will read and write. */
VOPS_INLINE void prefetch_share(const Tile *tile, int y, int rows, int pixel_bytes)
{
    const Upcoming *next = &tile->upcoming;
    const int end = (y + rows) * next->lines_per_row;
    for (int i = y * next->lines_per_row; i < end; i += 4)
        prefetch_source(next->src, next->lines + i, 4);
    for (int row = y; row < y + rows; row++)
        prefetch_output(next, vops_plane_row(&tile->dst, row), tile_width(pixel_bytes),
                        pixel_bytes);
}

/* A burst of prefetches stalls the CPU, so a sampler asks for one line in each of its steps. This
 * gives those lines for the rows from y on, and asks for what their share has beyond them. */
VOPS_INLINE const uint32_t *spread_share(const Upcoming *next, int y, int rows, int steps)
{
    const uint32_t *lines = next->lines + y * next->lines_per_row;
    prefetch_source(next->src, lines + steps, rows * next->lines_per_row - steps);
    return lines;
}

VOPS_INLINE Group first_group(const Tile *tile, int y, int pixel_bytes, bool blends)
{
    /* Grey has far fewer lines than groups. */
    if (pixel_bytes == 1)
        prefetch_share(tile, y, 1, 1);
    Points *points = tile->points;
    return (Group){
        .windows = points->windows,
        .out = vops_plane_row(&tile->dst, y),
        .room = tile->dst.width,
        .pixel_bytes = pixel_bytes,
        .blends = blends,
        .columns_below = points->columns[points->shared_columns ? 0 : y + 1],
        .x_below = _mm256_set1_epi32((int32_t)points->rows[0][y + 1]),
        .y_below = _mm256_set1_epi32((int32_t)points->rows[1][y + 1]),
        .line =
            pixel_bytes == 1 ? NULL : spread_share(&tile->upcoming, y, 1, tile->dst.width / GROUP),
    };
}

VOPS_INLINE void next_group(const Tile *tile, Group *group)
{
    if (group->pixel_bytes > 1) {
        prefetch_line(tile->upcoming.src, *group->line++);
        prefetch_output(&tile->upcoming, group->out, GROUP, group->pixel_bytes);
    }
    place_windows(group->windows++, group->columns_below++, group->x_below, group->y_below,
                  group->pixel_bytes, tile->src_stride, group->blends);
    group->out += GROUP * group->pixel_bytes;
    group->room -= GROUP;
}

/* Where each row of the window at offset 0 starts. */
typedef struct WindowRows {
    const uint8_t *starts[VOPS_WARP_MOST_TAPS];
} WindowRows;

VOPS_INLINE WindowRows window_rows(const Tile *tile, int taps)
{
    WindowRows rows = {{tile->src}};
    for (int row = 1; row < taps; row++) {
        rows.starts[row] = tile->src + row * tile->src_stride;
        /* Else the compiler adds the stride to each offset, an instruction more for each load. */
        __asm__("" : "+r"(rows.starts[row]));
    }
    return rows;
}

VOPS_INLINE __m256i broadcast32(const uint8_t *from)
{
    return _mm256_broadcastd_epi32(_mm_loadu_si32(from));
}

VOPS_INLINE __m256i broadcast64(const uint8_t *from)
{
    return _mm256_broadcastq_epi64(_mm_loadu_si64(from));
}

/* Loads 4, 8 or 16 bytes at each of a group's offsets. They fill 1, 2 or 4 vectors, of which this
 * gives the one numbered part. Pixels 0 to 3 take the low lanes in order, and 4 to 7 the high ones.
 * Broadcasts and blends are as fast as a gather where that is fast, and many CPUs have a slow one.
 */
VOPS_INLINE __m256i load_windows(const uint8_t *row, const Windows *windows, int bytes, int part)
{
    const uint32_t *at = windows->offsets + part * (16 / bytes);
    if (bytes == 16)
        return vops_load_lanes(row + at[0], row + at[4]);
    if (bytes == 8) {
        const __m256i low =
            _mm256_blend_epi32(broadcast64(row + at[0]), broadcast64(row + at[1]), 0x0c);
        const __m256i high =
            _mm256_blend_epi32(broadcast64(row + at[4]), broadcast64(row + at[5]), 0xc0);
        return _mm256_blend_epi32(low, high, 0xf0);
    }
    __m256i pairs[4];
    for (int i = 0; i < 4; i++)
        pairs[i] = _mm256_blend_epi32(broadcast32(row + at[2 * i]),
                                      broadcast32(row + at[2 * i + 1]), 0xaa);
    return _mm256_blend_epi32(_mm256_blend_epi32(pairs[0], pairs[1], 0xcc),
                              _mm256_blend_epi32(pairs[2], pairs[3], 0xcc), 0xf0);
}

/* From a 32-bit value for each pixel of a group, the vector that lies like load_windows' result:
 * each pixel's value is repeated over its window. */
VOPS_INLINE __m256i spread_over_windows(__m256i values, int bytes, int part)
{
    if (bytes == 4)
        return values;
    if (bytes == 8)
        return part ? _mm256_shuffle_epi32(values, 0xfa) : _mm256_shuffle_epi32(values, 0x50);
    if (part < 2)
        return part ? _mm256_shuffle_epi32(values, 0x55) : _mm256_shuffle_epi32(values, 0x00);
    return part == 2 ? _mm256_shuffle_epi32(values, 0xaa) : _mm256_shuffle_epi32(values, 0xff);
}

/* One 16-bit half of each 32-bit place, in both its halves. */

VOPS_INLINE __m256i repeat_low_half(__m256i places)
{
    const __m128i order = _mm_setr_epi8(0, 1, 0, 1, 4, 5, 4, 5, 8, 9, 8, 9, 12, 13, 12, 13);
    return _mm256_shuffle_epi8(places, _mm256_broadcastsi128_si256(order));
}

VOPS_INLINE __m256i repeat_high_half(__m256i places)
{
    const __m128i order = _mm_setr_epi8(2, 3, 2, 3, 6, 7, 6, 7, 10, 11, 10, 11, 14, 15, 14, 15);
    return _mm256_shuffle_epi8(places, _mm256_broadcastsi128_si256(order));
}

/* least_of_block, in vectors. */

VOPS_INLINE __m256i least_of_terms(__m256i first, __m256i last)
{
    return _mm256_add_epi32(
        first, _mm256_min_epi32(_mm256_sub_epi32(last, first), _mm256_setzero_si256()));
}

VOPS_INLINE __m256i least_row_term(const Points *points, int axis, int top, int height)
{
    return _mm256_set1_epi32((int32_t)least_of_block(points->rows[axis] + top, height));
}

/* The first 15 bits of the fractions, in both halves of each place. */
VOPS_INLINE __m256i fractions(__m256i positions)
{
    const __m256i leading = _mm256_slli_epi32(positions, 32 - VOPS_WARP_FRACTION_BITS);
    return _mm256_srli_epi16(repeat_high_half(leading), 1);
}

/* Stores a group of pixels of up to 4 bytes, of which each lane starts with four. room is the
 * number of pixels left in the row. */
VOPS_INLINE void store_group(uint8_t *to, __m256i lanes, int pixel_bytes, int room)
{
    const int n = pixel_bytes;
    const __m256i places = _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7);
    const __m256i gap = _mm256_andnot_si256(vops_first_of_eight(n), _mm256_set1_epi32(4 - n));
    const __m256i joined =
        n == 4 ? lanes : _mm256_permutevar8x32_epi32(lanes, _mm256_add_epi32(places, gap));
    if (n == 3 && room > GROUP + 1) {
        vops_store_lanes(to, to + 12, lanes); /* what spills is soon written over */
    } else if (__builtin_expect(room < GROUP, 0)) {
        vops_store_part256(to, joined, room * n);
    } else if (n == 1) {
        _mm_storeu_si64(to, _mm256_castsi256_si128(joined));
    } else if (n == 4) {
        vops_store256(to, joined);
    } else {
        vops_store128(to, _mm256_castsi256_si128(joined));
        if (n == 3)
            _mm_storeu_si64(to + 16, _mm256_extracti128_si256(joined, 1));
    }
}

/* The shuffle that closes up a lane of four pixels, each at the start of a 32-bit place. */
VOPS_INLINE __m256i closing_shuffle(int pixel_bytes)
{
    uint8_t order[16];
    for (int i = 0; i < 16; i++)
        order[i] = (i / pixel_bytes * 4 + i % pixel_bytes) % 16;
    return vops_load_both_lanes(order);
}

VOPS_INLINE void store_places(uint8_t *to, __m256i places, __m256i closing, int pixel_bytes,
                              int room)
{
    store_group(to, pixel_bytes == 4 ? places : _mm256_shuffle_epi8(places, closing), pixel_bytes,
                room);
}
