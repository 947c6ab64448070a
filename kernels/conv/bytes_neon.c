/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The byte filters with NEON. */
#include <string.h>

#include "conv/bytes.h"
#include "core/neon.h"

typedef uint16x8_t Words;

/* NEON multiplies bytes only if both have the same signedness. */
typedef struct Pairs {
    int8x16_t first, second;
} Pairs;

enum {
    WIDE = 2,
    DOWN_ROWS = 4,
    PAIR_BIAS = 128,
};

VOPS_INLINE Words in_register(Words words)
{
    return words;
}

VOPS_INLINE Words spread_four(const void *from)
{
    uint32_t four;
    memcpy(&four, from, sizeof four);
    return (Words)vdupq_n_u32(four);
}

VOPS_INLINE Words scale(Words words, Words factor)
{
    return (Words)vqrdmulhq_s16((int16x8_t)words, (int16x8_t)factor);
}

VOPS_INLINE Pairs pair_up(Words a, Words b)
{
    const uint8x16_t bias = vdupq_n_u8(PAIR_BIAS);
    return (Pairs){(int8x16_t)((uint8x16_t)a ^ bias), (int8x16_t)((uint8x16_t)b ^ bias)};
}

VOPS_INLINE int16x8_t add_product(int16x8_t sums, int8x16_t samples, int half, int8x16_t weight)
{
    return half ? vmlal_high_s8(sums, samples, weight)
                : vmlal_s8(sums, vget_low_s8(samples), vget_low_s8(weight));
}

VOPS_INLINE Words add_products(Words sums, Pairs samples, int half, const int8_t *weights)
{
    const int16x8_t first =
        add_product((int16x8_t)sums, samples.first, half, vld1q_dup_s8(weights));
    return (Words)add_product(first, samples.second, half, vld1q_dup_s8(weights + 1));
}

VOPS_INLINE Words add_bytes(Words a, Words b, int half)
{
    const uint8x16_t first = (uint8x16_t)a, second = (uint8x16_t)b;
    return (half ? vaddl_high_u8(first, second) : vaddl_u8(vget_low_u8(first), vget_low_u8(second)))
           << 6;
}

VOPS_INLINE Words finish(Words totals, Words offset, int shift)
{
    return (Words)vshlq_s16(vqaddq_s16((int16x8_t)totals, (int16x8_t)offset),
                            vdupq_n_s16((int16_t)-shift));
}

VOPS_INLINE Words narrow(Words low, Words high)
{
    return (Words)vqmovun_high_s16(vqmovun_s16((int16x8_t)low), (int16x8_t)high);
}

VOPS_INLINE Words widen(const uint8_t *from)
{
    return vmovl_u8(vld1_u8(from));
}

VOPS_INLINE Words in_order(Words bytes)
{
    return bytes;
}

VOPS_INLINE Words narrow_wide(const Words ints[4])
{
    return narrow((Words)vqmovn_high_s32(vqmovn_s32((int32x4_t)ints[0]), (int32x4_t)ints[1]),
                  (Words)vqmovn_high_s32(vqmovn_s32((int32x4_t)ints[2]), (int32x4_t)ints[3]));
}

VOPS_INLINE Words shuffle(Words bytes, Words places)
{
    return (Words)vqtbl1q_u8((uint8x16_t)bytes, (uint8x16_t)places);
}

VOPS_INLINE Words lanes_up(Words words, int count)
{
    return count ? (Words){0} : words;
}

VOPS_INLINE Words last_lane(Words words)
{
    return words;
}

#include "conv/bytes_loops.h"

const VopsConvEngine vops_conv_box_neon = {{"conv/box-neon", VOPS_CPU_NEON, vops_conv_suits_box},
                                           .bytes = &loops};
const VopsConvEngine vops_conv_symmetric_neon = {
    {"conv/symmetric-neon", VOPS_CPU_NEON, vops_conv_suits_symmetric}, .bytes = &loops};
const VopsConvEngine vops_conv_pairs_neon = {
    {"conv/pairs-neon", VOPS_CPU_NEON, vops_conv_suits_pairs}, .bytes = &loops};
