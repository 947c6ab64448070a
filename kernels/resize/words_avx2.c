/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "resize/words_avx2.h"

void vops_resize_words_to_columns(VopsResizeTile *tile)
{
    /* Where unpacking leaves each eight of a row's samples. */
    static const int places[4] = {0, 2, 1, 3};
    __m256i *const end = (__m256i *)tile->columns + tile->samples.count, *const last = end - 32;
    VopsLookahead ahead = tile->ahead;
    for (__m256i *block = tile->columns; block < end; block += VOPS_BLOCK_VECTORS) {
        __m256i *columns = block < last ? block : last;
#pragma GCC unroll 4
        for (int eight = 0; eight < 4; eight++) {
            __m256i vectors[8];
            vops_look_ahead(&ahead, 1);
            for (int i = 0; i < 8; i++)
                vectors[i] =
                    vops_load_lanes((__m128i *)vops_row_in_blocks(block, i) + places[eight],
                                    (__m128i *)vops_row_in_blocks(block, i + 8) + places[eight]);
            vops_riffle(vectors, 8, 2, 3);
            for (int i = 0; i < 8; i++)
                columns[8 * eight + i] = vectors[i];
        }
    }
    tile->ahead = ahead;
}

/* Where the columns would start, if the tile had those of the whole row. */
VOPS_INLINE uintptr_t origin_of(const VopsResizeTile *tile)
{
    return (uintptr_t)tile->columns - tile->samples.start * sizeof(__m256i);
}

/* Filters a group of up to four channels of one pixel. */
VOPS_INLINE void sum_columns(const __m256i *columns, const uint32_t *weights, int taps,
                             int channels, int group, __m256i *results)
{
    __m256i sums[4];
    for (int c = 0; c < group; c++)
        sums[c] = _mm256_mulhrs_epi16(columns[c], vops_broadcast_pair(weights[0]));
#pragma GCC unroll 4
    for (int k = 1; k < taps; k++)
        for (int c = 0; c < group; c++)
            sums[c] =
                _mm256_add_epi16(sums[c], _mm256_mulhrs_epi16(columns[k * channels + c],
                                                              vops_broadcast_pair(weights[k])));
    for (int c = 0; c < group; c++)
        results[c] = sums[c];
}

VOPS_INLINE void across_with(VopsResizeTile *tile, const uint32_t *words, int taps, int channels)
{
    const VopsResize *plan = tile->plan;
    const uint32_t *weights = words + tile->x * taps;
    const VopsResizeWindow *window = plan->x.windows + tile->x, *end = window + tile->pixels;
    const uintptr_t origin = origin_of(tile);
#pragma GCC unroll 2
    for (__m256i *results = tile->results; window < end; window++, weights += taps) {
        const __m256i *from = (const __m256i *)origin + (ptrdiff_t)window->start * channels;
        if (channels <= 4)
            sum_columns(from, weights, taps, channels, channels, results);
        else /* The last group overlaps the one before. */
            for (int c = 0; c < channels; c += 4)
                sum_columns(from + vops_min(c, channels - 4), weights, taps, channels, 4,
                            results + vops_min(c, channels - 4));
        results += channels;
    }
}

VOPS_INLINE void across_channels(VopsResizeTile *tile, const uint32_t *words, int channels)
{
    switch (tile->plan->x.taps) {
    case 2:
        return across_with(tile, words, 2, channels);
    case 3:
        return across_with(tile, words, 3, channels);
    case 4:
        return across_with(tile, words, 4, channels);
    case 5:
        return across_with(tile, words, 5, channels);
    case 6:
        return across_with(tile, words, 6, channels);
    default:
        return across_with(tile, words, tile->plan->x.taps, channels);
    }
}

void vops_resize_words_across(VopsResizeTile *tile, const uint32_t *words)
{
    switch (tile->plan->channels) {
    case 1:
        return across_channels(tile, words, 1);
    case 2:
        return across_channels(tile, words, 2);
    case 3:
        return across_channels(tile, words, 3);
    case 4:
        return across_channels(tile, words, 4);
    default:
        return across_with(tile, words, tile->plan->x.taps, tile->plan->channels);
    }
}

VOPS_INLINE void add_two_columns(__m256i a, __m256i b, uint32_t weights, __m256i sums[2])
{
    const __m256i pairs[2] = {_mm256_unpacklo_epi16(a, b), _mm256_unpackhi_epi16(a, b)};
    for (int i = 0; i < 2; i++)
        sums[i] =
            _mm256_add_epi32(sums[i], _mm256_madd_epi16(pairs[i], vops_broadcast_pair(weights)));
}

static __m256i sum_exactly(const __m256i *columns, const uint32_t *weights, int taps,
                           ptrdiff_t channels)
{
    __m256i sums[2] = {_mm256_set1_epi32(1 << 14), _mm256_set1_epi32(1 << 14)};
    if (taps % 2)
        add_two_columns(columns[(taps - 1) * channels], _mm256_setzero_si256(), weights[taps - 1],
                        sums);
#pragma GCC unroll 2
    for (const uint32_t *end = weights + taps / 2 * 2; weights < end;
         weights += 2, columns += 2 * channels) {
        uint32_t two; /* Each weight is there twice, so two neighbours meet in the middle. */
        memcpy(&two, (const uint16_t *)weights + 1, sizeof two);
        add_two_columns(vops_load_once(columns), vops_load_once(columns + channels), two, sums);
    }
    return _mm256_packs_epi32(_mm256_srai_epi32(sums[0], 15), _mm256_srai_epi32(sums[1], 15));
}

void vops_resize_words_across_exactly(VopsResizeTile *tile, const uint32_t *words)
{
    const VopsResizeAxis *axis = &tile->plan->x;
    const ptrdiff_t channels = tile->plan->channels;
    __m256i *results = tile->results;
    for (int x = tile->x; x < tile->x + tile->pixels; x++) {
        const __m256i *from = (const __m256i *)origin_of(tile) + axis->windows[x].start * channels;
        for (int c = 0; c < channels; c++)
            *results++ =
                sum_exactly(from + c, words + x * axis->taps, axis->windows[x].count, channels);
    }
}
