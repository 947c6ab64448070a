/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The tint operation with NEON. */
#include <arm_neon.h>

#include "tint/plan.h"

typedef uint8_t Bytes __attribute__((vector_size(16)));
typedef uint16_t Words __attribute__((vector_size(16)));

enum {
    FLAGS_PER_BYTE = 4
};

VOPS_INLINE uint64_t flags_of(Bytes comparison)
{
    return vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16((uint16x8_t)comparison, 4)), 0);
}

/* Two rounding shifts divide by 255. */
VOPS_INLINE uint8x8_t mix(uint8x8_t old, uint8x8_t keep, uint8x8_t color)
{
    const uint16x8_t sums = vmlal_u8(vmull_u8(old, keep), color, vmvn_u8(keep));
    return vraddhn_u16(sums, vrshrq_n_u16(sums, 8));
}

VOPS_INLINE Bytes blend(Bytes old, Bytes keep, Bytes color)
{
    return vcombine_u8(mix(vget_low_u8(old), vget_low_u8(keep), vget_low_u8(color)),
                       mix(vget_high_u8(old), vget_high_u8(keep), vget_high_u8(color)));
}

#include "tint/vector_rows.h"

const VopsTintEngine vops_tint_neon = {{"tint/neon", VOPS_CPU_NEON, fills_a_vector}, tint_rows};
