/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The tint operation with AVX-512. */
#include <immintrin.h>

#include "tint/plan.h"

typedef uint8_t Bytes __attribute__((vector_size(64)));
typedef uint16_t Words __attribute__((vector_size(64)));

enum {
    FLAGS_PER_BYTE = 1
};

VOPS_INLINE uint64_t flags_of(Bytes comparison)
{
    return _mm512_movepi8_mask((__m512i)comparison);
}

/* The instruction that multiplies pairs of bytes takes signed samples. So they have 128 taken off,
 * which is put back with the half that rounds. Taking 257 / 65536 of that divides it by 255. */
VOPS_INLINE __m512i mix(__m512i weights, __m512i samples)
{
    const Words sums = (Words)_mm512_maddubs_epi16(weights, samples) + 128 * (VOPS_TINT_WHOLE + 1);
    return _mm512_mulhi_epu16((__m512i)sums, _mm512_set1_epi16(257));
}

VOPS_INLINE Bytes blend(Bytes old, Bytes keep, Bytes color)
{
    const __m512i kept = (__m512i)keep, rest = (__m512i)~keep;
    const __m512i first = (__m512i)(old ^ 128), second = (__m512i)(color ^ 128);
    return (Bytes)_mm512_packus_epi16(
        mix(_mm512_unpacklo_epi8(kept, rest), _mm512_unpacklo_epi8(first, second)),
        mix(_mm512_unpackhi_epi8(kept, rest), _mm512_unpackhi_epi8(first, second)));
}

#include "tint/vector_rows.h"

const VopsTintEngine vops_tint_avx512 = {{"tint/avx512", VOPS_CPU_AVX512, fills_a_vector},
                                         tint_rows};
