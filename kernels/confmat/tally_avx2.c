/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Counting a span by its runs, where labels seldom change. */
#include "confmat/labels_avx2.h"

enum {
    BLOCK = 64, /* samples whose run ends fill one mask */
    HALF = BLOCK / 2,
    MOST_ENDS = VOPS_TALLY_SPAN / VOPS_TALLY_SHORTEST_RUNS,
};

/* A byte for each of 32 samples, set where the next sample has the same bits. */
VOPS_INLINE __m256i equals_next(const uint8_t *row, VopsSampleType type, ptrdiff_t index)
{
    const uint8_t *at = row + index * vops_type_size(type);
    __m256i same[4];
    for (int i = 0; i < vops_type_size(type); i++) {
        const __m256i these = vops_load256(at + 32 * i);
        const __m256i next = vops_load256(at + 32 * i + vops_type_size(type));
        same[i] = type == VOPS_U8    ? _mm256_cmpeq_epi8(these, next)
                  : type == VOPS_U16 ? _mm256_cmpeq_epi16(these, next)
                                     : _mm256_cmpeq_epi32(these, next);
    }
    if (type == VOPS_U8)
        return same[0];
    /* Packing works within lanes, and the permutation puts the samples back in order. */
    if (type == VOPS_U16)
        return _mm256_permute4x64_epi64(_mm256_packs_epi16(same[0], same[1]), 0xD8);
    const __m256i packed = _mm256_packs_epi16(_mm256_packs_epi32(same[0], same[1]),
                                              _mm256_packs_epi32(same[2], same[3]));
    return _mm256_permutevar8x32_epi32(packed, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7));
}

/* The same for bytes, but it reads 32 more of them. In return no load straddles two cache lines of
 * an aligned map, which would cost as much as two loads. */
VOPS_INLINE __m256i equals_next_by_shifting(const uint8_t *at)
{
    const __m256i these = vops_load256(at);
    const __m256i middle = _mm256_permute2x128_si256(these, vops_load256(at + HALF), 0x21);
    return _mm256_cmpeq_epi8(these, _mm256_alignr_epi8(middle, these, 1));
}

VOPS_INLINE uint32_t compare_half(VopsLabelSpan span, ptrdiff_t start, bool may_read_on)
{
    return _mm256_movemask_epi8(may_read_on && has_types(span, VOPS_U8)
                                    ? equals_next_by_shifting(span.truth + start) &
                                          equals_next_by_shifting(span.pred + start)
                                    : equals_next(span.truth, span.truth_type, start) &
                                          equals_next(span.pred, span.pred_type, start));
}

/* A bit for each sample of a block that differs from the next. It reads one sample past the block,
 * or half a block if it may read on. */
VOPS_INLINE uint64_t find_ends(VopsLabelSpan span, ptrdiff_t start, bool may_read_on)
{
    /* Bytes are read steadily enough for the CPU's own prefetching. */
    if (!has_types(span, VOPS_U8))
        prefetch_labels(span, start, BLOCK);
    return ~(compare_half(span, start, false) |
             (uint64_t)compare_half(span, start + HALF, may_read_on) << HALF);
}

/* Writes four places at a time, needed or not, so that most blocks take no branch on their count.
 * Gives the end of the list. */
VOPS_INLINE uint16_t *list_ends(uint64_t ends, ptrdiff_t start, uint16_t *places)
{
    /* Or GCC would gather the four into a vector, at twice the cost. */
    volatile uint16_t *next = places;
    places += __builtin_popcountll(ends);
    do {
        for (int k = 0; k < 4; k++, ends &= ends - 1)
            *next++ = (uint16_t)(start + _tzcnt_u64(ends));
    } while (ends);
    return places;
}

/* False, with nothing counted, if the runs are too short to pay. */
VOPS_INLINE bool try_runs(VopsTally *tally, VopsLabelSpan span)
{
    if (vops_tally_expects_noise(tally) || span.length <= BLOCK)
        return false;
    uint16_t places[MOST_ENDS + 2 * BLOCK + 4], *end = places;
    ptrdiff_t start = 0;
    for (; start + BLOCK + HALF <= span.length; start += BLOCK) {
        const uint64_t ends = find_ends(span, start, true);
        if (ends && (end = list_ends(ends, start, end)) > places + MOST_ENDS)
            return vops_tally_judge_runs(tally, (int)(end - places), (int)start + BLOCK);
    }
    /* The last block overlaps the one before it, and leaves out the end of the span itself. */
    for (const ptrdiff_t last = span.length - BLOCK - 1; start < span.length - 1; start += BLOCK) {
        const ptrdiff_t from = start < last ? start : last;
        end = list_ends(find_ends(span, from, false) >> (start - from), start, end);
    }
    if (!vops_tally_judge_runs(tally, (int)(end - places), span.length))
        return false;
    *end++ = (uint16_t)(span.length - 1);
    vops_tally_add_runs(tally, span, places, end - places);
    return true;
}

void vops_tally_count_avx2(VopsTally *tally, const VopsLabelSpan *span)
{
    bool is_counted;
    if (has_types(*span, VOPS_U8))
        is_counted = try_runs(tally, with_types(*span, VOPS_U8));
    else if (has_types(*span, VOPS_U16))
        is_counted = try_runs(tally, with_types(*span, VOPS_U16));
    else
        is_counted = try_runs(tally, *span);
    if (!is_counted)
        vops_tally_count_noise_avx2(tally, span);
}

const VopsConfmatEngine vops_confmat_avx2 = {
    .base = {"confmat/avx2", VOPS_CPU_AVX2},
    .count = vops_tally_count_avx2,
    .narrow = vops_tally_narrow_avx2,
    .count_bytes = vops_tally_count_avx2,
    .add_cells = vops_totals_add_cells_avx2,
    .takes_spaced_grids = true,
};
