/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "core/neon.h"

VOPS_INLINE void load_as(float *values, const void *row, VopsSampleType type, ptrdiff_t count)
{
    ptrdiff_t i = 0;
    for (; i + 16 <= count; i += 16) {
        uint32x4_t words[4];
        vops_load_16_words(words, row, type, i);
        for (int v = 0; v < 4; v++)
            vst1q_f32(values + i + 4 * v, vops_words_to_floats(words[v], type));
    }
    for (; i < count; i++)
        values[i] = (float)vops_load_sample(row, type, i);
}

void vops_load_row(float *values, const void *row, VopsSampleType type, ptrdiff_t count)
{
    if (type == VOPS_U8)
        load_as(values, row, VOPS_U8, count);
    else if (type == VOPS_U16)
        load_as(values, row, VOPS_U16, count);
    else
        memcpy(values, row, count * sizeof *values);
}

VOPS_INLINE void store_as(void *row, VopsSampleType type, const float *values, ptrdiff_t count,
                          float offset, int top)
{
    ptrdiff_t i = 0;
    for (; i + 4 <= count; i += 4)
        vops_store_samples(row, type, i, vld1q_f32(values + i) + offset, top, 4);
    for (; i < count; i++)
        vops_store_samples(row, type, i, vdupq_n_f32(values[i] + offset), top, 1);
}

void vops_store_row(void *row, VopsSampleType type, const float *values, ptrdiff_t count,
                    float offset, int top)
{
    if (type == VOPS_U8)
        store_as(row, VOPS_U8, values, count, offset, top);
    else if (type == VOPS_U16)
        store_as(row, VOPS_U16, values, count, offset, top);
    else
        store_as(row, VOPS_F32, values, count, offset, top);
}
