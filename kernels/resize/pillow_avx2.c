/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pillow's very arithmetic. A 22-bit weight is split into two words, 256 * high + low, whose sums
 * are combined before the one rounding. Both passes sum whole lines of bytes: for the horizontal
 * one, 32 rows are transposed so that each sample becomes a vector. */
#include <math.h>
#include <stdlib.h>

#include "core/status.h"
#include "resize/fixed.h"
#include "resize/prefetch.h"
#include "resize/shuffle_avx2.h"

enum {
    BAND = 32,
    STRIP_SAMPLES = 768,
    LOOKS = 3, /* ahead, for each column of sums */
};

/* The weights of two taps. */
typedef struct Pair {
    uint32_t high, low;
} Pair;

typedef struct Tables {
    Pair *across, *down;
    int strip_pixels;
    VopsResizeWindow *strips; /* the source pixels of each */
    int kept_rows;
    size_t source_pitch, kept_pitch, result_pitch;
    size_t columns, sums; /* vectors of scratch */
} Tables;

/* Up to BAND rows of bytes. */
typedef struct Band {
    uint8_t *data;
    ptrdiff_t stride;
    int rows;
} Band;

typedef struct Worker {
    const VopsResize *plan;
    const Tables *tables;
    const VopsResizePlane *plane;
    __m256i *columns, *sums;
    uint8_t *wide;   /* a band as wide as the source */
    uint8_t *result; /* a band as wide as the output */
    uint8_t *kept;   /* the rows that the vertical pass reads: those of the source in held */
    VopsResizeWindow held;
    VopsLookahead ahead;
} Worker;

/* The rounded, weighted sum of 32 bytes in each of some lines. With an odd count of taps it reads
 * one line more, at no weight. */
VOPS_INLINE __m256i sum_lines(const uint8_t *line, ptrdiff_t stride, const Pair *pair, int pairs)
{
    const __m256i half = _mm256_set1_epi32(1 << (VOPS_PILLOW_BITS - 1 - 8));
    __m256i high[4] = {half, half, half, half}, low[4] = {0};
    for (int k = 0; k < pairs; k++, pair++, line += 2 * stride) {
        __m256i words[4];
        vops_pair_bytes(line, line + stride, words);
        const __m256i high_weights = vops_broadcast_pair(pair->high);
        const __m256i low_weights = vops_broadcast_pair(pair->low);
        for (int i = 0; i < 4; i++) {
            high[i] = _mm256_add_epi32(high[i], _mm256_madd_epi16(words[i], high_weights));
            low[i] = _mm256_add_epi32(low[i], _mm256_madd_epi16(words[i], low_weights));
        }
    }
    for (int i = 0; i < 4; i++)
        high[i] = _mm256_srai_epi32(_mm256_add_epi32(high[i], _mm256_srai_epi32(low[i], 8)),
                                    VOPS_PILLOW_BITS - 8);
    return _mm256_packus_epi16(_mm256_packs_epi32(high[0], high[1]),
                               _mm256_packs_epi32(high[2], high[3]));
}

static int pairs_per_output(const VopsResizeAxis *axis)
{
    return (axis->taps + 1) / 2;
}

/* Rows i and i + 16 share a vector until they are transposed. A short band repeats its last row. */
static void band_to_columns(Band band, int count, __m256i *columns)
{
    const ptrdiff_t stride = band.stride;
    for (int done = 0; done < count; done += 16) {
        const int at = vops_max(vops_min(done, count - 16), 0);
        __m256i vectors[16];
        if (band.rows == BAND && count >= 16) {
            const uint8_t *row = band.data + at;
            for (int i = 0; i < 16; i++, row += stride)
                vectors[i] = vops_load_lanes(row, row + 16 * stride);
        } else {
            __m128i apart[BAND] = {0};
            for (int i = 0; i < band.rows; i++)
                apart[i] = vops_load_part128(band.data + at + i * stride, vops_min(count, 16));
            for (int i = 0; i < 16; i++)
                vectors[i] = vops_load_lanes(apart + i, apart + i + 16);
        }
        vops_riffle(vectors, 16, 1, 4);
        for (int i = 0; i < 16; i++)
            columns[at + i] = vectors[i];
    }
}

/* The band has room to be written in whole blocks. */
static void columns_to_band(const __m256i *columns, int count, uint8_t *band, ptrdiff_t stride)
{
    for (int at = 0; at < count; at += 16) {
        __m256i vectors[16];
        for (int i = 0; i < 16; i++)
            vectors[i] = columns[at + i];
        vops_riffle(vectors, 16, 1, 4);
        uint8_t *row = band + at;
        for (int i = 0; i < 16; i++, row += stride)
            vops_store_lanes(row, row + 16 * stride, vectors[i]);
    }
}

VOPS_INLINE void filter_columns_with(Worker *worker, int x0, int x1, int first_pixel, int pairs)
{
    const VopsResizeWindow *windows = worker->plan->x.windows;
    const ptrdiff_t channels = worker->plan->channels;
    const __m256i *columns = worker->columns;
    const Pair *weights = worker->tables->across + (size_t)x0 * pairs;
    __m256i *sum = worker->sums;
    VopsLookahead ahead = worker->ahead;
    for (int x = x0; x < x1; x++, weights += pairs) {
        const __m256i *from = columns + (windows[x].start - first_pixel) * channels;
        for (const __m256i *end = from + channels; from < end; from++) {
            vops_look_ahead(&ahead, LOOKS);
            *sum++ = sum_lines((const uint8_t *)from, channels * (ptrdiff_t)sizeof *from, weights,
                               pairs);
        }
    }
    worker->ahead = ahead;
}

static void filter_columns(Worker *worker, int x0, int x1, int first_pixel)
{
    const int pairs = pairs_per_output(&worker->plan->x);
    if (pairs == 1)
        filter_columns_with(worker, x0, x1, first_pixel, 1);
    else if (pairs == 2)
        filter_columns_with(worker, x0, x1, first_pixel, 2);
    else if (pairs == 3)
        filter_columns_with(worker, x0, x1, first_pixel, 3);
    else
        filter_columns_with(worker, x0, x1, first_pixel, pairs);
}

static void across(Worker *worker, Band from, uint8_t *to, ptrdiff_t stride)
{
    const VopsResize *plan = worker->plan;
    const int channels = plan->channels, width = worker->tables->strip_pixels;
    const VopsResizeWindow *strip = worker->tables->strips;
    for (int x = 0; x < plan->x.out; x += width, strip++) {
        const int end = vops_min(x + width, plan->x.out);
        band_to_columns((Band){from.data + strip->start * channels, from.stride, from.rows},
                        strip->count * channels, worker->columns);
        filter_columns(worker, x, end, strip->start);
        columns_to_band(worker->sums, (end - x) * channels, to + x * channels, stride);
    }
}

VOPS_INLINE __m256i premultiply_words(__m256i words, int alpha)
{
    const __m256i product =
        _mm256_add_epi16(vops_times_alpha(words, alpha), _mm256_set1_epi16(128));
    return _mm256_mulhi_epu16(product, _mm256_set1_epi16(257));
}

/* Copies rows into scratch, premultiplying them if there is alpha. */
static void take_rows(const VopsResize *plan, Band from, uint8_t *to, size_t pitch)
{
    const int count = plan->x.in * plan->channels, alpha = plan->alpha;
    const __m256i zero = _mm256_setzero_si256();
    for (int y = 0; y < from.rows; y++, from.data += from.stride, to += pitch)
        for (int at = 0; at < count; at += 32) {
            __m256i bytes = at + 32 <= count ? vops_load256(from.data + at)
                                             : vops_load_part256(from.data + at, count - at);
            if (alpha >= 0)
                bytes = _mm256_packus_epi16(
                    premultiply_words(_mm256_unpacklo_epi8(bytes, zero), alpha),
                    premultiply_words(_mm256_unpackhi_epi8(bytes, zero), alpha));
            vops_store256(to + at, bytes);
        }
}

/* Makes the kept rows reach to the window's end, a band at a time and not past last. */
static void keep_rows(Worker *worker, VopsResizeWindow window, int last)
{
    const VopsResize *plan = worker->plan;
    const Tables *tables = worker->tables;
    const size_t pitch = tables->kept_pitch;
    VopsResizeWindow *held = &worker->held;
    while (held->start + held->count < window.start + window.count) {
        if (held->count + BAND > tables->kept_rows) {
            /* A later window may start before this one, though by less than its length. */
            const int dropped = vops_min(window.start - plan->y.taps - held->start, held->count);
            *held = (VopsResizeWindow){held->start + dropped, held->count - dropped};
            memmove(worker->kept, worker->kept + dropped * pitch, held->count * pitch);
        }
        const int y = held->start + held->count;
        Band band = {vops_plane_row(&worker->plane->src, y), worker->plane->src.stride,
                     vops_min(last - y, BAND)};
        uint8_t *to = worker->kept + held->count * pitch;
        held->count += band.rows;
        worker->ahead = vops_lookahead(&worker->plane->src, plan->x.in * plan->channels, y + BAND,
                                       BAND, LOOKS * plan->x.out * plan->channels);
        if (plan->vertical_first || plan->x.identity) {
            take_rows(plan, band, to, pitch);
            continue;
        }
        if (plan->alpha >= 0) {
            take_rows(plan, band, worker->wide, tables->source_pitch);
            band = (Band){worker->wide, (ptrdiff_t)tables->source_pitch, band.rows};
        }
        across(worker, band, to, (ptrdiff_t)pitch);
    }
}

VOPS_INLINE void down_with(const uint8_t *from, ptrdiff_t pitch, const Pair *weights, int pairs,
                           int count, uint8_t *restrict to)
{
    for (int at = 0; at < count; at += 32) {
        const __m256i bytes = sum_lines(from + at, pitch, weights, pairs);
        if (count - at >= 32)
            vops_store256(to + at, bytes);
        else
            vops_store_part256(to + at, bytes, count - at);
    }
}

static void down(const Worker *worker, int y, int count, uint8_t *to)
{
    const VopsResizeAxis *axis = &worker->plan->y;
    const VopsResizeWindow window = axis->windows[y];
    const ptrdiff_t pitch = (ptrdiff_t)worker->tables->kept_pitch;
    const uint8_t *from = worker->kept + (window.start - worker->held.start) * pitch;
    const Pair *weights = worker->tables->down + (size_t)y * pairs_per_output(axis);
    const int pairs = (window.count + 1) / 2;
    if (pairs == 1)
        down_with(from, pitch, weights, 1, count, to);
    else if (pairs == 2)
        down_with(from, pitch, weights, 2, count, to);
    else if (pairs == 3)
        down_with(from, pitch, weights, 3, count, to);
    else
        down_with(from, pitch, weights, pairs, count, to);
}

/* A quotient of such small numbers is never rounded up to a whole one. */
static void unpremultiply(uint8_t *row, int pixels, int alpha)
{
    const __m256i byte = _mm256_set1_epi32(255);
    for (__m256i *eight = (__m256i *)row; pixels > 0; pixels -= 8, eight++) {
        const __m256i cover = _mm256_and_si256(_mm256_srli_epi32(*eight, 8 * alpha), byte);
        const __m256i clear = _mm256_cmpeq_epi32(cover, _mm256_setzero_si256());
        const __m256 divisor = _mm256_cvtepi32_ps(_mm256_blendv_epi8(cover, byte, clear));
        __m256i result = _mm256_slli_epi32(cover, 8 * alpha);
        for (int c = !alpha; c < !alpha + 3; c++) {
            const __m256i colour = _mm256_and_si256(_mm256_srli_epi32(*eight, 8 * c), byte);
            const __m256 raised = _mm256_cvtepi32_ps(_mm256_mullo_epi16(colour, byte));
            const __m256i quotient = _mm256_cvttps_epi32(_mm256_div_ps(raised, divisor));
            result =
                _mm256_or_si256(result, _mm256_slli_epi32(_mm256_min_epi32(quotient, byte), 8 * c));
        }
        *eight = result;
    }
}

static void finish_row(const Worker *worker, uint8_t *row, int y)
{
    const VopsResize *plan = worker->plan;
    const VopsResizePlane *plane = worker->plane;
    uint8_t *dst = vops_plane_row(&plane->dst, y);
    const int width = plan->x.out, channels = plan->channels;
    if (plan->alpha >= 0)
        unpremultiply(row, width, plan->alpha);
    if (!plane->outputs) {
        memcpy(dst, row, (size_t)width * channels);
        return;
    }
    for (int i = 0; i < plane->output_count; i++) {
        const float gain = (float)plane->outputs[i].gain, bias = (float)plane->outputs[i].bias;
        const uint8_t *from = row + plane->outputs[i].source;
        uint8_t *to = dst + i * plane->channel_step;
        for (int x = 0; x < width; x++, from += channels, to += plane->pixel_step)
            *(float *)to = fmaf(*from, gain, bias);
    }
}

static void run_rows(const VopsResize *plan, const VopsResizePlane *plane, int y0, int y1,
                     void *scratch)
{
    const Tables *tables = plan->tables;
    const VopsResizeWindow span = vops_resize_axis_span(&plan->y, y0, y1);
    Worker worker = {plan, tables, plane, .columns = scratch, .held = {span.start, 0}};
    worker.sums = worker.columns + tables->columns;
    worker.wide = (uint8_t *)(worker.sums + tables->sums);
    worker.result = worker.wide + BAND * tables->source_pitch;
    worker.kept = worker.result + BAND * tables->result_pitch;
    const bool unfinished = plan->alpha >= 0 || plan->outputs;
    for (int y = y0; y < y1; y++) {
        keep_rows(&worker, plan->y.windows[y], span.start + span.count);
        if (!plan->vertical_first) {
            down(&worker, y, plan->x.out * plan->channels,
                 unfinished ? worker.result : vops_plane_row(&plane->dst, y));
            if (unfinished)
                finish_row(&worker, worker.result, y);
            continue;
        }
        const int row = (y - y0) % BAND;
        down(&worker, y, plan->x.in * plan->channels, worker.wide + row * tables->source_pitch);
        if (row < BAND - 1 && y < y1 - 1)
            continue;
        across(&worker, (Band){worker.wide, (ptrdiff_t)tables->source_pitch, row + 1},
               worker.result, (ptrdiff_t)tables->result_pitch);
        for (int i = 0; i <= row; i++)
            finish_row(&worker, worker.result + i * tables->result_pitch, y - row + i);
    }
}

static Pair *split_weights(const VopsResizeAxis *axis)
{
    Pair *pairs = vops_alloc((size_t)axis->out * pairs_per_output(axis), sizeof *pairs);
    Pair *pair = pairs;
    for (int i = 0; pairs && i < axis->out; i++) {
        const double *weights = vops_resize_axis_weights(axis, i);
        for (int k = 0; k < axis->taps; k += 2) {
            const int a = vops_pillow_weight(weights[k]);
            const int b = k + 1 < axis->taps ? vops_pillow_weight(weights[k + 1]) : 0;
            *pair++ = (Pair){vops_word_pair(a >> 8, b >> 8), vops_word_pair(a & 255, b & 255)};
        }
    }
    return pairs;
}

/* With room for whole vectors. */
static size_t pitch_of(int bytes)
{
    return vops_resize_pitch(bytes + 32);
}

static VopsStatus cut_strips(Tables *tables, const VopsResize *plan)
{
    const double step = (double)plan->x.in / plan->x.out;
    const int fitting = (int)(STRIP_SAMPLES / ((step + 1) * plan->channels));
    const int width = vops_max(fitting / 16 + 1, 1) * 16;
    const int count = vops_div_up(plan->x.out, width);
    tables->strip_pixels = width;
    tables->strips = vops_alloc(count, sizeof *tables->strips);
    if (!tables->strips)
        return VOPS_ERROR_MEMORY;
    int widest = 0;
    for (int i = 0; i < count; i++) {
        tables->strips[i] =
            vops_resize_axis_span(&plan->x, i * width, vops_min((i + 1) * width, plan->x.out));
        widest = vops_max(widest, tables->strips[i].count);
    }
    tables->columns = (size_t)(widest + plan->x.taps) * plan->channels + 16;
    tables->sums = (size_t)width * plan->channels + 16;
    return VOPS_OK;
}

static void release(void *arg)
{
    Tables *tables = arg;
    free(tables->across);
    free(tables->down);
    free(tables->strips);
}

static bool suits(const void *job)
{
    const VopsResize *plan = job;
    return plan->pillow_exact && !plan->copies;
}

static VopsStatus prepare(VopsResize *plan)
{
    Tables *tables = plan->tables;
    tables->across = split_weights(&plan->x);
    tables->down = split_weights(&plan->y);
    if (!tables->across || !tables->down)
        return VOPS_ERROR_MEMORY;
    VOPS_TRY(cut_strips(tables, plan));
    tables->source_pitch = pitch_of(plan->x.in * plan->channels);
    tables->result_pitch = pitch_of(plan->x.out * plan->channels);
    tables->kept_pitch = plan->vertical_first ? tables->source_pitch : tables->result_pitch;
    tables->kept_rows = vops_min(2 * plan->y.taps + 2 * BAND, plan->y.in + BAND);
    plan->scratch_bytes = (tables->columns + tables->sums) * sizeof(__m256i) +
                          BAND * (tables->source_pitch + tables->result_pitch) +
                          (tables->kept_rows + 1) * tables->kept_pitch;
    /* Each thread's piece filters whole bands of source rows, so it should need a few. */
    plan->band_rows = vops_div_up(2 * BAND * plan->y.out, plan->y.in);
    plan->nanos = 0.08 * vops_resize_work(plan, plan->vertical_first) * plan->channels;
    return VOPS_OK;
}

const VopsResizeEngine vops_resize_pillow_avx2 = {
    .base = {"resize/pillow-avx2", VOPS_CPU_AVX2, suits},
    .tables_bytes = sizeof(Tables),
    .prepare = prepare,
    .rows = run_rows,
    .release = release,
};
