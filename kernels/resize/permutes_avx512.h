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
static inline ptrdiff_t row_stride(const VopsResize *plan, const VopsResizePicks *picks,
                                   int sample_bytes)
{
    const size_t samples =
        vops_round_up(plan->x.in * plan->channels, 64) + picks->steps * picks->advance;
    return (ptrdiff_t)vops_round_up(samples * sample_bytes + VOPS_PICK_WINDOW_BYTES, 64) | 64;
}

/* A weight of zero would not keep out a NaN. */
VOPS_INLINE __m512 add_if_used(__m512 sum, __m512 taps, __m512i weights)
{
    const __mmask16 used =
        _mm512_cmpneq_epi32_mask(weights, _mm512_set1_epi32((int)VOPS_PICK_UNUSED));
    return _mm512_mask3_fmadd_ps(taps, (__m512)weights, sum, used);
}

VOPS_INLINE __m512i add_step(__m512i sum, const __m512i window[2], __m512i picks, __m512i weights,
                             bool floats)
{
    if (!floats)
        return _mm512_dpwssd_epi32(sum, _mm512_permutex2var_epi16(window[0], picks, window[1]),
                                   weights);
    const __m512 taps = (__m512)_mm512_permutex2var_epi32(window[0], picks, window[1]);
    return (__m512i)add_if_used((__m512)sum, taps, weights);
}

VOPS_INLINE Sums sum_group(const VopsResizePicks *picks, int group, Rows rows, bool floats)
{
    const int sample_bytes = floats ? 4 : 2;
    const __m512i *vector = (const __m512i *)picks->vectors + (size_t)group * (1 + picks->steps);
    const __m512i first = *vector++;
    const __m512i advance =
        floats ? _mm512_set1_epi32(picks->advance) : _mm512_set1_epi16((int16_t)picks->advance);
    const uint8_t *from = rows.data + picks->starts[group] * sample_bytes;
    Sums sums = {0};
    for (int done = 0; done < picks->steps; done += picks->reach) {
        __m512i windows[ROWS][2], at = first;
        for (int y = 0; y < ROWS; y++)
            for (int half = 0; half < 2; half++)
                windows[y][half] =
                    vops_in_register(vops_load512(from + y * rows.stride + 64 * half));
        for (int left = vops_min(picks->reach, picks->steps - done); left > 0; left--, vector++) {
            for (int y = 0; y < ROWS; y++)
                sums.rows[y] =
                    vops_in_register(add_step(sums.rows[y], windows[y], at, *vector, floats));
            at = _mm512_add_epi16(at, advance);
        }
        from += picks->reach * picks->advance * sample_bytes;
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

VOPS_INLINE Sums sum_two_groups(const VopsResizePicks *picks, int group, Rows rows, bool floats)
{
    const Sums first = sum_group(picks, group, rows, floats);
    return fold(first, sum_group(picks, group + 1, rows, floats), vops_count_32_bits(), floats);
}

/* One vector of outputs in each row. Places past picks->outputs may hold anything. */
VOPS_INLINE Sums sum_across(const VopsResizePicks *picks, int vector, Rows rows, bool floats)
{
    if (picks->spread == 1)
        return sum_group(picks, vector, rows, floats);
    if (picks->spread == 2)
        return sum_two_groups(picks, 2 * vector, rows, floats);
    const Sums first = sum_two_groups(picks, 4 * vector, rows, floats);
    const __m512i kept = picks->outputs == VOPS_PICK_PLACES
                             ? vops_count_32_bits()
                             : _mm512_maskz_compress_epi32(0x7777, vops_count_32_bits());
    return fold(first, sum_two_groups(picks, 4 * vector + 2, rows, floats), kept, floats);
}

/* For the usual picks, whose loops are worth unrolling: one window for a group of this spread.
 * Gives the count of steps, or else 0. */
static inline int steps_in_one_window(const VopsResizePicks *picks, int spread)
{
    return picks->spread == spread && picks->steps <= picks->reach ? picks->steps : 0;
}

/* The same picks, with constants for the compiler to see. */
VOPS_INLINE VopsResizePicks unrolled(VopsResizePicks picks, int spread, int steps)
{
    picks.outputs = VOPS_PICK_PLACES;
    picks.spread = spread;
    picks.steps = picks.reach = steps;
    return picks;
}

static inline bool may_use_picks(const VopsResize *plan)
{
    return !plan->copies && !plan->pillow_exact && plan->channels <= 4;
}
