/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* As planes_avx2.c, eight planes at a time, and the edges of any table with many 64-bit lanes. */
#include "core/avx512.h"
#include "roisum/lanes_avx2.h"

enum {
    OCTET = 8,   /* planes in a vector */
    PIXELS = 16, /* at a time */
    PREFETCH_BYTES = 512
};

VOPS_INLINE __m512i add_lanes(__m512i a, __m512i b, bool floats)
{
    return floats ? _mm512_castpd_si512(_mm512_castsi512_pd(a) + _mm512_castsi512_pd(b))
                  : _mm512_add_epi64(a, b);
}

VOPS_INLINE __m512i subtract_lanes(__m512i a, __m512i b, bool floats)
{
    return floats ? _mm512_castpd_si512(_mm512_castsi512_pd(a) - _mm512_castsi512_pd(b))
                  : _mm512_sub_epi64(a, b);
}

/* In 32-bit places. */
VOPS_INLINE __m512i load_samples(const uint8_t *from, __mmask16 mask, VopsSampleType type)
{
    vops_prefetch(from, PREFETCH_BYTES);
    if (type == VOPS_F32)
        return _mm512_maskz_loadu_epi32(mask, from);
    return type == VOPS_U8 ? _mm512_cvtepu8_epi32(_mm_maskz_loadu_epi8(mask, from))
                           : _mm512_cvtepu16_epi32(_mm256_maskz_loadu_epi16(mask, from));
}

/* From a plane in each vector to pixels i and i + 8 in vector i. */
VOPS_INLINE void transpose(__m512i vectors[OCTET])
{
    __m512i twos[OCTET], fours[OCTET];
    for (int i = 0; i < OCTET; i += 2) {
        twos[i] = _mm512_unpacklo_epi32(vectors[i], vectors[i + 1]);
        twos[i + 1] = _mm512_unpackhi_epi32(vectors[i], vectors[i + 1]);
    }
    for (int i = 0; i < OCTET; i += 2) {
        const int from = i / 4 * 4 + i / 2 % 2;
        fours[i] = _mm512_unpacklo_epi64(twos[from], twos[from + 2]);
        fours[i + 1] = _mm512_unpackhi_epi64(twos[from], twos[from + 2]);
    }
    const __m512i even = _mm512_setr_epi64(0, 1, 8, 9, 4, 5, 12, 13);
    const __m512i odd = _mm512_setr_epi64(2, 3, 10, 11, 6, 7, 14, 15);
    for (int i = 0; i < OCTET; i++)
        vectors[i] = _mm512_permutex2var_epi64(fours[i % 4], i < 4 ? even : odd, fours[i % 4 + 4]);
}

/* What is carried along a row. */
typedef struct Row {
    const uint8_t *planes[OCTET];
    __m512i *prefix;
    size_t step; /* vectors between two pixels of the prefix */
    __m512d centres;
    __m512i sum;
    __m512 magnitudes; /* twice over, by plane */
} Row;

VOPS_INLINE __m512i widen(__m512i pixels, int half, __m512d centres, VopsSampleType type,
                          bool squares)
{
    const __m256i pixel =
        half ? _mm512_extracti64x4_epi64(pixels, 1) : _mm512_castsi512_si256(pixels);
    if (type != VOPS_F32) {
        const __m512i values = _mm512_cvtepu32_epi64(pixel);
        return squares ? _mm512_mul_epu32(values, values) : values;
    }
    const __m512d values = _mm512_cvtps_pd(_mm256_castsi256_ps(pixel)), offsets = values - centres;
    return _mm512_castpd_si512(squares ? _mm512_mul_pd(offsets, offsets) : values);
}

VOPS_INLINE void add_pixels(Row *row, int x, int count, VopsSampleType type, bool squares)
{
    const bool floats = type == VOPS_F32;
    __m512i pixels[OCTET];
    __m512 magnitudes = _mm512_setzero_ps();
    for (int i = 0; i < OCTET; i++)
        pixels[i] =
            load_samples(row->planes[i] + x * vops_type_size(type), vops_first_places(count), type);
    transpose(pixels);
    for (int i = 0; i < OCTET; i++)
        magnitudes += _mm512_abs_ps(_mm512_castsi512_ps(pixels[i]));
    row->magnitudes += magnitudes;
#pragma GCC unroll 16
    for (int i = 0; i < PIXELS; i++) {
        if (i == OCTET && count <= OCTET)
            break;
        const __m512i pixel = widen(pixels[i % OCTET], i / OCTET, row->centres, type, squares);
        row->sum = add_lanes(row->sum, pixel, floats);
        *row->prefix = add_lanes(row->sum, *row->prefix, floats);
        row->prefix += row->step;
    }
}

VOPS_INLINE void add_row(const VopsTable *table, int first, int y, VopsSampleType type,
                         bool squares)
{
    Row row = {.prefix = (__m512i *)table->columns + first / OCTET,
               .step = table->channels / OCTET};
    if (squares && table->centres)
        row.centres = _mm512_load_pd(table->centres + first);
    for (int i = 0; i < OCTET; i++)
        row.planes[i] = table->origin + y * table->row_stride +
                        vops_min(first + i, table->planes - 1) * table->plane_stride;
    for (int x = 0; x < table->width; x += PIXELS)
        add_pixels(&row, x, table->width - x, type, squares);
    if (type == VOPS_F32 && !squares && table->magnitudes)
        *(__m256 *)(table->magnitudes + first) +=
            _mm512_castps512_ps256(row.magnitudes) + _mm512_extractf32x8_ps(row.magnitudes, 1);
}

VOPS_INLINE void add_rows(VopsTable table, int y0, int y1, VopsSampleType type, bool squares)
{
    for (int first = 0; first < table.planes; first += OCTET) {
        for (int y = y0; y < y1; y++)
            add_row(&table, first, y, type, squares);
    }
}

VOPS_INLINE void add_rows_of(const VopsTable *table, int y0, int y1, VopsSampleType type)
{
    if (table->squares)
        add_rows(*table, y0, y1, type, true);
    else
        add_rows(*table, y0, y1, type, false);
}

void vops_table_add_planes_avx512(const VopsTable *whole, VopsSumBounds part)
{
    const VopsTable table = vops_table_columns(whole, part);
    if (table.type == VOPS_U8)
        add_rows_of(&table, part.y0, part.y1, VOPS_U8);
    else if (table.type == VOPS_U16)
        add_rows_of(&table, part.y0, part.y1, VOPS_U16);
    else
        add_rows_of(&table, part.y0, part.y1, VOPS_F32);
}

VOPS_INLINE void read_edges(const VopsTable *table, const VopsEdge *edges, int count,
                            __m512i *totals, bool floats)
{
    const size_t channels = table->channels, vectors = vops_div_up(table->channels, OCTET);
    const uint64_t *prefix =
        vops_fused_vectors(table) ? (uint64_t *)table->columns - channels : table->prefix;
    for (const VopsEdge *end = edges + count; edges < end; edges++) {
        const uint64_t *left = prefix + edges->x0 * channels,
                       *right = prefix + edges->x1 * channels;
        __m512i *total = totals + edges->box * vectors;
        const size_t ahead = edges[VOPS_SPARE_EDGES].box * vectors;
        for (size_t i = 0; i < vectors; i++) {
            vops_prefetch(totals, (ptrdiff_t)((ahead + i) * sizeof *totals));
            const __m512i along = subtract_lanes(vops_load512(right + OCTET * i),
                                                 vops_load512(left + OCTET * i), floats);
            total[i] = subtract_lanes(along, total[i], floats);
        }
    }
}

void vops_table_read_large_pixels_avx512(const VopsTable *table, const VopsEdge *edges, int count,
                                         void *totals)
{
    if (table->lanes == VOPS_LANES_F64)
        read_edges(table, edges, count, totals, true);
    else
        read_edges(table, edges, count, totals, false);
}
