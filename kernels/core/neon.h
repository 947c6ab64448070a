/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Vector helpers that the operations share. Only for files in neon_sources.
 * Nothing here needs alignment, and nothing touches a byte outside the count that it is given. */
#pragma once

#include <arm_neon.h>

#include "core/parts.h"

/* count is 0 to 16. The rest are zeros. */
VOPS_INLINE uint8x16_t vops_load_bytes(const void *from, int count)
{
    const uint8_t *bytes = from;
    if (count == 16)
        return vld1q_u8(bytes);
    if (count < 8)
        return vcombine_u8(vcreate_u8(vops_load_part64(bytes, count)), vdup_n_u8(0));
    return vcombine_u8(vld1_u8(bytes), vcreate_u8(vops_load_part64(bytes + 8, count - 8)));
}

VOPS_INLINE void vops_store_bytes(void *to, uint8x16_t values, int count)
{
    uint8_t *bytes = to;
    const uint64x2_t halves = vreinterpretq_u64_u8(values);
    if (count == 16) {
        vst1q_u8(bytes, values);
    } else if (count < 8) {
        vops_store_part64(bytes, halves[0], count);
    } else {
        vst1_u8(bytes, vget_low_u8(values));
        vops_store_part64(bytes + 8, halves[1], count - 8);
    }
}

/* Four bits for each byte of a comparison's result. */
VOPS_INLINE uint64_t vops_nibble_mask(uint8x16_t mask)
{
    return vget_lane_u64(vreinterpret_u64_u8(vshrn_n_u16(vreinterpretq_u16_u8(mask), 4)), 0);
}

/* Up to four samples, one to a word: integers widened, floats as their bits. */
VOPS_INLINE uint32x4_t vops_load_words(const void *row, VopsSampleType type, ptrdiff_t index,
                                       int count)
{
    const int size = vops_type_size(type);
    const uint8x16_t bytes = vops_load_bytes((const uint8_t *)row + index * size, count * size);
    if (type == VOPS_F32)
        return vreinterpretq_u32_u8(bytes);
    return vmovl_u16(
        vget_low_u16(type == VOPS_U8 ? vmovl_u8(vget_low_u8(bytes)) : vreinterpretq_u16_u8(bytes)));
}

/* The same for sixteen. */
VOPS_INLINE void vops_load_16_words(uint32x4_t words[4], const void *row, VopsSampleType type,
                                    ptrdiff_t index)
{
    const uint8_t *from = (const uint8_t *)row + index * vops_type_size(type);
    for (int half = 0; half < 2; half++) {
        if (type == VOPS_F32) {
            words[2 * half] = vreinterpretq_u32_u8(vld1q_u8(from + 32 * half));
            words[2 * half + 1] = vreinterpretq_u32_u8(vld1q_u8(from + 32 * half + 16));
            continue;
        }
        const uint16x8_t eight = type == VOPS_U8 ? vmovl_u8(vld1_u8(from + 8 * half))
                                                 : vreinterpretq_u16_u8(vld1q_u8(from + 16 * half));
        words[2 * half] = vmovl_u16(vget_low_u16(eight));
        words[2 * half + 1] = vmovl_high_u16(eight);
    }
}

VOPS_INLINE float32x4_t vops_words_to_floats(uint32x4_t words, VopsSampleType type)
{
    return type == VOPS_F32 ? vreinterpretq_f32_u32(words) : vcvtq_f32_u32(words);
}

VOPS_INLINE float32x4_t vops_load_samples(const void *row, VopsSampleType type, ptrdiff_t index,
                                          int count)
{
    return vops_words_to_floats(vops_load_words(row, type, index, count), type);
}

/* Up to four, as vops_store_sample does. The conversion itself takes NaN and negatives to 0. */
VOPS_INLINE void vops_store_samples(void *row, VopsSampleType type, ptrdiff_t index,
                                    float32x4_t values, int top, int count)
{
    const int size = vops_type_size(type);
    const uint16x4_t whole = vmin_u16(vqmovn_u32(vcvtaq_u32_f32(values)), vdup_n_u16(top));
    const uint16x8_t twice = vcombine_u16(whole, whole);
    const uint8x16_t bytes = type == VOPS_F32   ? vreinterpretq_u8_f32(values)
                             : type == VOPS_U16 ? vreinterpretq_u8_u16(twice)
                                                : vmovn_high_u16(vmovn_u16(twice), twice);
    vops_store_bytes((uint8_t *)row + index * size, bytes, count * size);
}

/* Between a row of samples and a row of floats. The offset is added before storing. */
void vops_load_row(float *values, const void *row, VopsSampleType type, ptrdiff_t count);
void vops_store_row(void *row, VopsSampleType type, const float *values, ptrdiff_t count,
                    float offset, int top);

VOPS_INLINE void vops_transpose_4x4(float32x4_t rows[4])
{
    const float32x4x2_t even = vzipq_f32(rows[0], rows[2]), odd = vzipq_f32(rows[1], rows[3]);
    for (int half = 0; half < 2; half++) {
        rows[2 * half] = vzip1q_f32(even.val[half], odd.val[half]);
        rows[2 * half + 1] = vzip2q_f32(even.val[half], odd.val[half]);
    }
}

/* Lane i is the sum of the lanes of vectors[i]. */
VOPS_INLINE float32x4_t vops_sum_each(const float32x4_t vectors[4])
{
    return vpaddq_f32(vpaddq_f32(vectors[0], vectors[1]), vpaddq_f32(vectors[2], vectors[3]));
}
