/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Quads: four neighbouring samples of one channel, which share a 32-bit place of a vector. A vector
 * has 16 places, by quad and then by channel. A fourth channel of three is garbage. */
#pragma once

#include "core/avx512.h"
#include "roisum/table.h"

enum {
    VOPS_QUAD = 4
};

/* What is added up of each sample. None passes 16 bits, so a word's square is taken in halves. */
typedef enum VopsTerm {
    VOPS_TERM_BYTE,
    VOPS_TERM_BYTE_SQUARE,
    VOPS_TERM_WORD,
    VOPS_TERM_WORD_SQUARE_LOW,
    VOPS_TERM_WORD_SQUARE_HIGH,
} VopsTerm;

/* Which samples of a row go to each place: all four as bytes, and each two of them as words. */
typedef struct VopsQuadOrder {
    __m512i bytes, pairs[2];
    int samples; /* in a vector */
} VopsQuadOrder;

VOPS_INLINE int vops_term_sample_size(VopsTerm term)
{
    return term <= VOPS_TERM_BYTE_SQUARE ? 1 : 2;
}

VOPS_INLINE __m512i vops_quad_indices(int channels)
{
    const int lanes = vops_total_lanes(channels);
    uint8_t order[64];
#pragma GCC unroll 64
    for (int i = 0; i < 64; i++)
        order[i] =
            (i / VOPS_QUAD / lanes * VOPS_QUAD + i % VOPS_QUAD) * channels + i / VOPS_QUAD % lanes;
    return vops_load512(order);
}

VOPS_INLINE VopsQuadOrder vops_quad_order(int channels)
{
    VopsQuadOrder order = {.bytes = channels == 1   ? vops_quad_indices(1)
                                    : channels == 2 ? vops_quad_indices(2)
                                    : channels == 3 ? vops_quad_indices(3)
                                                    : vops_quad_indices(4),
                           .samples = channels == 3 ? 48 : 64};
    /* The permutes that take these ignore the high byte of each word. */
    const __m512i first_two = _mm512_set4_epi32(0x0D0D0C0C, 0x09090808, 0x05050404, 0x01010000);
    order.pairs[0] = _mm512_shuffle_epi8(order.bytes, first_two);
    order.pairs[1] = _mm512_shuffle_epi8(_mm512_srli_epi32(order.bytes, 16), first_two);
    return order;
}

/* A dot product with ones adds a quad of bytes up, and with fewer ones the first few of them. */
VOPS_INLINE __m512i vops_add_first_bytes(__m512i sums, __m512i quads, int count)
{
    return _mm512_dpbusd_epi32(sums, quads,
                               _mm512_set1_epi32(0x01010101 >> 8 * (VOPS_QUAD - count)));
}

/* The terms of the first or the second two samples of each quad, as words. */
VOPS_INLINE __m512i vops_load_pairs(const uint8_t *from, __mmask64 mask, __m512i order,
                                    VopsTerm term)
{
    if (term == VOPS_TERM_BYTE_SQUARE)
        return _mm512_maskz_permutexvar_epi8(0x5555555555555555, order,
                                             _mm512_maskz_loadu_epi8(mask, from));
    const __m512i words =
        _mm512_permutex2var_epi16(_mm512_maskz_loadu_epi16(mask, from), order,
                                  _mm512_maskz_loadu_epi16(_kshiftri_mask64(mask, 32), from + 64));
    if (term == VOPS_TERM_WORD_SQUARE_LOW)
        return _mm512_mullo_epi16(words, words);
    return term == VOPS_TERM_WORD_SQUARE_HIGH ? _mm512_mulhi_epu16(words, words) : words;
}

/* Adds the first n terms of each quad to firsts[n]. The mask has a bit for each sample. */
VOPS_INLINE void vops_add_firsts(__m512i firsts[VOPS_QUAD + 1], const uint8_t *from, __mmask64 mask,
                                 const VopsQuadOrder *order, VopsTerm term)
{
    if (term == VOPS_TERM_BYTE) {
        const __m512i quads =
            _mm512_permutexvar_epi8(order->bytes, _mm512_maskz_loadu_epi8(mask, from));
        for (int count = 1; count <= VOPS_QUAD; count++)
            firsts[count] = vops_add_first_bytes(firsts[count], quads, count);
        return;
    }
    __m512i before = _mm512_setzero_si512();
    for (int half = 0; half < 2; half++) {
        const __m512i pairs = vops_load_pairs(from, mask, order->pairs[half], term);
        const __m512i first = _mm512_and_si512(pairs, _mm512_set1_epi32(UINT16_MAX));
        const bool squares = term == VOPS_TERM_BYTE_SQUARE;
        const __m512i one =
            _mm512_add_epi32(before, squares ? _mm512_madd_epi16(first, first) : first);
        before = squares ? _mm512_add_epi32(before, _mm512_madd_epi16(pairs, pairs))
                         : _mm512_add_epi32(one, _mm512_srli_epi32(pairs, 16));
        firsts[2 * half + 1] = _mm512_add_epi32(firsts[2 * half + 1], one);
        firsts[2 * half + 2] = _mm512_add_epi32(firsts[2 * half + 2], before);
    }
}

VOPS_INLINE __m512i vops_widen_half(__m512i places, int half)
{
    return _mm512_cvtepu32_epi64(half ? _mm512_extracti64x4_epi64(places, 1)
                                      : _mm512_castsi512_si256(places));
}

/* Adds up the 64-bit lanes of each channel. The totals are the first `lanes` of the result. */
VOPS_INLINE __m256i vops_fold_channels(__m512i sums, int lanes)
{
    __m256i folded =
        _mm256_add_epi64(_mm512_castsi512_si256(sums), _mm512_extracti64x4_epi64(sums, 1));
    if (lanes <= 2)
        folded = _mm256_add_epi64(folded, _mm256_permute2x128_si256(folded, folded, 1));
    return lanes == 1 ? _mm256_add_epi64(folded, _mm256_shuffle_epi32(folded, 0x4E)) : folded;
}
