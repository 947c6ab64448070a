/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Vector helpers that the operations share. Only for files in avx512_sources.
 * Nothing here needs alignment, and nothing touches a byte outside its mask. */
#pragma once

#include "core/avx2.h"

VOPS_INLINE __m512i vops_load512(const void *from)
{
    return _mm512_loadu_si512(from);
}

VOPS_INLINE void vops_store512(void *to, __m512i bytes)
{
    _mm512_storeu_si512(to, bytes);
}

/* A mask of the first count places, for any count. */
VOPS_INLINE uint64_t vops_first_places(int count)
{
    return _bzhi_u64(UINT64_MAX, vops_clamp(count, 0, 64));
}

VOPS_INLINE __m512i vops_load_halves(const void *low, const void *high)
{
    return _mm512_inserti64x4(_mm512_castsi256_si512(vops_load256(low)), vops_load256(high), 1);
}

/* 16 bytes from each of four places. */
VOPS_INLINE __m512i vops_load_quarters(const void *a, const void *b, const void *c, const void *d)
{
    __m512i bytes = _mm512_castsi128_si512(vops_load128(a));
    bytes = _mm512_inserti32x4(bytes, vops_load128(b), 1);
    bytes = _mm512_inserti32x4(bytes, vops_load128(c), 2);
    return _mm512_inserti32x4(bytes, vops_load128(d), 3);
}

VOPS_INLINE void vops_store_quarters(uint8_t *to, ptrdiff_t stride, __m512i rows)
{
    vops_store128(to, _mm512_castsi512_si128(rows));
    vops_store128(to + stride, _mm512_extracti32x4_epi32(rows, 1));
    vops_store128(to + 2 * stride, _mm512_extracti32x4_epi32(rows, 2));
    vops_store128(to + 3 * stride, _mm512_extracti32x4_epi32(rows, 3));
}

/* Each 32-bit place holds its own number. */
VOPS_INLINE __m512i vops_count_32_bits(void)
{
    return _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15);
}

/* Quarter j of vector i changes places with quarter i of vector j. */
VOPS_INLINE void vops_transpose_quarters(__m512i vectors[4])
{
    const __m512i low01 = _mm512_shuffle_i32x4(vectors[0], vectors[1], _MM_SHUFFLE(1, 0, 1, 0));
    const __m512i high01 = _mm512_shuffle_i32x4(vectors[0], vectors[1], _MM_SHUFFLE(3, 2, 3, 2));
    const __m512i low23 = _mm512_shuffle_i32x4(vectors[2], vectors[3], _MM_SHUFFLE(1, 0, 1, 0));
    const __m512i high23 = _mm512_shuffle_i32x4(vectors[2], vectors[3], _MM_SHUFFLE(3, 2, 3, 2));
    vectors[0] = _mm512_shuffle_i32x4(low01, low23, _MM_SHUFFLE(2, 0, 2, 0));
    vectors[1] = _mm512_shuffle_i32x4(low01, low23, _MM_SHUFFLE(3, 1, 3, 1));
    vectors[2] = _mm512_shuffle_i32x4(high01, high23, _MM_SHUFFLE(2, 0, 2, 0));
    vectors[3] = _mm512_shuffle_i32x4(high01, high23, _MM_SHUFFLE(3, 1, 3, 1));
}

/* Keeps the compiler from folding a load into each of the instructions that use it. */
VOPS_INLINE __m512i vops_in_register(__m512i bytes)
{
    __asm__("" : "+v"(bytes));
    return bytes;
}
