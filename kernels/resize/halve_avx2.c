/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* 8-bit plans whose weights make each output the mean of 2x2 pixels. They need no tables, and
 * their result is the rounded definition. */
#include "core/avx2.h"
#include "resize/halve.h"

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

/* The 16-bit sums of the pairs in half a step. With three channels, one load from 4 bytes before
 * the half gives each lane its pixels. That reads outside the step, so a row's ends take two loads.
 */
VOPS_INLINE __m256i sum_pairs(const uint8_t *step, int half, int channels, bool at_an_end)
{
    const uint8_t *from = step + 2 * half * lane_bytes(channels);
    __m256i pairing = pairing_shuffle(channels);
    __m256i bytes;
    if (channels != 3) {
        bytes = vops_load256(from);
    } else if (at_an_end) {
        bytes = vops_load_lanes(from, from + 8);
        pairing =
            _mm256_add_epi8(pairing, _mm256_setr_m128i(_mm_setzero_si128(), _mm_set1_epi8(4)));
    } else {
        bytes = vops_load256(from - 4);
        pairing =
            _mm256_add_epi8(pairing, _mm256_setr_m128i(_mm_set1_epi8(4), _mm_setzero_si128()));
    }
    return _mm256_maddubs_epi16(channels == 1 ? bytes : _mm256_shuffle_epi8(bytes, pairing),
                                _mm256_set1_epi8(1));
}

/* Except at the ends of a row, a step of three channels writes 8 bytes of the next one too. */
VOPS_INLINE void halve_step(const uint8_t *upper, const uint8_t *lower, uint8_t *to, int channels,
                            bool at_an_end)
{
    __m256i means[2];
    for (int half = 0; half < 2; half++) {
        const __m256i sums = _mm256_add_epi16(sum_pairs(upper, half, channels, at_an_end),
                                              sum_pairs(lower, half, channels, at_an_end));
        means[half] = _mm256_mulhrs_epi16(sums, _mm256_set1_epi16(1 << 13)); /* (sums + 2) / 4 */
    }
    const __m256i packed =
        _mm256_permute4x64_epi64(_mm256_packus_epi16(means[0], means[1]), _MM_SHUFFLE(3, 1, 2, 0));
    if (channels != 3) {
        vops_store256(to, packed);
        return;
    }
    const __m128i closing = _mm_setr_epi8(0, 1, 2, 3, 4, 5, 8, 9, 10, 11, 12, 13, 0, 0, 0, 0);
    const __m256i closed = _mm256_permutevar8x32_epi32(
        _mm256_shuffle_epi8(packed, _mm256_broadcastsi128_si256(closing)),
        _mm256_setr_epi32(0, 1, 2, 4, 5, 6, 0, 0));
    if (at_an_end)
        vops_store_part256(to, closed, 24);
    else
        vops_store256(to, closed);
}

/* The last step of a row overlaps the one before it. */
VOPS_INLINE void halve_rows(const VopsResize *plan, const VopsResizePlane *plane, int y0, int y1,
                            int channels)
{
    const int step = 2 * lane_bytes(channels), last = plan->x.out * channels - step;
    const ptrdiff_t stride = plane->src.stride, dst_stride = plane->dst.stride;
    for (int y = y0; y < y1; y++) {
        const uint8_t *upper = vops_resize_halve_source(plan, plane, y);
        const uint8_t *lower = upper + stride;
        uint8_t *to = vops_plane_row(&plane->dst, y);
        halve_step(upper, lower, to, channels, true);
        ptrdiff_t at = step;
        for (; at + 2 * step <= last; at += 2 * step) {
            for (int line = 0; line < 2; line++) {
                vops_prefetch(upper + 2 * at, 2 * stride + 64 * line);
                vops_prefetch(lower + 2 * at, 2 * stride + 64 * line);
            }
            vops_prefetch(to + at, dst_stride);
            for (ptrdiff_t x = at; x < at + 2 * step; x += step)
                halve_step(upper + 2 * x, lower + 2 * x, to + x, channels, false);
        }
        for (; at < last; at += step)
            halve_step(upper + 2 * at, lower + 2 * at, to + at, channels, true);
        halve_step(upper + 2 * last, lower + 2 * last, to + last, channels, true);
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

static bool suits(const void *job)
{
    const VopsResize *plan = job;
    return plan->src.type == VOPS_U8 && plan->channels <= 4 &&
           plan->x.out * plan->channels >= 2 * lane_bytes(plan->channels) &&
           vops_resize_halves(plan);
}

const VopsResizeEngine vops_resize_halve_avx2 = {
    .base = {"resize/halve-avx2", VOPS_CPU_AVX2, suits},
    .prepare = vops_resize_halve_prepare,
    .rows = run_rows,
};
