/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* 8-bit samples in 16-bit arithmetic, across and then down: for enlarging, and for shrinking by so
 * little that filtering across needs no transposes. */
#include <stdlib.h>

#include "core/status.h"
#include "resize/byte_weights.h"
#include "resize/words_avx2.h"

enum {
    SHORT_ROW_BYTES = 256,
};

typedef struct Tables {
    VopsResizeFixed weights;
    VopsResizeByteWeights across;
} Tables;

VOPS_INLINE __m256i sum_rows(const __m256i *const *rows, const __m256i *weights, int taps,
                             size_t at)
{
    __m256i sums[2] = {0};
    for (int k = 0; k < taps; k++)
        for (int i = 0; i < 2; i++)
            sums[i] = _mm256_add_epi16(sums[i], _mm256_mulhrs_epi16(rows[k][at + i], weights[k]));
    return vops_round_to_bytes(sums, VOPS_FIXED_BITS - 1);
}

VOPS_INLINE void down_with(const __m256i *const *ring_rows, const uint32_t *words, int taps,
                           int count, uint8_t *dst, ptrdiff_t stride)
{
    const __m256i *rows[VOPS_RING_MOST_TAPS];
    __m256i weights[VOPS_RING_MOST_TAPS];
    for (int k = 0; k < taps; k++) {
        rows[k] = ring_rows[k];
        weights[k] = vops_broadcast_pair(words[k]);
    }
    size_t at = 0;
    for (; count >= 64; count -= 64, dst += 64, at += 4) {
        vops_prefetch_to_write(dst, stride);
        vops_store256(dst, sum_rows(rows, weights, taps, at));
        vops_store256(dst + 32, sum_rows(rows, weights, taps, at + 2));
    }
#pragma GCC unroll 1
    for (; count > 0; count -= 32, dst += 32, at += 2)
        vops_store_part256(dst, sum_rows(rows, weights, taps, at), vops_min(count, 32));
}

static const uint32_t *weights_down(const VopsResize *plan, int y)
{
    return ((const Tables *)plan->tables)->weights.down_words.words + y * plan->y.taps;
}

static void down_avx512(const VopsResize *plan, const __m256i *const *rows, int y,
                        VopsResizeWindow strip, const VopsPlane *plane)
{
    vops_resize_words_down_avx512(rows, weights_down(plan, y), plan->y.windows[y].count,
                                  strip.count, vops_plane_row(plane, y) + strip.start,
                                  plane->stride);
}

static void down(const VopsResize *plan, const __m256i *const *rows, int y, VopsResizeWindow strip,
                 const VopsPlane *plane)
{
    const uint32_t *words = weights_down(plan, y);
    const int taps = plan->y.windows[y].count, count = strip.count;
    uint8_t *dst = vops_plane_row(plane, y) + strip.start;
    const ptrdiff_t stride = plane->stride;
    switch (taps) {
    case 1:
        return down_with(rows, words, 1, count, dst, stride);
    case 2:
        return down_with(rows, words, 2, count, dst, stride);
    case 3:
        return down_with(rows, words, 3, count, dst, stride);
    case 4:
        return down_with(rows, words, 4, count, dst, stride);
    case 6:
        return down_with(rows, words, 6, count, dst, stride);
    default:
        return down_with(rows, words, taps, count, dst, stride);
    }
}

static void across(const VopsResize *plan, VopsPlane src, VopsResizeWindow strip, __m256i *batch)
{
    vops_resize_byte_weights_across(&((const Tables *)plan->tables)->across, src, strip, batch);
}

static void run_rows(const VopsResize *plan, const VopsResizePlane *plane, int y0, int y1,
                     void *scratch)
{
    vops_resize_ring_rows(plan, plane, y0, y1, scratch, 16, across, down);
}

static void run_rows_avx512(const VopsResize *plan, const VopsResizePlane *plane, int y0, int y1,
                            void *scratch)
{
    vops_resize_ring_rows(plan, plane, y0, y1, scratch, 16, across, down_avx512);
}

static void release(void *arg)
{
    Tables *tables = arg;
    vops_resize_fixed_free(&tables->weights);
    vops_resize_byte_weights_free(&tables->across);
}

static bool grows_by(const VopsResize *plan, double growth)
{
    return vops_resize_ring_suits(plan) && plan->src.type == VOPS_U8 &&
           plan->y.out >= growth * plan->y.in;
}

/* With AVX-512, the engines that go down first are quicker unless the output is much taller. Short
 * rows suit them less, and then they win only at shrinking with more than two taps across. */
static bool suits_avx512(const void *job)
{
    const VopsResize *plan = job;
    if (plan->x.in * plan->channels > SHORT_ROW_BYTES)
        return grows_by(plan, 2.5);
    return grows_by(plan, plan->x.taps <= 2 ? 0.5 : 1);
}

static bool suits(const void *job)
{
    const VopsResize *plan = job;
    return !(plan->context->cpu & VOPS_CPU_AVX512) && grows_by(plan, 0.5);
}

static VopsStatus prepare(VopsResize *plan)
{
    Tables *tables = plan->tables;
    VOPS_TRY(vops_resize_fixed_init_across_first(&tables->weights, &plan->x, &plan->y,
                                                 vops_resize_byte_weights_bits(plan->x.taps)));
    if (tables->weights.precise)
        VOPS_TRY(vops_resize_byte_weights_init(&tables->across, &plan->x, plan->channels,
                                               &tables->weights.across));
    plan->declined = !tables->across.pairs;
    vops_resize_ring_prepare(plan);
    plan->nanos = 0.02 * vops_resize_work(plan, false) * plan->channels;
    return VOPS_OK;
}

const VopsResizeEngine vops_resize_enlarge_avx2 = {
    .base = {"resize/enlarge-avx2", VOPS_CPU_AVX2, suits},
    .tables_bytes = sizeof(Tables),
    .prepare = prepare,
    .rows = run_rows,
    .release = release,
};

const VopsResizeEngine vops_resize_enlarge_avx512 = {
    .base = {"resize/enlarge-avx512", VOPS_CPU_AVX512, suits_avx512},
    .tables_bytes = sizeof(Tables),
    .prepare = prepare,
    .rows = run_rows_avx512,
    .release = release,
};
