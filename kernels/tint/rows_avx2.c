/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The tint operation with AVX2. */
#include <immintrin.h>

#include "tint/plan.h"

typedef uint8_t Bytes __attribute__((vector_size(32)));
typedef uint16_t Words __attribute__((vector_size(32)));

enum {
    FLAGS_PER_BYTE = 1
};

VOPS_INLINE uint64_t flags_of(Bytes comparison)
{
    return (uint32_t)_mm256_movemask_epi8((__m256i)comparison);
}

/* The instruction that multiplies pairs of bytes takes signed samples. So they have 128 taken off,
 * which is put back with the half that rounds. Taking 257 / 65536 of that divides it by 255. */
VOPS_INLINE __m256i mix(__m256i weights, __m256i samples)
{
    const Words sums = (Words)_mm256_maddubs_epi16(weights, samples) + 128 * (VOPS_TINT_WHOLE + 1);
    return _mm256_mulhi_epu16((__m256i)sums, _mm256_set1_epi16(257));
}

VOPS_INLINE Bytes blend(Bytes old, Bytes keep, Bytes color)
{
    const __m256i kept = (__m256i)keep, rest = (__m256i)~keep;
    const __m256i first = (__m256i)(old ^ 128), second = (__m256i)(color ^ 128);
    return (Bytes)_mm256_packus_epi16(
        mix(_mm256_unpacklo_epi8(kept, rest), _mm256_unpacklo_epi8(first, second)),
        mix(_mm256_unpackhi_epi8(kept, rest), _mm256_unpackhi_epi8(first, second)));
}

#include "tint/vector_rows.h"

const VopsTintEngine vops_tint_avx2 = {{"tint/avx2", VOPS_CPU_AVX2, fills_a_vector}, tint_rows};
