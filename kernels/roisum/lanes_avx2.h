/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Arithmetic on a vector of a table's lanes. Give the kind of lanes as a constant. */
#pragma once

#include "core/avx2.h"
#include "roisum/table.h"

/* Groups of planes and pixels of up to four channels are scanned as their rows are added, so their
 * columns hold the scan. This gives the vectors in its period, and 0 for a table that has plain
 * columns. */
VOPS_INLINE int vops_fused_vectors(const VopsTable *table)
{
    if (table->planes > 1)
        return table->channels / 4;
    if (table->channels > 4)
        return 0;
    /* Adding doubles takes some cycles, in which three sums can be under way. */
    return table->channels == 3 || table->lanes == VOPS_LANES_F64 ? 3 : 1;
}

VOPS_INLINE __m256i vops_lanes_add(__m256i a, __m256i b, VopsLanes lanes)
{
    if (lanes == VOPS_LANES_F64)
        return _mm256_castpd_si256(_mm256_add_pd(_mm256_castsi256_pd(a), _mm256_castsi256_pd(b)));
    return lanes == VOPS_LANES_U32 ? _mm256_add_epi32(a, b) : _mm256_add_epi64(a, b);
}

VOPS_INLINE __m256i vops_lanes_sub(__m256i a, __m256i b, VopsLanes lanes)
{
    if (lanes == VOPS_LANES_F64)
        return _mm256_castpd_si256(_mm256_sub_pd(_mm256_castsi256_pd(a), _mm256_castsi256_pd(b)));
    return lanes == VOPS_LANES_U32 ? _mm256_sub_epi32(a, b) : _mm256_sub_epi64(a, b);
}

/* For some rows that are read side by side, and have come so far. The CPU does not foresee the jump
 * to the next rows, and fetching all of those would push the table out of the L1 cache. */
VOPS_INLINE void vops_prefetch_along(const uint8_t *from, ptrdiff_t stride, int rows, int at,
                                     int bytes)
{
    /* Fewer rows take longer for each byte, as their stores are the same. */
    const int ahead = at + vops_min(bytes, vops_min(768 * rows, 2048));
    const ptrdiff_t offset = ahead < bytes ? ahead : ahead - bytes + rows * stride;
    for (int y = 0; y < rows; y++)
        vops_prefetch(from, y * stride + offset);
}
