/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The byte filters in AVX2. */
#include <string.h>

#include "conv/bytes.h"
#include "core/avx2.h"

typedef uint16_t Words __attribute__((vector_size(sizeof(__m256i))));

typedef struct Pairs {
    __m256i halves[2];
} Pairs;

enum {
    WIDE = 1,
    DOWN_ROWS = 2,
    PAIR_BIAS = 0,
};

VOPS_INLINE Words in_register(Words words)
{
    __asm__("" : "+x"(words));
    return words;
}

VOPS_INLINE Words spread_four(const void *from)
{
    int32_t four;
    memcpy(&four, from, sizeof four);
    return (Words)_mm256_set1_epi32(four);
}

VOPS_INLINE Words scale(Words words, Words factor)
{
    return (Words)_mm256_mulhrs_epi16((__m256i)words, (__m256i)factor);
}

VOPS_INLINE Pairs pair_up(Words a, Words b)
{
    return (Pairs){{_mm256_unpacklo_epi8((__m256i)a, (__m256i)b),
                    _mm256_unpackhi_epi8((__m256i)a, (__m256i)b)}};
}

VOPS_INLINE Words add_products(Words sums, Pairs samples, int half, const int8_t *weights)
{
    return sums + (Words)_mm256_maddubs_epi16(samples.halves[half], (__m256i)spread_four(weights));
}

VOPS_INLINE Words add_bytes(Words a, Words b, int half)
{
    return (Words)_mm256_maddubs_epi16(pair_up(a, b).halves[half], _mm256_set1_epi8(64));
}

VOPS_INLINE Words finish(Words totals, Words offset, int shift)
{
    return (Words)_mm256_sra_epi16(_mm256_adds_epi16((__m256i)totals, (__m256i)offset),
                                   _mm_cvtsi32_si128(shift));
}

VOPS_INLINE Words narrow(Words low, Words high)
{
    return (Words)_mm256_packus_epi16((__m256i)low, (__m256i)high);
}

VOPS_INLINE Words widen(const uint8_t *from)
{
    return (Words)_mm256_cvtepu8_epi16(vops_load128(from));
}

VOPS_INLINE Words in_order(Words bytes)
{
    return (Words)_mm256_permute4x64_epi64((__m256i)bytes, 0xd8);
}

VOPS_INLINE Words narrow_wide(const Words ints[4])
{
    const __m256i order = _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7);
    const Words low = (Words)_mm256_packs_epi32((__m256i)ints[0], (__m256i)ints[1]);
    const Words high = (Words)_mm256_packs_epi32((__m256i)ints[2], (__m256i)ints[3]);
    return (Words)_mm256_permutevar8x32_epi32((__m256i)narrow(low, high), order);
}

VOPS_INLINE Words shuffle(Words bytes, Words places)
{
    return (Words)_mm256_shuffle_epi8((__m256i)bytes, (__m256i)places);
}

VOPS_INLINE Words lanes_up(Words words, int count)
{
    return count == 1 ? (Words)_mm256_permute2x128_si256((__m256i)words, (__m256i)words, 0x08)
                      : (Words){0};
}

VOPS_INLINE Words last_lane(Words words)
{
    return (Words)_mm256_permute2x128_si256((__m256i)words, (__m256i)words, 0x11);
}

#include "conv/bytes_loops.h"

const VopsConvEngine vops_conv_box_avx2 = {{"conv/box-avx2", VOPS_CPU_AVX2, vops_conv_suits_box},
                                           .bytes = &loops};
const VopsConvEngine vops_conv_symmetric_avx2 = {
    {"conv/symmetric-avx2", VOPS_CPU_AVX2, vops_conv_suits_symmetric}, .bytes = &loops};
const VopsConvEngine vops_conv_pairs_avx2 = {
    {"conv/pairs-avx2", VOPS_CPU_AVX2, vops_conv_suits_pairs}, .bytes = &loops};
