/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* As tally_avx2.c, for two maps of bytes, 64 samples at a time. */
#include "confmat/tally.h"
#include "core/avx512.h"

enum {
    BLOCK = 64,
    STRETCH = 4, /* blocks that are passed over together if no run ends in them */
    LAG = 2, /* blocks between finding cells and adding to them, so that the stores have landed */
    PREFETCH_BYTES = 2048,
    SET_VECTORS = VOPS_TALLY_SPAN / 512, /* in a set of a span's samples, with a bit for each */
    LINE_BITS = 5,
    MOST_SETS = 24, /* with more, intersecting every two costs more than adding each sample */
    CHOOSE = 0xCA,  /* the ternary logic of a ? b : c */
    WORD_CELLS = 4, /* in 64 bits */
};

VOPS_INLINE void prefetch_block(VopsLabelSpan span, int start)
{
    vops_prefetch(span.truth, start);
    vops_prefetch(span.pred, start);
}

/* Not 0 where a sample differs from the next. */
VOPS_INLINE __m512i find_steps(const uint8_t *from, __mmask64 mask)
{
    return _mm512_xor_si512(_mm512_maskz_loadu_epi8(mask, from),
                            _mm512_maskz_loadu_epi8(mask, from + 1));
}

/* A bit for each sample of a block that differs from the next. */
VOPS_INLINE uint64_t find_ends(VopsLabelSpan span, int start, __mmask64 mask)
{
    prefetch_block(span, start + PREFETCH_BYTES);
    const __m512i steps =
        _mm512_or_si512(find_steps(span.truth + start, mask), find_steps(span.pred + start, mask));
    return _mm512_test_epi8_mask(steps, steps);
}

/* Adds their places to a list, and gives its new end. How many there are is past predicting, so it
 * writes 16 places whether they are needed or not. The numbers count from 0. */
VOPS_INLINE uint16_t *list_ends(uint64_t ends, int start, __m512i numbers, uint16_t *places)
{
    const __m512i starts = _mm512_set1_epi16((int16_t)start);
    const ptrdiff_t count = __builtin_popcountll(ends);
    const __m512i packed = _mm512_mask_compress_epi8(numbers, ends, numbers);
    _mm256_storeu_si256((__m256i *)places,
                        _mm512_castsi512_si256(starts) |
                            _mm256_cvtepu8_epi16(_mm512_castsi512_si128(packed)));
    if (__builtin_expect(count > 16, 0)) {
        vops_store512(places, starts | _mm512_cvtepu8_epi16(_mm512_castsi512_si256(packed)));
        vops_store512(places + BLOCK / 2,
                      starts | _mm512_cvtepu8_epi16(_mm512_extracti64x4_epi64(packed, 1)));
    }
    return places + count;
}

/* False, with nothing counted, if the runs are too short to pay. */
static bool try_runs(VopsTally *tally, VopsLabelSpan span)
{
    uint8_t counting[BLOCK];
#pragma GCC unroll 64
    for (int i = 0; i < BLOCK; i++)
        counting[i] = i;
    const __m512i numbers = vops_load512(counting);
    uint16_t places[VOPS_TALLY_SPAN + BLOCK], *end = places;
    int start = 0;
    for (; start + STRETCH * BLOCK < span.length; start += STRETCH * BLOCK) {
        uint64_t ends[STRETCH], any = 0;
        for (int i = 0; i < STRETCH; i++)
            any |= ends[i] = find_ends(span, start + i * BLOCK, UINT64_MAX);
        if (!any)
            continue;
#pragma GCC unroll 8
        for (int i = 0; i < STRETCH; i++)
            end = list_ends(ends[i], start + i * BLOCK, numbers, end);
    }
    for (; start < span.length; start += BLOCK)
        end = list_ends(find_ends(span, start, vops_first_places(span.length - start - 1)), start,
                        numbers, end);
    if (!vops_tally_judge_runs(tally, (int)(end - places), span.length))
        return false;
    *end++ = (uint16_t)(span.length - 1);
    span.truth_type = span.pred_type = VOPS_U8;
    vops_tally_add_runs(tally, span, places, end - places);
    return true;
}

/* What turns labels into the cells of a small grid. */
typedef struct Coder {
    __m512i ignore, limit; /* bytes */
    __m512i side, origins; /* words */
    __mmask64 always_kept;
} Coder;

static Coder make_coder(const VopsTally *tally)
{
    const VopsConfmatParams *params = &tally->totals->params;
    const int side = tally->grid.side;
    const __m512i copy =
        _mm512_and_si512(_mm512_broadcast_i32x4(_mm_setr_epi16(0, 1, 2, 3, 4, 5, 6, 7)),
                         _mm512_set1_epi16((int16_t)(tally->grid.copies - 1)));
    const bool occurs = params->has_ignore_index && (uint32_t)params->ignore_index <= UINT8_MAX;
    return (Coder){.ignore = _mm512_set1_epi8((char)params->ignore_index),
                   .limit = _mm512_set1_epi8((char)vops_min(side, UINT8_MAX)),
                   .side = _mm512_set1_epi16((int16_t)side),
                   .origins = _mm512_mullo_epi16(copy, _mm512_set1_epi16((int16_t)(side * side))),
                   .always_kept = occurs ? 0 : UINT64_MAX};
}

/* Each label's row or column. Labels 254 and 255 share a line, which never fits. */
VOPS_INLINE __m512i load_lines(const uint8_t *from, const Coder *coder)
{
    const __m512i labels = vops_load512(from);
    const __m512i lines = _mm512_adds_epu8(labels, _mm512_set1_epi8(1));
    return _mm512_maskz_mov_epi8(
        _mm512_cmpneq_epi8_mask(labels, coder->ignore) | coder->always_kept, lines);
}

VOPS_INLINE bool fit_grid(__m512i lines, const Coder *coder)
{
    return _mm512_cmpge_epu8_mask(lines, coder->limit) == 0;
}

/* False if the grid is too small for the block. */
VOPS_INLINE bool find_cells(VopsLabelSpan span, int start, const Coder *coder, uint16_t *cells)
{
    prefetch_block(span, start + PREFETCH_BYTES);
    const __m512i rows = load_lines(span.truth + start, coder);
    const __m512i columns = load_lines(span.pred + start, coder);
    const __m512i zero = _mm512_setzero_si512();
    for (int half = 0; half < 2; half++) {
        const __m512i row =
            half ? _mm512_unpackhi_epi8(rows, zero) : _mm512_unpacklo_epi8(rows, zero);
        const __m512i column =
            half ? _mm512_unpackhi_epi8(columns, zero) : _mm512_unpacklo_epi8(columns, zero);
        vops_store512(cells + half * BLOCK / 2,
                      _mm512_add_epi16(_mm512_mullo_epi16(row, coder->side),
                                       _mm512_add_epi16(column, coder->origins)));
    }
    return fit_grid(_mm512_max_epu8(rows, columns), coder);
}

VOPS_INLINE void bump_block(uint16_t *grid, const uint16_t *cells)
{
#pragma GCC unroll 32
    for (int i = 0; i < BLOCK; i += 2) {
        uint32_t two;
        memcpy(&two, cells + i, sizeof two);
        grid[two & 0xFFFF]++;
        grid[two >> 16]++;
    }
}

/* Counts whole blocks while they fit the grid, and gives how many samples that was. Adding to cells
 * leaves the vector units idle, so the next cells are found meanwhile. */
static int count_fitting_blocks(VopsTally *tally, VopsLabelSpan span)
{
    vops_tally_make_room(tally, span.length);
    const Coder coder = make_coder(tally);
    uint16_t *grid = tally->grid.cells;
    _Alignas(64) uint16_t cells[2 * LAG][BLOCK];
    unsigned found = 0, added = 0;
    while (found < (unsigned)span.length / BLOCK &&
           find_cells(span, (int)found * BLOCK, &coder, cells[found % (2 * LAG)])) {
        if (++found > LAG)
            bump_block(grid, cells[added++ % (2 * LAG)]);
    }
    while (added < found)
        bump_block(grid, cells[added++ % (2 * LAG)]);
    return (int)found * BLOCK;
}

/* A bit for each of a span's samples, in an order that is the same for every set. */
typedef struct Set {
    __m512i vectors[SET_VECTORS];
} Set;

/* Bit j of each byte of vector i changes places with bit i of that byte of vector j. */
VOPS_INLINE void transpose_bits(__m512i vectors[8])
{
#pragma GCC unroll 3
    for (int by = 4; by > 0; by /= 2) {
        const __m512i low = _mm512_set1_epi8(by == 4 ? 0x0F : by == 2 ? 0x33 : 0x55);
#pragma GCC unroll 4
        for (int pair = 0; pair < 4; pair++) {
            __m512i *first = vectors + pair / by * 2 * by + pair % by;
            const __m512i up = _mm512_slli_epi64(first[by], by);
            const __m512i down = _mm512_srli_epi64(*first, by);
            *first = _mm512_ternarylogic_epi64(low, *first, up, CHOOSE);
            first[by] = _mm512_ternarylogic_epi64(low, down, first[by], CHOOSE);
        }
    }
}

/* The samples in each row or column. False if the grid is too small for the span. */
static bool find_sets(const uint8_t *labels, Coder coder, Set sets[MOST_SETS])
{
    __m512i largest = _mm512_setzero_si512();
    for (int i = 0; i < SET_VECTORS; i++) {
        __m512i bits[8];
        for (int block = 0; block < 8; block++, labels += BLOCK) {
            bits[block] = load_lines(labels, &coder);
            largest = _mm512_max_epu8(largest, bits[block]);
        }
        transpose_bits(bits);
#pragma GCC unroll 24
        for (int line = 0; line < MOST_SETS; line++) {
            __m512i set = _mm512_set1_epi8(-1);
            for (int bit = 0; bit < LINE_BITS; bit++)
                set &= line >> bit & 1 ? bits[bit] : ~bits[bit];
            sets[line].vectors[i] = set;
        }
    }
    return fit_grid(largest, &coder);
}

VOPS_INLINE bool is_empty(const Set *set)
{
    __m512i any = set->vectors[0];
    for (int i = 1; i < SET_VECTORS; i++)
        any |= set->vectors[i];
    return _mm512_test_epi64_mask(any, any) == 0;
}

/* What a row shares with each of four columns: four cells, in eight parts that are yet to be
 * added up. */
VOPS_INLINE __m512i count_shared(const Set *row, const Set columns[WORD_CELLS])
{
    __m512i cells = _mm512_setzero_si512();
#pragma GCC unroll 4
    for (int column = 0; column < WORD_CELLS; column++) {
        __m512i shared[SET_VECTORS];
        for (int i = 0; i < SET_VECTORS; i++)
            shared[i] = _mm512_popcnt_epi64(row->vectors[i] & columns[column].vectors[i]);
        /* In a tree, so that few additions wait for each other. */
        for (int half = SET_VECTORS / 2; half > 0; half /= 2)
            for (int i = 0; i < half; i++)
                shared[i] = vops_in_register(shared[i] + shared[i + half]);
        cells += _mm512_slli_epi64(shared[0], 16 * column);
    }
    return cells;
}

/* The columns past the side are empty, and so add nothing to the next row. */
static void add_to_grid(const VopsTallyGrid *grid, const __m512i *parts)
{
    uint16_t *cells = grid->cells;
    for (int y = 0, side = grid->side; y < side; y++, cells += side) {
        for (int x = 0; x < side; x += WORD_CELLS) {
            uint64_t word;
            memcpy(&word, cells + x, sizeof word);
            word += _mm512_reduce_add_epi64(*parts++);
            memcpy(cells + x, &word, sizeof word);
        }
    }
}

/* For a whole span and few labels: a cell's count is the size of the intersection of its row and
 * its column, which takes three instructions for 512 samples. False if they do not fit the grid. */
static bool count_by_sets(VopsTally *tally, VopsLabelSpan span)
{
    const Coder coder = make_coder(tally);
    const int side = tally->grid.side;
    Set rows[MOST_SETS], columns[MOST_SETS];
    if (!find_sets(span.truth, coder, rows) || !find_sets(span.pred, coder, columns))
        return false;
    __m512i parts[MOST_SETS * MOST_SETS / WORD_CELLS];
    for (int y = 0, done = 0; y < side; y++) {
        const Set row = rows[y];
        const bool is_needed = !is_empty(&row);
        for (int x = 0; x < side; x += WORD_CELLS, done++) {
            /* The next span, while nothing else is read. */
            prefetch_block(span, VOPS_TALLY_SPAN + vops_min(done * BLOCK, VOPS_TALLY_SPAN));
            parts[done] = is_needed ? count_shared(&row, columns + x) : _mm512_setzero_si512();
        }
    }
    /* All go to the first copy. */
    vops_tally_make_room(tally, VOPS_TALLY_SPAN * tally->grid.copies);
    add_to_grid(&tally->grid, parts);
    return true;
}

/* Gives how many samples were counted, from the first on. */
static int count_noise(VopsTally *tally, VopsLabelSpan span)
{
    const int side = tally->grid.side;
    if (side == 0 || side > VOPS_TALLY_SMALL_SIDE)
        return 0;
    if (side <= MOST_SETS && span.length == VOPS_TALLY_SPAN && count_by_sets(tally, span))
        return span.length;
    return count_fitting_blocks(tally, span);
}

static void count_bytes(VopsTally *tally, const VopsLabelSpan *span)
{
    if (!vops_tally_expects_noise(tally) && try_runs(tally, *span))
        return;
    const int done = count_noise(tally, *span);
    if (done < span->length)
        vops_tally_count_noise_avx2(tally, &(VopsLabelSpan){span->truth + done, span->pred + done,
                                                            VOPS_U8, VOPS_U8, span->length - done});
}

const VopsConfmatEngine vops_confmat_avx512 = {
    .base = {"confmat/avx512", VOPS_CPU_AVX512},
    .count = vops_tally_count_avx2,
    .narrow = vops_tally_narrow_avx2,
    .count_bytes = count_bytes,
    .add_cells = vops_totals_add_cells_avx512,
};
