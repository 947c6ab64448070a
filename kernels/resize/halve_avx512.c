/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The mean of 2x2 pixels of three channels, which lie awkwardly in the lanes of AVX2. A step makes
 * 20 pixels from two vectors of each source row. */
#include "core/avx512.h"
#include "resize/halve.h"

enum {
    CHANNELS = 3,
    STEP = 60,         /* bytes of the output, and of the source in each vector */
    SPARE = 64 - STEP, /* the second vector is loaded so many bytes early, to end with the step */
};

typedef struct Orders {
    __m512i pairing[2]; /* put each sample beside the one of the next pixel */
    __m512i closing;    /* takes the low bytes of the means */
} Orders;

VOPS_INLINE Orders make_orders(void)
{
    uint8_t pairing[64], closing[64];
#pragma GCC unroll 64
    for (int i = 0; i < 64; i++) {
        pairing[i] = (uint8_t)((i / 2 / CHANNELS * 2 + i % 2) * CHANNELS + i / 2 % CHANNELS);
        closing[i] = (uint8_t)(2 * i + (2 * i < STEP ? 0 : SPARE));
    }
    const __m512i first = vops_load512(pairing);
    return (Orders){{first, _mm512_add_epi8(first, _mm512_set1_epi8(SPARE))},
                    vops_load512(closing)};
}

VOPS_INLINE void halve_step(const uint8_t *upper, ptrdiff_t stride, uint8_t *to, Orders orders)
{
    __m512i means[2];
    for (int half = 0; half < 2; half++) {
        __m512i sums = _mm512_setzero_si512();
        for (int row = 0; row < 2; row++) {
            const uint8_t *from = upper + row * stride + half * (STEP - SPARE);
            vops_prefetch(from, 2 * stride);
            const __m512i pairs = _mm512_permutexvar_epi8(orders.pairing[half], vops_load512(from));
            sums = _mm512_add_epi16(sums, _mm512_maddubs_epi16(pairs, _mm512_set1_epi8(1)));
        }
        means[half] = _mm512_mulhrs_epi16(sums, _mm512_set1_epi16(1 << 13)); /* (sums + 2) / 4 */
    }
    _mm512_mask_storeu_epi8(to, vops_first_places(STEP),
                            _mm512_permutex2var_epi8(means[0], orders.closing, means[1]));
}

/* The last step of a row overlaps the one before it. */
static void run_rows(const VopsResize *plan, const VopsResizePlane *plane, int y0, int y1,
                     void *scratch)
{
    (void)scratch;
    const Orders orders = make_orders();
    const ptrdiff_t last = plan->x.out * CHANNELS - STEP;
    const ptrdiff_t stride = plane->src.stride, dst_stride = plane->dst.stride;
    for (int y = y0; y < y1; y++) {
        const uint8_t *upper = vops_resize_halve_source(plan, plane, y);
        uint8_t *to = vops_plane_row(&plane->dst, y);
        for (ptrdiff_t at = 0; at < last; at += STEP) {
            vops_prefetch(to + at, dst_stride);
            halve_step(upper + 2 * at, stride, to + at, orders);
        }
        halve_step(upper + 2 * last, stride, to + last, orders);
    }
}

static bool suits(const void *job)
{
    const VopsResize *plan = job;
    return plan->src.type == VOPS_U8 && plan->channels == CHANNELS &&
           plan->x.out * CHANNELS >= STEP && vops_resize_halves(plan);
}

const VopsResizeEngine vops_resize_halve_avx512 = {
    .base = {"resize/halve-avx512", VOPS_CPU_AVX512, suits},
    .prepare = vops_resize_halve_prepare,
    .rows = run_rows,
};
