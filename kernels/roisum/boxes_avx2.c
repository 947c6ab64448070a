/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What is done once for each box: clipping it, and storing its sums. */
#include "core/avx2.h"
#include "roisum/table.h"

enum {
    PREFETCHED_BOXES = 16
};

/* One axis of eight boxes. */
typedef struct Sides {
    __m256i start, end;
} Sides;

VOPS_INLINE Sides clip_axis(__m256 starts, __m256 lengths, int limit)
{
    const __m256i zero = _mm256_setzero_si256(), top = _mm256_set1_epi32(limit);
    const __m256i given = _mm256_min_epi32(_mm256_castps_si256(starts), top);
    const __m256i start = _mm256_max_epi32(given, zero);
    /* What lies before 0 comes off the length, and in this order nothing overflows. */
    const __m256i length = _mm256_add_epi32(_mm256_max_epi32(_mm256_castps_si256(lengths), zero),
                                            _mm256_min_epi32(given, zero));
    const __m256i kept =
        _mm256_max_epi32(_mm256_min_epi32(length, _mm256_sub_epi32(top, start)), zero);
    return (Sides){start, _mm256_add_epi32(start, kept)};
}

/* x and y in the two halves of each 32 bits, as a VopsSumBounds has them. */
VOPS_INLINE __m256i corners(__m256i x, __m256i y, __m256i empty)
{
    return _mm256_andnot_si256(empty, _mm256_or_si256(x, _mm256_slli_epi32(y, 16)));
}

VOPS_INLINE __m256i add_wide(__m256i sums, __m256i values)
{
    const __m256i even = _mm256_blend_epi32(values, _mm256_setzero_si256(), 0xAA);
    return _mm256_add_epi64(sums, _mm256_add_epi64(even, _mm256_srli_epi64(values, 32)));
}

static void widen_bounds(VopsBoxSurvey *survey, __m256i lowest, __m256i highest, __m256i largest)
{
    uint16_t low[16], high[16];
    int areas[8];
    vops_store256(low, lowest);
    vops_store256(high, highest);
    vops_store256(areas, largest);
    for (int i = 0; i < 8; i++) {
        const VopsSumBounds box = {low[2 * i], low[2 * i + 1], high[2 * i], high[2 * i + 1]};
        survey->bounds = vops_bounds_union(survey->bounds, box);
        survey->largest_area = vops_max(survey->largest_area, areas[i]);
    }
}

VopsBoxSurvey vops_clip_boxes_avx2(const VopsRect *rects, int count, int width, int height,
                                   VopsSumBounds *boxes)
{
    __m256i lowest = _mm256_set1_epi16(-1), highest = _mm256_setzero_si256();
    __m256i largest = highest, areas = highest, widths = highest, heights = highest;
    int i = 0;
    for (; i + 8 <= count; i += 8) {
        /* In the order in which unpacking, below, puts the boxes back. */
        __m256 fields[4];
        for (int k = 0; k < 4; k++) {
            const VopsRect *rect = rects + i + k % 2 + k / 2 * 4;
            fields[k] = _mm256_castsi256_ps(vops_load_lanes(rect, rect + 2));
        }
        vops_transpose_4x4_lanes(fields);
        const Sides x = clip_axis(fields[0], fields[2], width);
        const Sides y = clip_axis(fields[1], fields[3], height);
        const __m256i w = _mm256_sub_epi32(x.end, x.start), h = _mm256_sub_epi32(y.end, y.start);
        const __m256i area = _mm256_mullo_epi32(w, h);
        const __m256i empty = _mm256_cmpeq_epi32(area, _mm256_setzero_si256());
        const __m256i first = corners(x.start, y.start, empty), last = corners(x.end, y.end, empty);
        vops_store256(boxes + i, _mm256_unpacklo_epi32(first, last));
        vops_store256(boxes + i + 4, _mm256_unpackhi_epi32(first, last));

        lowest = _mm256_min_epu16(lowest, _mm256_or_si256(first, empty));
        highest = _mm256_max_epu16(highest, last);
        largest = _mm256_max_epi32(largest, area);
        areas = add_wide(areas, area);
        /* An eighth of VOPS_MAX_BOXES sides fits 32 bits. */
        widths = _mm256_add_epi32(widths, _mm256_andnot_si256(empty, w));
        heights = _mm256_add_epi32(heights, _mm256_andnot_si256(empty, h));
    }
    VopsBoxSurvey survey = vops_clip_boxes(rects + i, count - i, width, height, boxes + i);
    widen_bounds(&survey, lowest, highest, largest);
    survey.area += (double)vops_sum_u64(areas);
    survey.widths += (double)vops_sum_u64(add_wide(_mm256_setzero_si256(), widths));
    survey.heights += (double)vops_sum_u64(add_wide(_mm256_setzero_si256(), heights));
    return survey;
}

/* Sums stay below 2^52, so as the low bits of the double 2^52 they are added to it exactly. */
VOPS_INLINE __m256d load_totals(const void *totals, size_t index, VopsLanes lanes)
{
    if (lanes == VOPS_LANES_F64)
        return _mm256_loadu_pd((const double *)totals + index);
    const __m256i integers =
        lanes == VOPS_LANES_U32
            ? _mm256_cvtepu32_epi64(vops_load128((const uint32_t *)totals + index))
            : vops_load256((const uint64_t *)totals + index);
    const __m256d base = _mm256_set1_pd(0x1p52);
    return _mm256_sub_pd(_mm256_or_pd(_mm256_castsi256_pd(integers), base), base);
}

/* All bits are set for a sum that fails vops_is_accurate. */
VOPS_INLINE __m256d find_doubts(__m256d sums, __m256d errors)
{
    const __m256d magnitudes = _mm256_andnot_pd(_mm256_set1_pd(-0.0), sums);
    return _mm256_cmp_pd(_mm256_fmsub_pd(magnitudes, _mm256_set1_pd(VOPS_SUM_ACCURACY), errors),
                         _mm256_setzero_pd(), _CMP_NGE_UQ);
}

/* False if a sum is in doubt. */
VOPS_INLINE bool store_box(const VopsSumStore *store, int box, int channels, VopsLanes lanes)
{
    const size_t first = (size_t)box * store->total_lanes;
    const double error = lanes == VOPS_LANES_F64 ? vops_table_error(store->boxes[box]) : 0;
    double *to = store->sums + box * store->stride;
    unsigned doubts = 0;
    for (int at = 0; at < channels; at += 4) {
        const int count = vops_min(channels - at, 4);
        const __m256d sums = load_totals(store->totals, first + at, lanes);
        if (count == 4)
            _mm256_storeu_pd(to + at, sums);
        else
            vops_store_part256(to + at, _mm256_castpd_si256(sums), count * (int)sizeof *to);
        if (lanes == VOPS_LANES_F64)
            doubts |=
                ((1U << count) - 1) &
                _mm256_movemask_pd(find_doubts(sums, error * _mm256_loadu_pd(store->scales + at)));
    }
    return doubts == 0;
}

VOPS_INLINE int store_boxes(VopsSumStore store, int first, int end, int channels, VopsLanes lanes)
{
    for (int box = first; box < end; box++) {
        /* A group of planes has only a part of each box's sums, so they can lie far apart. */
        for (int channel = 0; channel < vops_min(channels, VOPS_AVX2_PLANES); channel += 8)
            __builtin_prefetch(store.sums + (box + PREFETCHED_BOXES) * store.stride + channel);
        if (!store_box(&store, box, channels, lanes))
            return box;
    }
    return end;
}

VOPS_INLINE int store_sums(const VopsSumStore *store, int first, int end, VopsLanes lanes)
{
    switch (store->channels) {
    case 1:
        for (; lanes != VOPS_LANES_F64 && store->stride == 1 && first + 4 <= end; first += 4)
            _mm256_storeu_pd(store->sums + first, load_totals(store->totals, first, lanes));
        return store_boxes(*store, first, end, 1, lanes);
    case 2:
        return store_boxes(*store, first, end, 2, lanes);
    case 3:
        return store_boxes(*store, first, end, 3, lanes);
    case 4:
        return store_boxes(*store, first, end, 4, lanes);
    case VOPS_AVX2_PLANES:
        return store_boxes(*store, first, end, VOPS_AVX2_PLANES, lanes);
    default:
        return store_boxes(*store, first, end, store->channels, lanes);
    }
}

int vops_store_sums_avx2(const VopsSumStore *store, int first, int end)
{
    if (store->lanes == VOPS_LANES_U32)
        return store_sums(store, first, end, VOPS_LANES_U32);
    if (store->lanes == VOPS_LANES_U64)
        return store_sums(store, first, end, VOPS_LANES_U64);
    return store_sums(store, first, end, VOPS_LANES_F64);
}

/* Of a number below 2^64, rounded once: its halves are made doubles as in load_totals. */
VOPS_INLINE __m256d to_doubles(__m256i integers)
{
    const __m256i low =
        _mm256_blend_epi32(integers, _mm256_castpd_si256(_mm256_set1_pd(0x1p52)), 0xAA);
    const __m256i high = _mm256_or_si256(_mm256_srli_epi64(integers, 32),
                                         _mm256_castpd_si256(_mm256_set1_pd(0x1p84)));
    return _mm256_castsi256_pd(high) - (0x1p84 + 0x1p52) + _mm256_castsi256_pd(low);
}

/* Of whole numbers from 0 to below 2^52. */
VOPS_INLINE __m256i to_integers(__m256d values)
{
    return _mm256_castpd_si256(_mm256_xor_pd(values + 0x1p52, _mm256_set1_pd(0x1p52)));
}

/* As vops_integer_variance. An empty box has totals of 0, so any area will do for it. */
VOPS_INLINE __m256d find_variances(const uint64_t *sum_totals, const uint64_t *squares,
                                   __m256d areas)
{
    const __m256d share = 1 / _mm256_max_pd(areas, _mm256_set1_pd(1));
    const __m256d sums = load_totals(sum_totals, 0, VOPS_LANES_U64);
    const __m256d centres = _mm256_round_pd(sums * share, _MM_FROUND_TO_NEAREST_INT);
    const __m256d rests = _mm256_fnmadd_pd(centres, areas, sums);
    /* The centre has 16 bits and the other factor up to 45, which are multiplied in halves. */
    const __m256i whole_centres = to_integers(centres);
    const __m256i factors = to_integers(sums + rests);
    const __m256i upper = _mm256_srli_epi64(factors, 32);
    const __m256i products =
        _mm256_add_epi64(_mm256_mul_epu32(whole_centres, factors),
                         _mm256_slli_epi64(_mm256_mul_epu32(whole_centres, upper), 32));
    const __m256d spreads = to_doubles(_mm256_sub_epi64(vops_load256(squares), products));
    return (spreads - rests * rests * share) * share;
}

void vops_store_variances_avx2(const VopsSumStore *store, const uint64_t *squares,
                               double *variances, int count)
{
    const uint64_t *sums = store->totals;
    const VopsSumBounds *boxes = store->boxes;
    int box = 0;
    for (; store->channels == 1 && store->stride == 1 && box + 4 <= count; box += 4) {
        const __m128i areas =
            _mm_setr_epi32(vops_bounds_area(boxes[box]), vops_bounds_area(boxes[box + 1]),
                           vops_bounds_area(boxes[box + 2]), vops_bounds_area(boxes[box + 3]));
        _mm256_storeu_pd(variances + box,
                         find_variances(sums + box, squares + box, _mm256_cvtepi32_pd(areas)));
    }
    for (; box < count; box++) {
        const __m256d area = _mm256_set1_pd(vops_bounds_area(boxes[box]));
        for (int channel = 0; channel < store->channels; channel += 4) {
            const size_t at = (size_t)box * store->total_lanes + channel;
            vops_store_part256(variances + box * store->stride + channel,
                               _mm256_castpd_si256(find_variances(sums + at, squares + at, area)),
                               vops_min(store->channels - channel, 4) * (int)sizeof *variances);
        }
    }
}

const VopsRoiSumEngine vops_roisum_avx2 = {
    .base = {"roisum/avx2", VOPS_CPU_AVX2},
    .clip = vops_clip_boxes_avx2,
    .add_rows = vops_table_add_rows_avx2,
    .scan = vops_table_scan_avx2,
    .read_edges = vops_table_read_edges_avx2,
    .store_sums = vops_store_sums_avx2,
    .store_variances = vops_store_variances_avx2,
    .sum_bytes = vops_sum_bytes_avx2,
    .total_integers = vops_total_integers_avx2,
    .total_floats = vops_total_floats_avx2,
};
