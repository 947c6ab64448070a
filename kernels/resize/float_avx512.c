/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Samples of any type, filtered down into rows of floats and then across by permutes. */
#include "core/status.h"
#include "resize/passes.h"
#include "resize/permutes_avx512.h"

enum {
    FLOATS = 16,
    MOST_TAPS = 128, /* a longer sum of floats could drift by a level of 16 bits */
};

/* Scratch holds the rows that are filtered down, their carry, and any results to convert. */
typedef struct Tables {
    VopsResizePasses down;
    VopsResizePermutes permutes;
    ptrdiff_t stride, results_stride;
} Tables;

/* Rounds as vops_saturate8 does. */
VOPS_INLINE void store_samples(uint8_t *to, VopsSampleType type, __mmask16 mask, __m512 values,
                               int top)
{
    if (type == VOPS_F32) {
        _mm512_mask_storeu_ps(to, mask, values);
        return;
    }
    const __m512 raised =
        _mm512_max_ps(_mm512_add_ps(values, _mm512_set1_ps(0.5F)), _mm512_setzero_ps());
    const __m512i whole = _mm512_cvttps_epi32(_mm512_min_ps(raised, _mm512_set1_ps((float)top)));
    if (type == VOPS_U16)
        _mm256_mask_storeu_epi16(to, mask, _mm512_cvtepi32_epi16(whole));
    else
        _mm_mask_storeu_epi8(to, mask, _mm512_cvtepi32_epi8(whole));
}

VOPS_INLINE void across_with(VopsResizePermutes permutes, Rows rows, VopsPlane dst,
                             VopsSampleType type, int top)
{
    const int count = dst.width * dst.channels;
    for (int x = 0, vector = 0; x < count; x += permutes.outputs, vector++) {
        const Sums sums = sum_across(&permutes, vector, rows, true);
        uint8_t *to = dst.data + x * vops_type_size(type);
        for (int y = 0; y < ROWS; y++)
            vops_prefetch(to, (ROWS + y) * dst.stride);
        if (type == VOPS_F32 && dst.height == ROWS && x + FLOATS <= count) {
            for (int y = 0; y < ROWS; y++)
                vops_store512(to + y * dst.stride, sums.rows[y]);
            continue;
        }
#pragma GCC unroll 4
        for (int y = 0; y < ROWS; y++)
            if (y < dst.height)
                store_samples(to + y * dst.stride, type, vops_first_places(count - x),
                              (__m512)sums.rows[y], top);
    }
}

/* The usual picks of short filters are unrolled. */
static void filter_across(const VopsResize *plan, Rows rows, VopsPlane dst)
{
    const VopsResizePermutes permutes = ((const Tables *)plan->tables)->permutes;
    const VopsSampleType type = plan->dst.type;
    const int top = vops_shape_top(&plan->dst);
    const int whole = steps_in_one_window(&permutes, 1), halved = steps_in_one_window(&permutes, 2);
    if (whole == 2)
        across_with(unrolled(permutes, 1, 2), rows, dst, type, top);
    else if (whole == 3)
        across_with(unrolled(permutes, 1, 3), rows, dst, type, top);
    else if (whole == 4)
        across_with(unrolled(permutes, 1, 4), rows, dst, type, top);
    else if (halved == 3)
        across_with(unrolled(permutes, 2, 3), rows, dst, type, top);
    else if (halved == 4)
        across_with(unrolled(permutes, 2, 4), rows, dst, type, top);
    else
        across_with(permutes, rows, dst, type, top);
}

/* 16 floats from the 64 at from. */
VOPS_INLINE __m512 pick_floats(const float *from, __m512i places)
{
    __m512 halves[2];
    for (int i = 0; i < 2; i++, from += 2 * FLOATS)
        halves[i] =
            _mm512_permutex2var_ps(_mm512_loadu_ps(from), places, _mm512_loadu_ps(from + FLOATS));
    return _mm512_mask_blend_ps(_mm512_test_epi32_mask(places, _mm512_set1_epi32(2 * FLOATS)),
                                halves[0], halves[1]);
}

/* Makes each of dst's channels from an output, as many whole pixels at a time as fit a vector. */
static void convert(VopsPlane results, const VopsResizeOutput *outputs, int top, VopsPlane dst)
{
    const int pixels = FLOATS / dst.channels, count = dst.width * dst.channels;
    __v16si places = {0};
    __m512 gains = {0}, biases = {0};
    for (int x = 0, i = 0; x < pixels; x++)
        for (int c = 0; c < dst.channels; c++, i++) {
            places[i] = x * results.channels + outputs[c].source;
            gains[i] = (float)outputs[c].gain;
            biases[i] = (float)outputs[c].bias;
        }
    for (int y = 0; y < dst.height; y++) {
        const float *from = (const float *)vops_plane_row(&results, y);
        float *to = (float *)vops_plane_row(&dst, y);
        for (int x = 0; x < count; x += pixels * dst.channels, from += pixels * results.channels) {
            __m512 values = pick_floats(from, (__m512i)places);
            if (top)
                values = _mm512_min_ps(_mm512_max_ps(values, _mm512_setzero_ps()),
                                       _mm512_set1_ps((float)top));
            vops_prefetch(to + x, ROWS * dst.stride);
            _mm512_mask_storeu_ps(to + x, vops_first_places(count - x),
                                  _mm512_fmadd_ps(values, gains, biases));
        }
    }
}

static void filter_and_convert(const VopsResize *plan, const VopsResizePlane *plane,
                               uint8_t *scratch, VopsPlane dst)
{
    const Tables *tables = plan->tables;
    const VopsPlane results = {scratch + (ROWS + 1) * tables->stride, tables->results_stride,
                               dst.width, dst.height, plan->channels};
    filter_across(plan, (Rows){scratch, tables->stride}, results);
    for (int i = 0; i < plane->output_count; i += dst.channels) {
        VopsPlane part = dst;
        part.data += i * plane->channel_step;
        convert(results, plane->outputs + i, vops_shape_top(&plan->src), part);
    }
}

static void filter_down(const VopsResize *plan, const VopsPlane *src, int y, uint8_t *scratch)
{
    const Tables *tables = plan->tables;
    vops_resize_passes_run_avx512(&tables->down, src, plan->src.type, y,
                                  (float *)(scratch + y % ROWS * tables->stride),
                                  (float *)(scratch + ROWS * tables->stride));
}

static void run_rows(const VopsResize *plan, const VopsResizePlane *plane, int y0, int y1,
                     void *scratch)
{
    const Tables *tables = plan->tables;
    if (y0 > 0) /* for its carry */
        filter_down(plan, &plane->src, y0 - 1, scratch);
    for (int top = y0; top < y1; top += ROWS) {
        VopsPlane dst = plane->dst;
        dst.data = vops_plane_row(&dst, top);
        dst.height = vops_min(y1 - top, ROWS);
        for (int y = 0; y < dst.height; y++)
            filter_down(plan, &plane->src, top + y, scratch);
        if (plan->outputs)
            filter_and_convert(plan, plane, scratch, dst);
        else
            filter_across(plan, (Rows){scratch, tables->stride}, dst);
    }
}

static void release(void *arg)
{
    Tables *tables = arg;
    vops_resize_passes_free(&tables->down);
    vops_resize_permutes_free(&tables->permutes);
}

/* A pixel of the output must fit a vector, and come from one plane. */
static bool can_convert(const VopsResize *plan)
{
    const int channels = vops_plane_channels(&plan->dst);
    return channels == 1 || (channels <= FLOATS && plan->src.layout != VOPS_PLANAR);
}

static bool suits(const void *job)
{
    const VopsResize *plan = job;
    return may_use_permutes(plan) && plan->alpha < 0 && (!plan->outputs || can_convert(plan)) &&
           plan->x.taps <= MOST_TAPS && plan->y.taps <= MOST_TAPS;
}

static VopsStatus prepare(VopsResize *plan)
{
    Tables *tables = plan->tables;
    VOPS_TRY(vops_resize_passes_init(&tables->down, &plan->y));
    VOPS_TRY(vops_resize_permutes_init(&tables->permutes, &plan->x, plan->channels, NULL));
    plan->declined = !tables->permutes.spread;
    tables->stride = row_stride(plan, &tables->permutes, sizeof(float));
    if (plan->outputs)
        tables->results_stride =
            (ptrdiff_t)(vops_round_up(plan->x.out * plan->channels + 4 * FLOATS, FLOATS) *
                        sizeof(float));
    plan->band_rows = ROWS;
    plan->scratch_bytes = (ROWS + 1) * tables->stride + ROWS * tables->results_stride;
    plan->nanos = 0.03 * vops_resize_work(plan, true) * plan->channels;
    return VOPS_OK;
}

const VopsResizeEngine vops_resize_float_avx512 = {
    .base = {"resize/float-avx512", VOPS_CPU_AVX512, suits},
    .tables_bytes = sizeof(Tables),
    .prepare = prepare,
    .rows = run_rows,
    .release = release,
};
