/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "resize/byte_weights.h"

#include <stdlib.h>

enum {
    MOST_PAIRS = VOPS_RING_MOST_TAPS / 2,
    LANE = 8, /* outputs */
};

/* The pairs of one vector of outputs, in registers. */
typedef struct Taps {
    VopsResizeDigitPair pairs[MOST_PAIRS];
    ptrdiff_t loads[MOST_PAIRS][2];
} Taps;

VOPS_INLINE __m256i sum_pairs(const Taps *taps, int pairs, const uint8_t *row, __m256i to_high)
{
    __m256i sums[2] = {0};
    for (int k = 0; k < pairs; k++) {
        const __m256i loaded = vops_load_lanes(row + taps->loads[k][0], row + taps->loads[k][1]);
        const __m256i bytes = _mm256_shuffle_epi8(loaded, taps->pairs[k].shuffle);
        for (int i = 0; i < 2; i++)
            sums[i] =
                _mm256_add_epi16(sums[i], _mm256_maddubs_epi16(bytes, taps->pairs[k].digits[i]));
    }
    return _mm256_add_epi16(sums[0], _mm256_mulhrs_epi16(sums[1], to_high));
}

VOPS_INLINE void across_with(const VopsResizeByteWeights *digits, VopsPlane src,
                             VopsResizeWindow strip, int pairs, __m256i *batch)
{
    const __m256i to_high = _mm256_set1_epi16((int16_t)(1 << (15 - digits->low_bits)));
    const VopsResizeDigitPair *pair = digits->table + strip.start / 16 * pairs;
    const int *load = digits->loads[strip.start / 16 * pairs];
    for (int i = 0, vectors = 2 * vops_div_up(strip.count, 32); i < vectors; i++) {
        Taps taps;
        for (int k = 0; k < pairs; k++, pair++) {
            taps.pairs[k].shuffle = pair->shuffle;
            for (int j = 0; j < 2; j++) {
                taps.pairs[k].digits[j] = pair->digits[j];
                taps.loads[k][j] = *load++;
            }
        }
        vops_resize_prefetch_batch(&src, i, taps.loads[0][0]);
        const uint8_t *row = src.data;
#pragma GCC unroll 8
        for (int y = 0; y < VOPS_RING_BATCH; y++, row += src.stride) {
            __asm__("" : "+r"(row)); /* or the compiler runs out of registers for eight pointers */
            batch[y * VOPS_RING_PITCH + i] = sum_pairs(&taps, pairs, row, to_high);
            if (y + 1 == src.height)
                break;
        }
    }
}

void vops_resize_byte_weights_across(const VopsResizeByteWeights *digits, VopsPlane src,
                                     VopsResizeWindow strip, __m256i *batch)
{
    switch (digits->pairs) {
    case 1:
        return across_with(digits, src, strip, 1, batch);
    case 2:
        return across_with(digits, src, strip, 2, batch);
    case 3:
        return across_with(digits, src, strip, 3, batch);
    default:
        return across_with(digits, src, strip, MOST_PAIRS, batch);
    }
}

/* Walks the output samples of a row, and stays on the last. */
typedef struct Cursor {
    const VopsResizeAxis *axis;
    const uint32_t *words;
    int channels;
    int pixel, channel;
    int start;                       /* of the pixel's taps */
    int8_t digits[MOST_PAIRS][2][2]; /* for each pair: the two high ones, and the two low */
} Cursor;

/* Zeros that were cut off the start of a window are put back, to keep it in step with the next. */
static void enter_pixel(Cursor *cursor, const VopsResizeByteWeights *digits)
{
    const VopsResizeAxis *axis = cursor->axis;
    const VopsResizeWindow window = axis->windows[cursor->pixel];
    const int next = axis->windows[vops_min(cursor->pixel + 1, axis->out - 1)].start;
    const int zeros = vops_clamp(window.start - next, 0, 2 * digits->pairs - window.count);
    const int one = 1 << digits->low_bits;
    cursor->start = window.start - zeros;
    cursor->channel = 0;
    memset(cursor->digits, 0, sizeof cursor->digits);
    for (int k = zeros; k < zeros + window.count; k++) {
        const int word = (int16_t)cursor->words[cursor->pixel * axis->taps + k - zeros];
        const int high = (word + one / 2) >> digits->low_bits;
        cursor->digits[k / 2][0][k % 2] = (int8_t)high;
        cursor->digits[k / 2][1][k % 2] = (int8_t)(word - high * one);
    }
}

static void advance(Cursor *cursor, const VopsResizeByteWeights *digits)
{
    if (cursor->channel + 1 < cursor->channels) {
        cursor->channel++;
    } else if (cursor->pixel + 1 < cursor->axis->out) {
        cursor->pixel++;
        enter_pixel(cursor, digits);
    }
}

/* A lane of the pairs from first on, for the next strip. Says whether its loads hold their taps.
 * A load ends with the row at the latest: the taps past that have no weight, so any byte will do.
 */
static bool fill_lane(const VopsResizeByteWeights *digits, Cursor *cursor, size_t first, int lane)
{
    const int channels = cursor->channels, last_load = cursor->axis->in * channels - 16;
    VopsResizeDigitPair *pairs = digits->table + first;
    int sources[LANE], low = INT32_MAX, high = 0;
    for (int i = 0; i < LANE; i++, advance(cursor, digits)) {
        sources[i] = cursor->start * channels + cursor->channel;
        low = vops_min(low, sources[i]);
        high = vops_max(high, sources[i]);
        for (int k = 0; k < digits->pairs; k++)
            for (int j = 0; j < 2; j++)
                memcpy((int16_t *)&pairs[k].digits[j] + LANE * lane + i, cursor->digits[k][j], 2);
    }
    for (int k = 0; k < digits->pairs; k++) {
        const int load = digits->loads[first + k][lane] =
            vops_min(low + 2 * k * channels, last_load);
        uint8_t *shuffle = (uint8_t *)&pairs[k].shuffle + 16 * lane;
        for (int i = 0; i < 2 * LANE; i++)
            shuffle[i] = (uint8_t)(sources[i / 2] + (2 * k + i % 2) * channels - load);
    }
    return high - low + channels < 16;
}

VopsStatus vops_resize_byte_weights_init(VopsResizeByteWeights *digits, const VopsResizeAxis *axis,
                                         int channels, const VopsResizeWords *words)
{
    *digits = (VopsResizeByteWeights){vops_div_up(axis->taps, 2), words->bits - VOPS_FIXED_BITS};
    const size_t vectors = 2 * (size_t)vops_div_up(axis->out * channels, 32);
    digits->table = vops_alloc(vectors * digits->pairs, sizeof *digits->table);
    digits->loads = vops_alloc(vectors * digits->pairs, sizeof *digits->loads);
    if (!digits->table || !digits->loads)
        return VOPS_ERROR_MEMORY;
    Cursor cursor = {axis, words->words, channels};
    enter_pixel(&cursor, digits);
    for (size_t i = 0; digits->pairs && i < 2 * vectors; i++)
        if (!fill_lane(digits, &cursor, (i / 4 * 2 + i % 2) * digits->pairs, (int)(i / 2 % 2)))
            digits->pairs = 0;
    return VOPS_OK;
}

void vops_resize_byte_weights_free(VopsResizeByteWeights *digits)
{
    free(digits->table);
    free(digits->loads);
    *digits = (VopsResizeByteWeights){0};
}
