/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The tensor operation with NEON. */
#include "core/neon.h"
#include "tensor/plan.h"

typedef float Floats __attribute__((vector_size(16)));
typedef int32_t Ints __attribute__((vector_size(16)));

enum {
    LANES = 4,
    MOST_PICKED = 4,
    /* A table look-up numbers bytes. */
    PICK_FIRST = 0x03020100,
    PICK_STEP = 0x04040404,
    WINDOW_LANES = 4,
    WINDOW_BYTES = 16,
};

VOPS_INLINE Ints in_register(Ints values)
{
    __asm__("" : "+w"(values));
    return values;
}

VOPS_INLINE Floats multiply_add(Floats a, Floats b, Floats sum)
{
    return (Floats)vfmaq_f32((float32x4_t)sum, (float32x4_t)a, (float32x4_t)b);
}

VOPS_INLINE Floats clamp(Floats values, Floats low, Floats high)
{
    return (Floats)vminq_f32((float32x4_t)high, vmaxq_f32((float32x4_t)low, (float32x4_t)values));
}

VOPS_INLINE Ints pick_bytes(Ints bytes, Ints pattern)
{
    return (Ints)vqtbl1q_u8((uint8x16_t)bytes, (uint8x16_t)pattern);
}

VOPS_INLINE Ints load_pixels(const uint8_t *from, int bytes)
{
    if (bytes == 2)
        return (Ints)vmovl_u16((uint16x4_t)vld1_u8(from));
    if (bytes == 4)
        return (Ints)vld1q_u8(from);
    if (bytes == 1) {
        int32_t four;
        memcpy(&four, from, sizeof four);
        return pick_bytes((Ints){four}, (Ints){0, 1, 2, 3} | ~0xff);
    }
    /* The second half ends with the last pixel, so it starts at byte 4. */
    const uint8x16_t halves = vcombine_u8(vld1_u8(from), vld1_u8(from + 4));
    return pick_bytes((Ints)halves, (Ints){0, 3, 10, 13} * 0x010101 + 0x020100);
}

VOPS_INLINE Floats pick_floats(const Floats *vectors, int count, Ints places)
{
    if (count == 1)
        return (Floats)pick_bytes((Ints)vectors[0], places);
    const uint8x16_t first = (uint8x16_t)vectors[0], second = (uint8x16_t)vectors[1];
    if (count == 2)
        return (Floats)vqtbl2q_u8((uint8x16x2_t){{first, second}}, (uint8x16_t)places);
    const uint8x16x4_t table = {{first, second, (uint8x16_t)vectors[2], (uint8x16_t)vectors[3]}};
    return (Floats)vqtbl4q_u8(table, (uint8x16_t)places);
}

VOPS_INLINE Floats load_fours(const float *row, const int *starts)
{
    return (Floats)vld1q_f32(row + starts[0]);
}

VOPS_INLINE Floats zip_low(Floats a, Floats b)
{
    return (Floats)vzip1q_f32((float32x4_t)a, (float32x4_t)b);
}

VOPS_INLINE Floats zip_high(Floats a, Floats b)
{
    return (Floats)vzip2q_f32((float32x4_t)a, (float32x4_t)b);
}

VOPS_INLINE Ints load_window(const uint8_t *row, const int *bases)
{
    return (Ints)vld1q_u8(row + bases[0]);
}

VOPS_INLINE Ints pick_words(const Ints *window, int loads, Ints shuffle)
{
    if (loads == 1)
        return pick_bytes(window[0], shuffle);
    return (Ints)vqtbl2q_u8((uint8x16x2_t){{(uint8x16_t)window[0], (uint8x16_t)window[1]}},
                            (uint8x16_t)shuffle);
}

VOPS_INLINE Ints dot_words(Ints a, Ints b)
{
    const int16x8_t left = (int16x8_t)a, right = (int16x8_t)b;
    return (Ints)vpaddq_s32(vmull_s16(vget_low_s16(left), vget_low_s16(right)),
                            vmull_high_s16(left, right));
}

VOPS_INLINE Ints add_dot_words(Ints sum, Ints a, Ints b)
{
    return sum + dot_words(a, b);
}

VOPS_INLINE int pair_cost(int loads)
{
    return 3 + loads;
}

VOPS_INLINE void interleave_three(Floats values[3])
{
    const uint8x16x3_t planes = {
        {(uint8x16_t)values[0], (uint8x16_t)values[1], (uint8x16_t)values[2]}};
    for (int v = 0; v < 3; v++) {
        const Ints sample = (Ints){0, 1, 2, 3} + v * LANES, place = sample % 3 * LANES + sample / 3;
        values[v] = (Floats)vqtbl3q_u8(planes, (uint8x16_t)(place * PICK_STEP + PICK_FIRST));
    }
}

VOPS_INLINE void store_halves(uint8_t *to, Floats values)
{
    vst1_u8(to, vreinterpret_u8_f16(vcvt_f16_f32((float32x4_t)values)));
}

VOPS_INLINE uint8x8_t pack_bytes(Ints first, Ints second)
{
    return vqmovn_u16(vqmovun_high_s32(vqmovun_s32((int32x4_t)first), (int32x4_t)second));
}

VOPS_INLINE void store_bytes(uint8_t *to, Ints values)
{
    const uint32_t four = vget_lane_u32(vreinterpret_u32_u8(pack_bytes(values, values)), 0);
    memcpy(to, &four, sizeof four);
}

VOPS_INLINE void store_three_bytes(uint8_t *to, Ints first, Ints second, Ints third)
{
    const uint8x16_t bytes = vcombine_u8(pack_bytes(first, second), pack_bytes(third, third));
    const Ints packed = pick_bytes((Ints)bytes, (Ints){0x01080400, 0x06020905, 0x0b07030a});
    const int32_t last = packed[2];
    vst1_u8(to, vget_low_u8((uint8x16_t)packed));
    memcpy(to + 8, &last, sizeof last);
}

#include "tensor/vector_rows.h"

const VopsTensorEngine vops_tensor_neon = {
    .base = {"tensor/neon", VOPS_CPU_NEON},
    .nanos_per_sample = 0.3,
    .prepare = prepare,
    .rows = make_rows,
};
