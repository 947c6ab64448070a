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

#include "tint/vector_rows.h"

const VopsTintEngine vops_tint_avx512 = {{"tint/avx512", VOPS_CPU_AVX512, fills_a_vector},
                                         tint_rows};
