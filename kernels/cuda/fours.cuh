/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads four neighbouring samples in one load, and turns samples into floats.
 *
 * A GPU's conversion unit is slow. Under the exponent of 2^23, the bits of an integer sample are
 * the float 2^23 + sample, so one permutation and one subtraction convert it. */
#pragma once

#include "cuda/kernel.cuh"

template <typename T> struct alignas(4 * sizeof(T)) Four {
    T at[4];
};

/* Sample i of a word of 8-bit or 16-bit samples. */
template <typename T> VOPS_DEVICE_INLINE float vops_word_sample(uint32_t word, int i)
{
    const uint32_t selector = sizeof(T) == 1 ? 0x7440 + i : i ? 0x7432 : 0x7410;
    return __uint_as_float(__byte_perm(word, 0x4B000000, selector)) - 0x1p23F;
}

/* from is in global memory, and is aligned to the four samples. */
VOPS_DEVICE_INLINE Four<float> vops_load_four(const uint8_t *from)
{
    const uint32_t word = __ldg(reinterpret_cast<const uint32_t *>(from));
    return {{vops_word_sample<uint8_t>(word, 0), vops_word_sample<uint8_t>(word, 1),
             vops_word_sample<uint8_t>(word, 2), vops_word_sample<uint8_t>(word, 3)}};
}

VOPS_DEVICE_INLINE Four<float> vops_load_four(const uint16_t *from)
{
    const uint2 words = __ldg(reinterpret_cast<const uint2 *>(from));
    return {{vops_word_sample<uint16_t>(words.x, 0), vops_word_sample<uint16_t>(words.x, 1),
             vops_word_sample<uint16_t>(words.y, 0), vops_word_sample<uint16_t>(words.y, 1)}};
}

VOPS_DEVICE_INLINE Four<float> vops_load_four(const float *from)
{
    const float4 samples = __ldg(reinterpret_cast<const float4 *>(from));
    return {{samples.x, samples.y, samples.z, samples.w}};
}
