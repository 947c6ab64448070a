/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The transform on vectors of eight floats. */
#include "conv/dsp.h"
#include "core/avx2.h"

typedef __m256 Lanes;

enum {
    LANES = 8
};

VOPS_INLINE Lanes lanes_splat(float value)
{
    return _mm256_set1_ps(value);
}

VOPS_INLINE Lanes lanes_add_product(Lanes a, Lanes b, Lanes c)
{
    return _mm256_fmadd_ps(a, b, c);
}

VOPS_INLINE Lanes lanes_sub_product(Lanes a, Lanes b, Lanes c)
{
    return _mm256_fnmadd_ps(a, b, c);
}

VOPS_INLINE Lanes lanes_load(const float *from)
{
    return _mm256_load_ps(from);
}

VOPS_INLINE void lanes_store(float *to, Lanes values)
{
    _mm256_store_ps(to, values);
}

/* Loads and stores move the halves at no cost in shuffles. */
VOPS_INLINE void lanes_load4(Lanes values[4], const float *from)
{
    for (int j = 0; j < 4; j++) {
        const float *low = from + j / 2 * 16 + j % 2 * 4;
        values[j] = _mm256_loadu2_m128(low + 8, low);
    }
}

VOPS_INLINE void lanes_store4(float *to, const Lanes values[4])
{
    for (int j = 0; j < 4; j++) {
        float *low = to + j / 2 * 16 + j % 2 * 4;
        _mm256_storeu2_m128(low + 8, low, values[j]);
    }
}

VOPS_INLINE void lanes_transpose(Lanes values[4])
{
    vops_transpose_4x4_lanes(values);
}

#include "conv/fft_transform.h"

void vops_conv_transform_avx2(const ConvTransform *job)
{
    transform_block(job, 0, 0);
}
