/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the two halves of the float engine share. */
#pragma once

#include "core/avx2.h"
#include "resize/tiles.h"

typedef struct Column {
    __m256 halves[2];
} Column;

/* Transposes eight vectors that lie step vectors apart. Loading by lanes does the part that
 * crosses them. */
VOPS_INLINE void vops_load_transposed(const __m256 *from, int step, __m256 vectors[8])
{
    for (int i = 0; i < 8; i++) {
        const __m128 *low = (const __m128 *)(from + i % 4 * step) + i / 4;
        vectors[i] = _mm256_castsi256_ps(vops_load_lanes(low, low + 8 * step));
    }
    vops_transpose_4x4_lanes(vectors);
    vops_transpose_4x4_lanes(vectors + 4);
}

/* Stores the tile's results. Converted outputs need room for a piece's columns in its spare. */
void vops_resize_float_store(VopsResizeTile *tile);
