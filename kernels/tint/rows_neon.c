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

#include "tint/vector_rows.h"

const VopsTintEngine vops_tint_neon = {{"tint/neon", VOPS_CPU_NEON, fills_a_vector}, tint_rows};
