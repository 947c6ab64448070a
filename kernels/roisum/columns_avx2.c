/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Adding rows of integers to a table's columns.
 *
 * Stores limit this, and the table's lanes are wide. So several rows are first gathered into one
 * of lanes as narrow as will hold them, and only that is added to the table. Loads do all the
 * widening, which keeps the columns in order with no shuffles. */
#include "roisum/lanes_avx2.h"

enum {
    ROWS = 4,            /* at a time */
    LINE = 64,           /* bytes of a row at a time */
    FEWEST_GATHERED = 6, /* fewer rows go to the table by twos */
    MOST_GATHERED = 256  /* rows of bytes that fit 16 bits */
};

/* Always a constant, so that each step gets its own loop. */
typedef struct Step {
    int from_size, to_size; /* of a sample, and of a lane that it is added to */
    bool squares;
    int rows;
    int fused_vectors;
} Step;

typedef struct Rows {
    const uint8_t *from;
    ptrdiff_t stride;
    int bytes;
    int readable; /* bytes up to the end of the image's row */
} Rows;

/* Where the next vector of sums goes. For a fused scan, `left` has the sums so far along the row,
 * starting with the one that is a period back. */
typedef struct Cursor {
    __m256i *columns;
    __m256i left[3];
} Cursor;

/* Sizes are in bytes. */
VOPS_INLINE __m256i add(__m256i a, __m256i b, int size)
{
    return size == 2   ? _mm256_add_epi16(a, b)
           : size == 4 ? _mm256_add_epi32(a, b)
                       : _mm256_add_epi64(a, b);
}

VOPS_INLINE __m256i load_widened(const uint8_t *from, int from_size, int to_size)
{
    if (from_size == to_size)
        return vops_load256(from);
    if (to_size == 2)
        return _mm256_cvtepu8_epi16(vops_load128(from));
    if (to_size == 4)
        return from_size == 1 ? _mm256_cvtepu8_epi32(_mm_loadu_si64(from))
                              : _mm256_cvtepu16_epi32(vops_load128(from));
    return from_size == 1   ? _mm256_cvtepu8_epi64(_mm_loadu_si32(from))
           : from_size == 2 ? _mm256_cvtepu16_epi64(_mm_loadu_si64(from))
                            : _mm256_cvtepu32_epi64(vops_load128(from));
}

VOPS_INLINE __m256i load_terms(const uint8_t *from, Step step)
{
    const __m256i values = load_widened(from, step.from_size, step.to_size);
    if (!step.squares)
        return values;
    return step.to_size == 4 ? _mm256_madd_epi16(values, values) : _mm256_mul_epu32(values, values);
}

VOPS_INLINE void add_vector(Cursor *cursor, __m256i sums, Step step)
{
    if (step.fused_vectors) {
        sums = add(sums, cursor->left[0], step.to_size);
        for (int i = 1; i < step.fused_vectors; i++)
            cursor->left[i - 1] = cursor->left[i];
        cursor->left[step.fused_vectors - 1] = sums;
    }
    *cursor->columns = add(sums, *cursor->columns, step.to_size);
    cursor->columns++;
}

VOPS_INLINE void add_piece(Cursor *cursor, const uint8_t *from, ptrdiff_t stride, int count,
                           Step step)
{
#pragma GCC unroll 16
    for (int at = 0; at < count; at += 32 / step.to_size * step.from_size) {
        __m256i sums = load_terms(from + at, step);
        for (int y = 1; y < step.rows; y++)
            sums = add(sums, load_terms(from + y * stride + at, step), step.to_size);
        add_vector(cursor, sums, step);
    }
}

/* The last piece may reach past the table, into columns that nothing reads. Where it would pass
 * the end of the image's row, it is read from a copy. */
VOPS_INLINE void add_rows(Rows rows, void *columns, Step step)
{
    Cursor cursor = {columns};
    int at = 0;
    for (; at + LINE <= rows.bytes; at += LINE) {
        vops_prefetch_along(rows.from, rows.stride, step.rows, at, rows.bytes);
        add_piece(&cursor, rows.from + at, rows.stride, LINE, step);
    }
    for (; at < rows.bytes; at += 32) {
        __m256i copies[ROWS];
        const bool ends = at + 32 > rows.readable;
        for (int y = 0; ends && y < step.rows; y++)
            copies[y] = vops_load_part256(rows.from + y * rows.stride + at, rows.readable - at);
        add_piece(&cursor, ends ? (const uint8_t *)copies : rows.from + at, ends ? 32 : rows.stride,
                  32, step);
    }
}

VOPS_INLINE void add_to_table(const VopsTable *table, Rows rows, int count, Step step)
{
    const int from = step.from_size, to = step.to_size, vectors = vops_fused_vectors(table);
    if (vectors == 1)
        add_rows(rows, table->columns, (Step){from, to, step.squares, count, 1});
    else if (vectors == 3)
        add_rows(rows, table->columns, (Step){from, to, step.squares, count, 3});
    else
        add_rows(rows, table->columns, (Step){from, to, step.squares, count, 0});
}

/* By way of the table's prefix, which is free until the next scan. */
VOPS_INLINE void gather_and_add(const VopsTable *table, Rows rows, int count, Step step)
{
    const int size = step.from_size * (step.squares ? 4 : 2);
    const int bytes = (int)vops_round_up((size_t)rows.bytes / step.from_size * size, 32);
    memset(table->prefix, 0, bytes);
    for (; count >= ROWS; count -= ROWS, rows.from += ROWS * rows.stride)
        add_rows(rows, table->prefix, (Step){step.from_size, size, step.squares, ROWS});
    for (; count > 0; count--, rows.from += rows.stride)
        add_rows(rows, table->prefix, (Step){step.from_size, size, step.squares, 1});
    add_to_table(table, (Rows){table->prefix, 0, bytes, bytes}, 1, (Step){size, step.to_size});
}

VOPS_INLINE void add_integers(const VopsTable *table, int y0, int y1, Step step)
{
    const int pixel = table->channels * step.from_size;
    Rows rows = {NULL, table->row_stride, table->width * pixel, table->readable * pixel};
    for (int y = y0, count; y < y1; y += count) {
        rows.from = table->origin + y * rows.stride;
        count = vops_min(y1 - y, y1 - y < FEWEST_GATHERED ? 2 : MOST_GATHERED);
        if (count == 1)
            add_to_table(table, rows, 1, step);
        else if (count == 2)
            add_to_table(table, rows, 2, step);
        else
            gather_and_add(table, rows, count, step);
    }
}

void vops_table_add_rows_avx2(const VopsTable *whole, VopsSumBounds part)
{
    const VopsTable table = vops_table_columns(whole, part);
    if (table.planes > 1)
        vops_table_add_planes_avx2(&table, part.y0, part.y1);
    else if (table.type == VOPS_F32)
        vops_table_add_floats_avx2(&table, part.y0, part.y1);
    else if (table.lanes == VOPS_LANES_U32)
        add_integers(&table, part.y0, part.y1, (Step){1, 4});
    else if (table.type == VOPS_U8 && table.squares)
        add_integers(&table, part.y0, part.y1, (Step){1, 8, true});
    else if (table.type == VOPS_U8)
        add_integers(&table, part.y0, part.y1, (Step){1, 8});
    else if (table.squares)
        add_integers(&table, part.y0, part.y1, (Step){2, 8, true});
    else
        add_integers(&table, part.y0, part.y1, (Step){2, 8});
}
