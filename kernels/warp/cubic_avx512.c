/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Bicubic sampling of three or four 8-bit channels, for any map: bytes_avx2.c, on two groups at
 * once and with the same results. Quarter q of a part's vector has a row of the window of pixel 4q
 * + part. */
#include "core/avx512.h"
#include "warp/windows_avx2.h"

enum {
    TAPS = 4,
    PAIRS = 2,
    PARTS = 4,
};

/* The 16-bit half that starts at this byte of each 32-bit place, in both its halves. */
VOPS_INLINE __m512i repeat_half(__m512i places, int byte)
{
    const __m128i low = _mm_setr_epi8(0, 1, 0, 1, 4, 5, 4, 5, 8, 9, 8, 9, 12, 13, 12, 13);
    return _mm512_shuffle_epi8(
        places, _mm512_broadcast_i32x4(_mm_add_epi8(low, _mm_set1_epi8((char)byte))));
}

/* The weights of the taps (0, 3) and (1, 2). */
VOPS_INLINE void weigh_pairs(__m512i positions, __m512i pairs[PAIRS])
{
    const __m512i leading = _mm512_slli_epi32(positions, 32 - VOPS_WARP_FRACTION_BITS);
    const __m512i t = _mm512_srli_epi16(repeat_half(leading, 2), 1);
    const __m512i near = _mm512_xor_si512(t, _mm512_set1_epi32(0x00007fff));
    const __m512i far = _mm512_xor_si512(t, _mm512_set1_epi32(0x7fff0000));
    const __m512i both = _mm512_mulhrs_epi16(near, far);
    const __m512i inner = _mm512_sub_epi16(near, _mm512_srli_epi16(far, 2));
    pairs[0] = _mm512_mulhrs_epi16(both, _mm512_mulhrs_epi16(near, _mm512_set1_epi16(-3 * 8192)));
    pairs[1] = _mm512_adds_epi16(near, _mm512_mulhrs_epi16(both, inner));
}

VOPS_INLINE __m512i spread_over_quarters(__m512i places, int part)
{
    if (part < 2)
        return part ? _mm512_shuffle_epi32(places, _MM_PERM_BBBB)
                    : _mm512_shuffle_epi32(places, _MM_PERM_AAAA);
    return part == 2 ? _mm512_shuffle_epi32(places, _MM_PERM_CCCC)
                     : _mm512_shuffle_epi32(places, _MM_PERM_DDDD);
}

/* Widens a pair of taps side by side, for one channel in each 32-bit place. */
VOPS_INLINE __m512i pair_up(__m512i bytes, int pair, int channels)
{
    uint8_t order[16];
    for (int i = 0; i < 16; i++)
        order[i] = i % 2 ? 0x80 : (i % 4 ? TAPS - 1 - pair : pair) * channels + i / 4;
    return _mm512_shuffle_epi8(bytes, _mm512_broadcast_i32x4(vops_load128(order)));
}

VOPS_INLINE __m512i load_part(const uint8_t *row, const Windows windows[2], int part)
{
    const uint32_t *left = windows[0].offsets + part, *right = windows[1].offsets + part;
    return vops_load_quarters(row + left[0], row + left[4], row + right[0], row + right[4]);
}

VOPS_INLINE __m512i round_sums(__m512i first, __m512i second)
{
    const __m512i fine =
        _mm512_packs_epi32(_mm512_srai_epi32(first, 9), _mm512_srai_epi32(second, 9));
    return _mm512_mulhrs_epi16(fine, _mm512_set1_epi16(1 << 9));
}

/* A pixel to each 32-bit place. */
VOPS_INLINE __m512i blend_groups(const Tile *tile, const Windows windows[2], int channels)
{
    __m512i across[PAIRS], down[PAIRS], weights[TAPS][PAIRS], sums[PARTS] = {0};
    weigh_pairs(vops_load_halves(&windows[0].x, &windows[1].x), across);
    weigh_pairs(vops_load_halves(&windows[0].y, &windows[1].y), down);
    for (int row = 0; row < TAPS; row++) {
        const __m512i weight =
            row < 2 ? repeat_half(down[row], 0) : repeat_half(down[TAPS - 1 - row], 2);
        for (int pair = 0; pair < PAIRS; pair++)
            weights[row][pair] = _mm512_mulhrs_epi16(across[pair], weight);
    }
#pragma GCC unroll 4
    for (int part = 0; part < PARTS; part++) {
#pragma GCC unroll 4
        for (int row = 0; row < TAPS; row++) {
            const __m512i bytes = load_part(tile->src + row * tile->src_stride, windows, part);
            for (int pair = 0; pair < PAIRS; pair++)
                sums[part] = _mm512_dpwssd_epi32(sums[part], pair_up(bytes, pair, channels),
                                                 spread_over_quarters(weights[row][pair], part));
        }
    }
    return _mm512_packus_epi16(round_sums(sums[0], sums[1]), round_sums(sums[2], sums[3]));
}

VOPS_INLINE void store_pixels(uint8_t *to, __m512i places, int channels)
{
    if (channels == 4) {
        vops_store512(to, places);
        return;
    }
    const __m512i closed = _mm512_maskz_compress_epi8(0x7777777777777777, places);
    vops_store256(to, _mm512_castsi512_si256(closed));
    vops_store128(to + 32, _mm512_extracti32x4_epi32(closed, 2));
}

VOPS_INLINE void blend_tile(Tile tile, int channels)
{
    for (int y = 0; y < tile.dst.height; y++) {
        for (Group group = first_group(&tile, y, channels, true); group.room > 0;) {
            store_pixels(group.out, blend_groups(&tile, group.windows, channels), channels);
            next_group(&tile, &group);
            next_group(&tile, &group);
        }
    }
}

void vops_warp_blend_cubic_avx512(Tile tile)
{
    if (tile.dst.channels == 3)
        blend_tile(tile, 3);
    else
        blend_tile(tile, 4);
}

static bool suits(const void *job)
{
    const VopsWarpPlane *plane = job;
    return plane->type == VOPS_U8 && plane->map->taps == 4 &&
           (plane->pixel_bytes == 3 || plane->pixel_bytes == 4);
}

const VopsWarpEngine vops_warp_cubic_avx512 = {
    .base = {"warp/cubic-avx512", VOPS_CPU_AVX512, suits},
    .bands = &vops_warp_tiled_bands,
    .shortcut = VOPS_WARP_CUBIC,
};
