/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Planes of 16-bit samples or floats, in which each output is the mean of 2x2 pixels. */
#include "core/avx2.h"
#include "resize/halve.h"

enum {
    STEP = 32
}; /* in bytes of the output */

/* The samples are scaled before they are added, so that large ones do not overflow. */
VOPS_INLINE __m256i mean_floats(const uint8_t *upper, const uint8_t *lower)
{
    const __m256 quarter = _mm256_set1_ps(0.25F);
    __m256 columns[2];
    for (int i = 0; i < 2; i++)
        columns[i] =
            _mm256_fmadd_ps((__m256)vops_load256(upper + i * STEP), quarter,
                            _mm256_mul_ps((__m256)vops_load256(lower + i * STEP), quarter));
    return (__m256i)_mm256_add_ps(
        _mm256_shuffle_ps(columns[0], columns[1], _MM_SHUFFLE(2, 0, 2, 0)),
        _mm256_shuffle_ps(columns[0], columns[1], _MM_SHUFFLE(3, 1, 3, 1)));
}

VOPS_INLINE __m256i sum_word_pairs(const uint8_t *from)
{
    const __m256i words = vops_load256(from);
    return _mm256_add_epi32(_mm256_and_si256(words, _mm256_set1_epi32(UINT16_MAX)),
                            _mm256_srli_epi32(words, 16));
}

VOPS_INLINE __m256i mean_words(const uint8_t *upper, const uint8_t *lower, __m256i top)
{
    __m256i means[2];
    for (int i = 0; i < 2; i++) {
        const __m256i sums =
            _mm256_add_epi32(sum_word_pairs(upper + i * STEP), sum_word_pairs(lower + i * STEP));
        means[i] = _mm256_srli_epi32(_mm256_add_epi32(sums, _mm256_set1_epi32(2)), 2);
    }
    return _mm256_min_epu16(_mm256_packus_epi32(means[0], means[1]), top);
}

/* Both kinds of mean work within lanes, and so leave the two middle quarters swapped. */
VOPS_INLINE void halve_step(const uint8_t *upper, ptrdiff_t stride, uint8_t *to,
                            VopsSampleType type, __m256i top)
{
    const __m256i means = type == VOPS_F32 ? mean_floats(upper, upper + stride)
                                           : mean_words(upper, upper + stride, top);
    vops_store256(to, _mm256_permute4x64_epi64(means, _MM_SHUFFLE(3, 1, 2, 0)));
}

/* The last step of a row overlaps the one before it. */
VOPS_INLINE void halve_rows(const VopsResize *plan, const VopsResizePlane *plane, int y0, int y1,
                            VopsSampleType type)
{
    const ptrdiff_t last = plan->x.out * (ptrdiff_t)vops_type_size(type) - STEP;
    const ptrdiff_t stride = plane->src.stride;
    const __m256i top =
        _mm256_set1_epi16((int16_t)(type == VOPS_U16 ? vops_shape_top(&plan->dst) : 0));
    for (int y = y0; y < y1; y++) {
        const uint8_t *upper = vops_resize_halve_source(plan, plane, y);
        uint8_t *to = vops_plane_row(&plane->dst, y);
        for (ptrdiff_t at = 0; at < last; at += STEP) {
            vops_prefetch(upper + 2 * at, 2 * stride);
            vops_prefetch(upper + 2 * at, 3 * stride);
            halve_step(upper + 2 * at, stride, to + at, type, top);
        }
        halve_step(upper + 2 * last, stride, to + last, type, top);
    }
}

static void run_rows(const VopsResize *plan, const VopsResizePlane *plane, int y0, int y1,
                     void *scratch)
{
    (void)scratch;
    if (plan->src.type == VOPS_F32)
        halve_rows(plan, plane, y0, y1, VOPS_F32);
    else
        halve_rows(plan, plane, y0, y1, VOPS_U16);
}

static bool suits(const void *job)
{
    const VopsResize *plan = job;
    return plan->src.type != VOPS_U8 && plan->channels == 1 &&
           plan->x.out * vops_type_size(plan->src.type) >= STEP && vops_resize_halves(plan);
}

const VopsResizeEngine vops_resize_halve_planes_avx2 = {
    .base = {"resize/halve-planes-avx2", VOPS_CPU_AVX2, suits},
    .prepare = vops_resize_halve_prepare,
    .rows = run_rows,
};
