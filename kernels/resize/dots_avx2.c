/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Words and floats of up to four channels, in float32 arithmetic and with no transposes.
 *
 * Rows are filtered down in passes. A pixel's window then lies in a few whole vectors, which are
 * multiplied by its weights, and what is left to do is to add up their places. Four rows share the
 * weights, and make four floats each at a time: a "quad". */
#include <stdlib.h>

#include "core/status.h"
#include "resize/passes.h"
#include "resize/prefetch.h"
#include "resize/shuffle_avx2.h"

enum {
    ROWS = 4,
    LOOKS = 2,       /* ahead, for each quad */
    MOST_TAPS = 128, /* a longer sum of floats could drift by a level of 16 bits */
};

/* Scratch holds the rows that are filtered down, their carry, a row of zeros, and the results. */
typedef struct Tables {
    VopsResizePasses down;
    int vectors;    /* of a window */
    int *starts;    /* for each pixel, its window's first sample. Both are padded to whole quads */
    float *weights; /* for each pixel, its vectors. Places outside its window have -0 */
    ptrdiff_t pitch, results_pitch; /* in floats */
} Tables;

/* A vector for each row. */
typedef struct Sums {
    __m256 rows[ROWS];
} Sums;

/* Moves along the rows, pixel by pixel. */
typedef struct Reader {
    const float *rows[ROWS];
    const int *start;
    const float *weights;
} Reader;

/* What is constant in each copy of the loop. */
typedef struct Form {
    int channels, vectors;
    bool masks; /* the places outside a window */
} Form;

/* The taps that a vector holds. With three channels its last two places are not used. */
VOPS_INLINE int taps_in_a_vector(int channels)
{
    return 8 / channels;
}

VOPS_INLINE void add_vector(Reader *reader, Form form, ptrdiff_t at, bool adds, Sums *sums)
{
    const __m256 weights = _mm256_load_ps(reader->weights);
    const __m256i unused = _mm256_cmpeq_epi32((__m256i)weights, _mm256_set1_epi32(INT32_MIN));
    reader->weights += 8;
    for (int y = 0; y < ROWS; y++) {
        __m256 samples = _mm256_loadu_ps(reader->rows[y] + at);
        if (form.masks)
            samples = _mm256_andnot_ps((__m256)unused, samples);
        sums->rows[y] = adds ? _mm256_fmadd_ps(samples, weights, sums->rows[y])
                             : _mm256_mul_ps(samples, weights);
    }
}

VOPS_INLINE Sums next_pixel(Reader *reader, Form form)
{
    ptrdiff_t at = *reader->start++;
    Sums sums;
    add_vector(reader, form, at, false, &sums);
    for (int i = 1; i < form.vectors; i++)
        add_vector(reader, form, at += taps_in_a_vector(form.channels) * form.channels, true,
                   &sums);
    return sums;
}

/* In each lane, two places for the first pixel and two for the second. */
VOPS_INLINE Sums next_two_pixels(Reader *reader, Form form)
{
    const Sums a = next_pixel(reader, form), b = next_pixel(reader, form);
    Sums sums;
    for (int y = 0; y < ROWS; y++)
        sums.rows[y] =
            _mm256_add_ps(_mm256_blend_ps(a.rows[y], b.rows[y], 0xcc),
                          _mm256_shuffle_ps(a.rows[y], b.rows[y], _MM_SHUFFLE(1, 0, 3, 2)));
    return sums;
}

/* In each lane, a place for each pixel. */
VOPS_INLINE Sums next_four_pixels(Reader *reader, Form form)
{
    const Sums a = next_two_pixels(reader, form), b = next_two_pixels(reader, form);
    Sums sums;
    for (int y = 0; y < ROWS; y++)
        sums.rows[y] =
            _mm256_add_ps(_mm256_shuffle_ps(a.rows[y], b.rows[y], _MM_SHUFFLE(2, 0, 2, 0)),
                          _mm256_shuffle_ps(a.rows[y], b.rows[y], _MM_SHUFFLE(3, 1, 3, 1)));
    return sums;
}

/* With three channels the fourth float is of no use, and the next quad is stored over it. */
VOPS_INLINE int floats_of_a_quad(int channels)
{
    return channels == 3 ? 3 : 4;
}

VOPS_INLINE void next_quad(Reader *reader, Form form, __m128 quads[ROWS])
{
    const Sums sums = form.channels == 1   ? next_four_pixels(reader, form)
                      : form.channels == 2 ? next_two_pixels(reader, form)
                                           : next_pixel(reader, form);
    const __m256i second_tap = _mm256_setr_epi32(3, 4, 5, 5, 3, 4, 5, 5);
    for (int y = 0; y < ROWS; y++) {
        const __m128 second =
            form.channels == 3
                ? _mm256_castps256_ps128(_mm256_permutevar8x32_ps(sums.rows[y], second_tap))
                : _mm256_extractf128_ps(sums.rows[y], 1);
        quads[y] = _mm_add_ps(_mm256_castps256_ps128(sums.rows[y]), second);
    }
}

/* Some quads of a band, and the four rows of floats that they belong in. */
typedef struct Stretch {
    const Tables *tables;
    float *const *rows;
    int first, end;
    uint8_t *to;
    ptrdiff_t stride;
    VopsLookahead ahead;
} Stretch;

/* Says whether a result was NaN. */
VOPS_INLINE bool across_with(const Stretch *stretch, Form form)
{
    const ptrdiff_t pixel = stretch->first * (4 / form.channels), stride = stretch->stride;
    Reader reader = {{stretch->rows[0], stretch->rows[1], stretch->rows[2], stretch->rows[3]},
                     stretch->tables->starts + pixel,
                     stretch->tables->weights + pixel * 8 * form.vectors};
    const size_t step = floats_of_a_quad(form.channels) * sizeof(float);
    VopsLookahead ahead = stretch->ahead;
    __m128 nan = _mm_setzero_ps();
    const uint8_t *end = stretch->to + stretch->end * step;
    for (uint8_t *to = stretch->to + stretch->first * step; to < end; to += step) {
        vops_look_ahead(&ahead, LOOKS);
        __m128 quads[ROWS];
        next_quad(&reader, form, quads);
        for (int y = 0; y < ROWS; y++)
            _mm_storeu_ps((float *)(to + y * stride), quads[y]);
        for (int y = 0; y < ROWS; y += 2)
            nan = _mm_or_ps(nan, _mm_cmpunord_ps(quads[y], quads[y + 1]));
    }
    return _mm_movemask_ps(nan);
}

/* A weight of zero does not keep out a NaN or an infinity that lies beside a window. Masks do, but
 * are so seldom needed that it is quicker to try without them first. */
VOPS_INLINE void across_channels(const Stretch *stretch, int channels)
{
    const int vectors = stretch->tables->vectors;
    const bool has_nan = vectors == 1   ? across_with(stretch, (Form){channels, 1})
                         : vectors == 2 ? across_with(stretch, (Form){channels, 2})
                         : vectors == 3 ? across_with(stretch, (Form){channels, 3})
                                        : across_with(stretch, (Form){channels, vectors});
    if (has_nan)
        across_with(stretch, (Form){channels, vectors, .masks = true});
}

static void filter_across(const Stretch *stretch, int channels)
{
    switch (channels) {
    case 1:
        return across_channels(stretch, 1);
    case 2:
        return across_channels(stretch, 2);
    case 3:
        return across_channels(stretch, 3);
    default:
        return across_channels(stretch, 4);
    }
}

static void store_words(const __m256 *results, int count, int top, uint16_t *to)
{
    for (; count >= 16; count -= 16, results += 2, to += 16)
        vops_store256(to, vops_round_to_words(results, top));
    if (count > 0)
        vops_store_part256(to, vops_round_to_words(results, top), 2 * count);
}

/* Floats go straight to the output, where it has room for whole quads. */
static void finish_band(const VopsResize *plan, Stretch stretch, float *results, VopsPlane dst)
{
    const int count = dst.width * dst.channels, step = floats_of_a_quad(dst.channels);
    const ptrdiff_t pitch = stretch.tables->results_pitch;
    const VopsSampleType type = plan->dst.type;
    if (type == VOPS_F32 && dst.height == ROWS) {
        stretch.end = (count - 4 + step) / step;
        stretch.to = dst.data;
        stretch.stride = dst.stride;
        filter_across(&stretch, dst.channels);
        stretch.first = stretch.end;
    }
    if (stretch.first * step == count)
        return;
    stretch.end = vops_div_up(count, step);
    stretch.to = (uint8_t *)results;
    stretch.stride = pitch * (ptrdiff_t)sizeof *results;
    filter_across(&stretch, dst.channels);
    for (int y = 0, done = stretch.first * step; y < dst.height; y++, results += pitch) {
        void *to = vops_plane_row(&dst, y);
        if (type == VOPS_U16)
            store_words((const __m256 *)results, count, vops_shape_top(&plan->dst), to);
        else
            memcpy((float *)to + done, results + done, (count - done) * sizeof *results);
    }
}

static VopsLookahead rows_after(const VopsResize *plan, const VopsPlane *src, int y)
{
    const VopsResizeWindow last = plan->y.windows[y];
    const bool skips_rows = plan->y.in > plan->y.out * plan->y.taps;
    return vops_lookahead(src, plan->x.in * plan->channels << plan->src.type,
                          last.start + last.count, skips_rows ? 0 : ROWS * plan->y.in / plan->y.out,
                          LOOKS * vops_div_up(plan->x.out, 4 / plan->channels));
}

static void run_rows(const VopsResize *plan, const VopsResizePlane *plane, int y0, int y1,
                     void *scratch)
{
    const Tables *tables = plan->tables;
    const ptrdiff_t pitch = tables->pitch;
    float *rows[ROWS];
    for (int y = 0; y < ROWS; y++)
        rows[y] = (float *)scratch + y * pitch;
    float *carry = rows[ROWS - 1] + pitch, *zeros = carry + pitch, *results = zeros + pitch;
    /* Stale bits past the rows' ends, or in rows that are not in use, could be NaN or denormal. */
    memset(scratch, 0, (results - rows[0]) * sizeof(float));
    bool carried = y0 > 0 && vops_resize_passes_run_avx2(&tables->down, &plane->src, plan->src.type,
                                                         y0 - 1, zeros, rows[0], carry);
    for (int top = y0; top < y1; top += ROWS) {
        VopsPlane dst = plane->dst;
        dst.data = vops_plane_row(&dst, top);
        dst.height = vops_min(y1 - top, ROWS);
        for (int y = 0; y < dst.height; y++)
            carried = vops_resize_passes_run_avx2(&tables->down, &plane->src, plan->src.type,
                                                  top + y, carried ? carry : zeros, rows[y], carry);
        for (int y = dst.height; y < ROWS; y++)
            memset(rows[y], 0, pitch * sizeof(float));
        const VopsLookahead ahead = rows_after(plan, &plane->src, top + dst.height - 1);
        finish_band(plan, (Stretch){tables, rows, .ahead = ahead}, results, dst);
    }
}

static VopsStatus spread_weights(Tables *tables, const VopsResizeAxis *axis, int channels)
{
    const int pixels = (int)vops_round_up(axis->out, 4), taps = taps_in_a_vector(channels);
    tables->vectors = vops_div_up(axis->taps, taps);
    const size_t floats = 8 * (size_t)tables->vectors;
    tables->starts = vops_alloc(pixels, sizeof *tables->starts);
    tables->weights = vops_alloc(pixels * floats, sizeof *tables->weights);
    if (!tables->starts || !tables->weights)
        return VOPS_ERROR_MEMORY;
    for (size_t i = 0; i < pixels * floats; i++)
        tables->weights[i] = -0.0F;
    for (int x = 0; x < axis->out; x++) {
        tables->starts[x] = axis->windows[x].start * channels;
        for (int k = 0; k < axis->windows[x].count; k++) {
            float *places = tables->weights + x * floats + k / taps * 8 + k % taps * channels;
            for (int c = 0; c < channels; c++) /* Adding zero turns -0 into 0. */
                places[c] = (float)vops_resize_axis_weights(axis, x)[k] + 0.0F;
        }
    }
    return VOPS_OK;
}

static void release(void *arg)
{
    Tables *tables = arg;
    vops_resize_passes_free(&tables->down);
    free(tables->starts);
    free(tables->weights);
}

/* One channel has the most places to add up, and is quicker in tiles unless it shrinks well. */
static bool suits(const void *job)
{
    const VopsResize *plan = job;
    return !plan->copies && !plan->outputs && plan->src.type != VOPS_U8 && plan->alpha < 0 &&
           plan->channels <= 4 && plan->x.in * plan->channels >= 8 && plan->x.taps <= MOST_TAPS &&
           plan->y.taps <= MOST_TAPS && (plan->channels > 1 || 2 * plan->x.in >= 3 * plan->x.out);
}

static ptrdiff_t pitch_for(int floats)
{
    return (ptrdiff_t)(vops_resize_pitch(floats * sizeof(float)) / sizeof(float));
}

static VopsStatus prepare(VopsResize *plan)
{
    Tables *tables = plan->tables;
    VOPS_TRY(vops_resize_passes_init(&tables->down, &plan->y));
    VOPS_TRY(spread_weights(tables, &plan->x, plan->channels));
    tables->pitch = pitch_for(plan->x.in * plan->channels + 8 * tables->vectors);
    tables->results_pitch = pitch_for(plan->x.out * plan->channels + 4);
    plan->band_rows = ROWS;
    plan->scratch_bytes =
        ((ROWS + 2) * tables->pitch + ROWS * tables->results_pitch) * sizeof(float);
    plan->nanos = 0.045 * vops_resize_work(plan, true) * plan->channels;
    return VOPS_OK;
}

const VopsResizeEngine vops_resize_dots_avx2 = {
    .base = {"resize/dots-avx2", VOPS_CPU_AVX2, suits},
    .tables_bytes = sizeof(Tables),
    .prepare = prepare,
    .rows = run_rows,
    .release = release,
};
