/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Any samples in float32 arithmetic. */
#include "resize/float_avx2.h"

#include <math.h>
#include <stdlib.h>

#include "core/status.h"
#include "resize/shuffle_avx2.h"

enum {
    BLOCK = VOPS_BLOCK_VECTORS,
    /* Longer windows are summed in runs, which bounds round-off and keeps integer sums in range. */
    RUN = 256,
    ROWS_AT_ONCE = 24,
};

typedef struct Tables {
    VopsResizeTiling tiling;
    float *across, *down;
    /* Bytes are filtered down two taps at a time, with word weights and a scale for each row. */
    int16_t *down_words;
    float *down_scales;
    int words_per_row;
} Tables;

/* A run of taps of one output row. */
typedef struct Taps {
    const uint8_t *src;
    ptrdiff_t stride;
    int count;
    const float *weights;
    const int16_t *words;
    float scale; /* of the words; or 1 / opaque when premultiplying */
    int alpha;
    bool adds; /* to an earlier run */
    VopsLookahead *ahead;
} Taps;

static void transpose_blocks(VopsResizeTile *tile, Column *columns, int count)
{
    VopsLookahead ahead = tile->ahead;
    for (Column *block = columns; block < columns + count; block += 16)
#pragma GCC unroll 4
        for (int quarter = 0; quarter < 4; quarter++) {
            const int eight = quarter / 2, half = quarter % 2;
            __m256 vectors[8];
            vops_look_ahead(&ahead, 4);
            vops_load_transposed((__m256 *)vops_row_in_blocks(block, 8 * half) + eight, 2, vectors);
            for (int i = 0; i < 8; i++)
                block[8 * eight + i].halves[half] = vectors[i];
        }
    tile->ahead = ahead;
}

/* Keeps the sums of the samples from at on. */
VOPS_INLINE void keep_sums(const __m256 *sums, int vectors, bool adds, int at, __m256 *to)
{
    to += (size_t)at / 16 * BLOCK;
    for (int i = 0; i < vectors; i++) {
        __m256 *place = to + i / 2 * BLOCK + i % 2;
        *place = adds ? _mm256_add_ps(*place, sums[i]) : sums[i];
    }
}

VOPS_INLINE __m256 premultiply(__m256 pixels, const Taps *taps)
{
    const __m256i place = _mm256_set1_epi32(taps->alpha);
    const __m256i is_alpha = _mm256_cmpeq_epi32(place, _mm256_setr_epi32(0, 1, 2, 3, 0, 1, 2, 3));
    const __m256 cover =
        _mm256_mul_ps(_mm256_permutevar_ps(pixels, place), _mm256_set1_ps(taps->scale));
    return _mm256_blendv_ps(_mm256_mul_ps(pixels, cover), pixels, _mm256_castsi256_ps(is_alpha));
}

/* Sums vectors of samples from at on. A width below 16 is that of a whole row. */
VOPS_INLINE void sum_samples(const Taps *taps, VopsSampleType type, bool alpha, int at, int vectors,
                             int width, __m256 *to)
{
    __m256 sums[8] = {0};
    const uint8_t *row = taps->src + (at << type);
    for (int k = 0; k < taps->count; k++, row += taps->stride) {
        vops_look_ahead(taps->ahead, vectors / 8);
        for (int i = 0; i < vectors; i++) {
            const __m256 samples =
                width < 16
                    ? vops_load_some_samples(row, type, 8 * i, vops_clamp(width - 8 * i, 0, 8))
                    : vops_load_samples(row, type, 8 * i);
            sums[i] = _mm256_fmadd_ps(alpha ? premultiply(samples, taps) : samples,
                                      _mm256_set1_ps(taps->weights[k]), sums[i]);
        }
    }
    keep_sums(sums, vectors, taps->adds, at, to);
}

VOPS_INLINE void samples_down(const Taps *taps, VopsSampleType type, bool alpha, int count,
                              __m256 *to)
{
    int at = 0;
    for (; at + 64 <= count; at += 64)
        sum_samples(taps, type, alpha, at, 8, 16, to);
    for (; at + 16 <= count; at += 16)
        sum_samples(taps, type, alpha, at, 2, 16, to);
    if (count < 16)
        sum_samples(taps, type, alpha, 0, 2, count, to);
}

VOPS_INLINE void sum_bytes(const Taps *taps, int at, int vectors, __m256 *to)
{
    __m256i sums[8] = {0};
    const uint8_t *upper = taps->src + at;
    vops_look_ahead(taps->ahead, 2 * vectors);
    for (int k = 0; k < taps->count; k += 2, upper += 2 * taps->stride) {
        /* An odd last tap is paired with itself, at no weight. */
        const uint8_t *lower = k + 1 < taps->count ? upper + taps->stride : upper;
        const __m256i weights = _mm256_broadcastd_epi32(_mm_loadu_si32(taps->words + k));
        for (int i = 0; i < vectors; i++) {
            __m256i pairs[4];
            vops_pair_bytes(upper + 32 * i, lower + 32 * i, pairs);
            for (int j = 0; j < 4; j++)
                sums[4 * i + j] =
                    _mm256_add_epi32(sums[4 * i + j], _mm256_madd_epi16(pairs[j], weights));
        }
    }
    __m256 scaled[8];
    for (int i = 0; i < 4 * vectors; i++) {
        const __m256i *two = sums + i / 4 * 4 + i % 2 * 2;
        const __m256i in_order = i % 4 < 2 ? _mm256_permute2x128_si256(two[0], two[1], 0x20)
                                           : _mm256_permute2x128_si256(two[0], two[1], 0x31);
        scaled[i] = _mm256_mul_ps(_mm256_cvtepi32_ps(in_order), _mm256_set1_ps(taps->scale));
    }
    keep_sums(scaled, 4 * vectors, taps->adds, at, to);
}

VOPS_INLINE void bytes_down(const Taps *taps, int count, __m256 *to)
{
    int at = 0;
    for (; at + 64 <= count; at += 64)
        sum_bytes(taps, at, 2, to);
    if (at < count)
        sum_bytes(taps, at, 1, to);
}

VOPS_INLINE void any_samples_down(const Taps *taps, VopsSampleType type, int count, __m256 *to)
{
    if (taps->alpha >= 0)
        samples_down(taps, type, true, count, to);
    else
        samples_down(taps, type, false, count, to);
}

static void row_down(VopsResizeTile *tile, int y, VopsResizeWindow samples, __m256 *to)
{
    const VopsResize *plan = tile->plan;
    const Tables *tables = plan->tables;
    const VopsResizeWindow window = plan->y.windows[y];
    const VopsSampleType type = plan->src.type;
    VopsLookahead ahead = tile->ahead;
    /* The CPU prefetches for only so many rows at once. */
    const int run = window.count > 4 * RUN ? RUN : ROWS_AT_ONCE;
    for (int k = 0; k < window.count; k += run) {
        Taps taps = {
            .src = vops_plane_row(&tile->plane->src, window.start + k) +
                   ((ptrdiff_t)samples.start << type),
            .stride = tile->plane->src.stride,
            .count = vops_min(window.count - k, run),
            .weights = tables->down + (size_t)y * plan->y.taps + k,
            .alpha = tile->premultiplies ? plan->alpha : -1,
            .adds = k > 0,
            .ahead = &ahead,
        };
        if (tile->premultiplies)
            taps.scale = 1.0F / (float)vops_max(vops_shape_top(&plan->src), 1);
        if (tables->down_words && !tile->premultiplies) {
            taps.words = tables->down_words + (size_t)y * tables->words_per_row + k;
            taps.scale = tables->down_scales[y];
            bytes_down(&taps, samples.count, to);
        } else if (type == VOPS_U8) {
            any_samples_down(&taps, VOPS_U8, samples.count, to);
        } else if (type == VOPS_U16) {
            any_samples_down(&taps, VOPS_U16, samples.count, to);
        } else {
            any_samples_down(&taps, VOPS_F32, samples.count, to);
        }
    }
    tile->ahead = ahead;
}

static void units_down(VopsResizeTile *tile, VopsResizeWindow samples, void *columns)
{
    /* Stale bits in the rows that are not in use could be denormal, and slow. */
    if (tile->rows < VOPS_TILE_ROWS)
        memset(vops_row_in_blocks(columns, 0), 0,
               vops_round_up(samples.count, 16) * sizeof(Column));
    for (int row = 0; row < tile->rows; row++)
        row_down(tile, tile->y + row, samples, (__m256 *)vops_row_in_blocks(columns, row));
    transpose_blocks(tile, columns, samples.count);
}

/* A rest of less than a unit is done as a whole one that overlaps those before it. */
static void down(VopsResizeTile *tile)
{
    tile->premultiplies = false;
    for (int row = 0; tile->plan->alpha >= 0 && !tile->premultiplies && row < tile->rows; row++)
        tile->premultiplies = !vops_resize_row_is_opaque(tile, row);
    const VopsResizeWindow samples = tile->samples;
    const int unit = ((const Tables *)tile->plan->tables)->tiling.unit;
    const int rest = samples.count < unit ? 0 : samples.count % unit, last = samples.count - unit;
    units_down(tile, (VopsResizeWindow){samples.start, samples.count - rest}, tile->columns);
    if (rest)
        units_down(tile, (VopsResizeWindow){samples.start + last, unit},
                   (Column *)tile->columns + last);
}

/* Filters a group of up to four channels of one pixel. */
VOPS_INLINE void sum_columns(const Column *columns, const float *weights, int taps, int channels,
                             int group, bool adds, Column *results)
{
    __m256 sums[8];
    for (int i = 0; i < 2 * group; i++)
        sums[i] = _mm256_mul_ps(columns[i / 2].halves[i % 2], _mm256_set1_ps(weights[0]));
    for (int k = 1; k < taps; k++) {
        columns += channels;
        for (int i = 0; i < 2 * group; i++)
            sums[i] =
                _mm256_fmadd_ps(columns[i / 2].halves[i % 2], _mm256_set1_ps(weights[k]), sums[i]);
    }
    for (int i = 0; i < 2 * group; i++) {
        __m256 *result = &results[i / 2].halves[i % 2];
        *result = adds ? _mm256_add_ps(*result, sums[i]) : sums[i];
    }
}

VOPS_INLINE void sum_pixel(const Column *columns, const float *weights, int taps, int channels,
                           bool adds, Column *results)
{
    if (channels <= 4 && __builtin_constant_p(channels)) {
        sum_columns(columns, weights, taps, channels, channels, adds, results);
        return;
    }
    int c = 0;
    for (; c + 4 <= channels; c += 4)
        sum_columns(columns + c, weights, taps, channels, 4, adds, results + c);
    for (; c < channels; c++)
        sum_columns(columns + c, weights, taps, channels, 1, adds, results + c);
}

/* Windows keep their own lengths, since a zero weight would not stop a NaN. */
VOPS_INLINE void across_with(VopsResizeTile *tile, int channels, bool long_windows)
{
    const VopsResize *plan = tile->plan;
    const int taps = plan->x.taps;
    const float *weights = ((const Tables *)plan->tables)->across + (size_t)tile->x * taps;
    const VopsResizeWindow *window = plan->x.windows + tile->x, *end = window + tile->pixels;
    const Column *columns = tile->columns;
    const ptrdiff_t first = tile->samples.start;
    VopsLookahead ahead = tile->ahead;
    for (Column *results = tile->results; window < end; window++, weights += taps) {
        vops_look_ahead(&ahead, vops_min(channels, 4));
        const Column *from = columns + ((ptrdiff_t)window->start * channels - first);
        const int count = window->count;
        for (int k = 0; long_windows && k < count; k += RUN)
            sum_pixel(from + k * channels, weights + k, vops_min(count - k, RUN), channels, k > 0,
                      results);
        if (!long_windows)
            sum_pixel(from, weights, count, channels, false, results);
        results += channels;
    }
    tile->ahead = ahead;
}

static void across(VopsResizeTile *tile)
{
    switch (tile->plan->x.taps > RUN ? 0 : tile->plan->channels) {
    case 1:
        return across_with(tile, 1, false);
    case 2:
        return across_with(tile, 2, false);
    case 3:
        return across_with(tile, 3, false);
    case 4:
        return across_with(tile, 4, false);
    default:
        return across_with(tile, tile->plan->channels, true);
    }
}

/* The largest weight of each row takes the whole word, which leaves less than 5e-5 of error. */
static VopsStatus fit_down_words(Tables *tables, const VopsResizeAxis *axis)
{
    tables->words_per_row = (int)vops_round_up(axis->taps, 2);
    tables->down_words = vops_alloc((size_t)axis->out * tables->words_per_row, sizeof(int16_t));
    tables->down_scales = vops_alloc(axis->out, sizeof(float));
    if (!tables->down_words || !tables->down_scales)
        return VOPS_ERROR_MEMORY;
    for (int y = 0; y < axis->out; y++) {
        const double *weights = vops_resize_axis_weights(axis, y);
        int16_t *words = tables->down_words + (size_t)y * tables->words_per_row;
        double largest = 0, sum = 0;
        for (int k = 0; k < axis->taps; k++)
            largest = fmax(largest, fabs(weights[k]));
        for (int k = 0; k < axis->taps; k++) {
            words[k] = (int16_t)lrint(weights[k] / largest * INT16_MAX);
            sum += words[k];
        }
        tables->down_scales[y] = (float)(1 / sum);
    }
    return VOPS_OK;
}

static void release(void *arg)
{
    Tables *tables = arg;
    free(tables->tiling.strips);
    free(tables->across);
    free(tables->down);
    free(tables->down_words);
    free(tables->down_scales);
}

static bool suits(const void *job)
{
    const VopsResize *plan = job;
    return !plan->copies && !plan->pillow_exact;
}

static VopsStatus prepare(VopsResize *plan)
{
    Tables *tables = plan->tables;
    tables->across = vops_resize_axis_floats(&plan->x);
    tables->down = vops_resize_axis_floats(&plan->y);
    if (!tables->across || !tables->down)
        return VOPS_ERROR_MEMORY;
    const bool bytes = plan->src.type == VOPS_U8 && plan->x.in * plan->channels >= 32;
    if (bytes)
        VOPS_TRY(fit_down_words(tables, &plan->y));
    tables->tiling = (VopsResizeTiling){.column_bytes = sizeof(Column),
                                        .unit = bytes ? 32 : 16,
                                        .down = down,
                                        .across = across,
                                        .store = vops_resize_float_store};
    VOPS_TRY(vops_resize_tiling_init(&tables->tiling, plan));
    if (plan->outputs)
        plan->scratch_bytes +=
            (tables->tiling.piece * vops_plane_channels(&plan->dst) + 8) * sizeof(Column);
    plan->nanos = 0.06 * vops_resize_work(plan, true) * plan->channels;
    return VOPS_OK;
}

const VopsResizeEngine vops_resize_float_avx2 = {
    .base = {"resize/float-avx2", VOPS_CPU_AVX2, suits},
    .tables_bytes = sizeof(Tables),
    .prepare = prepare,
    .rows = vops_resize_tiled_rows,
    .release = release,
};
