/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Nearest sampling of bytes with a constant border, as a mask needs it. There is so little to do
 * for each pixel that reading the map takes most of the time. So this goes along whole rows and not
 * in tiles, and fetches the pixels while the next part of the map is on its way. */
#include "core/avx2.h"
#include "remap/plan.h"

enum {
    GROUP = 8,
    STRETCH = 64, /* pixels, each with a bit in a word */
    PREFETCH_BYTES = 2048,
};

/* Writes where each pixel of a group lies in the source, or 0 if it lies outside. Gives a bit for
 * each one that lies inside. NaN and huge values become INT32_MIN, which is outside too. */
VOPS_INLINE uint64_t locate_group(const VopsPlane *src, const float *from, int32_t *offsets)
{
    vops_prefetch(from, PREFETCH_BYTES);
    const __m256 first = _mm256_castsi256_ps(vops_load_lanes(from, from + 8));
    const __m256 second = _mm256_castsi256_ps(vops_load_lanes(from + 4, from + 12));
    const __m256i x = _mm256_cvtps_epi32(_mm256_shuffle_ps(first, second, _MM_SHUFFLE(2, 0, 2, 0)));
    const __m256i y = _mm256_cvtps_epi32(_mm256_shuffle_ps(first, second, _MM_SHUFFLE(3, 1, 3, 1)));
    const __m256i inside =
        _mm256_cmpeq_epi32(x, _mm256_min_epu32(x, _mm256_set1_epi32(src->width - 1))) &
        _mm256_cmpeq_epi32(y, _mm256_min_epu32(y, _mm256_set1_epi32(src->height - 1)));
    const __m256i row = _mm256_mullo_epi32(y, _mm256_set1_epi32((int)src->stride));
    vops_store256(offsets, _mm256_add_epi32(row, x) & inside);
    return _mm256_movemask_ps(_mm256_castsi256_ps(inside));
}

VOPS_INLINE void remap_stretch(const VopsPlane *src, uint8_t fill, const float *from, uint8_t *to)
{
    int32_t offsets[STRETCH];
    uint64_t inside = 0;
#pragma GCC unroll 8
    for (int i = 0; i < STRETCH; i += GROUP)
        inside |= locate_group(src, from + 2 * i, offsets + i) << i;
    if (!inside) {
        memset(to, fill, STRETCH);
        return;
    }
    /* Or GCC would take the offsets out of the vectors one by one, which is slower. */
    const volatile int32_t *stored = offsets;
#pragma GCC unroll 16
    for (int i = 0; i < STRETCH; i++)
        to[i] = src->data[stored[i]];
    for (uint64_t outside = ~inside; outside; outside &= outside - 1)
        to[_tzcnt_u64(outside)] = fill;
}

/* The last stretch of a row overlaps the one before it. */
static void remap_band(const VopsRemapItem *item, int y0, int y1, void *scratch)
{
    (void)scratch;
    for (int y = y0; y < y1; y++) {
        for (int index = 0; index < item->planes; index++) {
            const VopsWarpPlane plane = vops_remap_plane(item, index);
            const float *map = vops_remap_row(item, y);
            uint8_t *out = vops_plane_row(&plane.dst, y);
            for (int next = 0; next < plane.dst.width; next += STRETCH) {
                const int x = vops_min(next, plane.dst.width - STRETCH);
                remap_stretch(&plane.src, *plane.fill, map + 2 * x, out + x);
            }
        }
    }
}

static bool suits(const void *job)
{
    const VopsWarpPlane *plane = job;
    return plane->pixel_bytes == 1 && plane->map->taps == 1 &&
           plane->border == VOPS_BORDER_CONSTANT && plane->dst.width >= STRETCH &&
           plane->src.stride * plane->src.height <= INT32_MAX;
}

const VopsRemapEngine vops_remap_nearest_avx2 = {
    {"remap/nearest-avx2", VOPS_CPU_AVX2, suits}, 0.4, remap_band};
