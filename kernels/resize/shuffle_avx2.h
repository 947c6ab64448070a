/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Rearranging bytes and words, for more than one engine. */
#pragma once

#include "core/avx2.h"

/* A load that the compiler will not repeat for each instruction that uses it. */
VOPS_INLINE __m256i vops_load_once(const void *from)
{
    return _mm256_lddqu_si256((const __m256i *)from);
}

VOPS_INLINE __m256i vops_broadcast_pair(uint32_t words)
{
    return _mm256_set1_epi32((int)words);
}

/* 32 bytes of each of two rows as pairs of words. Vector i has the four samples from 4i on in its
 * first lane, and from 16 + 4i in its second. */
VOPS_INLINE void vops_pair_bytes(const uint8_t *upper, const uint8_t *lower, __m256i pairs[4])
{
    const __m256i a = vops_load_once(upper), b = vops_load_once(lower);
    const __m256i halves[2] = {_mm256_unpacklo_epi8(a, b), _mm256_unpackhi_epi8(a, b)};
    for (int i = 0; i < 2; i++) {
        pairs[2 * i] = _mm256_unpacklo_epi8(halves[i], _mm256_setzero_si256());
        pairs[2 * i + 1] = _mm256_unpackhi_epi8(halves[i], _mm256_setzero_si256());
    }
}

/* Riffles the first half of the vectors with the second, rounds times. Each round rotates the bits
 * of an element's number (its vector, then its place) left by one, so log2(n) rounds transpose an
 * n x n matrix. size is that of an element: 1 or 2 bytes. Give all three as constants. */
VOPS_INLINE void vops_riffle(__m256i *vectors, int count, int size, int rounds)
{
#pragma GCC unroll 4
    for (int round = 0; round < rounds; round++) {
        __m256i mixed[16];
#pragma GCC unroll 8
        for (int i = 0; i < count / 2; i++) {
            const __m256i a = vectors[i], b = vectors[i + count / 2];
            mixed[2 * i] = size == 1 ? _mm256_unpacklo_epi8(a, b) : _mm256_unpacklo_epi16(a, b);
            mixed[2 * i + 1] = size == 1 ? _mm256_unpackhi_epi8(a, b) : _mm256_unpackhi_epi16(a, b);
        }
#pragma GCC unroll 16
        for (int i = 0; i < count; i++)
            vectors[i] = mixed[i];
    }
}

/* Rounds 16 floats half up. They must fit 32 bits, and packing then saturates them. */
VOPS_INLINE __m256i vops_round_to_words(const __m256 values[2], int top)
{
    __m256i halves[2];
    for (int i = 0; i < 2; i++)
        halves[i] = _mm256_cvttps_epi32(_mm256_add_ps(values[i], _mm256_set1_ps(0.5F)));
    const __m256i words = _mm256_permute4x64_epi64(_mm256_packus_epi32(halves[0], halves[1]),
                                                   _MM_SHUFFLE(3, 1, 2, 0));
    return _mm256_min_epu16(words, _mm256_set1_epi16((int16_t)top));
}

/* Each four-word pixel's alpha, in all four of its places. */
VOPS_INLINE __m256i vops_spread_alpha(__m256i words, int alpha)
{
    const __m256i first = _mm256_setr_epi64x(0x0100010001000100, 0x0908090809080908,
                                             0x0100010001000100, 0x0908090809080908);
    return _mm256_shuffle_epi8(words, _mm256_add_epi8(first, _mm256_set1_epi8((char)(2 * alpha))));
}

/* Four-word pixels times their alpha, and the alpha itself times 255. */
VOPS_INLINE __m256i vops_times_alpha(__m256i words, int alpha)
{
    const __m256i opaque = _mm256_set1_epi64x((int64_t)255 << 16 * alpha);
    return _mm256_mullo_epi16(_mm256_or_si256(words, opaque), vops_spread_alpha(words, alpha));
}
