/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Adding rows of a group of planes. They are transposed, four at a time, and
 * scanned on the way: the table's columns hold its prefix sums. */
#include "roisum/lanes_avx2.h"

enum {
    QUAD = 4, /* planes in a vector */
    PREFETCH_BYTES = 512
};

/* Eight samples in 32-bit lanes, of which only `count` are read. */
VOPS_INLINE __m256 load_eight(const uint8_t *row, int x, int count, VopsSampleType type)
{
    const int size = vops_type_size(type);
    const uint8_t *from = row + x * size;
    __builtin_prefetch(from + PREFETCH_BYTES);
    if (type == VOPS_F32)
        return count == 8 ? _mm256_loadu_ps((const float *)from)
                          : vops_load_some_samples(from, type, 0, count);
    const __m128i packed = vops_load_part128(from, count * size);
    return _mm256_castsi256_ps(type == VOPS_U8 ? _mm256_cvtepu8_epi32(packed)
                                               : _mm256_cvtepu16_epi32(packed));
}

/* What is carried along a row. */
typedef struct Row {
    const uint8_t *planes[QUAD];
    __m256i *prefix;
    size_t step; /* vectors between two pixels of the prefix */
    __m256d centres;
    __m256i sum;
    __m256 magnitudes; /* twice over, by plane */
} Row;

VOPS_INLINE __m256i widen(__m256 pixels, int half, __m256d centres, VopsSampleType type,
                          bool squares)
{
    const __m128 pixel = half ? _mm256_extractf128_ps(pixels, 1) : _mm256_castps256_ps128(pixels);
    if (type != VOPS_F32) {
        const __m256i values = _mm256_cvtepu32_epi64(_mm_castps_si128(pixel));
        return squares ? _mm256_mul_epu32(values, values) : values;
    }
    const __m256d values = _mm256_cvtps_pd(pixel), offsets = _mm256_sub_pd(values, centres);
    return _mm256_castpd_si256(squares ? _mm256_mul_pd(offsets, offsets) : values);
}

VOPS_INLINE void add_eight_pixels(Row *row, int x, int count, VopsSampleType type, bool squares)
{
    const VopsLanes lanes = type == VOPS_F32 ? VOPS_LANES_F64 : VOPS_LANES_U64;
    __m256 pixels[QUAD], magnitudes[QUAD];
    for (int i = 0; i < QUAD; i++)
        pixels[i] = load_eight(row->planes[i], x, count, type);
    vops_transpose_4x4_lanes(pixels);
    for (int i = 0; i < QUAD; i++)
        magnitudes[i] = _mm256_andnot_ps(_mm256_set1_ps(-0.0F), pixels[i]);
    row->magnitudes =
        _mm256_add_ps(row->magnitudes, _mm256_add_ps(_mm256_add_ps(magnitudes[0], magnitudes[1]),
                                                     _mm256_add_ps(magnitudes[2], magnitudes[3])));
    /* By twos, so that only one addition for two pixels waits for the sum so far. */
    for (int i = 0; i < 8; i += 2) {
        const __m256i first = widen(pixels[i % 4], i / 4, row->centres, type, squares);
        const __m256i second = widen(pixels[i % 4 + 1], i / 4, row->centres, type, squares);
        const __m256i between = vops_lanes_add(row->sum, first, lanes);
        row->sum = vops_lanes_add(row->sum, vops_lanes_add(first, second, lanes), lanes);
        __m256i *prefix = row->prefix + (x + i) * row->step;
        prefix[0] = vops_lanes_add(between, prefix[0], lanes);
        prefix[row->step] = vops_lanes_add(row->sum, prefix[row->step], lanes);
    }
}

VOPS_INLINE void add_row(const VopsTable *table, int first, int y, VopsSampleType type,
                         bool squares)
{
    Row row = {.prefix = (__m256i *)table->columns + first / QUAD, .step = table->channels / QUAD};
    if (squares && table->centres)
        row.centres = _mm256_load_pd(table->centres + first);
    for (int i = 0; i < QUAD; i++)
        row.planes[i] = table->origin + y * table->row_stride +
                        vops_min(first + i, table->planes - 1) * table->plane_stride;
    int x = 0;
    for (; x < vops_min(table->width, table->readable - 7); x += 8)
        add_eight_pixels(&row, x, 8, type, squares);
    if (x < table->width)
        add_eight_pixels(&row, x, vops_min(table->readable - x, 7), type, squares);
    if (type == VOPS_F32 && !squares && table->magnitudes) {
        const __m128 magnitudes = _mm_add_ps(_mm256_castps256_ps128(row.magnitudes),
                                             _mm256_extractf128_ps(row.magnitudes, 1));
        float *to = table->magnitudes + first;
        _mm_store_ps(to, _mm_add_ps(_mm_load_ps(to), magnitudes));
    }
}

VOPS_INLINE void add_rows(VopsTable table, int y0, int y1, VopsSampleType type, bool squares)
{
    for (int first = 0; first < table.planes; first += QUAD) {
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

void vops_table_add_planes_avx2(const VopsTable *table, int y0, int y1)
{
    if (table->type == VOPS_U8)
        add_rows_of(table, y0, y1, VOPS_U8);
    else if (table->type == VOPS_U16)
        add_rows_of(table, y0, y1, VOPS_U16);
    else
        add_rows_of(table, y0, y1, VOPS_F32);
}
