/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Counting bands with NEON. */
#include <arm_neon.h>

#include "bands/plan.h"

typedef uint64x2_t Words;

/* A byte for each of 16 ids, set if the id is the same in both places. */
VOPS_INLINE uint8x16_t find_equal(const uint8_t *a, const uint8_t *b, VopsSampleType type)
{
    const uint8x16_t first = vceqq_u8(vld1q_u8(a), vld1q_u8(b));
    return type == VOPS_U8 ? first : vpminq_u8(first, vceqq_u8(vld1q_u8(a + 16), vld1q_u8(b + 16)));
}

/* Each byte keeps one bit, and three pairwise additions gather eight bytes into one. */
VOPS_INLINE uint64_t find_differences(const uint8_t *a, const uint8_t *b, VopsSampleType type)
{
    const uint8x16_t bits = vreinterpretq_u8_u64(vdupq_n_u64(0x8040201008040201));
    const ptrdiff_t step = (ptrdiff_t)16 * vops_type_size(type);
    uint8x16_t parts[4];
    for (int i = 0; i < 4; i++)
        parts[i] = vbicq_u8(bits, find_equal(a + i * step, b + i * step, type));
    const uint8x16_t fours =
        vpaddq_u8(vpaddq_u8(parts[0], parts[1]), vpaddq_u8(parts[2], parts[3]));
    return vgetq_lane_u64(vreinterpretq_u64_u8(vpaddq_u8(fours, fours)), 0);
}

#include "bands/bit_planes.h"

const VopsBandEngine vops_bands_neon = {{"bands/neon", VOPS_CPU_NEON}, scratch_bytes, count};
