/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "confmat/totals.h"
#include "core/avx512.h"

enum {
    LANES = 8
};

VOPS_INLINE uint32_t sum_cells(const uint16_t *cells, int count)
{
    __m512i sums = _mm512_setzero_si512();
    for (int at = 0; at < count; at += 16) {
        const __m256i some = _mm256_maskz_loadu_epi16(vops_first_places(count - at), cells + at);
        sums = _mm512_add_epi32(sums, _mm512_cvtepu16_epi32(some));
    }
    return _mm512_reduce_add_epi32(sums);
}

/* Whole vectors are added, with zeros past the last cell. Both arrays have the room. */
uint32_t vops_totals_add_cells_avx512(uint64_t *row, uint32_t *predicted, const uint16_t *cells,
                                      int count, bool undoing)
{
    const uint32_t sum = sum_cells(cells, count);
    for (int at = 0; sum > 0 && at < count; at += LANES) {
        const __m128i eight = _mm_maskz_loadu_epi16(vops_first_places(count - at), cells + at);
        const __m512i wide = _mm512_cvtepu16_epi64(eight), held = vops_load512(row + at);
        vops_store512(row + at, undoing ? held - wide : held + wide);
        vops_store256(predicted + at,
                      _mm256_add_epi32(vops_load256(predicted + at), _mm256_cvtepu16_epi32(eight)));
    }
    return sum;
}
