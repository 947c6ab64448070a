/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The byte filters in AVX-512. */
#include <string.h>

#include "conv/bytes.h"
#include "core/avx512.h"

typedef uint16_t Words __attribute__((vector_size(sizeof(__m512i))));

typedef struct Pairs {
    __m512i halves[2];
} Pairs;

enum {
    WIDE = 2,
    DOWN_ROWS = 4,
    PAIR_BIAS = 0,
};

VOPS_INLINE Words in_register(Words words)
{
    return (Words)vops_in_register((__m512i)words);
}

VOPS_INLINE Words spread_four(const void *from)
{
    int32_t four;
    memcpy(&four, from, sizeof four);
    return (Words)_mm512_set1_epi32(four);
}

VOPS_INLINE Words scale(Words words, Words factor)
{
    return (Words)_mm512_mulhrs_epi16((__m512i)words, (__m512i)factor);
}

VOPS_INLINE Pairs pair_up(Words a, Words b)
{
    return (Pairs){{_mm512_unpacklo_epi8((__m512i)a, (__m512i)b),
                    _mm512_unpackhi_epi8((__m512i)a, (__m512i)b)}};
}

VOPS_INLINE Words add_products(Words sums, Pairs samples, int half, const int8_t *weights)
{
    return sums + (Words)_mm512_maddubs_epi16(samples.halves[half], (__m512i)spread_four(weights));
}

VOPS_INLINE Words add_bytes(Words a, Words b, int half)
{
    return (Words)_mm512_maddubs_epi16(pair_up(a, b).halves[half], _mm512_set1_epi8(64));
}

VOPS_INLINE Words finish(Words totals, Words offset, int shift)
{
    return (Words)_mm512_sra_epi16(_mm512_adds_epi16((__m512i)totals, (__m512i)offset),
                                   _mm_cvtsi32_si128(shift));
}

VOPS_INLINE Words narrow(Words low, Words high)
{
    return (Words)_mm512_packus_epi16((__m512i)low, (__m512i)high);
}

VOPS_INLINE Words widen(const uint8_t *from)
{
    return (Words)_mm512_cvtepu8_epi16(vops_load256(from));
}

VOPS_INLINE Words in_order(Words bytes)
{
    return (Words)_mm512_permutexvar_epi64(_mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7),
                                           (__m512i)bytes);
}

VOPS_INLINE Words narrow_wide(const Words ints[4])
{
    const __m512i order = _mm512_setr_epi32(0, 4, 8, 12, 1, 5, 9, 13, 2, 6, 10, 14, 3, 7, 11, 15);
    const Words low = (Words)_mm512_packs_epi32((__m512i)ints[0], (__m512i)ints[1]);
    const Words high = (Words)_mm512_packs_epi32((__m512i)ints[2], (__m512i)ints[3]);
    return (Words)_mm512_permutexvar_epi32(order, (__m512i)narrow(low, high));
}

VOPS_INLINE Words shuffle(Words bytes, Words places)
{
    return (Words)_mm512_shuffle_epi8((__m512i)bytes, (__m512i)places);
}

VOPS_INLINE Words lanes_up(Words words, int count)
{
    const __m512i zero = _mm512_setzero_si512();
    return (Words)(count == 1 ? _mm512_alignr_epi32((__m512i)words, zero, 12)
                              : _mm512_alignr_epi32((__m512i)words, zero, 8));
}

VOPS_INLINE Words last_lane(Words words)
{
    return (Words)_mm512_shuffle_i32x4((__m512i)words, (__m512i)words, 0xff);
}

#include "conv/bytes_loops.h"
#include "conv/quads_avx512.h"

const VopsConvEngine vops_conv_box_avx512 = {
    {"conv/box-avx512", VOPS_CPU_AVX512, vops_conv_suits_box}, .bytes = &loops};
const VopsConvEngine vops_conv_symmetric_avx512 = {
    {"conv/symmetric-avx512", VOPS_CPU_AVX512, vops_conv_suits_symmetric}, .bytes = &loops};
const VopsConvEngine vops_conv_pairs_avx512 = {
    {"conv/pairs-avx512", VOPS_CPU_AVX512, vops_conv_suits_pairs}, .bytes = &loops};
const VopsConvEngine vops_conv_quads_avx512 = {
    {"conv/quads-avx512", VOPS_CPU_AVX512, vops_conv_suits_quads}, .bytes = &quad_loops};
