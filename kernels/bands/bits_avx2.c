/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Counting bands with AVX2. */
#include "bands/plan.h"
#include "core/avx2.h"

typedef uint64_t Words __attribute__((vector_size(32)));

/* A bit for each of 32 ids that is the same in both places. */
VOPS_INLINE uint32_t find_equal(const uint8_t *a, const uint8_t *b, VopsSampleType type)
{
    if (type == VOPS_U8)
        return _mm256_movemask_epi8(_mm256_cmpeq_epi8(vops_load256(a), vops_load256(b)));
    const __m256i low = _mm256_cmpeq_epi16(vops_load256(a), vops_load256(b));
    const __m256i high = _mm256_cmpeq_epi16(vops_load256(a + 32), vops_load256(b + 32));
    /* Packing works within lanes, and the permutation puts the ids back in order. */
    return _mm256_movemask_epi8(_mm256_permute4x64_epi64(_mm256_packs_epi16(low, high), 0xD8));
}

VOPS_INLINE uint64_t find_differences(const uint8_t *a, const uint8_t *b, VopsSampleType type)
{
    const int half = 32 * vops_type_size(type);
    return ~(find_equal(a, b, type) | (uint64_t)find_equal(a + half, b + half, type) << 32);
}

#include "bands/bit_planes.h"

const VopsBandEngine vops_bands_avx2 = {{"bands/avx2", VOPS_CPU_AVX2}, scratch_bytes, count};
