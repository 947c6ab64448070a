/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The loop of the quads, a byte filter that only AVX-512 has. Include it after bytes_loops.h.
 *
 * One permute puts four columns' samples for each of 16 outputs side by side, whatever the
 * channels. One instruction then multiplies them by a row of the kernel and adds them to a 32-bit
 * sum. Each permute serves every row of output that reads its line.
 *
 * Each half of 64 outputs has two vectors of sums. The first takes outputs 0 to 7 and 16 to 23 of
 * the half, and the second the others, since that is the order in which packing takes them. */
#pragma once

#include "conv/bytes.h"
#include "core/avx512.h"

/* Sums that are kept as __m512i are copied before and after each multiplication. */
typedef int32_t QuadSum __attribute__((vector_size(sizeof(__m512i))));

typedef struct QuadSums {
    QuadSum at[CONV_QUADS_ROWS][2][2]; /* by row, half and vector */
} QuadSums;

VOPS_INLINE QuadSum add_dot(QuadSum sum, __m512i samples, const int8_t *weights)
{
    sum = (QuadSum)_mm512_dpbusd_epi32((__m512i)sum, samples, (__m512i)spread_four(weights));
    __asm__("" : "+v"(sum)); /* or the compiler reorders the sums until it runs out of registers */
    return sum;
}

VOPS_INLINE void add_quad(QuadSums *sums, const ConvQuads *quads, int index,
                          const uint8_t *const *lines, ptrdiff_t x, int height)
{
    const __m512i outputs = _mm512_mullo_epi32(
        _mm512_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7, 16, 17, 18, 19, 20, 21, 22, 23),
        _mm512_set1_epi32(0x01010101));
    const __m512i first = _mm512_add_epi8(outputs, (__m512i)spread_four(quads->columns[index]));
    const __m512i orders[2] = {first, _mm512_add_epi8(first, _mm512_set1_epi8(8))};
    __asm__(""
            : "+r"(x)
            : "r"(index)); /* or the compiler keeps all the lines' samples on the stack */
#pragma GCC unroll 12
    for (int line = 0; line < height + CONV_QUADS_ROWS - 1; line++)
#pragma GCC unroll 2
        for (int half = 0; half < 2; half++) {
            const __m512i window = vops_in_register(vops_load512(lines[line] + x + 32 * half));
#pragma GCC unroll 2
            for (int v = 0; v < 2; v++) {
                const __m512i samples = _mm512_permutexvar_epi8(orders[v], window);
#pragma GCC unroll 4
                for (int row = 0; row < CONV_QUADS_ROWS; row++)
                    if (row <= line && line - row < height)
                        sums->at[row][half][v] = add_dot(sums->at[row][half][v], samples,
                                                         quads->weights[index][line - row]);
            }
        }
}

typedef struct QuadEnding {
    __m512 scale, offset;
} QuadEnding;

VOPS_INLINE __m512i quad_results(QuadEnding ending, const QuadSums *sums, int row)
{
    const __m512i low_words =
        _mm512_add_epi32(_mm512_mullo_epi32(vops_count_32_bits(), _mm512_set1_epi32(0x40004)),
                         _mm512_set1_epi32(0x20000));
    __m512i words[2];
    for (int v = 0; v < 2; v++) {
        __m512i results[2];
        for (int half = 0; half < 2; half++)
            results[half] = (__m512i)_mm512_fmadd_ps((__m512)sums->at[row][half][v], ending.scale,
                                                     ending.offset);
        words[v] = _mm512_permutex2var_epi16(results[0], low_words, results[1]);
    }
    return _mm512_packus_epi16(words[0], words[1]);
}

VOPS_INLINE void slide_quads(const ConvQuads *restrict quads, uint8_t *const *restrict to,
                             const ConvLines *restrict given, int count, int height, int quad_count)
{
    const QuadEnding ending = {_mm512_set1_ps(quads->scale), _mm512_set1_ps(quads->offset)};
    for (ptrdiff_t x = 0; x < count; x += BYTES) {
        const uint8_t *const *lines =
            lines_at(given, x, BYTES, height + CONV_QUADS_ROWS - 1, CONV_QUADS_ROWS);
        QuadSums sums;
#pragma GCC unroll 16
        for (int i = 0; i < 4 * CONV_QUADS_ROWS; i++)
            sums.at[i / 4][i / 2 % 2][i % 2] = (QuadSum)spread_four(&quads->start);
#pragma GCC unroll 1
        for (int index = 0; index < quad_count; index++)
            add_quad(&sums, quads, index, lines, x, height);
#pragma GCC unroll 4
        for (int row = 0; row < CONV_QUADS_ROWS; row++) {
            const __m512i results = quad_results(ending, &sums, row);
            if (x + BYTES <= count)
                vops_store512(to[row] + x, results);
            else
                _mm512_mask_storeu_epi8(to[row] + x, vops_first_places(count - (int)x), results);
        }
    }
}

/* Each height is unrolled, and so is the single quad of a 3x3 kernel. */
static void quads(const ConvBytes *restrict bytes, uint8_t *const *restrict to,
                  const ConvLines *restrict given, int count)
{
    const ConvQuads *quads = &bytes->quads;
    if (quads->height == 3 && quads->count == 1)
        slide_quads(quads, to, given, count, 3, 1);
    else if (quads->height == 3)
        slide_quads(quads, to, given, count, 3, quads->count);
    else if (quads->height == 4)
        slide_quads(quads, to, given, count, 4, quads->count);
    else if (quads->height == 5)
        slide_quads(quads, to, given, count, 5, quads->count);
    else if (quads->height == 6)
        slide_quads(quads, to, given, count, 6, quads->count);
    else if (quads->height == 7)
        slide_quads(quads, to, given, count, 7, quads->count);
    else if (quads->height == 8)
        slide_quads(quads, to, given, count, 8, quads->count);
    else
        slide_quads(quads, to, given, count, CONV_MAX_PAIRS_SIDE, quads->count);
}

static const ConvByteLoops quad_loops = {BYTES, .direct = quads};
