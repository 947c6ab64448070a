/* 8-bit samples in 16-bit arithmetic, across and then down: for enlarging, and for shrinking by so
 * little that filtering across needs no transposes. Source rows are filtered across into a ring of
 * rows of words, one strip of the output after another. */
#include <stdlib.h>

#include "core/cpu.h"
#include "core/status.h"
#include "resize/digits.h"
#include "resize/words_avx2.h"

enum {
    MOST_TAPS = VOPS_ENLARGE_MOST_TAPS,
    /* Those filled at once, and the windows that wait for them, the later of which may start before
     * the earlier. */
    RING_ROWS = VOPS_DIGITS_ROWS + 2 * MOST_TAPS,
};

typedef struct Tables {
    VopsResizeFixed weights;
    VopsResizeDigits across;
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

typedef struct Ring {
    __m256i *data;
    int first; /* the source row that was put first */
} Ring;

static __m256i *ring_row(const Ring *ring, int y)
{
    return ring->data + (y - ring->first) % RING_ROWS * VOPS_DIGITS_PITCH;
}

VOPS_INLINE void down_with(const Ring *ring, int start, const uint32_t *words, int taps, int count,
                           uint8_t *dst, ptrdiff_t stride)
{
    const __m256i *rows[MOST_TAPS];
    __m256i weights[MOST_TAPS];
    for (int k = 0; k < taps; k++) {
        rows[k] = ring_row(ring, start + k);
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

static void down(const VopsResize *plan, const Ring *ring, int y, int count, uint8_t *dst,
                 ptrdiff_t stride)
{
    const Tables *tables = plan->tables;
    const uint32_t *words = tables->weights.down_words.words + y * plan->y.taps;
    const VopsResizeWindow window = plan->y.windows[y];
    if (plan->partly_avx512) {
        const __m256i *rows[MOST_TAPS];
        for (int k = 0; k < window.count; k++)
            rows[k] = ring_row(ring, window.start + k);
        return vops_resize_words_down_avx512(rows, words, window.count, count, dst, stride);
    }
    switch (window.count) {
    case 1:
        return down_with(ring, window.start, words, 1, count, dst, stride);
    case 2:
        return down_with(ring, window.start, words, 2, count, dst, stride);
    case 3:
        return down_with(ring, window.start, words, 3, count, dst, stride);
    case 4:
        return down_with(ring, window.start, words, 4, count, dst, stride);
    case 6:
        return down_with(ring, window.start, words, 6, count, dst, stride);
    default:
        return down_with(ring, window.start, words, window.count, count, dst, stride);
    }
}

static void run_rows(const VopsResize *plan, const VopsResizePlane *plane, int y0, int y1,
                     void *scratch)
{
    const VopsResizeDigits *across = &((const Tables *)plan->tables)->across;
    const VopsResizeWindow span = vops_resize_axis_span(&plan->y, y0, y1);
    const Ring ring = {scratch, span.start};
    const int samples = plan->x.out * plan->channels;
    const int even = vops_div_up(samples, vops_div_up(samples, VOPS_DIGITS_STRIP));
    for (VopsResizeWindow strip = {0}; strip.start < samples; strip.start += strip.count) {
        strip.count = vops_min((int)vops_round_up(even, 64), samples - strip.start);
        for (int y = y0, filled = span.start; y < y1; y++) {
            const VopsResizeWindow window = plan->y.windows[y];
            for (; filled < window.start + window.count; filled += VOPS_DIGITS_ROWS)
                vops_resize_digits_across(across, &plane->src, filled, strip,
                                          ring_row(&ring, filled));
            down(plan, &ring, y, strip.count, vops_plane_row(&plane->dst, y) + strip.start,
                 plane->dst.stride);
        }
    }
}

static void release(void *arg)
{
    Tables *tables = arg;
    vops_resize_fixed_free(&tables->weights);
    vops_resize_digits_free(&tables->across);
}

/* With AVX-512, going down first is quicker unless the output is much taller. */
static bool suits(const VopsResize *plan)
{
    const double growth = plan->context->cpu & VOPS_CPU_AVX512 ? 2.5 : 0.5;
    return vops_resize_may_use_words(plan) && plan->alpha < 0 && plan->channels <= 4 &&
           plan->x.taps <= MOST_TAPS && plan->y.taps <= MOST_TAPS &&
           plan->y.out >= growth * plan->y.in;
}

static VopsStatus prepare(VopsResize *plan)
{
    Tables *tables = plan->tables;
    VOPS_TRY(vops_resize_fixed_init_across_first(&tables->weights, &plan->x, &plan->y,
                                                 vops_resize_digits_bits(plan->x.taps)));
    if (tables->weights.precise)
        VOPS_TRY(vops_resize_digits_init(&tables->across, &plan->x, plan->channels,
                                         &tables->weights.across));
    plan->declined = !tables->across.pairs;
    plan->partly_avx512 = plan->context->cpu & VOPS_CPU_AVX512;
    plan->scratch_bytes = RING_ROWS * VOPS_DIGITS_PITCH * sizeof(__m256i);
    plan->band_rows = vops_div_up(VOPS_DIGITS_ROWS * plan->y.out, plan->y.in);
    plan->nanos = 0.02 * vops_resize_work(plan, false) * plan->channels;
    return VOPS_OK;
}

const VopsResizeEngine vops_resize_enlarge_avx2 = {
    .implementation = VOPS_IMPLEMENTATION_AVX2,
    .suits = suits,
    .tables_bytes = sizeof(Tables),
    .prepare = prepare,
    .rows = run_rows,
    .release = release,
};
