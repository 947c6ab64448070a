/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "confmat/totals.h"
#include "core/avx2.h"

enum {
    LANES = 8
};

/* Zeros past the last. */
VOPS_INLINE __m128i load_cells(const uint16_t *cells, int count)
{
    const __m128i eight = vops_load128(cells);
    if (count >= LANES)
        return eight;
    return eight &
           _mm_cmpgt_epi16(_mm_set1_epi16((int16_t)count), _mm_setr_epi16(0, 1, 2, 3, 4, 5, 6, 7));
}

VOPS_INLINE bool all_empty(const uint16_t *cells, int count)
{
    for (int at = 0; at < count; at += LANES) {
        const __m128i eight = load_cells(cells + at, count - at);
        if (!_mm_testz_si128(eight, eight))
            return false;
    }
    return true;
}

/* Whole vectors are read and added. All three arrays have the room. */
uint32_t vops_totals_add_cells_avx2(uint64_t *row, uint32_t *predicted, const uint16_t *cells,
                                    int count, bool undoing)
{
    if (all_empty(cells, count))
        return 0;
    __m256i sums = _mm256_setzero_si256();
    for (int at = 0; at < count; at += LANES) {
        const __m128i eight = load_cells(cells + at, count - at);
        const __m256i before = vops_load256(predicted + at);
        vops_store256(predicted + at, _mm256_add_epi32(before, _mm256_cvtepu16_epi32(eight)));
        for (int half = 0; half < 2; half++) {
            uint64_t *four = row + at + 4 * half;
            const __m256i wide =
                _mm256_cvtepu16_epi64(half ? _mm_unpackhi_epi64(eight, eight) : eight);
            vops_store256(four, undoing ? vops_load256(four) - wide : vops_load256(four) + wide);
            sums += wide;
        }
    }
    return (uint32_t)vops_sum_u64(sums);
}
