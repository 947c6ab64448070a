/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Filtering down is most of what enlarging costs, so it has a wide form, with the same results. */
#include "core/avx512.h"
#include "resize/fixed.h"
#include "resize/ring.h"
#include "resize/words_avx2.h"

enum {
    MOST_TAPS = VOPS_RING_MOST_TAPS
};

/* A vector has 32 samples, in the order 0-7, 16-23, 8-15, 24-31. The second may not exist. */
VOPS_INLINE __m512i sum_rows(const __m512i *const *rows, const __m512i *weights, int taps,
                             size_t at, int vectors)
{
    const __m512i to_levels = _mm512_set1_epi16(1 << (16 - VOPS_FIXED_BITS));
    __m512i sums[2] = {0};
    for (int i = 0; i < vectors; i++) {
        for (int k = 0; k < taps; k++)
            sums[i] = _mm512_add_epi16(sums[i], _mm512_mulhrs_epi16(rows[k][at + i], weights[k]));
        sums[i] = _mm512_mulhrs_epi16(sums[i], to_levels);
    }
    return _mm512_permutexvar_epi64(_mm512_setr_epi64(0, 4, 2, 6, 1, 5, 3, 7),
                                    _mm512_packus_epi16(sums[0], sums[1]));
}

VOPS_INLINE void down_with(const __m256i *const *ring_rows, const uint32_t *words, int taps,
                           int count, uint8_t *dst, ptrdiff_t stride)
{
    const __m512i *rows[MOST_TAPS];
    __m512i weights[MOST_TAPS];
    for (int k = 0; k < taps; k++) {
        rows[k] = (const __m512i *)ring_rows[k];
        weights[k] = _mm512_set1_epi32((int)words[k]);
    }
    size_t at = 0;
    for (; count >= 64; count -= 64, dst += 64, at += 2) {
        vops_prefetch(dst, stride);
        vops_store512(dst, sum_rows(rows, weights, taps, at, 2));
    }
    for (; count > 0; count -= 32, dst += 32, at++)
        _mm512_mask_storeu_epi8(dst, vops_first_places(vops_min(count, 32)),
                                sum_rows(rows, weights, taps, at, 1));
}

void vops_resize_words_down_avx512(const __m256i *const *rows, const uint32_t *words, int taps,
                                   int count, uint8_t *dst, ptrdiff_t stride)
{
    if (taps == 2)
        down_with(rows, words, 2, count, dst, stride);
    else if (taps == 4)
        down_with(rows, words, 4, count, dst, stride);
    else
        down_with(rows, words, taps, count, dst, stride);
}
