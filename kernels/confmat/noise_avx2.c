/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Counting a span of noise through the grid. Adding to cells leaves the vector units idle, so the
 * next cells are found meanwhile. */
#include "confmat/labels_avx2.h"

enum {
    CODES = 16,          /* in a vector */
    BATCH = 2 * CODES,   /* samples whose cells are found at a time */
    LAG = 3,             /* batches between finding cells and adding to them */
    NO_CODE = INT16_MAX, /* of what is neither ignored nor small enough to be a class */
};

/* A sample's code is its label in 16 bits: -1 if it is the ignore index, and at most NO_CODE. */
typedef struct Coder {
    __m256i ignore; /* in the width in which the samples are compared with it */
    __m256i enable; /* zeros if no sample can be ignored */
} Coder;

VOPS_INLINE Coder make_coder(const VopsConfmatParams *params, VopsSampleType type)
{
    const int index = params->ignore_index;
    if (type == VOPS_F32)
        return (Coder){_mm256_set1_epi32(index), _mm256_set1_epi32(-params->has_ignore_index)};
    const bool occurs = params->has_ignore_index && index >= 0 && index <= UINT16_MAX;
    return (Coder){_mm256_set1_epi16((int16_t)(occurs ? index : -1)), _mm256_set1_epi32(-occurs)};
}

VOPS_INLINE __m256i code_floats(const float *from, Coder coder)
{
    const __m256 values = _mm256_loadu_ps(from);
    const __m256i labels = _mm256_cvttps_epi32(values);
    const __m256i broken =
        _mm256_castps_si256(_mm256_cmp_ps(_mm256_cvtepi32_ps(labels), values, _CMP_NEQ_UQ));
    const __m256i ignored = _mm256_and_si256(_mm256_cmpeq_epi32(labels, coder.ignore),
                                             _mm256_andnot_si256(broken, coder.enable));
    const __m256i codes =
        _mm256_min_epu32(_mm256_or_si256(labels, broken), _mm256_set1_epi32(NO_CODE));
    return _mm256_or_si256(codes, ignored);
}

VOPS_INLINE __m256i load_codes(const uint8_t *row, VopsSampleType type, ptrdiff_t index,
                               Coder coder)
{
    if (type == VOPS_F32) {
        const float *from = (const float *)row + index;
        const __m256i packed =
            _mm256_packs_epi32(code_floats(from, coder), code_floats(from + 8, coder));
        return _mm256_permute4x64_epi64(packed, 0xD8);
    }
    if (type == VOPS_U8) {
        const __m256i labels = _mm256_cvtepu8_epi16(vops_load128(row + index));
        return _mm256_or_si256(labels, _mm256_cmpeq_epi16(labels, coder.ignore));
    }
    const __m256i labels = vops_load256(row + 2 * index);
    return _mm256_or_si256(
        _mm256_min_epu16(labels, _mm256_set1_epi16(NO_CODE)),
        _mm256_and_si256(_mm256_cmpeq_epi16(labels, coder.ignore), coder.enable));
}

/* Of the span's whole vectors. */
static int largest_code(const VopsTally *tally, VopsLabelSpan span)
{
    const Coder truth = make_coder(&tally->totals->params, span.truth_type);
    const Coder pred = make_coder(&tally->totals->params, span.pred_type);
    __m256i codes = _mm256_setzero_si256();
    for (int i = 0; i + CODES <= span.length; i += CODES) {
        codes = _mm256_max_epi16(codes, load_codes(span.truth, span.truth_type, i, truth));
        codes = _mm256_max_epi16(codes, load_codes(span.pred, span.pred_type, i, pred));
    }
    const __m128i eight =
        _mm_max_epi16(_mm256_castsi256_si128(codes), _mm256_extracti128_si256(codes, 1));
    /* There is only a search for the unsigned minimum, and NO_CODE - code turns the order round. */
    const __m128i least = _mm_minpos_epu16(_mm_sub_epi16(_mm_set1_epi16(NO_CODE), eight));
    return NO_CODE - _mm_extract_epi16(least, 0);
}

/* How cells are numbered and added to. AMD's CPUs add to 32 bits of memory much faster than to 16,
 * and no cell of a small grid carries into the next. But among few cells without spaces, such an
 * addition would often wait for one that it overlaps. */
typedef enum Adding {
    SMALL_BY_32_BITS,
    SMALL_BY_16_BITS,
    LARGE,
} Adding;

/* The cells of a batch's samples, in any order. */
typedef union Cells {
    _Alignas(32) uint16_t small[BATCH];
    uint32_t large[BATCH];
} Cells;

/* What turns labels into cells. */
typedef struct Finder {
    Coder truth, pred;
    __m256i origins; /* of the codes (0, 0), in each sample's copy of the grid */
    __m256i row_step, column_step;
    __m256i largest_fit; /* code */
    bool prefetches;     /* the labels, if the grid leaves room for them in the L1 */
} Finder;

VOPS_INLINE Finder make_finder(const VopsTally *tally, VopsLabelSpan span, Adding adding)
{
    const VopsTallyGrid *grid = &tally->grid;
    const int side = grid->side, row_step = side * grid->spacing;
    const __m256i copy = _mm256_setr_epi16(0, 1, 2, 3, 4, 5, 6, 7, 0, 1, 2, 3, 4, 5, 6, 7) &
                         _mm256_set1_epi16((int16_t)(grid->copies - 1));
    const __m256i origins =
        _mm256_add_epi16(_mm256_mullo_epi16(copy, _mm256_set1_epi16((int16_t)(side * row_step))),
                         _mm256_set1_epi16((int16_t)(row_step + grid->spacing)));
    return (Finder){.truth = make_coder(&tally->totals->params, span.truth_type),
                    .pred = make_coder(&tally->totals->params, span.pred_type),
                    .origins = adding == LARGE ? _mm256_set1_epi32(side + 1) : origins,
                    .row_step = _mm256_set1_epi16((int16_t)row_step),
                    .column_step = _mm256_set1_epi16((int16_t)grid->spacing),
                    .largest_fit = _mm256_set1_epi16((int16_t)(side - 2)),
                    .prefetches = side <= VOPS_TALLY_SPACED_SIDE};
}

/* False if the grid is too small for the batch. */
VOPS_INLINE bool find_cells(const Finder *finder, VopsLabelSpan span, ptrdiff_t start,
                            Adding adding, Cells *cells)
{
    if (finder->prefetches)
        prefetch_labels(span, start, BATCH);
    __m256i largest = _mm256_setzero_si256();
    for (int i = 0; i < BATCH; i += CODES) {
        const __m256i truth = load_codes(span.truth, span.truth_type, start + i, finder->truth);
        const __m256i pred = load_codes(span.pred, span.pred_type, start + i, finder->pred);
        largest = _mm256_max_epi16(largest, _mm256_max_epi16(truth, pred));
        if (adding != LARGE) {
            const __m256i offsets = _mm256_add_epi16(_mm256_mullo_epi16(truth, finder->row_step),
                                                     _mm256_mullo_epi16(pred, finder->column_step));
            vops_store256(cells->small + i, _mm256_add_epi16(offsets, finder->origins));
            continue;
        }
        const __m256i steps = _mm256_unpacklo_epi16(finder->column_step, finder->row_step);
        const __m256i pairs[] = {_mm256_unpacklo_epi16(pred, truth),
                                 _mm256_unpackhi_epi16(pred, truth)};
        for (int half = 0; half < 2; half++)
            vops_store256(cells->large + i + 8 * half,
                          _mm256_add_epi32(_mm256_madd_epi16(pairs[half], steps), finder->origins));
    }
    return _mm256_movemask_epi8(_mm256_cmpgt_epi16(largest, finder->largest_fit)) == 0;
}

VOPS_INLINE void bump_small_cell(uint16_t *cell, Adding adding)
{
    if (adding == SMALL_BY_16_BITS) {
        ++*cell;
        return;
    }
    uint32_t with_next;
    memcpy(&with_next, cell, sizeof with_next);
    with_next++;
    memcpy(cell, &with_next, sizeof with_next);
}

VOPS_INLINE void bump_cells(VopsTally *tally, uint16_t *grid, const Cells *cells, Adding adding)
{
    if (adding == LARGE) {
        /* Too large to be searched for full cells, so each addition looks for a carry. */
#pragma GCC unroll 8
        for (int i = 0; i < BATCH; i++) {
            if (__builtin_expect(++grid[cells->large[i]] == 0, 0))
                vops_tally_carry(tally, cells->large[i], 1 << 16);
        }
        return;
    }
#pragma GCC unroll 16
    for (int i = 0; i < BATCH; i += 2) {
        uint32_t two;
        memcpy(&two, cells->small + i, sizeof two);
        bump_small_cell(grid + (two & 0xFFFF), adding);
        bump_small_cell(grid + (two >> 16), adding);
    }
}

/* Counts whole batches while they fit the grid, and gives how many samples that was. */
VOPS_INLINE int count_fitting(VopsTally *tally, VopsLabelSpan span, Adding adding)
{
    const Finder finder = make_finder(tally, span, adding);
    uint16_t *grid = tally->grid.cells;
    Cells cells[LAG + 1];
    size_t batches = span.length / BATCH;
    for (size_t i = 0; i < batches + LAG; i++) {
        if (i < batches &&
            !find_cells(&finder, span, (ptrdiff_t)i * BATCH, adding, &cells[i % (LAG + 1)]))
            batches = i;
        if (i >= LAG)
            bump_cells(tally, grid, &cells[(i - LAG) % (LAG + 1)], adding);
    }
    return (int)batches * BATCH;
}

VOPS_INLINE int count_in_grid(VopsTally *tally, VopsLabelSpan span)
{
    const VopsTallyGrid *grid = &tally->grid;
    if (grid->side == 0)
        return 0;
    if (grid->side > VOPS_TALLY_SMALL_SIDE)
        return count_fitting(tally, span, LARGE);
    vops_tally_make_room(tally, span.length);
    if (grid->spacing == 1 && grid->side <= VOPS_TALLY_SPACED_SIDE)
        return count_fitting(tally, span, SMALL_BY_16_BITS);
    return count_fitting(tally, span, SMALL_BY_32_BITS);
}

void vops_tally_count_noise_avx2(VopsTally *tally, const VopsLabelSpan *span)
{
    VopsLabelSpan rest = *span;
    while (rest.length >= BATCH) {
        int done;
        if (has_types(rest, VOPS_U8))
            done = count_in_grid(tally, with_types(rest, VOPS_U8));
        else if (has_types(rest, VOPS_U16))
            done = count_in_grid(tally, with_types(rest, VOPS_U16));
        else
            done = count_in_grid(tally, rest);
        rest.truth += (ptrdiff_t)done * vops_type_size(rest.truth_type);
        rest.pred += (ptrdiff_t)done * vops_type_size(rest.pred_type);
        rest.length -= done;
        if (rest.length >= BATCH && !vops_tally_widen_grid(tally, largest_code(tally, rest)))
            break;
    }
    vops_tally_count(tally, &rest);
}
