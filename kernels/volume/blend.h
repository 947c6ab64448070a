/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Blending slices, for any instruction set. Each loop is simple enough for the compiler to turn it
 * into vectors of the width that the including file is built for. */
#pragma once

#include "volume/plan.h"

enum {
    BLEND_BLOCK = 1024, /* samples, whose sums stay in the first cache */
    BLEND_BATCH = 128,  /* slices; summing in batches keeps the rounding of a long window small */
};

VOPS_INLINE float sample_at(const uint8_t *slice, VopsSampleType type, size_t index)
{
    return type == VOPS_U8    ? (float)slice[index]
           : type == VOPS_U16 ? (float)((const uint16_t *)slice)[index]
                              : ((const float *)slice)[index];
}

/* Sums count samples of the slices [begin, end), from the sample at offset on. */
VOPS_INLINE void sum_slices(const VopsVolumeBlend *blend, VopsSampleType type, int begin, int end,
                            size_t offset, size_t count, float *restrict sums)
{
    const uint8_t *start = blend->first + offset * vops_type_size(type);
    const uint8_t *first = start + begin * blend->step;
    const float weight = (float)blend->weights[begin];
    if (end - begin == 1) {
        for (size_t i = 0; i < count; i++)
            sums[i] = weight * sample_at(first, type, i);
        return;
    }
    const uint8_t *second = first + blend->step;
    const float second_weight = (float)blend->weights[begin + 1];
    for (size_t i = 0; i < count; i++)
        sums[i] = weight * sample_at(first, type, i) + second_weight * sample_at(second, type, i);
    for (int k = begin + 2; k < end; k++) {
        const uint8_t *next = start + k * blend->step;
        const float next_weight = (float)blend->weights[k];
        for (size_t i = 0; i < count; i++)
            sums[i] += next_weight * sample_at(next, type, i);
    }
}

static void sum_batch(const VopsVolumeBlend *blend, int begin, size_t offset, size_t count,
                      float *sums)
{
    const int end = vops_min(begin + BLEND_BATCH, blend->count);
    if (blend->type == VOPS_U8)
        sum_slices(blend, VOPS_U8, begin, end, offset, count, sums);
    else if (blend->type == VOPS_U16)
        sum_slices(blend, VOPS_U16, begin, end, offset, count, sums);
    else
        sum_slices(blend, VOPS_F32, begin, end, offset, count, sums);
}

/* No weight is negative, so only round-off can take a sum out of the range, and only upwards. */
static void round_sums(const float *restrict sums, size_t count, VopsSampleType type,
                       void *restrict dst)
{
    if (type == VOPS_U8)
        for (size_t i = 0; i < count; i++)
            ((uint8_t *)dst)[i] = (uint8_t)vops_min((int)(sums[i] + 0.5F), UINT8_MAX);
    else
        for (size_t i = 0; i < count; i++)
            ((uint16_t *)dst)[i] = (uint16_t)vops_min((int)(sums[i] + 0.5F), UINT16_MAX);
}

static void blend_slices(const VopsVolumeBlend *blend, VopsSampleType type, void *dst)
{
    _Alignas(64) float unrounded[BLEND_BLOCK], batch[BLEND_BLOCK];
    for (size_t offset = 0; offset < blend->samples; offset += BLEND_BLOCK) {
        const size_t left = blend->samples - offset;
        const size_t count = left < BLEND_BLOCK ? left : BLEND_BLOCK;
        float *sums = type == VOPS_F32 ? (float *)dst + offset : unrounded;
        sum_batch(blend, 0, offset, count, sums);
        for (int begin = BLEND_BATCH; begin < blend->count; begin += BLEND_BATCH) {
            sum_batch(blend, begin, offset, count, batch);
            for (size_t i = 0; i < count; i++)
                sums[i] += batch[i];
        }
        if (type != VOPS_F32)
            round_sums(sums, count, type, (uint8_t *)dst + offset * vops_type_size(type));
    }
}
