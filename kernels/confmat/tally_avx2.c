/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Counting a span by its runs, where labels seldom change. */
#include "confmat/labels_avx2.h"

enum {
    BLOCK = 64, /* samples whose run ends fill one mask */
    BLOCKS = VOPS_TALLY_SPAN / BLOCK,
    MOST_ENDS = VOPS_TALLY_SPAN / VOPS_TALLY_SHORTEST_RUNS,
};

/* For each block, a bit for each sample that equals the next. */
typedef struct Sameness {
    _Alignas(32) uint64_t masks[BLOCKS];
} Sameness;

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

/* Reads one sample past the block. */
VOPS_INLINE void compare_block(VopsLabelSpan span, ptrdiff_t start, uint64_t *mask)
{
    prefetch_labels(span, start, BLOCK);
    for (int half = 0; half < 2; half++, start += BLOCK / 2) {
        const uint32_t same = _mm256_movemask_epi8(equals_next(span.truth, span.truth_type, start) &
                                                   equals_next(span.pred, span.pred_type, start));
        memcpy((uint8_t *)mask + half * sizeof same, &same, sizeof same);
    }
}

/* The span must be longer than a block. Its own end is left out. */
VOPS_INLINE void compare_blocks(VopsLabelSpan span, Sameness *same)
{
    const int whole = (span.length - 2) / BLOCK, last = span.length - BLOCK - 1;
#pragma GCC unroll 2
    for (ptrdiff_t block = 0; block < whole; block++)
        compare_block(span, block * BLOCK, &same->masks[block]);
    /* The last block overlaps the one before it. */
    uint64_t mask;
    compare_block(span, last, &mask);
    same->masks[whole] = ~(~mask >> (whole * BLOCK - last));
    for (int block = whole + 1; block < BLOCKS; block++)
        same->masks[block] = UINT64_MAX;
}

/* A bit for each block in which a run ends. Which those are is past predicting. */
VOPS_INLINE uint64_t blocks_with_ends(const Sameness *same)
{
    uint64_t even = 0;
#pragma GCC unroll 16
    for (int i = 0; i < BLOCKS; i += 4) {
        const __m256i all = _mm256_cmpeq_epi64(vops_load256(same->masks + i), _mm256_set1_epi8(-1));
        even |= (uint64_t)_mm256_movemask_pd(_mm256_castsi256_pd(all)) << i;
    }
    return ~even;
}

VOPS_INLINE int count_ends(const Sameness *same)
{
    int count = BLOCKS * BLOCK;
#pragma GCC unroll 16
    for (int block = 0; block < BLOCKS; block++)
        count -= __builtin_popcountll(same->masks[block]);
    return count;
}

/* Writes four places at a time, needed or not, so that most blocks take no branch on their count.
 */
static void list_ends(const Sameness *same, uint64_t blocks, uint32_t *places)
{
    for (; blocks; blocks &= blocks - 1) {
        const uint32_t block = _tzcnt_u64(blocks);
        uint64_t ends = ~same->masks[block];
        /* Or GCC would gather the four into a vector, at twice the cost. */
        volatile uint32_t *next = places;
        places += __builtin_popcountll(ends);
        do {
            for (int k = 0; k < 4; k++, ends &= ends - 1)
                *next++ = block * BLOCK + (uint32_t)_tzcnt_u64(ends);
        } while (ends);
    }
}

/* False, with nothing counted, if the runs are too short to pay. */
VOPS_INLINE bool try_runs(VopsTally *tally, VopsLabelSpan span)
{
    if (vops_tally_expects_noise(tally) || span.length <= BLOCK)
        return false;
    Sameness same;
    compare_blocks(span, &same);
    const int ends = count_ends(&same);
    if (!vops_tally_judge_runs(tally, ends, span.length))
        return false;

    uint32_t places[MOST_ENDS + 4];
    list_ends(&same, blocks_with_ends(&same), places);
    places[ends] = span.length - 1;
    ptrdiff_t before = -1;
    for (const uint32_t *place = places; place <= places + ends; before = *place++)
        vops_tally_add(tally, vops_load_label(span.truth, span.truth_type, *place),
                       vops_load_label(span.pred, span.pred_type, *place), (int)(*place - before));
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
