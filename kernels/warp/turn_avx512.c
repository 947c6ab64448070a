/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Quarter turns with AVX-512. */
#include "core/avx512.h"

typedef __m512i Bytes;

VOPS_INLINE Bytes load_lanes(const uint8_t *from, ptrdiff_t step)
{
    return vops_load_quarters(from, from + step, from + 2 * step, from + 3 * step);
}

VOPS_INLINE Bytes shuffle_lanes(Bytes bytes, __m128i order)
{
    return _mm512_shuffle_epi8(bytes, _mm512_broadcast_i32x4(order));
}

VOPS_INLINE void interleave(Bytes a, Bytes b, int unit_bytes, Bytes *two)
{
    if (unit_bytes == 1) {
        two[0] = _mm512_unpacklo_epi8(a, b);
        two[1] = _mm512_unpackhi_epi8(a, b);
    } else if (unit_bytes == 2) {
        two[0] = _mm512_unpacklo_epi16(a, b);
        two[1] = _mm512_unpackhi_epi16(a, b);
    } else {
        two[0] = _mm512_unpacklo_epi32(a, b);
        two[1] = _mm512_unpackhi_epi32(a, b);
    }
}

VOPS_INLINE void store_pixels(uint8_t *to, Bytes pixels, int pixel_bytes)
{
    if (pixel_bytes != 3) {
        vops_store512(to, pixels);
        return;
    }
    const __m128i closing = _mm_setr_epi8(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0);
    const Bytes joining = _mm512_setr_epi32(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0);
    const Bytes closed = _mm512_permutexvar_epi32(joining, shuffle_lanes(pixels, closing));
    vops_store256(to, _mm512_castsi512_si256(closed));
    vops_store128(to + 32, _mm512_extracti32x4_epi32(closed, 2));
}

#include "warp/turn_blocks.h"

const VopsWarpEngine vops_warp_turn_avx512 = {
    .base = {"warp/turn-avx512", VOPS_CPU_AVX512, is_whole_turn},
    .bands = &TURNED_BANDS,
};
