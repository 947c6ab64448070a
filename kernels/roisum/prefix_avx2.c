/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Scanning a table's columns, and reading totals from the scan.
 *
 * A true prefix sum needs shuffles for every vector. This scan needs none, as it strides:
 * prefix[i + period] = prefix[i] + columns[i], for a period of whole pixels that fills whole
 * vectors. The `period` lanes from prefix[i] on then add up to all the columns before i, and they
 * are folded into channels only where an edge is read. */
#include "roisum/lanes_avx2.h"

enum {
    GROUP_SIZE = 8 * VOPS_AVX2_PLANES,
    RGB_PERIOD = 96,  /* in bytes, as are all sizes here: the first that three channels fill */
    LONG_PERIOD = 256 /* a store has left the CPU's queue before it is loaded again */
};

/* One vector of each period, which may reach into the next. */
VOPS_INLINE void scan_vector(const uint8_t *columns, uint8_t *prefix, size_t length, size_t period,
                             VopsLanes lanes)
{
    __m256i sum = _mm256_setzero_si256();
#pragma GCC unroll 4
    for (size_t i = 0; i < length; i += period) {
        sum = vops_lanes_add(sum, vops_load256(columns + i), lanes);
        vops_store256(prefix + period + i, sum);
    }
}

VOPS_INLINE void scan(const VopsTable *table, VopsLanes lanes)
{
    const size_t period = table->channels * vops_lane_size(lanes), length = table->width * period;
    const uint8_t *columns = table->columns;
    uint8_t *prefix = table->prefix;
    for (size_t i = 0; i < period; i += 32)
        vops_store256(prefix + i, _mm256_setzero_si256());
    if (period >= LONG_PERIOD) {
        for (size_t i = 0; i < length; i += 32)
            vops_store256(prefix + period + i, vops_lanes_add(vops_load256(prefix + i),
                                                              vops_load256(columns + i), lanes));
        return;
    }
    /* A pixel's last vector spills into the next pixel's first, so the last goes first. */
    for (ptrdiff_t at = (ptrdiff_t)(period - 1) / 32 * 32; at >= 0; at -= 32)
        scan_vector(columns + at, prefix + at, length, period, lanes);
}

void vops_table_scan_avx2(const VopsTable *table)
{
    if (vops_fused_vectors(table))
        return;
    if (table->lanes == VOPS_LANES_U32)
        scan(table, VOPS_LANES_U32);
    else if (table->lanes == VOPS_LANES_U64)
        scan(table, VOPS_LANES_U64);
    else
        scan(table, VOPS_LANES_F64);
}

/* One vector of the total along an edge, `offset` bytes into the period. */
VOPS_INLINE __m256i read_window(const uint8_t *prefix, VopsEdge edge, size_t pixel_size,
                                size_t offset, VopsLanes lanes)
{
    return vops_lanes_sub(vops_load256(prefix + edge.x1 * pixel_size + offset),
                          vops_load256(prefix + edge.x0 * pixel_size + offset), lanes);
}

/* Adds the vector's halves again and again, until one pixel is left at its start. */
VOPS_INLINE __m256i fold(__m256i window, size_t pixel_size, VopsLanes lanes)
{
    window = vops_lanes_add(window, _mm256_permute2x128_si256(window, window, 1), lanes);
    if (pixel_size <= 8)
        window = vops_lanes_add(window, _mm256_shuffle_epi32(window, 0x4E), lanes);
    if (pixel_size <= 4)
        window = vops_lanes_add(window, _mm256_shuffle_epi32(window, 0xB1), lanes);
    return window;
}

/* Vectors that start 24 bytes apart have the same channels: two pixels in 32-bit lanes, or one. */
VOPS_INLINE __m256i read_rgb(const uint8_t *prefix, VopsEdge edge, VopsLanes lanes)
{
    __m256i sum = _mm256_setzero_si256();
    for (size_t offset = 0; offset < RGB_PERIOD; offset += 24)
        sum = vops_lanes_add(
            sum, read_window(prefix, edge, 3 * vops_lane_size(lanes), offset, lanes), lanes);
    if (lanes != VOPS_LANES_U32)
        return sum;
    const __m256i second = _mm256_setr_epi32(3, 4, 5, 5, 5, 5, 5, 5);
    return _mm256_add_epi32(sum, _mm256_permutevar8x32_epi32(sum, second));
}

/* For pixels that divide a vector. */
VOPS_INLINE __m256i read_period(const uint8_t *prefix, VopsEdge edge, size_t pixel_size,
                                VopsLanes lanes)
{
    __m256i sum = read_window(prefix, edge, pixel_size, 0, lanes);
    for (size_t offset = 32; lanes == VOPS_LANES_F64 && offset < RGB_PERIOD; offset += 32)
        sum = vops_lanes_add(sum, read_window(prefix, edge, pixel_size, offset, lanes), lanes);
    return pixel_size < 32 ? fold(sum, pixel_size, lanes) : sum;
}

/* Of up to four channels. */
VOPS_INLINE void read_small_pixels(const uint8_t *prefix, const VopsEdge *edges, int count,
                                   uint8_t *totals, int channels, VopsLanes lanes)
{
    const size_t lane = vops_lane_size(lanes), total_size = vops_total_lanes(channels) * lane;
    for (const VopsEdge *edge = edges; edge < edges + count; edge++) {
        const __m256i along = channels == 3 ? read_rgb(prefix, *edge, lanes)
                                            : read_period(prefix, *edge, channels * lane, lanes);
        uint8_t *total = totals + edge->box * total_size;
        if (total_size == 32) {
            vops_store256(total, vops_lanes_sub(along, vops_load256(total), lanes));
            continue;
        }
        const __m128i held = total_size == 4   ? _mm_loadu_si32(total)
                             : total_size == 8 ? _mm_loadu_si64(total)
                                               : vops_load128(total);
        const __m128i result =
            _mm256_castsi256_si128(vops_lanes_sub(along, _mm256_zextsi128_si256(held), lanes));
        memcpy(total, &result, total_size);
    }
}

/* Here the period is one pixel, and there is nothing to fold. */
VOPS_INLINE void read_large_pixels(const uint8_t *prefix, const VopsEdge *edges, int count,
                                   uint8_t *totals, size_t pixel_size, size_t total_size,
                                   VopsLanes lanes)
{
    for (int i = 0; i < count; i++) {
        const VopsEdge edge = edges[i];
        uint8_t *total = totals + edge.box * total_size;
        for (size_t at = 0; at < pixel_size; at += 64)
            vops_prefetch(totals, (ptrdiff_t)(edges[i + VOPS_SPARE_EDGES].box * total_size + at));
        for (size_t at = 0; at < pixel_size; at += 32) {
            const __m256i along = read_window(prefix, edge, pixel_size, at, lanes);
            vops_store256(total + at, vops_lanes_sub(along, vops_load256(total + at), lanes));
        }
    }
}

VOPS_INLINE void read_edges(const VopsTable *table, const VopsEdge *edges, int count, void *totals,
                            VopsLanes lanes)
{
    const size_t lane = vops_lane_size(lanes), pixel_size = table->channels * lane;
    const int fused_period = 32 * vops_fused_vectors(table);
    const uint8_t *prefix = fused_period ? (uint8_t *)table->columns - fused_period : table->prefix;
    /* Even four planes are read as large pixels, since their period is one pixel. */
    const int channels = table->planes > 1 ? 0 : table->channels;
    if (channels == 1)
        read_small_pixels(prefix, edges, count, totals, 1, lanes);
    else if (channels == 2)
        read_small_pixels(prefix, edges, count, totals, 2, lanes);
    else if (channels == 3)
        read_small_pixels(prefix, edges, count, totals, 3, lanes);
    else if (channels == 4)
        read_small_pixels(prefix, edges, count, totals, 4, lanes);
    else if (pixel_size == 32)
        read_large_pixels(prefix, edges, count, totals, 32, 32, lanes);
    else if (pixel_size == GROUP_SIZE)
        read_large_pixels(prefix, edges, count, totals, GROUP_SIZE, GROUP_SIZE, lanes);
    else
        read_large_pixels(prefix, edges, count, totals, pixel_size,
                          vops_total_lanes(table->channels) * lane, lanes);
}

void vops_table_read_edges_avx2(const VopsTable *table, const VopsEdge *edges, int count,
                                void *totals)
{
    if (table->lanes == VOPS_LANES_U32)
        read_edges(table, edges, count, totals, VOPS_LANES_U32);
    else if (table->lanes == VOPS_LANES_U64)
        read_edges(table, edges, count, totals, VOPS_LANES_U64);
    else
        read_edges(table, edges, count, totals, VOPS_LANES_F64);
}
