/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The transform on vectors of sixteen floats. */
#include "conv/dsp.h"
#include "core/avx512.h"

typedef __m512 Lanes;

enum {
    LANES = 16
};

VOPS_INLINE Lanes lanes_splat(float value)
{
    return _mm512_set1_ps(value);
}

VOPS_INLINE Lanes lanes_add_product(Lanes a, Lanes b, Lanes c)
{
    return _mm512_fmadd_ps(a, b, c);
}

VOPS_INLINE Lanes lanes_sub_product(Lanes a, Lanes b, Lanes c)
{
    return _mm512_fnmadd_ps(a, b, c);
}

VOPS_INLINE Lanes lanes_load(const float *from)
{
    return _mm512_load_ps(from);
}

VOPS_INLINE void lanes_store(float *to, Lanes values)
{
    _mm512_store_ps(to, values);
}

VOPS_INLINE void lanes_load4(Lanes values[4], const float *from)
{
    __m512i vectors[4];
    for (int j = 0; j < 4; j++)
        vectors[j] = _mm512_load_si512(from + j * LANES);
    vops_transpose_quarters(vectors);
    for (int j = 0; j < 4; j++)
        values[j] = (Lanes)vectors[j];
}

VOPS_INLINE void lanes_store4(float *to, const Lanes values[4])
{
    __m512i vectors[4];
    for (int j = 0; j < 4; j++)
        vectors[j] = (__m512i)values[j];
    vops_transpose_quarters(vectors);
    for (int j = 0; j < 4; j++)
        _mm512_store_si512(to + j * LANES, vectors[j]);
}

VOPS_INLINE void lanes_transpose(Lanes values[4])
{
    const Lanes low[2] = {_mm512_unpacklo_ps(values[0], values[1]),
                          _mm512_unpacklo_ps(values[2], values[3])};
    const Lanes high[2] = {_mm512_unpackhi_ps(values[0], values[1]),
                           _mm512_unpackhi_ps(values[2], values[3])};
    for (int half = 0; half < 2; half++) {
        const Lanes *pairs = half ? high : low;
        values[2 * half] = _mm512_shuffle_ps(pairs[0], pairs[1], _MM_SHUFFLE(1, 0, 1, 0));
        values[2 * half + 1] = _mm512_shuffle_ps(pairs[0], pairs[1], _MM_SHUFFLE(3, 2, 3, 2));
    }
}

#include "conv/fft_transform.h"

void vops_conv_transform_avx512(const ConvTransform *job)
{
    transform_block(job, 0, 0);
}
