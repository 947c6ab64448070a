/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Bilinear and bicubic sampling of 16-bit and float channels, in float arithmetic.
 * The channel count decides what a vector holds: one channel of eight pixels, all channels of two,
 * or eight channels of one. */
#include "warp/windows_avx2.h"

/* Constants where they are given, so that each combination gets its own loop. */
typedef struct Kind {
    VopsSampleType type;
    int taps;
    int channels; /* 0 = more than four */
} Kind;

/* For eight pixels, or for whatever a vector holds. */
typedef struct Weights {
    __m256 across[VOPS_WARP_MOST_TAPS], down[VOPS_WARP_MOST_TAPS];
} Weights;

/* Where a group is read and written. */
typedef struct Task {
    const uint8_t *src;
    ptrdiff_t src_stride;
    const Windows *windows;
    uint8_t *out;
    int room; /* the pixels left in the row */
    int top;
} Task;

VOPS_INLINE int sample_bytes(Kind kind)
{
    return kind.type == VOPS_U16 ? 2 : 4;
}

/* The vector form of vops_warp_weights. */
VOPS_INLINE void weigh_axis(__m256i positions, int taps, __m256 *weights)
{
    const __m256i fraction = _mm256_and_si256(positions, _mm256_set1_epi32(VOPS_WARP_ONE - 1));
    const __m256 one = _mm256_set1_ps(1);
    const __m256 t =
        _mm256_mul_ps(_mm256_cvtepi32_ps(fraction), _mm256_set1_ps(1.0f / VOPS_WARP_ONE));
    const __m256 s = _mm256_sub_ps(one, t);
    if (taps == 2) {
        weights[0] = s;
        weights[1] = t;
        return;
    }
    const __m256 both = _mm256_mul_ps(s, t), outer = _mm256_mul_ps(both, _mm256_set1_ps(-0.75f));
    const __m256 slope = _mm256_set1_ps(-1.25f);
    weights[0] = _mm256_mul_ps(outer, s);
    weights[1] = _mm256_fmadd_ps(both, _mm256_fmadd_ps(slope, t, one), s);
    weights[2] = _mm256_fmadd_ps(both, _mm256_fmadd_ps(slope, s, one), t);
    weights[3] = _mm256_mul_ps(outer, t);
}

/* Adds the term numbered index to a sum; the first starts it. */
VOPS_INLINE __m256 add_term(__m256 sum, int index, __m256 value, __m256 weight)
{
    return index == 0 ? _mm256_mul_ps(value, weight) : _mm256_fmadd_ps(value, weight, sum);
}

/* One or two channels. */

/* Loads a row of each window, and transposes: columns[i] gets the ith 32 bits of all eight. */
VOPS_INLINE void load_columns(const uint8_t *row, const Windows *windows, int bytes,
                              __m256 columns[8])
{
    const int piece = vops_min(bytes, 16);
#pragma GCC unroll 8
    for (int i = 0; i < bytes / 4; i++)
        columns[i] = _mm256_castsi256_ps(load_windows(row + i / 4 * 16, windows, piece, i % 4));
    if (bytes == 8) {
        const __m256 first = _mm256_shuffle_ps(columns[0], columns[1], _MM_SHUFFLE(2, 0, 2, 0));
        columns[1] = _mm256_shuffle_ps(columns[0], columns[1], _MM_SHUFFLE(3, 1, 3, 1));
        columns[0] = first;
    }
    for (int i = 0; i < bytes / 16; i++)
        vops_transpose_4x4_lanes(columns + 4 * i);
}

VOPS_INLINE __m256 column_sample(const __m256 columns[8], VopsSampleType type, int index)
{
    if (type == VOPS_F32)
        return columns[index];
    const __m256i two = _mm256_castps_si256(columns[index / 2]);
    return _mm256_cvtepi32_ps(index % 2 ? _mm256_srli_epi32(two, 16)
                                        : _mm256_and_si256(two, _mm256_set1_epi32(0xffff)));
}

VOPS_INLINE void store_channels(Task task, const __m256 sums[2], Kind kind)
{
    const int pixel_bytes = kind.channels * sample_bytes(kind);
    if (kind.type == VOPS_U16) {
        const __m256i first = vops_saturate8(sums[0], task.top);
        const __m256i lanes =
            kind.channels == 1
                ? _mm256_packus_epi32(first, first)
                : _mm256_or_si256(first, _mm256_slli_epi32(vops_saturate8(sums[1], task.top), 16));
        store_group(task.out, lanes, pixel_bytes, task.room);
    } else if (kind.channels == 1) {
        store_group(task.out, _mm256_castps_si256(sums[0]), 4, task.room);
    } else {
        const __m256i low = _mm256_castps_si256(_mm256_unpacklo_ps(sums[0], sums[1]));
        const __m256i high = _mm256_castps_si256(_mm256_unpackhi_ps(sums[0], sums[1]));
        store_group(task.out, _mm256_permute2x128_si256(low, high, 0x20), 4, 2 * task.room);
        if (task.room > GROUP / 2)
            store_group(task.out + 32, _mm256_permute2x128_si256(low, high, 0x31), 4,
                        2 * task.room - GROUP);
    }
}

VOPS_INLINE void blend_eight_pixels(Task task, const Weights *weights, Kind kind)
{
    __m256 sums[2] = {0};
#pragma GCC unroll 4
    for (int row = 0; row < kind.taps; row++) {
        __m256 columns[8];
        load_columns(task.src + row * task.src_stride, task.windows,
                     kind.taps * kind.channels * sample_bytes(kind), columns);
        for (int c = 0; c < kind.channels; c++) {
            __m256 line = {0};
            for (int tap = 0; tap < kind.taps; tap++)
                line =
                    add_term(line, tap, column_sample(columns, kind.type, tap * kind.channels + c),
                             weights->across[tap]);
            sums[c] = add_term(sums[c], row, line, weights->down[row]);
        }
    }
    store_channels(task, sums, kind);
}

/* Three or four channels. */

/* One tap of the pixels part and part + 4, each in its lane. One load brings two 16-bit taps. */
VOPS_INLINE __m256 load_tap_of_two(const uint8_t *row, const Windows *windows, int part, int tap,
                                   Kind kind)
{
    const int pixel_bytes = kind.channels * sample_bytes(kind);
    if (kind.type == VOPS_F32)
        return _mm256_castsi256_ps(load_windows(row + tap * pixel_bytes, windows, 16, part));
    const __m256i two = load_windows(row + tap / 2 * 2 * pixel_bytes, windows, 16, part);
    /* A shuffle gives zero where an index has its top bit set. */
    const __m256i widen = _mm256_add_epi8(
        _mm256_broadcastsi128_si256(
            _mm_setr_epi8(0, 1, -128, -128, 2, 3, -128, -128, 4, 5, -128, -128, 6, 7, -128, -128)),
        _mm256_set1_epi8((char)(tap % 2 * pixel_bytes)));
    return _mm256_cvtepi32_ps(_mm256_shuffle_epi8(two, widen));
}

VOPS_INLINE __m256 spread_weight(__m256 weights, int part)
{
    return _mm256_castsi256_ps(spread_over_windows(_mm256_castps_si256(weights), 16, part));
}

VOPS_INLINE void store_float_pixel(Task task, int pixel, __m128 samples, int channels)
{
    if (pixel >= task.room)
        return;
    uint8_t *to = task.out + pixel * channels * 4;
    if (channels == 4)
        vops_store128(to, _mm_castps_si128(samples));
    else
        vops_store_part128(to, _mm_castps_si128(samples), 12);
}

/* A pixel of 16-bit channels is stored as two of 8-bit channels. */
VOPS_INLINE void store_word_pixels(Task task, const __m256i pairs[2], int channels)
{
    const __m128i closing = _mm_setr_epi8(0, 1, 2, 3, 4, 5, 8, 9, 10, 11, 12, 13, 0, 0, 0, 0);
    const __m256i halves[2] = {_mm256_permute2x128_si256(pairs[0], pairs[1], 0x20),
                               _mm256_permute2x128_si256(pairs[0], pairs[1], 0x31)};
    for (int i = 0; i < 2; i++) {
        const __m256i lanes =
            channels == 4 ? halves[i]
                          : _mm256_shuffle_epi8(halves[i], _mm256_broadcastsi128_si256(closing));
        if (2 * task.room > i * GROUP)
            store_group(task.out + i * GROUP * channels, lanes, channels,
                        2 * task.room - i * GROUP);
    }
}

VOPS_INLINE __m256 blend_two_pixels(Task task, const Weights *weights, int part, Kind kind)
{
    __m256 sum = {0};
#pragma GCC unroll 4
    for (int row = 0; row < kind.taps; row++) {
        const uint8_t *from = task.src + row * task.src_stride;
        __m256 line = {0};
        for (int tap = 0; tap < kind.taps; tap++)
            line = add_term(line, tap, load_tap_of_two(from, task.windows, part, tap, kind),
                            spread_weight(weights->across[tap], part));
        sum = add_term(sum, row, line, spread_weight(weights->down[row], part));
    }
    return sum;
}

VOPS_INLINE void blend_word_pixels(Task task, const Weights *weights, Kind kind)
{
    __m256i levels[4], pairs[2];
#pragma GCC unroll 4
    for (int part = 0; part < 4; part++) {
        levels[part] = _mm256_cvttps_epi32(
            _mm256_add_ps(blend_two_pixels(task, weights, part, kind), _mm256_set1_ps(0.5F)));
    }
    for (int i = 0; i < 2; i++)
        pairs[i] = _mm256_min_epu16(_mm256_packus_epi32(levels[2 * i], levels[2 * i + 1]),
                                    _mm256_set1_epi16((int16_t)task.top));
    store_word_pixels(task, pairs, kind.channels);
}

VOPS_INLINE void blend_float_pixels(Task task, const Weights *weights, Kind kind)
{
#pragma GCC unroll 4
    for (int part = 0; part < 4; part++) {
        const __m256 sum = blend_two_pixels(task, weights, part, kind);
        store_float_pixel(task, part, _mm256_castps256_ps128(sum), kind.channels);
        store_float_pixel(task, part + 4, _mm256_extractf128_ps(sum, 1), kind.channels);
    }
}

/* More channels. */

VOPS_INLINE void blend_one_pixel(Task task, const Weights *all, int pixel, int channels, Kind kind)
{
    Weights weights;
    for (int tap = 0; tap < kind.taps; tap++) {
        weights.across[tap] = _mm256_permutevar8x32_ps(all->across[tap], _mm256_set1_epi32(pixel));
        weights.down[tap] = _mm256_permutevar8x32_ps(all->down[tap], _mm256_set1_epi32(pixel));
    }
    const uint8_t *window = task.src + task.windows->offsets[pixel];
    for (int c = 0; c < channels; c += 8) {
        __m256 sum = {0};
#pragma GCC unroll 4
        for (int row = 0; row < kind.taps; row++) {
            const uint8_t *from = window + row * task.src_stride;
            __m256 line = {0};
            for (int tap = 0; tap < kind.taps; tap++)
                line = add_term(line, tap, vops_load_samples(from, kind.type, tap * channels + c),
                                weights.across[tap]);
            sum = add_term(sum, row, line, weights.down[row]);
        }
        /* What spills into the next pixel is soon written over. */
        if (c + 8 <= channels || pixel + 1 < task.room)
            vops_store_samples(task.out, kind.type, pixel * channels + c, sum, task.top);
        else
            vops_store_some_samples(task.out, kind.type, pixel * channels + c, sum, task.top,
                                    channels - c);
    }
}

VOPS_INLINE void blend_group(Task task, const Weights *weights, int channels, Kind kind)
{
    if (kind.channels == 0) {
        for (int pixel = 0; pixel < vops_min(task.room, GROUP); pixel++)
            blend_one_pixel(task, weights, pixel, channels, kind);
    } else if (kind.channels <= 2) {
        blend_eight_pixels(task, weights, kind);
    } else if (kind.type == VOPS_U16) {
        blend_word_pixels(task, weights, kind);
    } else {
        blend_float_pixels(task, weights, kind);
    }
}

VOPS_INLINE void blend_tile(Tile tile, int top, Kind kind)
{
    const int channels = kind.channels ? kind.channels : tile.dst.channels;
    const int pixel_bytes = channels * sample_bytes(kind);
    for (int y = 0; y < tile.dst.height; y++) {
        for (Group group = first_group(&tile, y, pixel_bytes, true); group.room > 0;
             next_group(&tile, &group)) {
            Weights weights;
            weigh_axis(group.windows->x, kind.taps, weights.across);
            weigh_axis(group.windows->y, kind.taps, weights.down);
            const Task task = {tile.src,  tile.src_stride, group.windows,
                               group.out, group.room,      top};
            blend_group(task, &weights, channels, kind);
        }
    }
}

VOPS_INLINE void blend_with_type(Tile tile, int top, VopsSampleType type, int taps)
{
    if (tile.dst.channels > 4)
        blend_tile(tile, top, (Kind){type, taps, 0});
    else if (tile.dst.channels == 1)
        blend_tile(tile, top, (Kind){type, taps, 1});
    else if (tile.dst.channels == 2)
        blend_tile(tile, top, (Kind){type, taps, 2});
    else if (tile.dst.channels == 3)
        blend_tile(tile, top, (Kind){type, taps, 3});
    else
        blend_tile(tile, top, (Kind){type, taps, 4});
}

VOPS_INLINE void blend_with_taps(const VopsWarpPlane *plane, Tile tile, int taps)
{
    if (plane->type == VOPS_U16)
        blend_with_type(tile, plane->top, VOPS_U16, taps);
    else
        blend_with_type(tile, plane->top, VOPS_F32, taps);
}

void vops_warp_blend_floats_avx2(const VopsWarpPlane *plane, Tile tile)
{
    if (plane->map->taps == 2)
        blend_with_taps(plane, tile, 2);
    else
        blend_with_taps(plane, tile, 4);
}
