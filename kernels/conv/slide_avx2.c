/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sliding dot products in AVX2. A row of a block is three vectors. */
#include "conv/dsp.h"
#include "core/avx2.h"

typedef __m256 Lanes;

enum {
    BLOCK_BYTES = CONV_BLOCK_BYTES
};

VOPS_INLINE Lanes lanes_spread(const float *value)
{
    return _mm256_broadcast_ss(value);
}

VOPS_INLINE Lanes lanes_load(const void *from)
{
    return _mm256_loadu_ps(from);
}

VOPS_INLINE void lanes_store(void *to, Lanes values)
{
    _mm256_storeu_ps(to, values);
}

/* Or the compiler folds a load into each of its three multiplications, and regroups the integer
 * sums until it runs out of registers. */
VOPS_INLINE Lanes in_register(Lanes values)
{
    __asm__("" : "+x"(values));
    return values;
}

VOPS_INLINE __m256 multiply_add(__m256 samples, __m256 weight, __m256 sum, bool fixed)
{
    if (!fixed)
        return _mm256_fmadd_ps(samples, weight, sum);
    const __m256i product =
        _mm256_mulhrs_epi16(_mm256_castps_si256(samples), _mm256_castps_si256(weight));
    return _mm256_castsi256_ps(_mm256_add_epi16(_mm256_castps_si256(sum), product));
}

VOPS_INLINE void store_bytes(uint8_t *to, const __m256 sums[3], int16_t offset, int shift)
{
    __m256i words[3];
    for (int v = 0; v < 3; v++)
        words[v] = _mm256_sra_epi16(
            _mm256_adds_epi16(_mm256_castps_si256(sums[v]), _mm256_set1_epi16(offset)),
            _mm_cvtsi32_si128(shift));
    /* Packing works within lanes, which leaves the middle quarters swapped. */
    const __m256i first = _mm256_packus_epi16(words[0], words[1]);
    const __m256i last = _mm256_packus_epi16(words[2], words[2]);
    vops_store256(to, _mm256_permute4x64_epi64(first, 0xd8));
    vops_store128(to + 32, _mm256_castsi256_si128(_mm256_permute4x64_epi64(last, 0xd8)));
}

#include "conv/slide_blocks.h"

void vops_conv_slide_avx2(const ConvSlide *slide)
{
    slide_any(slide);
}
