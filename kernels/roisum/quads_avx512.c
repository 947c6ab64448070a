/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Both methods on 8-bit video, in 32-bit lanes: tables of scanned quads, and single boxes.
 *
 * Only whole quads need a scan, and the table's columns hold true prefix sums, from which an edge
 * is read by two loads. They lie in four arrays, one for each place in a quad. */
#include "roisum/quads_avx512.h"

enum {
    QUAD = VOPS_QUAD,
    ROWS = 4, /* of a box at a time, so that their dot products need not wait for each other */
    SWEPT_ROWS = 8,
};

/* Give the channels as a constant everywhere. */
VOPS_INLINE int pixels_in_vector(int channels)
{
    return 64 / vops_total_lanes(channels);
}

VOPS_INLINE __m512i to_quads(__m512i pixels, int channels)
{
    return channels == 1 ? pixels : _mm512_permutexvar_epi8(vops_quad_indices(channels), pixels);
}

/* Moves the places up, and zeros in. */
VOPS_INLINE __m512i move_up(__m512i places, int by)
{
    const __m512i zero = _mm512_setzero_si512();
    if (by <= 2)
        return by == 1 ? _mm512_alignr_epi32(places, zero, 15)
                       : _mm512_alignr_epi32(places, zero, 14);
    return by == 4 ? _mm512_alignr_epi32(places, zero, 12) : _mm512_alignr_epi32(places, zero, 8);
}

/* Each place plus those of its channel before it. */
VOPS_INLINE __m512i scan_quads(__m512i sums, int lanes)
{
#pragma GCC unroll 4
    for (int by = lanes; by < 16; by *= 2)
        sums = _mm512_add_epi32(sums, move_up(sums, by));
    return sums;
}

VOPS_INLINE __m512i spread_last_quad(__m512i sums, int lanes)
{
    return _mm512_permutexvar_epi32(
        _mm512_or_si512(vops_count_32_bits(), _mm512_set1_epi32(16 - lanes)), sums);
}

/* Some rows on their way along a table. */
typedef struct Sweep {
    const uint8_t *from;
    ptrdiff_t stride;
    int rows;
    __m512i *columns;
    size_t pitch; /* from one array to the next */
    __m512i left; /* each channel's sum so far */
} Sweep;

VOPS_INLINE void sweep_vector(Sweep *sweep, __mmask64 mask, int channels)
{
    const int lanes = vops_total_lanes(channels);
    __m512i firsts[QUAD + 1] = {0};
    for (int y = 0; y < sweep->rows; y++) {
        const uint8_t *from = sweep->from + y * sweep->stride;
        /* The CPU does not foresee the jump to the next rows. */
        vops_prefetch(from, vops_max(sweep->rows, 2) * sweep->stride);
        const __m512i quads = to_quads(_mm512_maskz_loadu_epi8(mask, from), channels);
        for (int count = 1; count <= QUAD; count++)
            firsts[count] = vops_add_first_bytes(firsts[count], quads, count);
    }
    const __m512i scanned = scan_quads(firsts[QUAD], lanes);
    const __m512i before = _mm512_add_epi32(sweep->left, _mm512_sub_epi32(scanned, firsts[QUAD]));
    sweep->left = _mm512_add_epi32(sweep->left, spread_last_quad(scanned, lanes));
    for (int count = 0; count < QUAD; count++) {
        __m512i *column = sweep->columns + count * sweep->pitch;
        *column = _mm512_add_epi32(*column, _mm512_add_epi32(before, firsts[count]));
    }
    sweep->from += pixels_in_vector(channels) * channels;
    sweep->columns++;
}

/* The last vector may have no pixel, as the right end of the table has a column too. */
VOPS_INLINE void sweep_rows(const VopsTable *table, int y, int rows, int channels)
{
    Sweep sweep = {table->origin + y * table->row_stride, table->row_stride, rows, table->columns,
                   vops_quad_pitch(table->width, channels) / 16};
    int room = table->width * channels;
    for (; room >= 64; room -= pixels_in_vector(channels) * channels)
        sweep_vector(&sweep, UINT64_MAX, channels);
    for (; room >= 0; room -= pixels_in_vector(channels) * channels)
        sweep_vector(&sweep, vops_first_places(room), channels);
}

VOPS_INLINE void add_rows(VopsTable table, int y0, int y1, int channels)
{
    if (y0 + 1 == y1)
        sweep_rows(&table, y0, 1, channels);
    else
        for (int y = y0; y < y1; y += SWEPT_ROWS)
            sweep_rows(&table, y, vops_min(y1 - y, SWEPT_ROWS), channels);
}

void vops_table_add_quads_avx512(const VopsTable *table, VopsSumBounds part)
{
    if (table->channels == 1)
        add_rows(*table, part.y0, part.y1, 1);
    else if (table->channels == 2)
        add_rows(*table, part.y0, part.y1, 2);
    else if (table->channels == 3)
        add_rows(*table, part.y0, part.y1, 3);
    else
        add_rows(*table, part.y0, part.y1, 4);
}

VOPS_INLINE void read_edges(const VopsTable *table, const VopsEdge *edges, int count,
                            uint32_t *totals, int lanes)
{
    const uint32_t *columns = table->columns;
    const size_t pitch = vops_quad_pitch(table->width, lanes);
    for (const VopsEdge *end = edges + count; edges < end; edges++) {
        const VopsEdge edge = *edges;
        vops_prefetch(totals, (ptrdiff_t)edges[VOPS_SPARE_EDGES].box * lanes * 4);
        const uint32_t *left = columns + edge.x0 % QUAD * pitch + edge.x0 / QUAD * (size_t)lanes;
        const uint32_t *right = columns + edge.x1 % QUAD * pitch + edge.x1 / QUAD * (size_t)lanes;
        uint32_t *total = totals + (size_t)edge.box * lanes;
        if (lanes == 4)
            vops_store128(total,
                          _mm_sub_epi32(_mm_sub_epi32(vops_load128(right), vops_load128(left)),
                                        vops_load128(total)));
        else
            for (int i = 0; i < lanes; i++)
                total[i] = right[i] - left[i] - total[i];
    }
}

void vops_table_read_quads_avx512(const VopsTable *table, const VopsEdge *edges, int count,
                                  void *totals)
{
    if (table->channels == 1)
        read_edges(table, edges, count, totals, 1);
    else if (table->channels == 2)
        read_edges(table, edges, count, totals, 2);
    else
        read_edges(table, edges, count, totals, 4);
}

VOPS_INLINE void sum_rows(const uint8_t *from, ptrdiff_t stride, int rows, int bytes, int channels,
                          __m512i sums[ROWS])
{
    const int step = pixels_in_vector(channels) * channels;
    for (; bytes > 0; bytes -= step, from += step) {
        const __mmask64 mask = vops_first_places(bytes);
        for (int y = 0; y < rows; y++) {
            vops_prefetch(from, (y + ROWS) * stride);
            const __m512i quads =
                to_quads(_mm512_maskz_loadu_epi8(mask, from + y * stride), channels);
            sums[y] = vops_add_first_bytes(sums[y], quads, QUAD);
        }
    }
}

VOPS_INLINE __m512i sum_box(const VopsPlane *plane, VopsSumBounds box, int channels)
{
    const int bytes = (box.x1 - box.x0) * channels;
    __m512i sums[ROWS] = {0};
    int y = box.y0;
    for (; y + ROWS <= box.y1; y += ROWS)
        sum_rows(vops_plane_row(plane, y) + box.x0 * channels, plane->stride, ROWS, bytes, channels,
                 sums);
    for (; y < box.y1; y++)
        sum_rows(vops_plane_row(plane, y) + box.x0 * channels, plane->stride, 1, bytes, channels,
                 sums);
    const __m512i all =
        _mm512_add_epi32(_mm512_add_epi32(sums[0], sums[1]), _mm512_add_epi32(sums[2], sums[3]));
    return spread_last_quad(scan_quads(all, vops_total_lanes(channels)),
                            vops_total_lanes(channels));
}

void vops_sum_bytes_avx512(const VopsPlane *plane, VopsSumBounds box, double *sums)
{
    const __m512i totals = plane->channels == 1   ? sum_box(plane, box, 1)
                           : plane->channels == 2 ? sum_box(plane, box, 2)
                           : plane->channels == 3 ? sum_box(plane, box, 3)
                                                  : sum_box(plane, box, 4);
    _mm256_mask_storeu_pd(sums, vops_first_places(plane->channels),
                          _mm256_cvtepu32_pd(_mm512_castsi512_si128(totals)));
}
