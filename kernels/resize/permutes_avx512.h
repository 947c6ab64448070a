/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Filtering across with permutes, as permutes.h describes it. Four rows that have been filtered
 * down share each load of picks and weights. No row is transposed. Give `floats` as a constant. */
#pragma once

#include "core/avx512.h"
#include "resize/permutes.h"

enum {
    ROWS = 4
};

typedef struct Rows {
    const uint8_t *data;
    ptrdiff_t stride;
} Rows;

/* Of floats, or of 32-bit integers. */
typedef struct Sums {
    __m512i rows[ROWS];
} Sums;

/* A row is filled 64 samples at a time. A window may start at the last sample, and the steps go on
 * for as long as the longest. An odd number of cache lines, so that the rows fall in different
 * sets. */
static inline ptrdiff_t row_stride(const VopsResize *plan, const VopsResizePermutes *permutes,
                                   int sample_bytes)
{
    const size_t samples =
        vops_round_up(plan->x.in * plan->channels, 64) + permutes->steps * permutes->advance;
    return (ptrdiff_t)vops_round_up(samples * sample_bytes + VOPS_PERMUTE_WINDOW_BYTES, 64) | 64;
}

/* A weight of zero would not keep out a NaN. */
VOPS_INLINE __m512 add_if_used(__m512 sum, __m512 taps, __m512i weights)
{
    const __mmask16 used =
        _mm512_cmpneq_epi32_mask(weights, _mm512_set1_epi32((int)VOPS_PERMUTE_UNUSED));
    return _mm512_mask3_fmadd_ps(taps, (__m512)weights, sum, used);
}

VOPS_INLINE __m512i add_step(__m512i sum, const __m512i window[2], __m512i permutes,
                             __m512i weights, bool floats)
{
    if (!floats)
        return _mm512_dpwssd_epi32(sum, _mm512_permutex2var_epi16(window[0], permutes, window[1]),
                                   weights);
    const __m512 taps = (__m512)_mm512_permutex2var_epi32(window[0], permutes, window[1]);
    return (__m512i)add_if_used((__m512)sum, taps, weights);
}

VOPS_INLINE Sums sum_group(const VopsResizePermutes *permutes, int group, Rows rows, bool floats)
{
    const int sample_bytes = floats ? 4 : 2;
    const __m512i *vector =
        (const __m512i *)permutes->vectors + (size_t)group * (1 + permutes->steps);
    const __m512i first = *vector++;
    const __m512i advance = floats ? _mm512_set1_epi32(permutes->advance)
                                   : _mm512_set1_epi16((int16_t)permutes->advance);
    const uint8_t *from = rows.data + permutes->starts[group] * sample_bytes;
    Sums sums = {0};
    for (int done = 0; done < permutes->steps; done += permutes->reach) {
        __m512i windows[ROWS][2], at = first;
        for (int y = 0; y < ROWS; y++)
            for (int half = 0; half < 2; half++)
                windows[y][half] =
                    vops_in_register(vops_load512(from + y * rows.stride + 64 * half));
        for (int left = vops_min(permutes->reach, permutes->steps - done); left > 0;
             left--, vector++) {
            for (int y = 0; y < ROWS; y++)
                sums.rows[y] =
                    vops_in_register(add_step(sums.rows[y], windows[y], at, *vector, floats));
            at = _mm512_add_epi16(at, advance);
        }
        from += permutes->reach * permutes->advance * sample_bytes;
    }
    return sums;
}

/* Adds neighbouring places, of the first and then of the second, and gives the kept sums. */
VOPS_INLINE Sums fold(Sums first, Sums second, __m512i kept, bool floats)
{
    const __m512i evens = _mm512_slli_epi32(kept, 1);
    const __m512i odds = _mm512_or_si512(evens, _mm512_set1_epi32(1));
    for (int y = 0; y < ROWS; y++) {
        const __m512i even = _mm512_permutex2var_epi32(first.rows[y], evens, second.rows[y]);
        const __m512i odd = _mm512_permutex2var_epi32(first.rows[y], odds, second.rows[y]);
        first.rows[y] = floats ? (__m512i)_mm512_add_ps((__m512)even, (__m512)odd)
                               : _mm512_add_epi32(even, odd);
    }
    return first;
}

VOPS_INLINE Sums sum_two_groups(const VopsResizePermutes *permutes, int group, Rows rows,
                                bool floats)
{
    const Sums first = sum_group(permutes, group, rows, floats);
    return fold(first, sum_group(permutes, group + 1, rows, floats), vops_count_32_bits(), floats);
}

/* One vector of outputs in each row. Places past permutes->outputs may hold anything. */
VOPS_INLINE Sums sum_across(const VopsResizePermutes *permutes, int vector, Rows rows, bool floats)
{
    if (permutes->spread == 1)
        return sum_group(permutes, vector, rows, floats);
    if (permutes->spread == 2)
        return sum_two_groups(permutes, 2 * vector, rows, floats);
    const Sums first = sum_two_groups(permutes, 4 * vector, rows, floats);
    const __m512i kept = permutes->outputs == VOPS_PERMUTE_PLACES
                             ? vops_count_32_bits()
                             : _mm512_maskz_compress_epi32(0x7777, vops_count_32_bits());
    return fold(first, sum_two_groups(permutes, 4 * vector + 2, rows, floats), kept, floats);
}

/* For the usual permutes, whose loops are worth unrolling: one window for a group of this spread.
 * Gives the count of steps, or else 0. */
static inline int steps_in_one_window(const VopsResizePermutes *permutes, int spread)
{
    return permutes->spread == spread && permutes->steps <= permutes->reach ? permutes->steps : 0;
}

/* The same permutes, with constants for the compiler to see. */
VOPS_INLINE VopsResizePermutes unrolled(VopsResizePermutes permutes, int spread, int steps)
{
    permutes.outputs = VOPS_PERMUTE_PLACES;
    permutes.spread = spread;
    permutes.steps = permutes.reach = steps;
    return permutes;
}

static inline bool may_use_permutes(const VopsResize *plan)
{
    return !plan->copies && !plan->pillow_exact && plan->channels <= 4;
}
