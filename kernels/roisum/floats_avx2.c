/* Adding rows of interleaved floats to a table's columns, some at a time so that the columns are
 * loaded and stored once for all of them. */
#include "roisum/lanes_avx2.h"

enum {
    ROWS = 4
};

/* Eight columns of some rows. */
typedef struct Strip {
    const uint8_t *from;
    ptrdiff_t stride;
    int rows;
} Strip;

/* Row after row onto the columns, so that no bit depends on which rows come together. */
VOPS_INLINE void add_strip(const VopsTable *table, size_t column, Strip strip, bool squares)
{
    double *columns = (double *)table->columns + column;
    __m256d sums[2], centres[2];
    for (int half = 0; half < 2; half++) {
        sums[half] = _mm256_load_pd(columns + 4 * half);
        centres[half] = squares && table->centres
                            ? _mm256_load_pd(table->centres + column + 4 * half)
                            : _mm256_setzero_pd();
    }
    const bool measures = !squares && table->magnitudes;
    __m256 magnitudes = measures ? _mm256_load_ps(table->magnitudes + column) : _mm256_setzero_ps();
    for (int y = 0; y < strip.rows; y++) {
        const float *row = (const float *)(strip.from + y * strip.stride);
        magnitudes += _mm256_andnot_ps(_mm256_set1_ps(-0.0F), _mm256_loadu_ps(row));
        for (int half = 0; half < 2; half++) {
            const __m256d values = _mm256_cvtps_pd(_mm_loadu_ps(row + 4 * half));
            const __m256d offsets = values - centres[half];
            sums[half] = squares ? _mm256_fmadd_pd(offsets, offsets, sums[half])
                                 : _mm256_add_pd(sums[half], values);
        }
    }
    _mm256_store_pd(columns, sums[0]);
    _mm256_store_pd(columns + 4, sums[1]);
    if (measures)
        _mm256_store_ps(table->magnitudes + column, magnitudes);
}

/* The last strip may reach past the table, into columns that nothing reads. Where it would pass
 * the end of the image's row, it is read from a copy. */
VOPS_INLINE void add_some_rows(const VopsTable *table, int y, int rows, bool squares)
{
    const int length = table->width * table->channels, readable = table->readable * table->channels;
    Strip strip = {table->origin + y * table->row_stride, table->row_stride, rows};
    int i = 0;
    for (; i + 16 <= length; i += 16) {
        vops_prefetch_along(strip.from - 4 * i, strip.stride, rows, 4 * i, 4 * length);
        for (int half = 0; half < 2; half++, strip.from += 32)
            add_strip(table, i + 8 * half, strip, squares);
    }
    for (; i < length; i += 8, strip.from += 32) {
        __m256i copies[ROWS];
        const bool ends = i + 8 > readable;
        for (int k = 0; ends && k < rows; k++)
            copies[k] = vops_load_part256(strip.from + k * strip.stride, 4 * (readable - i));
        add_strip(table, i, ends ? (Strip){(const uint8_t *)copies, 32, rows} : strip, squares);
    }
}

VOPS_INLINE void add_rows(VopsTable table, int y0, int y1, bool squares)
{
    int y = y0;
    for (; y + ROWS <= y1; y += ROWS)
        add_some_rows(&table, y, ROWS, squares);
    for (; y < y1; y++)
        add_some_rows(&table, y, 1, squares);
}

void vops_table_add_floats_avx2(const VopsTable *table, int y0, int y1)
{
    if (table->squares)
        add_rows(*table, y0, y1, true);
    else
        add_rows(*table, y0, y1, false);
}
