/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Steps of the engines in 16-bit arithmetic. A column is one vector. */
#pragma once

#include "resize/shuffle_avx2.h"
#include "resize/tiles.h"

/* Transposes the tile's blocks, whose rows are as unpacking 32 bytes leaves them: samples 0-7 and
 * 16-23 in one vector, and the rest in the next. The last block ends with the last sample. */
void vops_resize_words_to_columns(VopsResizeTile *tile);

/* From the tile's columns to its results, with the words of the whole axis. */
void vops_resize_words_across(VopsResizeTile *tile, const uint32_t *words);

/* The same at twice the cost, for long windows: it rounds only the sums, and not each product. */
void vops_resize_words_across_exactly(VopsResizeTile *tile, const uint32_t *words);

/* The last step of enlarge_avx2.c: from rows of its ring to count bytes, whose next row is a stride
 * further on. */
void vops_resize_words_down_avx512(const __m256i *const *rows, const uint32_t *words, int taps,
                                   int count, uint8_t *dst, ptrdiff_t stride);

/* Two vectors of words with so many fraction bits. */
VOPS_INLINE __m256i vops_round_to_bytes(const __m256i words[2], int bits)
{
    const __m256i to_levels = _mm256_set1_epi16((int16_t)(1 << (15 - bits)));
    return _mm256_packus_epi16(_mm256_mulhrs_epi16(words[0], to_levels),
                               _mm256_mulhrs_epi16(words[1], to_levels));
}
