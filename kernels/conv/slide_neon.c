/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sliding dot products with NEON. A block's 18 vectors of sums fit its 32 registers. */
#include "conv/dsp.h"
#include "core/neon.h"

typedef float32x4_t Lanes;

enum {
    BLOCK_BYTES = CONV_BLOCK_BYTES
};

VOPS_INLINE Lanes lanes_spread(const float *value)
{
    return vld1q_dup_f32(value);
}

VOPS_INLINE Lanes lanes_load(const void *from)
{
    return (Lanes)vld1q_u8(from);
}

VOPS_INLINE void lanes_store(void *to, Lanes values)
{
    vst1q_u8(to, (uint8x16_t)values);
}

VOPS_INLINE Lanes in_register(Lanes values)
{
    return values;
}

VOPS_INLINE Lanes multiply_add(Lanes samples, Lanes weight, Lanes sum, bool fixed)
{
    if (!fixed)
        return vfmaq_f32(sum, samples, weight);
    const int16x8_t product = vqrdmulhq_s16((int16x8_t)samples, (int16x8_t)weight);
    return (Lanes)vaddq_u16((uint16x8_t)sum, (uint16x8_t)product);
}

VOPS_INLINE void store_bytes(uint8_t *to, const Lanes *sums, int16_t offset, int shift)
{
    for (int v = 0; v < CONV_BLOCK_BYTES / 16; v++) {
        const int16x8_t raised = vqaddq_s16((int16x8_t)sums[v], vdupq_n_s16(offset));
        vst1_u8(to + 8 * v, vqmovun_s16(vshlq_s16(raised, vdupq_n_s16((int16_t)-shift))));
    }
}

#include "conv/slide_blocks.h"

void vops_conv_slide_neon(const ConvSlide *slide)
{
    slide_any(slide);
}
