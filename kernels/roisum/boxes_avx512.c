/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What is done once for each box in 64-bit lanes: summing it directly, and storing its results. */
#include "roisum/quads_avx512.h"

enum {
    ROWS = 4, /* at a time: of the widest rows, so many still fit the 32-bit places */
    LANES = 8,
    PREFETCHED_BOXES = 32
};

/* The terms are consecutive, from the samples themselves on. */
typedef struct Terms {
    VopsTerm first;
    int count;
} Terms;

VOPS_INLINE void total_rows(const uint8_t *from, ptrdiff_t stride, int rows, int samples,
                            const VopsQuadOrder *order, Terms terms, __m512i totals[3])
{
    const int size = vops_term_sample_size(terms.first);
    __m512i sums[3] = {0};
    for (; samples > 0; samples -= order->samples, from += order->samples * size) {
        const __mmask64 mask = vops_first_places(samples);
        for (int y = 0; y < rows; y++) {
            for (int line = 0; line < size; line++)
                vops_prefetch(from, (y + ROWS) * stride + 64 * line);
#pragma GCC unroll 3
            for (int i = 0; i < terms.count; i++) {
                __m512i firsts[VOPS_QUAD + 1] = {0};
                vops_add_firsts(firsts, from + y * stride, mask, order, terms.first + i);
                sums[i] = _mm512_add_epi32(sums[i], firsts[VOPS_QUAD]);
            }
        }
    }
    for (int i = 0; i < terms.count; i++)
        totals[i] = _mm512_add_epi64(
            totals[i], _mm512_add_epi64(vops_widen_half(sums[i], 0), vops_widen_half(sums[i], 1)));
}

VOPS_INLINE void total_box(const VopsPlane *plane, VopsSumBounds box, Terms terms, uint64_t *sums,
                           uint64_t *squares)
{
    const VopsQuadOrder order = vops_quad_order(plane->channels);
    const int samples = (box.x1 - box.x0) * plane->channels;
    const int left = box.x0 * plane->channels * vops_term_sample_size(terms.first);
    __m512i totals[3] = {0};
    int y = box.y0;
    for (; y + ROWS <= box.y1; y += ROWS)
        total_rows(vops_plane_row(plane, y) + left, plane->stride, ROWS, samples, &order, terms,
                   totals);
    for (; y < box.y1; y++)
        total_rows(vops_plane_row(plane, y) + left, plane->stride, 1, samples, &order, terms,
                   totals);
    const int lanes = vops_total_lanes(plane->channels);
    const __m512i both_halves = _mm512_add_epi64(totals[1], _mm512_slli_epi64(totals[2], 16));
    _mm256_mask_storeu_epi64(sums, vops_first_places(lanes), vops_fold_channels(totals[0], lanes));
    if (terms.count > 1)
        _mm256_mask_storeu_epi64(squares, vops_first_places(lanes),
                                 vops_fold_channels(both_halves, lanes));
}

void vops_total_quads_avx512(const VopsPlane *plane, VopsSampleType type, VopsSumBounds box,
                             uint64_t *sums, uint64_t *squares)
{
    if (type == VOPS_U8 && squares)
        total_box(plane, box, (Terms){VOPS_TERM_BYTE, 2}, sums, squares);
    else if (type == VOPS_U8)
        total_box(plane, box, (Terms){VOPS_TERM_BYTE, 1}, sums, NULL);
    else if (squares)
        total_box(plane, box, (Terms){VOPS_TERM_WORD, 3}, sums, squares);
    else
        total_box(plane, box, (Terms){VOPS_TERM_WORD, 1}, sums, NULL);
}

/* vops_is_accurate fails for these lanes. */
VOPS_INLINE __mmask8 find_doubts(__m512d sums, __m512d errors)
{
    const __m512d room =
        _mm512_fmsub_pd(_mm512_abs_pd(sums), _mm512_set1_pd(VOPS_SUM_ACCURACY), errors);
    return _mm512_cmp_pd_mask(room, _mm512_setzero_pd(), _CMP_NGE_UQ);
}

VOPS_INLINE int store_sums(VopsSumStore store, int first, int end, bool floats)
{
    for (int box = first; box < end; box++) {
        const uint64_t *totals = (const uint64_t *)store.totals + (size_t)box * store.total_lanes;
        double *to = store.sums + box * store.stride;
        const double error = floats ? vops_table_error(store.boxes[box]) : 0;
        unsigned doubts = 0;
        for (int at = 0; at < store.channels; at += LANES) {
            /* A group of planes has only a part of each box's sums, so they can lie far apart, and
             * in too few sets of the L1 cache to be fetched that far. */
            __builtin_prefetch(to + at + PREFETCHED_BOXES * store.stride, 0, 2);
            const __mmask8 mask = vops_first_places(store.channels - at);
            const __m512i bits = vops_load512(totals + at);
            const __m512d sums = floats ? _mm512_castsi512_pd(bits) : _mm512_cvtepu64_pd(bits);
            _mm512_mask_storeu_pd(to + at, mask, sums);
            if (floats)
                doubts |= mask & find_doubts(sums, error * _mm512_loadu_pd(store.scales + at));
        }
        if (doubts)
            return box;
    }
    return end;
}

int vops_store_many_sums_avx512(const VopsSumStore *store, int first, int end)
{
    return store->lanes == VOPS_LANES_F64 ? store_sums(*store, first, end, true)
                                          : store_sums(*store, first, end, false);
}

/* As vops_integer_variance. An empty box has totals of 0, so any area will do for it. */
VOPS_INLINE __m512d find_variances(__m512i sums, __m512i squares, __m512i areas)
{
    const __m512d share = 1 / _mm512_max_pd(_mm512_cvtepi64_pd(areas), _mm512_set1_pd(1));
    const __m512i centres = _mm512_cvttpd_epi64(_mm512_cvtepi64_pd(sums) * share + 0.5);
    const __m512i rests = _mm512_sub_epi64(sums, _mm512_mul_epu32(centres, areas));
    const __m512d spreads = _mm512_cvtepi64_pd(
        _mm512_sub_epi64(squares, _mm512_mullo_epi64(centres, _mm512_add_epi64(sums, rests))));
    const __m512d offsets = _mm512_cvtepi64_pd(rests);
    return (spreads - offsets * offsets * share) * share;
}

/* For results with no gaps between them, of boxes that share a vector. */
static void store_packed_variances(const VopsSumStore *store, const uint64_t *squares,
                                   double *variances, int count)
{
    const int shift = __builtin_ctz(store->total_lanes), step = LANES >> shift;
    const __m512i owners = _mm512_srli_epi64(_mm512_setr_epi64(0, 1, 2, 3, 4, 5, 6, 7), shift);
    /* Three channels are padded to four lanes, and so are two planes. */
    __mmask8 results = 0;
    for (int box = 0; box < step; box++)
        results |= vops_first_places(store->channels) << (box << shift);
    for (int box = 0; box < count; box += step) {
        const int boxes = vops_min(count - box, step);
        const __mmask8 mask = vops_first_places(boxes << shift);
        const __m512i corners = _mm512_permutexvar_epi64(
            owners, _mm512_maskz_loadu_epi64(vops_first_places(boxes), store->boxes + box));
        const __m512i sides = _mm512_sub_epi16(_mm512_srli_epi64(corners, 32), corners);
        const __m512i areas = _mm512_mul_epu32(_mm512_and_si512(sides, _mm512_set1_epi64(0xFFFF)),
                                               _mm512_srli_epi32(sides, 16));
        const size_t at = (size_t)box << shift;
        const __m512d found =
            find_variances(_mm512_maskz_loadu_epi64(mask, (const uint64_t *)store->totals + at),
                           _mm512_maskz_loadu_epi64(mask, squares + at), areas);
        _mm512_mask_storeu_pd(variances + box * store->stride,
                              vops_first_places(boxes * store->channels),
                              _mm512_maskz_compress_pd(results, found));
    }
}

void vops_store_variances_avx512(const VopsSumStore *store, const uint64_t *squares,
                                 double *variances, int count)
{
    if (store->channels <= 4 && store->stride == (size_t)store->channels) {
        store_packed_variances(store, squares, variances, count);
        return;
    }
    for (int box = 0; box < count; box++) {
        const __m512i area = _mm512_set1_epi64(vops_bounds_area(store->boxes[box]));
        for (int channel = 0; channel < store->channels; channel += LANES) {
            const __mmask8 mask = vops_first_places(store->channels - channel);
            const size_t at = (size_t)box * store->total_lanes + channel;
            _mm512_mask_storeu_pd(
                variances + box * store->stride + channel, mask,
                find_variances(_mm512_maskz_loadu_epi64(mask, (const uint64_t *)store->totals + at),
                               _mm512_maskz_loadu_epi64(mask, squares + at), area));
        }
    }
}
