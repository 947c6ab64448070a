/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The tables of blocks_avx2.c, and the arithmetic on them. Each lane of a vector does one block. */
#pragma once

#include "warp/windows_avx2.h"

enum {
    BLOCK_WIDTH = 4,
    /* Added to an index into two vectors, so that it is negative just where it is in the second. */
    PAIR_BIAS = 0x80 - LANE_BYTES,
};

/* Where the tables of the two lanes start. */
typedef struct Tables {
    const uint8_t *left, *right;
    ptrdiff_t stride;
} Tables;

VOPS_INLINE __m256i load_table_row(Tables tables, int row)
{
    return vops_load_lanes(tables.left + row * tables.stride, tables.right + row * tables.stride);
}

VOPS_INLINE __m256i load_two_rows(Tables tables, int first, int second)
{
    return _mm256_unpacklo_epi64(load_table_row(tables, first), load_table_row(tables, second));
}

/* Nearest. A block is 4x4 bytes. */

/* A shuffle gives zero for a negative index, and else looks only at its low four bits. So each
 * index picks from every pair of rows up to its own, and XORs cancel all but that last one. */
VOPS_INLINE __m256i pick_pixels(Tables tables, __m256i indices, int rows)
{
    __m256i before = load_two_rows(tables, 0, 1), found = _mm256_shuffle_epi8(before, indices);
#pragma GCC unroll 4
    for (int row = 2; row < rows; row += 2) {
        const __m256i pair = load_two_rows(tables, row, row + 1);
        indices = _mm256_sub_epi8(indices, _mm256_set1_epi8(LANE_BYTES));
        found ^= _mm256_shuffle_epi8(pair ^ before, indices);
        before = pair;
    }
    return found;
}

/* Blending. A lane has two rows of a block, in 16-bit places. Their windows lie alike in all
 * blocks, as a pattern, to which each adds its phase: the fractions of its least position. */

VOPS_INLINE __m256i whole_levels(__m256i fine, int steps_per_level)
{
    return _mm256_mulhrs_epi16(fine, _mm256_set1_epi16((int16_t)(32768 / steps_per_level)));
}

/* Bilinear. Any window has one even and one odd row, so each is looked up in half of the table. */

typedef struct LinearPattern {
    __m256i x;        /* 15 bits of fraction */
    __m256i y;        /* likewise, below the lowest bit of the row */
    __m256i indices;  /* of the two taps in the odd half, if the window starts on an even row */
    __m256i when_odd; /* what they then gain if it starts on an odd one */
} LinearPattern;

VOPS_INLINE __m256i look_up(const __m256i half[2], __m256i indices)
{
    return _mm256_shuffle_epi8(half[0], indices) |
           _mm256_shuffle_epi8(half[1], indices ^ _mm256_set1_epi8(INT8_MIN));
}

/* Between the two bytes of each place, in 64ths of a level. */
VOPS_INLINE __m256i linear_across(__m256i pairs, __m256i fractions)
{
    const __m256i left = _mm256_maddubs_epi16(pairs, _mm256_set1_epi16(64));
    const __m256i rise = _mm256_maddubs_epi16(pairs, _mm256_set1_epi16(64 << 8 | (uint8_t)-64));
    return _mm256_add_epi16(left, _mm256_mulhrs_epi16(rise, fractions));
}

VOPS_INLINE __m256i blend_linear(const __m256i even_rows[2], const __m256i odd_rows[2],
                                 const LinearPattern *pattern, __m256i phase_x, __m256i phase_y)
{
    const __m256i x = _mm256_add_epi16(pattern->x, phase_x);
    const __m256i y = _mm256_add_epi16(pattern->y, phase_y);
    const __m256i carry = _mm256_srai_epi16(x, 15), starts_odd = _mm256_srai_epi16(y, 15);
    const __m256i in_odd =
        _mm256_add_epi8(_mm256_sub_epi8(pattern->indices, carry), starts_odd & pattern->when_odd);
    const __m256i in_even = _mm256_add_epi8(in_odd, starts_odd & _mm256_set1_epi8(TABLE_SIDE));
    const __m256i across = x & _mm256_set1_epi16(INT16_MAX);
    const __m256i even = linear_across(look_up(even_rows, in_even), across);
    const __m256i odd = linear_across(look_up(odd_rows, in_odd), across);
    /* Flipping a fraction's bits takes it from one. */
    const __m256i rise = _mm256_mulhrs_epi16(_mm256_sub_epi16(odd, even), y ^ starts_odd);
    return whole_levels(_mm256_add_epi16(even, rise), 64);
}

/* Bicubic. Any window has either row j or row j + 4, so one shuffle finds it. Positions have 13
 * bits of fraction, and weights 14. */

enum {
    CUBIC_FRACTION_BITS = 13,
    WHOLE_WEIGHT = 1 << 14,
};

/* vops_warp_weights, without their signs. An outer tap is multiplied with its inner neighbour still
 * in the byte below it, so the inner weights make up for a 256th of the outer. */
VOPS_INLINE void weigh_across(__m256i x, __m256i weights[4])
{
    const __m256i t = _mm256_srli_epi16(_mm256_slli_epi16(x, 16 - CUBIC_FRACTION_BITS), 1);
    const __m256i both = _mm256_sub_epi16(t, _mm256_mulhrs_epi16(t, t));
    const int quarter = WHOLE_WEIGHT / 4, stray = 3 * quarter / 256;
    const __m256i outer = _mm256_mulhrs_epi16(both, _mm256_set1_epi16(3 * quarter));
    weights[3] = _mm256_mulhrs_epi16(outer, t);
    weights[0] = _mm256_sub_epi16(outer, weights[3]);
    const __m256i bend = _mm256_sub_epi16(
        _mm256_mulhrs_epi16(t, _mm256_set1_epi16(5 * quarter + stray)), _mm256_set1_epi16(quarter));
    weights[2] = _mm256_add_epi16(_mm256_srli_epi16(t, 1), _mm256_mulhrs_epi16(both, bend));
    weights[1] =
        _mm256_add_epi16(_mm256_sub_epi16(_mm256_set1_epi16(WHOLE_WEIGHT), weights[2]),
                         _mm256_mulhrs_epi16(both, _mm256_set1_epi16(3 * quarter + stray)));
}

/* times * (3 - z * z) / 4. */
VOPS_INLINE __m256i ease(__m256i z, __m256i times)
{
    return _mm256_mulhrs_epi16(
        times, _mm256_sub_epi16(_mm256_set1_epi16(3 * 8192), _mm256_mulhrs_epi16(z, z)));
}

/* The weights of the rows by their number modulo 4. Let z be 1 less a row's distance from the
 * point. For the row two further it is -z, and the two weights are a mean plus and minus ease(z,
 * z). */
VOPS_INLINE void weigh_down(__m256i y, __m256i weights[4])
{
    const __m256i one = _mm256_set1_epi16(WHOLE_WEIGHT);
    const __m256i from_second = _mm256_add_epi16(y, y); /* which wraps around at 4 rows */
    const __m256i z[2] = {
        _mm256_sub_epi16(one, _mm256_abs_epi16(_mm256_add_epi16(from_second, one))),
        _mm256_sub_epi16(one, _mm256_abs_epi16(from_second))};
    const __m256i off_middle =
        _mm256_sub_epi16(_mm256_abs_epi16(z[0]), _mm256_set1_epi16(WHOLE_WEIGHT / 2));
    const __m256i lean = ease(_mm256_add_epi16(off_middle, off_middle), off_middle);
    const __m256i quarter = _mm256_set1_epi16(WHOLE_WEIGHT / 4);
    const __m256i means[2] = {_mm256_add_epi16(quarter, lean), _mm256_sub_epi16(quarter, lean)};
    for (int row = 0; row < 2; row++) {
        weights[row] = _mm256_add_epi16(means[row], ease(z[row], z[row]));
        weights[row + 2] = _mm256_sub_epi16(means[row], ease(z[row], z[row]));
    }
}

/* In 64ths of a level. */
VOPS_INLINE __m256i weigh_side(__m256i pairs, __m256i inner, __m256i outer)
{
    return _mm256_sub_epi16(_mm256_mulhi_epu16(_mm256_slli_epi16(pairs, 8), inner),
                            _mm256_mulhi_epu16(pairs, outer));
}

VOPS_INLINE __m256i blend_cubic(Tables tables, __m256i x, __m256i y)
{
    __m256i across[4], down[4], sum = _mm256_setzero_si256();
    weigh_across(x, across);
    weigh_down(y, down);
    /* The two rows are interleaved, so each column takes two bytes. */
    const __m256i first =
        _mm256_mullo_epi16(_mm256_srli_epi16(x, CUBIC_FRACTION_BITS), _mm256_set1_epi8(2));
    const __m256i left = _mm256_add_epi8(first, _mm256_set1_epi16(0x0002));
    const __m256i right = _mm256_add_epi8(first, _mm256_set1_epi16(0x0604));
    const __m256i top = _mm256_srli_epi16(y, CUBIC_FRACTION_BITS);
#pragma GCC unroll 4
    for (int row = 0; row < 4; row++) {
        const __m256i rows =
            _mm256_unpacklo_epi8(load_table_row(tables, row), load_table_row(tables, row + 4));
        const __m256i passed = _mm256_cmpgt_epi16(top, _mm256_set1_epi16((int16_t)row));
        const __m256i line =
            _mm256_add_epi16(weigh_side(_mm256_shuffle_epi8(rows, _mm256_sub_epi8(left, passed)),
                                        across[1], across[0]),
                             weigh_side(_mm256_shuffle_epi8(rows, _mm256_sub_epi8(right, passed)),
                                        across[2], across[3]));
        sum = _mm256_add_epi16(sum, _mm256_mulhrs_epi16(line, down[row]));
    }
    return whole_levels(sum, 32);
}
