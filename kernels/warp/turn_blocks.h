/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Quarter turns whose whole output comes from inside the source, written once for any vector.
 *
 * Each 16-byte lane of a vector transposes a square of pixels by itself. The lanes are loaded from
 * source rows that lie a square apart, so every result is a whole vector of one output row. Pixels
 * of 3 bytes are spread to 4 on the way in, and closed up on the way out.
 *
 * The including file defines Bytes, a vector, and
 *   load_lanes     16 bytes for each lane, from places that are a step apart
 *   shuffle_lanes  the same byte shuffle in each lane
 *   interleave     the units of two vectors in each lane, into the two
 *   store_pixels   a vector, without each fourth byte if pixels have 3 */
#pragma once

#include "warp/tile_avx2.h"

enum {
    LANES = sizeof(Bytes) / LANE_BYTES,
    /* A line of the output is finished at once, as some strides would evict it half written. */
    LINE_BLOCKS = CACHE_LINE / sizeof(Bytes),
    CROWDED_STRIDE = 2048,
    OUTPUT_AHEAD = 3 * CACHE_LINE,
    LINES_AHEAD = 2, /* of the output, whose source is prefetched unless the turn is crowded */
};

/* Output pixel (x, y) is the one at src + x * src_step + y * pixel_bytes. */
typedef struct Turn {
    const uint8_t *src;
    ptrdiff_t src_step;
    VopsPlane dst;
    /* Whatever is prefetched into the first cache would be pushed out again before it is used. */
    bool is_crowded;
} Turn;

VOPS_INLINE int square_side(int pixel_bytes)
{
    return pixel_bytes == 3 ? 4 : LANE_BYTES / pixel_bytes;
}

VOPS_INLINE int block_width(int pixel_bytes)
{
    return LANES * square_side(pixel_bytes);
}

/* The blocks down a strip. Four of them read one cache line of each source row. */
VOPS_INLINE int strip_blocks(Turn turn)
{
    return turn.is_crowded ? 8 : 16;
}

/* Four pixels of 3 bytes leave 4 bytes of a lane over. Those are the ones before the pixels,
 * except at the start of a row. */
VOPS_INLINE Bytes load_pixels(const uint8_t *from, ptrdiff_t lane_step, int y, int pixel_bytes)
{
    if (pixel_bytes != 3)
        return load_lanes(from, lane_step);
    const int early = y < 2 ? 0 : 4;
    const __m128i spread = _mm_setr_epi8(0, 1, 2, 0, 3, 4, 5, 0, 6, 7, 8, 0, 9, 10, 11, 0);
    return shuffle_lanes(load_lanes(from - early, lane_step),
                         _mm_add_epi8(spread, _mm_set1_epi8((char)early)));
}

/* Interleaving the first half of the rows with the second, once for each bit of the side, is a
 * transposition. */
VOPS_INLINE void transpose_squares(Bytes *rows, int side)
{
#pragma GCC unroll 4
    for (int round = 1; round < side; round *= 2) {
        Bytes mixed[LANE_BYTES];
#pragma GCC unroll 8
        for (int i = 0; i < side / 2; i++)
            interleave(rows[i], rows[i + side / 2], LANE_BYTES / side, mixed + 2 * i);
#pragma GCC unroll 16
        for (int i = 0; i < side; i++)
            rows[i] = mixed[i];
    }
}

VOPS_INLINE void prefetch(Turn turn, const uint8_t *base, ptrdiff_t offset)
{
    if (turn.is_crowded)
        _mm_prefetch((const char *)((uintptr_t)base + offset), _MM_HINT_T1);
    else
        vops_prefetch(base, offset);
}

/* The blocks down a strip take turns to prefetch, each for one lane of a line of the output.
 * A crowded turn fetches the next strip's source, and another what lies further along this one. */
VOPS_INLINE ptrdiff_t source_ahead(Turn turn, int y, int pixel_bytes)
{
    const int side = square_side(pixel_bytes);
    const ptrdiff_t lane = y / side % (LINE_BLOCKS * LANES) * side * turn.src_step;
    if (turn.is_crowded)
        return lane + strip_blocks(turn) * LANE_BYTES;
    return lane + LINES_AHEAD * LINE_BLOCKS * block_width(pixel_bytes) * turn.src_step;
}

VOPS_INLINE void turn_block(Turn turn, int x, int y, int pixel_bytes, bool prefetches)
{
    const int side = square_side(pixel_bytes);
    const uint8_t *from = turn.src + x * turn.src_step + y * pixel_bytes;
    uint8_t *to = vops_plane_row(&turn.dst, y) + x * pixel_bytes;
    const ptrdiff_t ahead = source_ahead(turn, y, pixel_bytes);
    Bytes rows[LANE_BYTES];
#pragma GCC unroll 16
    for (int i = 0; i < side; i++, from += turn.src_step) {
        __asm__("" : "+r"(from)); /* or the compiler keeps every row's address on the stack */
        rows[i] = load_pixels(from, side * turn.src_step, y, pixel_bytes);
        if (prefetches)
            prefetch(turn, from, ahead);
    }
    transpose_squares(rows, side);
#pragma GCC unroll 16
    for (int i = 0; i < side; i++, to += turn.dst.stride) {
        __asm__("" : "+r"(to));
        if (prefetches)
            prefetch(turn, to, OUTPUT_AHEAD);
        store_pixels(to, rows[i], pixel_bytes);
    }
}

/* The blocks go down a strip of the output and then across. The last block of a row or a column
 * overlaps the one before it. */
VOPS_INLINE void turn_blocks(Turn turn, int pixel_bytes, bool is_crowded)
{
    turn.is_crowded = is_crowded;
    const int side = square_side(pixel_bytes), width = block_width(pixel_bytes);
    const int strip = strip_blocks(turn) * side;
    for (int top = 0; top < turn.dst.height; top += strip) {
        const int bottom = vops_min(top + strip, turn.dst.height);
        for (int x = 0; x < turn.dst.width; x += LINE_BLOCKS * width)
            for (int y = top; y < bottom; y += side)
#pragma GCC unroll 2
                for (int i = 0; i < LINE_BLOCKS; i++)
                    turn_block(turn, vops_min(x + i * width, turn.dst.width - width),
                               vops_min(y, turn.dst.height - side), pixel_bytes, i == 0);
    }
}

/* Blocks of small pixels are always crowded, because they touch so many rows. Those of large pixels
 * are crowded only if their rows lie so that they share a few sets of the cache. */
VOPS_INLINE void turn_large_pixels(Turn turn, int pixel_bytes)
{
    if (turn.src_step % CROWDED_STRIDE == 0)
        turn_blocks(turn, pixel_bytes, true);
    else
        turn_blocks(turn, pixel_bytes, false);
}

static void turn_pixel_by_pixel(Turn turn, int pixel_bytes)
{
    for (int y = 0; y < turn.dst.height; y++) {
        uint8_t *to = vops_plane_row(&turn.dst, y);
        for (int x = 0; x < turn.dst.width; x++)
            for (int i = 0; i < pixel_bytes; i++)
                *to++ = turn.src[x * turn.src_step + y * pixel_bytes + i];
    }
}

/* NULL if it lies outside the source. */
static const uint8_t *source_of(const VopsWarpPlane *plane, int x, int y)
{
    const VopsWarpPosition position = vops_warp_position(plane->map, x, y);
    const int column = vops_warp_first_tap(position.x), row = vops_warp_first_tap(position.y);
    const bool is_inside =
        column >= 0 && column < plane->src.width && row >= 0 && row < plane->src.height;
    return is_inside ? vops_warp_pixel(plane, column, row) : NULL;
}

static bool is_whole_turn(const void *job)
{
    const VopsWarpPlane *plane = job;
    return vops_warp_is_transposition(plane) &&
           plane->dst.width >= block_width(plane->pixel_bytes) && source_of(plane, 0, 0) &&
           source_of(plane, plane->dst.width - 1, plane->dst.height - 1);
}

static void turn_band(const VopsWarpPlane *plane, int y0, int y1, void *scratch)
{
    (void)scratch;
    VopsPlane part = plane->dst;
    part.data = vops_plane_row(&part, y0);
    part.height = y1 - y0;
    /* Reading leftwards is reading rightwards into an output that is upside down. */
    const bool leftwards = plane->map->x.per_row < 0;
    const Turn turn = {source_of(plane, 0, leftwards ? y1 - 1 : y0),
                       plane->map->y.per_column < 0 ? -plane->src.stride : plane->src.stride,
                       leftwards ? upside_down(part) : part};
    if (part.height * plane->pixel_bytes < LANE_BYTES)
        turn_pixel_by_pixel(turn, plane->pixel_bytes);
    else if (plane->pixel_bytes == 1)
        turn_blocks(turn, 1, true);
    else if (plane->pixel_bytes == 2)
        turn_blocks(turn, 2, true);
    else if (plane->pixel_bytes == 3)
        turn_large_pixels(turn, 3);
    else
        turn_large_pixels(turn, 4);
}

static const VopsWarpBands TURNED_BANDS = {0.08, VOPS_WARP_MOST_BANDS, turn_band};
