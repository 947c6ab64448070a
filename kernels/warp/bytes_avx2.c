/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Bilinear and bicubic sampling of 8-bit channels, with 15-bit weights.
 *
 * One load fetches a whole row of a pixel's window. A shuffle widens two of its taps side by side,
 * for one channel in each 32-bit place, and a multiply-add weighs both. Taps are paired with their
 * mirror images, (0, 1) or (0, 3) and (1, 2), as the weights of such a pair share one formula. */
#include "warp/windows_avx2.h"

enum {
    MOST_PAIRS = VOPS_WARP_MOST_TAPS / 2,
    MOST_PASSES = 2,
    ZERO_BYTE = 0x80
};

/* How a group lies in vectors. A pixel has a place for each 4 bytes of its window's row, so it may
 * take two passes over the row to reach all channels. */
typedef struct Layout {
    int taps, channels;
    int row_bytes; /* of a window, padded to 4, 8 or 16 */
    int parts;     /* the vectors that a group's rows fill, and the places that a pixel has */
    int passes;
} Layout;

typedef struct Shuffles {
    __m256i pair[MOST_PASSES][MOST_PAIRS];
    __m256i interleave;
} Shuffles;

VOPS_INLINE Layout make_layout(int taps, int channels)
{
    /* A lane for each pixel takes the fewest instructions to load. */
    if (channels > 2)
        return (Layout){taps, channels, 16, 4, 1};
    const int row_bytes = vops_max(taps * channels, 4);
    return (Layout){taps, channels, row_bytes, row_bytes / 4, channels * 4 / row_bytes};
}

VOPS_INLINE __m256i pairing_shuffle(Layout layout, int pass, int pair)
{
    uint8_t order[16];
    for (int i = 0; i < 16; i++) {
        const int place = i / 4, tap = i % 4 == 0 ? pair : layout.taps - 1 - pair;
        const int window = place / layout.parts * layout.row_bytes;
        const int channel = pass * layout.parts + place % layout.parts;
        order[i] = i % 2 ? ZERO_BYTE : window + tap * layout.channels + channel;
    }
    return vops_load_both_lanes(order);
}

/* Puts a lane's results, which come by part, pass and place, in the order of pixel and channel. */
VOPS_INLINE __m256i interleaving_shuffle(Layout layout)
{
    const int pixels_per_part = 4 / layout.parts;
    uint8_t order[16];
    for (int i = 0; i < 16; i++) {
        const int pixel = i / layout.channels % 4, channel = i % layout.channels;
        const int sum = pixel / pixels_per_part * layout.passes + channel / layout.parts;
        order[i] = 4 * sum + pixel % pixels_per_part * layout.parts + channel % layout.parts;
    }
    return vops_load_both_lanes(order);
}

/* vops_warp_weights for each pair of taps. Flipping a fraction's bits takes it from one. */
VOPS_INLINE void weigh_pairs(__m256i positions, int taps, __m256i pairs[MOST_PAIRS])
{
    const __m256i t = fractions(positions);
    const __m256i near = _mm256_xor_si256(t, _mm256_set1_epi32(0x00007fff)); /* (s, t) */
    if (taps == 2) {
        pairs[0] = near;
        return;
    }
    const __m256i far = _mm256_xor_si256(t, _mm256_set1_epi32(0x7fff0000)); /* (t, s) */
    const __m256i both = _mm256_mulhrs_epi16(near, far);
    const __m256i outer = _mm256_mulhrs_epi16(near, _mm256_set1_epi16(-3 * 8192));
    /* 1 - 1.25 far is near - far / 4. */
    const __m256i inner = _mm256_sub_epi16(near, _mm256_srli_epi16(far, 2));
    pairs[0] = _mm256_mulhrs_epi16(both, outer);
    pairs[1] = _mm256_adds_epi16(near, _mm256_mulhrs_epi16(both, inner));
}

/* The weights of each pair in each row of the window. */
VOPS_INLINE void weigh_window(const Windows *windows, int taps, __m256i weights[][MOST_PAIRS])
{
    __m256i across[MOST_PAIRS], down[MOST_PAIRS];
    weigh_pairs(windows->x, taps, across);
    if (taps == 2) {
        weights[1][0] = _mm256_mulhrs_epi16(across[0], fractions(windows->y));
        weights[0][0] = _mm256_sub_epi16(across[0], weights[1][0]);
        return;
    }
    weigh_pairs(windows->y, taps, down);
    for (int row = 0; row < taps; row++) {
        const __m256i weight =
            row < 2 ? repeat_low_half(down[row]) : repeat_high_half(down[taps - 1 - row]);
        for (int pair = 0; pair < MOST_PAIRS; pair++)
            weights[row][pair] = _mm256_mulhrs_epi16(across[pair], weight);
    }
}

/* Two vectors of sums to 16-bit levels. Six fraction bits stay until the multiply rounds them. */
VOPS_INLINE __m256i round_sums(__m256i first, __m256i second)
{
    const __m256i fine =
        _mm256_packs_epi32(_mm256_srai_epi32(first, 9), _mm256_srai_epi32(second, 9));
    return _mm256_mulhrs_epi16(fine, _mm256_set1_epi16(1 << 9));
}

VOPS_INLINE __m256i add_product(__m256i sum, __m256i taps, __m256i weights, bool first)
{
    const __m256i product = _mm256_madd_epi16(taps, weights);
    sum = first ? product : _mm256_add_epi32(sum, product);
    /* Else the compiler puts off all the additions, and keeps the products on the stack. */
    __asm__("" : "+x"(sum));
    return sum;
}

VOPS_INLINE __m256i blend_group(const WindowRows *rows, const Windows *windows, Layout layout,
                                const Shuffles *shuffles)
{
    __m256i weights[VOPS_WARP_MOST_TAPS][MOST_PAIRS], sums[4] = {0};
    weigh_window(windows, layout.taps, weights);
#pragma GCC unroll 4
    for (int part = 0; part < layout.parts; part++) {
#pragma GCC unroll 4
        for (int row = 0; row < layout.taps; row++) {
            const __m256i bytes = load_windows(rows->starts[row], windows, layout.row_bytes, part);
            for (int pair = 0; pair < layout.taps / 2; pair++) {
                const __m256i weight =
                    spread_over_windows(weights[row][pair], layout.row_bytes, part);
                for (int pass = 0; pass < layout.passes; pass++) {
                    const __m256i taps = _mm256_shuffle_epi8(bytes, shuffles->pair[pass][pair]);
                    __m256i *sum = &sums[part * layout.passes + pass];
                    *sum = add_product(*sum, taps, weight, row + pair == 0);
                }
            }
        }
    }
    const __m256i low = round_sums(sums[0], sums[layout.channels > 1]);
    const __m256i high = layout.channels > 2 ? round_sums(sums[2], sums[3]) : low;
    const __m256i levels = _mm256_packus_epi16(low, high);
    const bool in_order = layout.passes == 1 && layout.channels != 3;
    return in_order ? levels : _mm256_shuffle_epi8(levels, shuffles->interleave);
}

VOPS_INLINE void blend_tile(Tile tile, int taps, int channels)
{
    const Layout layout = make_layout(taps, channels);
    const WindowRows rows = window_rows(&tile, taps);
    Shuffles shuffles = {.interleave = interleaving_shuffle(layout)};
    for (int pass = 0; pass < layout.passes; pass++)
        for (int pair = 0; pair < taps / 2; pair++)
            shuffles.pair[pass][pair] = pairing_shuffle(layout, pass, pair);

    for (int y = 0; y < tile.dst.height; y++) {
        for (Group group = first_group(&tile, y, channels, true); group.room > 0;
             next_group(&tile, &group)) {
            store_group(group.out, blend_group(&rows, group.windows, layout, &shuffles), channels,
                        group.room);
        }
    }
}

/* More than four channels: eight at a time, of the pixels part and part + 4, each in its lane. */

VOPS_INLINE __m256i load_channels(const uint8_t *from, const Windows *windows, int part)
{
    return _mm256_blend_epi32(broadcast64(from + windows->offsets[part]),
                              broadcast64(from + windows->offsets[part + 4]), 0xf0);
}

VOPS_INLINE __m256i blend_channels(const Tile *tile, const Windows *windows, int part, int first,
                                   int taps, __m256i weights[][MOST_PAIRS])
{
    const __m256i zero = _mm256_setzero_si256();
    const int channels = tile->dst.channels;
    __m256i low = zero, high = zero;
#pragma GCC unroll 4
    for (int row = 0; row < taps; row++) {
        const uint8_t *from = tile->src + row * tile->src_stride + first;
        for (int pair = 0; pair < taps / 2; pair++) {
            const __m256i weight = spread_over_windows(weights[row][pair], 16, part);
            const __m256i both = _mm256_unpacklo_epi8(
                load_channels(from + pair * channels, windows, part),
                load_channels(from + (taps - 1 - pair) * channels, windows, part));
            low =
                _mm256_add_epi32(low, _mm256_madd_epi16(_mm256_unpacklo_epi8(both, zero), weight));
            high =
                _mm256_add_epi32(high, _mm256_madd_epi16(_mm256_unpackhi_epi8(both, zero), weight));
        }
    }
    return _mm256_packus_epi16(round_sums(low, high), zero);
}

VOPS_INLINE void blend_wide_group(const Tile *tile, const Group *group, int taps)
{
    const int channels = tile->dst.channels, count = vops_min(channels, 8);
    __m256i weights[VOPS_WARP_MOST_TAPS][MOST_PAIRS];
    weigh_window(group->windows, taps, weights);
    for (int done = 0; done < channels; done += 8) {
        const int first = vops_min(done, channels - count); /* the last eight may overlap */
#pragma GCC unroll 4
        for (int part = 0; part < 4; part++) {
            const __m256i levels = blend_channels(tile, group->windows, part, first, taps, weights);
            uint8_t *to = group->out + part * channels + first;
            if (part < group->room)
                vops_store_part64(to, _mm256_extract_epi64(levels, 0), count);
            if (part + 4 < group->room)
                vops_store_part64(to + 4 * channels, _mm256_extract_epi64(levels, 2), count);
        }
    }
}

VOPS_INLINE void blend_wide_tile(Tile tile, int taps)
{
    for (int y = 0; y < tile.dst.height; y++)
        for (Group group = first_group(&tile, y, tile.dst.channels, true); group.room > 0;
             next_group(&tile, &group))
            blend_wide_group(&tile, &group, taps);
}

VOPS_INLINE void blend_with_taps(Tile tile, int taps)
{
    if (tile.dst.channels == 1)
        blend_tile(tile, taps, 1);
    else if (tile.dst.channels == 2)
        blend_tile(tile, taps, 2);
    else if (tile.dst.channels == 3)
        blend_tile(tile, taps, 3);
    else if (tile.dst.channels == 4)
        blend_tile(tile, taps, 4);
    else
        blend_wide_tile(tile, taps);
}

void vops_warp_blend_bytes_avx2(const VopsWarpPlane *plane, Tile tile)
{
    if (plane->map->taps == 2)
        blend_with_taps(tile, 2);
    else
        blend_with_taps(tile, 4);
}
