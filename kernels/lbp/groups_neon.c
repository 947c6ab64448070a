/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* LBP rotation with NEON, whose vectors hold one lane. */
#include "core/neon.h"
#include "lbp/plan.h"

typedef uint8x16_t Bytes;

enum {
    LANES = 1
};

VOPS_INLINE Bytes splat(uint8_t value)
{
    return vdupq_n_u8(value);
}

VOPS_INLINE Bytes load_vector(const uint8_t *from)
{
    return vld1q_u8(from);
}

VOPS_INLINE void store_vector(uint8_t *to, Bytes bytes)
{
    vst1q_u8(to, bytes);
}

VOPS_INLINE Bytes load_lanes(const uint8_t *from, ptrdiff_t gap)
{
    (void)gap;
    return vld1q_u8(from);
}

VOPS_INLINE void store_lane(uint8_t *to, Bytes bytes, int lane, int count)
{
    (void)lane;
    memcpy(to, &bytes, count);
}

VOPS_INLINE void load_three(const uint8_t *from, Bytes *first, Bytes *second, Bytes *third)
{
    *first = vld1q_u8(from);
    *second = vld1q_u8(from + 16);
    *third = vld1q_u8(from + 32);
}

VOPS_INLINE void store_three(uint8_t *to, Bytes first, Bytes second, Bytes third)
{
    vst1q_u8(to, first);
    vst1q_u8(to + 16, second);
    vst1q_u8(to + 32, third);
}

VOPS_INLINE Bytes load_table(const uint8_t table[VOPS_LBP_LANE])
{
    return vld1q_u8(table);
}

VOPS_INLINE Bytes shuffle(Bytes bytes, const VopsLbpShuffle order)
{
    return vqtbl1q_u8(bytes, vld1q_u8(order));
}

VOPS_INLINE Bytes look_up(const VopsLbpShuffle table, Bytes indices)
{
    return vqtbl1q_u8(vld1q_u8(table), indices & 0x8F);
}

VOPS_INLINE Bytes larger(VopsSampleType type, Bytes a, Bytes b)
{
    if (type == VOPS_U8)
        return vmaxq_u8(a, b);
    return type == VOPS_U16 ? (Bytes)vmaxq_u16((uint16x8_t)a, (uint16x8_t)b)
                            : (Bytes)vmaxq_u32((uint32x4_t)a, (uint32x4_t)b);
}

VOPS_INLINE Bytes equal(VopsSampleType type, Bytes a, Bytes b)
{
    if (type == VOPS_U8)
        return vceqq_u8(a, b);
    return type == VOPS_U16 ? (Bytes)vceqq_u16((uint16x8_t)a, (uint16x8_t)b)
                            : (Bytes)vceqq_u32((uint32x4_t)a, (uint32x4_t)b);
}

VOPS_INLINE Bytes at_least(VopsSampleType type, Bytes a, Bytes b)
{
    if (type == VOPS_U8)
        return vcgeq_u8(a, b);
    return type == VOPS_U16 ? (Bytes)vcgeq_u16((uint16x8_t)a, (uint16x8_t)b)
                            : (Bytes)vcgeq_f32((float32x4_t)a, (float32x4_t)b);
}

VOPS_INLINE Bytes even_bytes(Bytes a, Bytes b)
{
    return vuzp1q_u8(a, b);
}

VOPS_INLINE Bytes smaller_bytes(Bytes a, Bytes b)
{
    return vminq_u8(a, b);
}

VOPS_INLINE Bytes shift_in(Bytes bits, Bytes mask)
{
    return vsriq_n_u8(mask, bits, 1);
}

VOPS_INLINE Bytes high_nibbles(Bytes bytes)
{
    return vshrq_n_u8(bytes, 4);
}

VOPS_INLINE Bytes float_merits(Bytes floats)
{
    return floats ^ (Bytes)vshrq_n_u32(vcgezq_s32((int32x4_t)floats), 1);
}

VOPS_INLINE Bytes choose(Bytes mask, Bytes where_set, Bytes elsewhere)
{
    return vbslq_u8(mask, where_set, elsewhere);
}

VOPS_INLINE bool any_set(Bytes mask)
{
    return vops_nibble_mask(mask) != 0;
}

#include "lbp/groups.h"

static void prepare(VopsLbp *plan)
{
    vops_lbp_lanes_init(&plan->lanes, &plan->spec, LANES);
    plan->dsp = (VopsLbpDsp){0.3 * vops_type_size(plan->spec.src.type),
                             vops_lbp_lanes_scratch(&plan->lanes), vops_lbp_walk_groups,
                             groups_function(&plan->spec, &plan->lanes)};
}

const VopsLbpEngine vops_lbp_groups_neon = {{"lbp/groups-neon", VOPS_CPU_NEON}, prepare};
