/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Interleaved floats: adding rows to a table, some at a time so that its columns are loaded and
 * stored once for all of them, and summing a box of up to four channels with no table. */
#include "roisum/lanes_avx2.h"

enum {
    ROWS = 4, /* at a time, onto plain columns */
    SCANNED_ROWS = 2,
    SCANNED = 24, /* samples at a time: whole vectors of floats, and whole pixels */
};

/* Eight columns of some rows. */
typedef struct Strip {
    const uint8_t *from;
    ptrdiff_t stride;
    int rows;
} Strip;

VOPS_INLINE __m256 magnitudes_of(const float *eight)
{
    return _mm256_andnot_ps(_mm256_set1_ps(-0.0F), _mm256_loadu_ps(eight));
}

VOPS_INLINE __m256d load_four(const float *from)
{
    return _mm256_cvtps_pd(_mm_loadu_ps(from));
}

/* Only squares are taken about the centres. */
VOPS_INLINE __m256d add_terms(__m256d sums, __m256d values, __m256d centres, bool squares)
{
    const __m256d offsets = values - centres;
    return squares ? _mm256_fmadd_pd(offsets, offsets, sums) : _mm256_add_pd(sums, values);
}

/* Row after row onto the columns, so that no bit depends on which rows come together. */
VOPS_INLINE void add_strip(const VopsTable *table, size_t column, Strip strip, bool squares)
{
    double *columns = (double *)table->columns + column;
    __m256d sums[2], centres[2];
    for (int half = 0; half < 2; half++) {
        sums[half] = _mm256_load_pd(columns + 4 * half);
        centres[half] =
            squares ? _mm256_load_pd(table->centres + column + 4 * half) : _mm256_setzero_pd();
    }
    const bool measures = !squares && table->magnitudes;
    __m256 magnitudes = measures ? _mm256_load_ps(table->magnitudes + column) : _mm256_setzero_ps();
    for (int y = 0; y < strip.rows; y++) {
        const float *row = (const float *)(strip.from + y * strip.stride);
        magnitudes += magnitudes_of(row);
        for (int half = 0; half < 2; half++)
            sums[half] = add_terms(sums[half], load_four(row + 4 * half), centres[half], squares);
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

/* Three vectors hold whole pixels of up to four channels. */
VOPS_INLINE void repeat_channels(const double *pixel, int channels, __m256d vectors[3])
{
    for (int i = 0; i < 3; i++)
        vectors[i] = channels == 1   ? _mm256_set1_pd(*pixel)
                     : channels == 2 ? _mm256_broadcast_pd((const __m128d *)pixel)
                     : channels == 3 ? _mm256_setr_pd(pixel[i], pixel[(i + 1) % 3],
                                                      pixel[(i + 2) % 3], pixel[i])
                                     : _mm256_loadu_pd(pixel);
}

/* Some rows on their way along a table that holds their scan. Each has sums of its own, so that no
 * bit depends on which rows come together. */
typedef struct Scan {
    __m256d *columns;
    __m256d centres[3];
    __m256d left[SCANNED_ROWS][3];
    __m256 magnitudes[SCANNED_ROWS][3];
} Scan;

VOPS_INLINE void scan_strip(Scan *scan, Strip strip, bool squares)
{
#pragma GCC unroll 6
    for (int i = 0; i < SCANNED / 4; i++, scan->columns++) {
        __m256d sums = *scan->columns;
        for (int y = 0; y < strip.rows; y++) {
            const float *from = (const float *)(strip.from + y * strip.stride) + 4 * i;
            scan->left[y][i % 3] =
                add_terms(scan->left[y][i % 3], load_four(from), scan->centres[i % 3], squares);
            sums += scan->left[y][i % 3];
            if (!squares && i % 2 == 0)
                scan->magnitudes[y][i / 2] += magnitudes_of(from);
        }
        *scan->columns = sums;
    }
}

/* Of which only some bytes lie in the table. */
VOPS_INLINE void scan_last_strip(Scan *scan, Strip strip, int bytes, bool squares)
{
    __m256i copies[SCANNED_ROWS][3] = {0};
    for (int y = 0; y < strip.rows; y++) {
        for (int at = 0; at < bytes; at += 32)
            copies[y][at / 32] =
                vops_load_part256(strip.from + y * strip.stride + at, vops_min(bytes - at, 32));
    }
    scan_strip(scan, (Strip){(const uint8_t *)copies, sizeof *copies, strip.rows}, squares);
}

VOPS_INLINE void scan_some_rows(const VopsTable *table, int y, int rows, bool squares)
{
    const int bytes = 4 * table->width * table->channels;
    const uint8_t *from = table->origin + y * table->row_stride;
    Scan scan = {table->columns};
    if (squares)
        repeat_channels(table->centres, table->channels, scan.centres);
    int at = 0;
    for (; at + 4 * SCANNED <= bytes; at += 4 * SCANNED) {
        vops_prefetch_along(from, table->row_stride, rows, at, bytes);
        vops_prefetch_along(from, table->row_stride, rows, at + 64, bytes);
        scan_strip(&scan, (Strip){from + at, table->row_stride, rows}, squares);
    }
    if (at < bytes)
        scan_last_strip(&scan, (Strip){from + at, table->row_stride, rows}, bytes - at, squares);
    /* Only a sweep has such a table, and a sweep always measures the magnitudes. */
    for (int k = 0; k < rows && !squares; k++) {
        for (int i = 0; i < 3; i++)
            ((__m256 *)table->magnitudes)[i] += scan.magnitudes[k][i];
    }
}

VOPS_INLINE void scan_rows(VopsTable table, int y0, int y1, bool squares)
{
    int y = y0;
    for (; y + SCANNED_ROWS <= y1; y += SCANNED_ROWS)
        scan_some_rows(&table, y, SCANNED_ROWS, squares);
    for (; y < y1; y++)
        scan_some_rows(&table, y, 1, squares);
}

void vops_table_add_floats_avx2(const VopsTable *table, int y0, int y1)
{
    if (vops_fused_vectors(table) && table->squares)
        scan_rows(*table, y0, y1, true);
    else if (vops_fused_vectors(table))
        scan_rows(*table, y0, y1, false);
    else if (table->squares)
        add_rows(*table, y0, y1, true);
    else
        add_rows(*table, y0, y1, false);
}

/* `readable` counts the samples up to the end of the image's row. */
VOPS_INLINE void total_row(const float *row, int length, int readable, ptrdiff_t ahead,
                           const __m256d centres[3], bool squares, __m256d sums[3])
{
    int at = 0;
    for (; at + 12 <= length; at += 12) {
        vops_prefetch(row + at, ahead);
        for (int i = 0; i < 3; i++)
            sums[i] = add_terms(sums[i], load_four(row + at + 4 * i), centres[i], squares);
    }
    vops_prefetch(row + length - 1, ahead);
#pragma GCC unroll 3
    for (int i = 0; i < 3 && at < length; i++, at += 4) {
        const __m128i four = at + 4 <= readable ? vops_load128(row + at)
                                                : vops_load_part128(row + at, 4 * (readable - at));
        const __m256d more =
            add_terms(sums[i], _mm256_cvtps_pd(_mm_castsi128_ps(four)), centres[i], squares);
        const __m256d kept = _mm256_castsi256_pd(vops_first_of_eight(2 * (length - at)));
        sums[i] = _mm256_blendv_pd(sums[i], more, kept);
    }
}

VOPS_INLINE void total_box(const VopsPlane *plane, VopsSumBounds box, const __m256d centres[3],
                           bool squares, double *totals)
{
    const int channels = plane->channels, first = box.x0 * channels;
    __m256d sums[3] = {0};
    for (int y = box.y0; y < box.y1; y++) {
        /* Sums that start afresh let the rows overlap in the CPU. */
        __m256d along[3] = {0};
        total_row((const float *)vops_plane_row(plane, y) + first, box.x1 * channels - first,
                  plane->width * channels - first, 2 * plane->stride, centres, squares, along);
        for (int i = 0; i < 3; i++)
            sums[i] += along[i];
    }
    double lanes[12];
    memcpy(lanes, sums, sizeof lanes);
    for (int channel = 0; channel < channels; channel++) {
        double total = 0;
        for (int i = channel; i < 12; i += channels)
            total += lanes[i];
        totals[channel] = total;
    }
}

void vops_total_floats_avx2(const VopsPlane *plane, VopsSumBounds box, const double *centres,
                            double *totals)
{
    __m256d vectors[3] = {0};
    if (!centres) {
        total_box(plane, box, vectors, false, totals);
        return;
    }
    repeat_channels(centres, plane->channels, vectors);
    total_box(plane, box, vectors, true, totals);
}
