/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* 8-bit plans whose weights make each output the mean of 2x2 pixels. They need no tables, and
 * their result is the rounded definition. */
#include "core/avx2.h"
#include "resize/plan.h"

/* Each lane takes whole pairs of pixels, so with three channels it uses only 12 of its 16 bytes.
 * A step is four lanes of each source row. */
VOPS_INLINE int lane_bytes(int channels)
{
    return channels == 3 ? 12 : 16;
}

/* The shuffle that puts each sample beside the one of the next pixel. */
VOPS_INLINE __m256i pairing_shuffle(int channels)
{
    if (channels == 2)
        return _mm256_broadcastsi128_si256(
            _mm_setr_epi8(0, 2, 1, 3, 4, 6, 5, 7, 8, 10, 9, 11, 12, 14, 13, 15));
    if (channels == 4)
        return _mm256_broadcastsi128_si256(
            _mm_setr_epi8(0, 4, 1, 5, 2, 6, 3, 7, 8, 12, 9, 13, 10, 14, 11, 15));
    return _mm256_broadcastsi128_si256(
        _mm_setr_epi8(0, 3, 1, 4, 2, 5, 6, 9, 7, 10, 8, 11, 0, 0, 0, 0));
}

/* The 16-bit sums of the pairs in half a step. With three channels the first half takes the lanes
 * 0 and 2, and the second is loaded 4 bytes early so that it stays inside the step. */
VOPS_INLINE __m256i sum_pairs(const uint8_t *step, int half, int channels)
{
    __m256i bytes;
    __m256i pairing = pairing_shuffle(channels);
    if (channels == 3) {
        bytes = vops_load_lanes(step + 8 * half, step + 24 + 8 * half);
        pairing = _mm256_add_epi8(pairing, _mm256_set1_epi8((char)(4 * half)));
    } else {
        bytes = vops_load256(step + 32 * half);
    }
    return _mm256_maddubs_epi16(channels == 1 ? bytes : _mm256_shuffle_epi8(bytes, pairing),
                                _mm256_set1_epi8(1));
}

VOPS_INLINE void halve_step(const uint8_t *upper, const uint8_t *lower, uint8_t *to, int channels)
{
    __m256i means[2];
    for (int half = 0; half < 2; half++) {
        const __m256i sums =
            _mm256_add_epi16(sum_pairs(upper, half, channels), sum_pairs(lower, half, channels));
        means[half] = _mm256_mulhrs_epi16(sums, _mm256_set1_epi16(1 << 13)); /* (sums + 2) / 4 */
    }
    const __m256i packed = _mm256_packus_epi16(means[0], means[1]);
    if (channels != 3) {
        vops_store256(to, _mm256_permute4x64_epi64(packed, _MM_SHUFFLE(3, 1, 2, 0)));
        return;
    }
    const __m128i closing = _mm_setr_epi8(0, 1, 2, 3, 4, 5, 8, 9, 10, 11, 12, 13, 0, 0, 0, 0);
    const __m256i closed = _mm256_shuffle_epi8(packed, _mm256_broadcastsi128_si256(closing));
    vops_store_part256(
        to, _mm256_permutevar8x32_epi32(closed, _mm256_setr_epi32(0, 1, 2, 4, 5, 6, 0, 0)), 24);
}

/* The last step of a row overlaps the one before it. */
VOPS_INLINE void halve_rows(const VopsResize *plan, const VopsResizePlane *plane, int y0, int y1,
                            int channels)
{
    const int step = 2 * lane_bytes(channels), last = plan->x.out * channels - step;
    const ptrdiff_t stride = plane->src.stride, dst_stride = plane->dst.stride;
    for (int y = y0; y < y1; y++) {
        const uint8_t *upper = vops_plane_row(&plane->src, plan->y.windows[y].start) +
                               plan->x.windows[0].start * channels;
        const uint8_t *lower = upper + stride;
        uint8_t *to = vops_plane_row(&plane->dst, y);
        for (ptrdiff_t at = 0; at < last; at += step) {
            vops_prefetch(upper + 2 * at, 2 * stride);
            vops_prefetch(lower + 2 * at, 2 * stride);
            vops_prefetch(to + at, dst_stride);
            halve_step(upper + 2 * at, lower + 2 * at, to + at, channels);
        }
        halve_step(upper + 2 * last, lower + 2 * last, to + last, channels);
    }
}

static void run_rows(const VopsResize *plan, const VopsResizePlane *plane, int y0, int y1,
                     void *scratch)
{
    (void)scratch;
    if (plan->channels == 1)
        halve_rows(plan, plane, y0, y1, 1);
    else if (plan->channels == 2)
        halve_rows(plan, plane, y0, y1, 2);
    else if (plan->channels == 3)
        halve_rows(plan, plane, y0, y1, 3);
    else
        halve_rows(plan, plane, y0, y1, 4);
}

/* Whether each output is the mean of the two samples after those of the output before it. */
static bool halves(const VopsResizeAxis *axis)
{
    for (int i = 0; i < axis->out; i++) {
        const VopsResizeWindow window = axis->windows[i];
        const double *weights = vops_resize_axis_weights(axis, i);
        if (window.count != 2 || window.start != axis->windows[0].start + 2 * i ||
            weights[0] != 0.5 || weights[1] != 0.5)
            return false;
    }
    return true;
}

static bool suits(const void *job)
{
    const VopsResize *plan = job;
    return plan->src.type == VOPS_U8 && plan->channels <= 4 && plan->alpha < 0 && !plan->outputs &&
           !plan->pillow_exact && plan->x.out * plan->channels >= 2 * lane_bytes(plan->channels) &&
           halves(&plan->x) && halves(&plan->y);
}

static VopsStatus prepare(VopsResize *plan)
{
    plan->nanos = 0.08 * plan->x.out * plan->y.out * plan->channels;
    return VOPS_OK;
}

const VopsResizeEngine vops_resize_halve_avx2 = {
    .base = {"resize/halve-avx2", VOPS_CPU_AVX2, suits},
    .prepare = prepare,
    .rows = run_rows,
};
