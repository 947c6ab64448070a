/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Quarter turns with AVX2. */
#include "core/avx2.h"

typedef __m256i Bytes;

VOPS_INLINE Bytes load_lanes(const uint8_t *from, ptrdiff_t step)
{
    return vops_load_lanes(from, from + step);
}

VOPS_INLINE Bytes shuffle_lanes(Bytes bytes, __m128i order)
{
    return _mm256_shuffle_epi8(bytes, _mm256_broadcastsi128_si256(order));
}

VOPS_INLINE void interleave(Bytes a, Bytes b, int unit_bytes, Bytes *two)
{
    if (unit_bytes == 1) {
        two[0] = _mm256_unpacklo_epi8(a, b);
        two[1] = _mm256_unpackhi_epi8(a, b);
    } else if (unit_bytes == 2) {
        two[0] = _mm256_unpacklo_epi16(a, b);
        two[1] = _mm256_unpackhi_epi16(a, b);
    } else {
        two[0] = _mm256_unpacklo_epi32(a, b);
        two[1] = _mm256_unpackhi_epi32(a, b);
    }
}

VOPS_INLINE void store_pixels(uint8_t *to, Bytes pixels, int pixel_bytes)
{
    if (pixel_bytes != 3) {
        vops_store256(to, pixels);
        return;
    }
    const __m128i closing = _mm_setr_epi8(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0);
    const Bytes closed = _mm256_permutevar8x32_epi32(shuffle_lanes(pixels, closing),
                                                     _mm256_setr_epi32(0, 1, 2, 4, 5, 6, 0, 0));
    vops_store_part256(to, closed, 24);
}

#include "warp/turn_blocks.h"

/* Source rows that lie whole pages apart share one set of the first cache. With 4-byte pixels the
 * tiles of transpose-avx2 are then twice as fast. */
static bool suits(const void *job)
{
    const VopsWarpPlane *plane = job;
    return is_whole_turn(plane) && (plane->pixel_bytes != 4 || plane->src.stride % 4096 != 0);
}

const VopsWarpEngine vops_warp_turn_avx2 = {
    .base = {"warp/turn-avx2", VOPS_CPU_AVX2, suits},
    .bands = &TURNED_BANDS,
};
