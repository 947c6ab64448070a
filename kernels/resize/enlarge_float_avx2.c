/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Enlarging words and floats, across and then down. Eight neighbouring outputs find a tap each in
 * one load of eight samples, from which a permute picks them. */
#include <stdlib.h>

#include "resize/ring.h"
#include "resize/shuffle_avx2.h"

enum {
    BATCH = VOPS_RING_BATCH
};

/* One tap of a vector of outputs. */
typedef struct Tap {
    __m256i picks;
    __m256 weights;
} Tap;

typedef struct Tables {
    Tap *taps;  /* x.taps for each vector */
    int *loads; /* for each of them, the first sample to load */
    float *down;
} Tables;

VOPS_INLINE void across_with(const VopsResize *plan, VopsPlane src, VopsResizeWindow strip,
                             VopsSampleType type, __m256 *batch)
{
    const Tables *tables = plan->tables;
    const int taps = plan->x.taps;
    const Tap *tap = tables->taps + strip.start / 8 * taps;
    const int *load = tables->loads + strip.start / 8 * taps;
    const uint8_t *rows[BATCH];
    for (int y = 0; y < BATCH; y++)
        rows[y] = vops_plane_row(&src, vops_min(y, src.height - 1));
    for (int i = 0, vectors = 4 * vops_div_up(strip.count, 32); i < vectors; i++) {
        vops_resize_prefetch_batch(&src, i, *load << type);
        __m256 sums[BATCH] = {0};
        for (const Tap *end = tap + taps; tap < end; tap++, load++)
            for (int y = 0; y < BATCH; y++) {
                const __m256 loaded = vops_load_samples(rows[y], type, *load);
                sums[y] = _mm256_fmadd_ps(_mm256_permutevar8x32_ps(loaded, tap->picks),
                                          tap->weights, sums[y]);
            }
        for (int y = 0; y < BATCH; y++)
            batch[y * VOPS_RING_PITCH + i] = sums[y];
    }
}

static void across(const VopsResize *plan, VopsPlane src, VopsResizeWindow strip, __m256i *batch)
{
    if (plan->src.type == VOPS_U16)
        across_with(plan, src, strip, VOPS_U16, (__m256 *)batch);
    else
        across_with(plan, src, strip, VOPS_F32, (__m256 *)batch);
}

/* The rows of an output's window. */
typedef struct Window {
    const __m256 *rows[VOPS_RING_MOST_TAPS];
    __m256 weights[VOPS_RING_MOST_TAPS];
} Window;

/* The 32 output bytes from at on. */
VOPS_INLINE __m256i sum_rows(const Window *window, int taps, VopsSampleType type, int top,
                             size_t at)
{
    const int vectors = type == VOPS_U16 ? 2 : 1;
    __m256 sums[2] = {0};
    for (int k = 0; k < taps; k++)
        for (int i = 0; i < vectors; i++)
            sums[i] = _mm256_fmadd_ps(
                _mm256_load_ps((const float *)window->rows[k] + (at >> type) + 8 * i),
                window->weights[k], sums[i]);
    return type == VOPS_U16 ? vops_round_to_words(sums, top) : _mm256_castps_si256(sums[0]);
}

VOPS_INLINE void down_with(const VopsResize *plan, const __m256i *const *rows, int y,
                           VopsResizeWindow strip, const VopsPlane *dst, VopsSampleType type,
                           int taps)
{
    const float *weights = ((const Tables *)plan->tables)->down + y * plan->y.taps;
    Window window;
    for (int k = 0; k < taps; k++) {
        window.rows[k] = (const __m256 *)rows[k];
        window.weights[k] = _mm256_set1_ps(weights[k]);
    }
    uint8_t *to = vops_plane_row(dst, y) + (strip.start << type);
    const ptrdiff_t stride = dst->stride;
    const int top = vops_shape_top(&plan->dst);
    const size_t bytes = strip.count << type;
    size_t at = 0;
    for (; at + 64 <= bytes; at += 64) {
        vops_prefetch(to + at, stride);
        vops_store256(to + at, sum_rows(&window, taps, type, top, at));
        vops_store256(to + at + 32, sum_rows(&window, taps, type, top, at + 32));
    }
#pragma GCC unroll 1
    for (; at < bytes; at += 32)
        vops_store_part256(to + at, sum_rows(&window, taps, type, top, at),
                           vops_min((int)(bytes - at), 32));
}

VOPS_INLINE void down_as(const VopsResize *plan, const __m256i *const *rows, int y,
                         VopsResizeWindow strip, const VopsPlane *dst, VopsSampleType type)
{
    switch (plan->y.windows[y].count) {
    case 1:
        return down_with(plan, rows, y, strip, dst, type, 1);
    case 2:
        return down_with(plan, rows, y, strip, dst, type, 2);
    case 4:
        return down_with(plan, rows, y, strip, dst, type, 4);
    case 6:
        return down_with(plan, rows, y, strip, dst, type, 6);
    default:
        return down_with(plan, rows, y, strip, dst, type, plan->y.windows[y].count);
    }
}

static void down(const VopsResize *plan, const __m256i *const *rows, int y, VopsResizeWindow strip,
                 const VopsPlane *dst)
{
    if (plan->dst.type == VOPS_U16)
        down_as(plan, rows, y, strip, dst, VOPS_U16);
    else
        down_as(plan, rows, y, strip, dst, VOPS_F32);
}

static void run_rows(const VopsResize *plan, const VopsResizePlane *plane, int y0, int y1,
                     void *scratch)
{
    vops_resize_ring_rows(plan, plane, y0, y1, scratch, 8, across, down);
}

/* Tap k of a pixel: its source pixel, and its weight. A short window is filled up by sharing out
 * one of its end taps, since a weight of zero would not keep out a NaN. That is the first where the
 * window starts after the next one does, to keep the two in step. */
static int tap_of(const VopsResizeAxis *axis, int x, int k, float *weight)
{
    const VopsResizeWindow window = axis->windows[x];
    const int spare = axis->taps - window.count;
    const int next = axis->windows[vops_min(x + 1, axis->out - 1)].start;
    const int early = vops_clamp(window.start - next, 0, spare);
    const int tap = vops_clamp(k - early, 0, window.count - 1);
    const int shares = 1 + (tap == 0) * early + (tap == window.count - 1) * (spare - early);
    *weight = (float)(vops_resize_axis_weights(axis, x)[tap] / shares);
    return window.start + tap;
}

/* For the eight outputs from first on. Says whether one load holds them all. */
static bool fill_tap(const VopsResize *plan, int first, int k, Tap *tap, int *load)
{
    const int channels = plan->channels;
    int sources[8], high = 0;
    float weights[8];
    *load = plan->x.in * channels - 8;
    for (int i = 0; i < 8; i++) {
        const int sample = vops_min(first + i, plan->x.out * channels - 1);
        sources[i] =
            tap_of(&plan->x, sample / channels, k, weights + i) * channels + sample % channels;
        *load = vops_min(*load, sources[i]);
        high = vops_max(high, sources[i]);
    }
    tap->picks = _mm256_sub_epi32(vops_load256(sources), _mm256_set1_epi32(*load));
    tap->weights = _mm256_loadu_ps(weights);
    return high - *load < 8;
}

static void release(void *arg)
{
    Tables *tables = arg;
    free(tables->taps);
    free(tables->loads);
    free(tables->down);
}

/* With more channels, dot products need so few shuffles that they are quicker. */
static bool suits(const void *job)
{
    const VopsResize *plan = job;
    return vops_resize_ring_suits(plan) && plan->src.type != VOPS_U8 && plan->x.out >= plan->x.in &&
           plan->y.out >= plan->y.in && (plan->channels == 1 || plan->channels * plan->x.taps <= 6);
}

static VopsStatus prepare(VopsResize *plan)
{
    Tables *tables = plan->tables;
    const int taps = plan->x.taps, count = 4 * vops_div_up(plan->x.out * plan->channels, 32) * taps;
    tables->taps = vops_alloc(count, sizeof *tables->taps);
    tables->loads = vops_alloc(count, sizeof *tables->loads);
    tables->down = vops_resize_axis_floats(&plan->y);
    if (!tables->taps || !tables->loads || !tables->down)
        return VOPS_ERROR_MEMORY;
    for (int i = 0; i < count && !plan->declined; i++)
        plan->declined =
            !fill_tap(plan, i / taps * 8, i % taps, tables->taps + i, tables->loads + i);
    vops_resize_ring_prepare(plan);
    plan->nanos = 0.04 * vops_resize_work(plan, false) * plan->channels;
    return VOPS_OK;
}

const VopsResizeEngine vops_resize_enlarge_float_avx2 = {
    .base = {"resize/enlarge-float-avx2", VOPS_CPU_AVX2, suits},
    .tables_bytes = sizeof(Tables),
    .prepare = prepare,
    .rows = run_rows,
    .release = release,
};
