/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A block's table, and the look-ups in it. See tables_avx512.c.
 *
 * Every function takes the size of a pixel as a constant. All colour pixels of one sampler go the
 * same way, but for two channels, which need half the work. */
#pragma once

#include "core/avx512.h"
#include "warp/windows_avx2.h"

/* For nearest the rows are in order. For blending the even rows come first and then the odd: as
 * any window has as many of each, a tap is then looked up in only half of the table. */
typedef struct Table {
    __m512i rows[4];
} Table;

VOPS_INLINE __m512i load_rows(const uint8_t *from, ptrdiff_t stride, int pixel_bytes)
{
    return pixel_bytes == 1
               ? vops_load_quarters(from, from + stride, from + 2 * stride, from + 3 * stride)
               : vops_load_halves(from, from + stride);
}

VOPS_INLINE Table load_table(const uint8_t *from, ptrdiff_t stride, int pixel_bytes, int taps)
{
    const int rows = 64 / wide_table_pitch(pixel_bytes);
    Table table;
#pragma GCC unroll 4
    for (int i = 0; i < 4; i++)
        table.rows[i] = taps == 1 ? load_rows(from + i * rows * stride, stride, pixel_bytes)
                                  : load_rows(from + (i / 2 + i % 2 * 2 * rows) * stride,
                                              2 * stride, pixel_bytes);
    return table;
}

VOPS_INLINE __m512i look_up_in_half(const Table *table, int half, __m512i places)
{
    return _mm512_permutex2var_epi8(table->rows[2 * half], places, table->rows[2 * half + 1]);
}

VOPS_INLINE __m512i look_up(const Table *table, __m512i places)
{
    return _mm512_mask_blend_epi8(_mm512_movepi8_mask(places), look_up_in_half(table, 0, places),
                                  look_up_in_half(table, 1, places));
}

/* Blending. A vector has 32 places of 16 bits: half of a grey block, or two channels of a colour
 * block. A look-up brings a tap and its right neighbour into the two bytes of a place. */

/* Where a vector's windows lie from the block's least position. One pattern serves all blocks. */
typedef struct Pattern {
    __m512i x;         /* 15 bits of fraction */
    __m512i y;         /* likewise, below the lowest bit of the row */
    __m512i places[2]; /* in the odd half, for a window that starts on an even or an odd row */
} Pattern;

/* A vector's windows in one block's table. */
typedef struct Taps {
    __m512i x, y;      /* their top bits are not part of the fractions */
    __mmask32 odd;     /* the windows that start on an odd row */
    __m512i places[2]; /* of the first taps in each half */
} Taps;

/* The fractions are those of the block's least position, in both halves of 32 bits. */
VOPS_INLINE Taps place_taps(const Pattern *pattern, uint32_t x, uint32_t y, int pixel_bytes)
{
    Taps taps = {.x = _mm512_add_epi16(pattern->x, _mm512_set1_epi32((int32_t)x)),
                 .y = _mm512_add_epi16(pattern->y, _mm512_set1_epi32((int32_t)y))};
    taps.odd = _mm512_movepi16_mask(taps.y);
    const __m512i left = _mm512_mask_blend_epi16(taps.odd, pattern->places[0], pattern->places[1]);
    taps.places[1] = _mm512_mask_add_epi16(left, _mm512_movepi16_mask(taps.x), left,
                                           _mm512_set1_epi8((char)pixel_bytes));
    taps.places[0] = _mm512_mask_add_epi16(taps.places[1], taps.odd, taps.places[1],
                                           _mm512_set1_epi8((char)wide_table_pitch(pixel_bytes)));
    return taps;
}

VOPS_INLINE __m512i fraction_of(__m512i positions)
{
    return _mm512_and_si512(positions, _mm512_set1_epi16(INT16_MAX));
}

VOPS_INLINE __m512i look_up_pairs(const Table *table, const Taps *taps, int half, int offset)
{
    return look_up_in_half(table, half,
                           _mm512_add_epi8(taps->places[half], _mm512_set1_epi8((char)offset)));
}

/* In 64ths of a level. */
VOPS_INLINE __m512i linear_across(__m512i pairs, __m512i fractions)
{
    const __m512i left = _mm512_maddubs_epi16(pairs, _mm512_set1_epi16(64));
    const __m512i rise = _mm512_maddubs_epi16(pairs, _mm512_set1_epi16(64 << 8 | (uint8_t)-64));
    return _mm512_add_epi16(left, _mm512_mulhrs_epi16(rise, fractions));
}

VOPS_INLINE __m512i blend_linear(const Table *table, const Taps *taps, int channel)
{
    /* Flipping a fraction's bits takes it from one. */
    const __m512i to_odd =
        _mm512_mask_sub_epi16(taps->y, taps->odd, _mm512_set1_epi16(-1), taps->y);
    const __m512i even =
        linear_across(look_up_pairs(table, taps, 0, channel), fraction_of(taps->x));
    const __m512i odd = linear_across(look_up_pairs(table, taps, 1, channel), fraction_of(taps->x));
    return _mm512_add_epi16(even, _mm512_mulhrs_epi16(_mm512_sub_epi16(odd, even), to_odd));
}

/* vops_warp_weights, with 14 bits of fraction. The last makes their sum exactly one. */
VOPS_INLINE void weigh_cubic(__m512i positions, __m512i weights[4])
{
    const __m512i t = fraction_of(positions), one = _mm512_set1_epi16(1 << 14);
    const __m512i both = _mm512_sub_epi16(t, _mm512_mulhrs_epi16(t, t));
    const __m512i outer = _mm512_mulhrs_epi16(both, _mm512_set1_epi16(-3 * 4096));
    weights[3] = _mm512_mulhrs_epi16(outer, t);
    weights[0] = _mm512_sub_epi16(outer, weights[3]);
    const __m512i bend = _mm512_sub_epi16(_mm512_mulhrs_epi16(t, _mm512_set1_epi16(5 * 4096)),
                                          _mm512_set1_epi16(4096));
    weights[2] = _mm512_add_epi16(_mm512_srli_epi16(t, 1), _mm512_mulhrs_epi16(both, bend));
    weights[1] = _mm512_sub_epi16(_mm512_sub_epi16(one, outer), weights[2]);
}

/* In 128ths of a level, from the middle level. The table's bytes count from there too. */
VOPS_INLINE __m512i cubic_across(const Table *table, const Taps *taps, int half, int offset,
                                 const __m512i weights[4], int pixel_bytes)
{
    __m512i sum = _mm512_setzero_si512();
    for (int pair = 0; pair < 2; pair++) {
        const __m512i pairs = look_up_pairs(table, taps, half, offset + 2 * pair * pixel_bytes);
        const __m512i right = _mm512_and_si512(pairs, _mm512_set1_epi16(-256));
        sum = _mm512_add_epi16(sum,
                               _mm512_mulhrs_epi16(_mm512_slli_epi16(pairs, 8), weights[2 * pair]));
        sum = _mm512_add_epi16(sum, _mm512_mulhrs_epi16(right, weights[2 * pair + 1]));
    }
    return sum;
}

VOPS_INLINE __m512i blend_cubic(Table table, const Taps *taps, int channel, int pixel_bytes)
{
    __m512i across[4], down[4], sum = _mm512_set1_epi16(128 * 64);
    weigh_cubic(taps->x, across);
    weigh_cubic(taps->y, down);
    for (int i = 0; i < 4; i++)
        table.rows[i] = _mm512_xor_si512(table.rows[i], _mm512_set1_epi8(INT8_MIN));
#pragma GCC unroll 4
    for (int row = 0; row < 4; row++) {
        const int offset = channel + row / 2 * wide_table_pitch(pixel_bytes);
        const __m512i weight = _mm512_mask_blend_epi16(taps->odd, down[row], down[row ^ 1]);
        const __m512i filtered = cubic_across(&table, taps, row % 2, offset, across, pixel_bytes);
        sum = _mm512_add_epi16(sum, _mm512_mulhrs_epi16(filtered, weight));
    }
    return sum;
}

/* Whole levels, not yet saturated, of this channel and the next. */
VOPS_INLINE __m512i blend(const Table *table, const Taps *taps, int count, int channel,
                          int pixel_bytes)
{
    const __m512i fine = count == 2 ? blend_linear(table, taps, channel)
                                    : blend_cubic(*table, taps, channel, pixel_bytes);
    return _mm512_mulhrs_epi16(fine, _mm512_set1_epi16(32768 / 64));
}
