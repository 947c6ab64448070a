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

#include "tint/vector_rows.h"

const VopsTintEngine vops_tint_avx2 = {{"tint/avx2", VOPS_CPU_AVX2, fills_a_vector}, tint_rows};
