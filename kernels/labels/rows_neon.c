/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The label functions on four pixels at a time, with NEON. */
#include "core/neon.h"
#include "labels/rows.h"

typedef float32x4_t Lanes;
typedef uint32x4_t Bits;
typedef uint8x16_t Bytes;

VOPS_INLINE Lanes lanes_splat(float value)
{
    return vdupq_n_f32(value);
}

VOPS_INLINE Lanes load_logits(const void *from, bool is_half)
{
    return is_half ? vcvt_f32_f16((float16x4_t)vld1_u16(from)) : vld1q_f32(from);
}

VOPS_INLINE void lanes_store(float *to, Lanes values)
{
    vst1q_f32(to, values);
}

VOPS_INLINE void store_ids(uint16_t *to, Lanes ids)
{
    vst1_u16(to, vmovn_u32(vcvtq_u32_f32(ids)));
}

VOPS_INLINE void store_byte_ids(uint8_t *to, Lanes ids)
{
    const uint16x4_t words = vmovn_u32(vcvtq_u32_f32(ids));
    const uint8x8_t bytes = vmovn_u16(vcombine_u16(words, words));
    __builtin_memcpy(to, &bytes, 4);
}

/* By the places of their bytes. */
VOPS_INLINE Lanes lanes_permute(Lanes values, Bits places)
{
    const uint32x4_t bytes = vmlaq_n_u32(vdupq_n_u32(0x03020100), places, 0x04040404);
    return (Lanes)vqtbl1q_u8((uint8x16_t)values, (uint8x16_t)bytes);
}

VOPS_INLINE bool any_lane(Bits comparison)
{
    return vmaxvq_u32(comparison) != 0;
}

VOPS_INLINE Bytes look_up_16(const uint8_t *table, Bytes places)
{
    return vqtbl1q_u8(vld1q_u8(table), places);
}

VOPS_INLINE Lanes lanes_min(Lanes a, Lanes b)
{
    return vminq_f32(a, b);
}

VOPS_INLINE Lanes lanes_max(Lanes a, Lanes b)
{
    return vmaxq_f32(a, b);
}

VOPS_INLINE void lanes_transpose(Lanes *square)
{
    vops_transpose_4x4(square);
}

VOPS_INLINE void take_larger(Lanes *best, Lanes *ids, Lanes values, Lanes id)
{
    const uint32x4_t wins = vbicq_u32(vceqq_f32(*best, *best), vcleq_f32(values, *best));
    *best = vbslq_f32(wins, values, *best);
    *ids = vbslq_f32(wins, id, *ids);
}

VOPS_INLINE Lanes pick(const float *row, const int32_t *columns, bool are_near)
{
    if (!are_near)
        return (Lanes){row[columns[0]], row[columns[1]], row[columns[2]], row[columns[3]]};
    return lanes_permute(vld1q_f32(row + columns[0]), (Bits)(vld1q_s32(columns) - columns[0]));
}

VOPS_INLINE int count_equal_bytes(const uint8_t *a, const uint8_t *b)
{
    const uint64_t differing = ~vops_nibble_mask(vceqq_u8(vld1q_u8(a), vld1q_u8(b)));
    return differing ? __builtin_ctzll(differing) / 4 : 16;
}

#include "labels/cells.h"

const VopsLabelsEngine vops_labels_neon = {
    {"labels/neon", VOPS_CPU_NEON},
    argmax,
    unpack,
    stretch,
    blend,
    run_length,
    find_leaders,
    enlarge_cells,
    map_bytes,
};
