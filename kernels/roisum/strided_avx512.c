/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tables of strided quads, which leave some work to each edge and so do less for each row.
 *
 * Four arrays hold the sums down the rows of each quad's first 0, 1, 2 and 3 terms, in 32 bits. A
 * fifth holds the whole quads, scanned with a stride of one vector as in prefix_avx2.c: the vector
 * that starts at a quad's place adds up to all the quads before it. The squares of words take two
 * such tables, one for each half. */
#include "roisum/quads_avx512.h"

enum {
    SWEPT_ROWS = 8,
    /* So many rows of bytes, or more, are first added up in words. */
    FEWEST_GATHERED_ROWS = 16,
    MOST_GATHERED_ROWS = UINT16_MAX / UINT8_MAX,
    GATHERED_TOGETHER = 4,
    HALF_VECTOR = 32,
    SCAN_ARRAY = VOPS_QUAD,
    HIGH_ARRAY = 2 * VOPS_STRIDED_PITCHES, /* where the second table starts */
};

/* Adds a vector's quads to the scan. `left` is the scan so far of these rows alone. */
VOPS_INLINE __m512i *extend_scan(__m512i *scan, __m512i *left, __m512i quads, VopsLanes lanes)
{
    if (lanes == VOPS_LANES_U32) {
        *left = _mm512_add_epi32(*left, quads);
        *scan = _mm512_add_epi32(*scan, *left);
        return scan + 1;
    }
    for (int half = 0; half < 2; half++) {
        *left = _mm512_add_epi64(*left, vops_widen_half(quads, half));
        scan[half] = _mm512_add_epi64(scan[half], *left);
    }
    return scan + 2;
}

VOPS_INLINE void sweep_rows(const VopsTable *table, VopsSumBounds part, int y, int rows,
                            VopsTerm term, VopsLanes lanes)
{
    const VopsQuadOrder order = vops_quad_order(table->channels);
    const size_t pitch = vops_quad_pitch(table->width, table->channels) / 16;
    const int size = vops_term_sample_size(term);
    const ptrdiff_t stride = table->row_stride;
    const uint8_t *from = table->origin + y * stride + part.x0 * table->channels * size;
    const size_t skipped = part.x0 / VOPS_QUAD * vops_total_lanes(table->channels) / 16;
    __m512i *columns =
        (__m512i *)table->columns + (term == VOPS_TERM_WORD_SQUARE_HIGH) * HIGH_ARRAY * pitch;
    __m512i *scan = columns + SCAN_ARRAY * pitch + 1, left = _mm512_setzero_si512();
    columns += skipped;
    scan += lanes == VOPS_LANES_U32 ? skipped : 2 * skipped;
    for (int room = (part.x1 - part.x0) * table->channels; room > 0; room -= order.samples) {
        const __mmask64 mask = vops_first_places(room);
        __m512i firsts[VOPS_QUAD + 1] = {0};
        for (int row = 0; row < rows; row++) {
            /* The CPU does not foresee the jump to the next rows. */
            for (int line = 0; line < size; line++)
                vops_prefetch(from, (row + vops_max(rows, 2)) * stride + 64 * line);
            vops_add_firsts(firsts, from + row * stride, mask, &order, term);
        }
        for (int count = 1; count < VOPS_QUAD; count++)
            columns[count * pitch] = _mm512_add_epi32(columns[count * pitch], firsts[count]);
        scan = extend_scan(scan, &left, firsts[VOPS_QUAD], lanes);
        from += order.samples * size;
        columns++;
    }
}

VOPS_INLINE void add_rows(const VopsTable *table, VopsSumBounds part, VopsTerm term,
                          VopsLanes lanes)
{
    if (part.y0 + 1 == part.y1)
        sweep_rows(table, part, part.y0, 1, term, lanes);
    else
        for (int y = part.y0; y < part.y1; y += SWEPT_ROWS)
            sweep_rows(table, part, y, vops_min(part.y1 - y, SWEPT_ROWS), term, lanes);
}

VOPS_INLINE void gather_rows(uint16_t *words, const uint8_t *from, ptrdiff_t stride, int count,
                             int rows)
{
    int at = 0;
    for (; at + 2 * HALF_VECTOR <= count; at += 2 * HALF_VECTOR) {
        __m512i sums[2] = {vops_load512(words + at), vops_load512(words + at + HALF_VECTOR)};
        for (int row = 0; row < rows; row++) {
            const uint8_t *line = from + row * stride + at;
            vops_prefetch(line, rows * stride);
            for (int half = 0; half < 2; half++)
                sums[half] = _mm512_add_epi16(
                    sums[half], _mm512_cvtepu8_epi16(vops_load256(line + half * HALF_VECTOR)));
        }
        for (int half = 0; half < 2; half++)
            vops_store512(words + at + half * HALF_VECTOR, sums[half]);
    }
    for (; at < count; at += HALF_VECTOR) {
        __m512i sums = vops_load512(words + at);
        for (int row = 0; row < rows; row++) {
            const uint8_t *line = from + row * stride + at;
            vops_prefetch(line, rows * stride);
            const __m512i bytes = _mm512_maskz_loadu_epi8(vops_first_places(count - at), line);
            sums = _mm512_add_epi16(sums, _mm512_cvtepu8_epi16(_mm512_castsi512_si256(bytes)));
        }
        vops_store512(words + at, sums);
    }
}

/* Adding rows together takes no permutes, whatever the channels. Their sum then goes into the table
 * as one row of words. It is kept in the table's prefix, which this form has no other use for. */
static void add_tall_part(const VopsTable *table, VopsSumBounds part)
{
    const ptrdiff_t stride = table->row_stride, left = part.x0 * table->channels;
    const int count = (part.x1 - part.x0) * table->channels;
    uint16_t *words = (uint16_t *)table->prefix + left;
    VopsTable gathered = *table;
    gathered.origin = table->prefix;
    gathered.row_stride = 0;
    for (int y = part.y0; y < part.y1;) {
        const int end = vops_min(y + MOST_GATHERED_ROWS, part.y1);
        memset(words, 0, count * sizeof *words);
        for (; y + GATHERED_TOGETHER <= end; y += GATHERED_TOGETHER)
            gather_rows(words, table->origin + y * stride + left, stride, count, GATHERED_TOGETHER);
        for (; y < end; y++)
            gather_rows(words, table->origin + y * stride + left, stride, count, 1);
        sweep_rows(&gathered, part, 0, 1, VOPS_TERM_WORD, VOPS_LANES_U32);
    }
}

void vops_table_add_strided_avx512(const VopsTable *table, VopsSumBounds part)
{
    if (table->lanes == VOPS_LANES_U32 && part.y1 - part.y0 >= FEWEST_GATHERED_ROWS) {
        add_tall_part(table, part);
    } else if (table->lanes == VOPS_LANES_U32) {
        add_rows(table, part, VOPS_TERM_BYTE, VOPS_LANES_U32);
    } else if (table->type == VOPS_U8 && !table->squares) {
        add_rows(table, part, VOPS_TERM_BYTE, VOPS_LANES_U64);
    } else if (table->type == VOPS_U8) {
        add_rows(table, part, VOPS_TERM_BYTE_SQUARE, VOPS_LANES_U64);
    } else if (!table->squares) {
        add_rows(table, part, VOPS_TERM_WORD, VOPS_LANES_U64);
    } else {
        add_rows(table, part, VOPS_TERM_WORD_SQUARE_LOW, VOPS_LANES_U64);
        add_rows(table, part, VOPS_TERM_WORD_SQUARE_HIGH, VOPS_LANES_U64);
    }
}

/* One table's arrays. A quad has `places` in each, which is always a constant. */
typedef struct Arrays {
    const uint32_t *columns;
    size_t pitch, places;
} Arrays;

/* The columns of x's quad that lie before x. */
VOPS_INLINE __m128i load_firsts(Arrays arrays, size_t x)
{
    const uint32_t *from =
        arrays.columns + x % VOPS_QUAD * arrays.pitch + x / VOPS_QUAD * arrays.places;
    return arrays.places == 1   ? _mm_loadu_si32(from)
           : arrays.places == 2 ? _mm_loadu_si64(from)
                                : vops_load128(from);
}

VOPS_INLINE __m512i load_scan(Arrays arrays, size_t x, VopsLanes lanes)
{
    const uint8_t *scan = (const uint8_t *)(arrays.columns + SCAN_ARRAY * arrays.pitch);
    return vops_load512(scan + x / VOPS_QUAD * arrays.places * vops_lane_size(lanes));
}

VOPS_INLINE void read_narrow_edge(Arrays arrays, VopsEdge edge, uint32_t *total)
{
    const __m512i quads = _mm512_sub_epi32(load_scan(arrays, edge.x1, VOPS_LANES_U32),
                                           load_scan(arrays, edge.x0, VOPS_LANES_U32));
    const __m256i half =
        _mm256_add_epi32(_mm512_castsi512_si256(quads), _mm512_extracti64x4_epi64(quads, 1));
    __m128i along = _mm_add_epi32(_mm256_castsi256_si128(half), _mm256_extracti128_si256(half, 1));
    if (arrays.places <= 2)
        along = _mm_add_epi32(along, _mm_shuffle_epi32(along, 0x4E));
    if (arrays.places == 1)
        along = _mm_add_epi32(along, _mm_shuffle_epi32(along, 0xB1));
    along = _mm_add_epi32(
        along, _mm_sub_epi32(load_firsts(arrays, edge.x1), load_firsts(arrays, edge.x0)));
    const __m128i result = _mm_sub_epi32(along, vops_load_part128(total, 4 * (int)arrays.places));
    memcpy(total, &result, arrays.places * sizeof *total);
}

/* Not yet folded into channels. */
VOPS_INLINE __m512i load_wide_edge(Arrays arrays, VopsEdge edge)
{
    const __m256i firsts = _mm256_sub_epi64(_mm256_cvtepu32_epi64(load_firsts(arrays, edge.x1)),
                                            _mm256_cvtepu32_epi64(load_firsts(arrays, edge.x0)));
    return _mm512_add_epi64(_mm512_sub_epi64(load_scan(arrays, edge.x1, VOPS_LANES_U64),
                                             load_scan(arrays, edge.x0, VOPS_LANES_U64)),
                            _mm512_zextsi256_si512(firsts));
}

VOPS_INLINE void read_wide_edge(Arrays arrays, VopsEdge edge, bool in_halves, uint64_t *total)
{
    __m512i along = load_wide_edge(arrays, edge);
    if (in_halves) {
        arrays.columns += HIGH_ARRAY * arrays.pitch;
        along = _mm512_add_epi64(along, _mm512_slli_epi64(load_wide_edge(arrays, edge), 16));
    }
    const __m256i held = arrays.places == 4
                             ? vops_load256(total)
                             : _mm256_zextsi128_si256(arrays.places == 2 ? vops_load128(total)
                                                                         : _mm_loadu_si64(total));
    const __m256i result = _mm256_sub_epi64(vops_fold_channels(along, (int)arrays.places), held);
    memcpy(total, &result, arrays.places * sizeof *total);
}

VOPS_INLINE void read_edges(const VopsTable *table, const VopsEdge *edges, int count, void *totals,
                            size_t places)
{
    const Arrays arrays = {table->columns, vops_quad_pitch(table->width, (int)places), places};
    const bool in_halves = table->type == VOPS_U16 && table->squares;
    if (table->lanes == VOPS_LANES_U32)
        for (int i = 0; i < count; i++)
            read_narrow_edge(arrays, edges[i], (uint32_t *)totals + edges[i].box * places);
    else
        for (int i = 0; i < count; i++)
            read_wide_edge(arrays, edges[i], in_halves, (uint64_t *)totals + edges[i].box * places);
}

void vops_table_read_strided_avx512(const VopsTable *table, const VopsEdge *edges, int count,
                                    void *totals)
{
    if (table->channels == 1)
        read_edges(table, edges, count, totals, 1);
    else if (table->channels == 2)
        read_edges(table, edges, count, totals, 2);
    else
        read_edges(table, edges, count, totals, 4);
}
