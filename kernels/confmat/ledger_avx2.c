#include "confmat/ledger.h"
#include "core/avx2.h"

enum {
    LANES = 8
};

/* Zeros past the last. */
VOPS_INLINE __m256i load_cells(const uint16_t *cells, int count)
{
    const __m256i eight = _mm256_cvtepu16_epi32(vops_load128(cells));
    return count >= LANES ? eight : _mm256_and_si256(eight, vops_first_of_eight(count));
}

VOPS_INLINE __m256i widen_half(__m256i eight, int half)
{
    return _mm256_cvtepu32_epi64(half ? _mm256_extracti128_si256(eight, 1)
                                      : _mm256_castsi256_si128(eight));
}

VOPS_INLINE uint32_t sum_cells(const uint16_t *cells, int count)
{
    __m256i sums = _mm256_setzero_si256();
    for (int at = 0; at < count; at += LANES)
        sums = _mm256_add_epi32(sums, load_cells(cells + at, count - at));
    return (uint32_t)vops_sum_u64(widen_half(sums, 0) + widen_half(sums, 1));
}

/* Whole vectors are read and added. All three arrays have the room. */
uint32_t vops_ledger_add_cells_avx2(uint64_t *row, uint32_t *predicted, const uint16_t *cells,
                                    int count, bool undoing)
{
    const uint32_t sum = sum_cells(cells, count);
    for (int at = 0; sum > 0 && at < count; at += LANES) {
        const __m256i eight = load_cells(cells + at, count - at);
        vops_store256(predicted + at, _mm256_add_epi32(vops_load256(predicted + at), eight));
        for (int half = 0; half < 2; half++) {
            uint64_t *four = row + at + 4 * half;
            const __m256i held = vops_load256(four), wide = widen_half(eight, half);
            vops_store256(four, undoing ? held - wide : held + wide);
        }
    }
    return sum;
}
