/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Enlarges a row of cells, for any width of vector. A cell with one leader at its four corners is
 * just filled. The others are taken a window at a time, with one cell in each lane of a vector.
 * Only the classes that may win somewhere in the window are enlarged.
 *
 * The output is written from left to right in whole vectors, and each part overwrites what the one
 * before it wrote too far. */
#pragma once

#include "labels/leaders.h"

enum {
    ROWS_AT_ONCE = 4, /* whose searches do not wait for each other */
    END_OF_CELLS = VOPS_NO_LEADER - 1,
};

/* One class at the corners of a window's cells: upper left and right, and lower left and right. */
typedef struct Corners {
    Lanes at[4];
} Corners;

/* A class that may win in the window, and its two rows as they are enlarged across. */
typedef struct Contender {
    Lanes upper, lower;
    int channel;
} Contender;

typedef struct Window {
    int column; /* of the first lane */
    Corners *corners;
    Contender *contenders;
    int count; /* of the contenders */
} Window;

VOPS_INLINE Bits lane_numbers(void)
{
    Bits numbers = {0};
    for (int i = 0; i < LANES; i++)
        numbers[i] = i;
    return numbers;
}

/* The last column is its own right neighbour. */
VOPS_INLINE void load_neighbours(const float *from, bool ends_row, Lanes pair[2])
{
    const Bits next = lane_numbers() + ((Bits)(lane_numbers() < LANES - 1) & 1);
    pair[0] = load_logits(from, false);
    pair[1] = ends_row ? lanes_permute(pair[0], next) : load_logits(from + 1, false);
}

/* Gives each cell's rival, which is the class whose lowest corner is the highest, though any class
 * would be correct. A lane of are_safe is all ones if no logit of the cell is too low. */
VOPS_INLINE Bits load_corners(const VopsCellBand *band, const Window *window, Bits *are_safe)
{
    const VopsLogitPlanes upper = band->rows[0], lower = band->rows[1];
    const bool ends_row = window->column + LANES == upper.width;
    const uint32_t bits = tag_bits(upper.channels);
    Lanes best = lanes_splat(LOWEST_SAFE_LOGIT), lowest = lanes_splat(0);
    Bits number = {0};
    for (int c = 0; c < upper.channels; c++, number += 1) {
        Lanes *at = window->corners[c].at;
        load_neighbours(upper.data + c * upper.pitch + window->column, ends_row, at);
        load_neighbours(lower.data + c * upper.pitch + window->column, ends_row, at + 2);
        const Lanes least = lanes_min(lanes_min(at[0], at[1]), lanes_min(at[2], at[3]));
        lowest = lanes_min(least, lowest);
        best = lanes_max(with_tag(least, bits, number), best);
    }
    *are_safe = (Bits)(lowest > LOWEST_SAFE_LOGIT);
    const Bits rivals = (Bits)best & bits;
    return rivals & (Bits)(rivals < (uint32_t)upper.channels);
}

/* Lists the classes that are not ruled out in some cell from the column first to the column last.
 */
VOPS_INLINE void find_contenders(const VopsCellBand *band, Window *window, int first, int last)
{
    Bits are_safe;
    const Bits rivals = load_corners(band, window, &are_safe);
    Lanes limits[4];
    for (int k = 0; k < 4; k++) {
        Lanes logits = lanes_splat(0);
        for (int i = 0; i < LANES; i++)
            logits[i] = window->corners[rivals[i]].at[k][i];
        limits[k] = limit_below(logits, RELATIVE_MARGIN);
    }
    const Bits columns = lane_numbers() + (uint32_t)window->column;
    const Bits are_wanted = (Bits)(columns - (uint32_t)first <= (uint32_t)(last - first));
    int count = 0;
    for (int c = 0, channels = band->rows[0].channels; c < channels; c++) {
        Bits loses = are_safe;
        for (int k = 0; k < 4; k++)
            loses &= (Bits)(window->corners[c].at[k] < limits[k]);
        window->contenders[count].channel = c;
        count += any_lane(are_wanted & ~loses);
    }
    window->count = count;
}

VOPS_INLINE void enlarge_across(const VopsCellBand *band, const Window *window, int x)
{
    const Bits places =
        (Bits)(*(const PlacedBytes *)(band->taps.left + x)) - (uint32_t)window->column;
    const Lanes weight = load_logits(band->taps.weight + x, false);
    for (Contender *one = window->contenders; one < window->contenders + window->count; one++) {
        const Lanes *at = window->corners[one->channel].at;
        one->upper = mix(lanes_permute(at[0], places), lanes_permute(at[1], places), weight);
        one->lower = mix(lanes_permute(at[2], places), lanes_permute(at[3], places), weight);
    }
}

VOPS_INLINE void store_in_row(const VopsCellBand *band, int x, int y, Lanes ids)
{
    uint8_t *row = vops_plane_row(&band->dst, y);
    if (x + LANES <= band->dst.width && band->type == VOPS_U8) {
        store_byte_ids(row + x, ids);
    } else if (x + LANES <= band->dst.width) {
        store_ids((uint16_t *)row + x, ids);
    } else {
        uint16_t some[LANES];
        store_ids(some, ids);
        vops_labels_store(some, band->dst.width - x, band->type, row, x);
    }
}

VOPS_INLINE void search_down(const VopsCellBand *band, const Window *window, int x, int top)
{
    Maxima maxima[ROWS_AT_ONCE];
    Lanes weights[ROWS_AT_ONCE];
    for (int i = 0; i < ROWS_AT_ONCE; i++) {
        maxima[i] = (Maxima){lanes_splat(-INFINITY), lanes_splat(0)};
        weights[i] = lanes_splat(band->weights[vops_min(top + i, band->dst.height - 1)]);
    }
    for (const Contender *one = window->contenders; one < window->contenders + window->count; one++)
        for (int i = 0; i < ROWS_AT_ONCE; i++)
            keep_larger(&maxima[i], mix(one->upper, one->lower, weights[i]),
                        lanes_splat((float)one->channel));
#pragma GCC unroll 4
    for (int i = 0; i < ROWS_AT_ONCE; i++)
        if (top + i < band->dst.height)
            store_in_row(band, x, top + i, maxima[i].ids);
}

VOPS_INLINE int column_of(const VopsCellBand *band, int cell)
{
    return band->first_column + (band->is_mirrored ? -cell : cell);
}

/* Does the cells [begin, end), which are at most LANES. */
VOPS_INLINE void search_cells(const VopsCellBand *band, Window *window, int begin, int end)
{
    const int first = vops_min(column_of(band, begin), column_of(band, end - 1));
    window->column = vops_min(first, band->rows[0].width - LANES);
    find_contenders(band, window, first, first + end - begin - 1);
    for (int x = band->starts[begin]; x < band->starts[end]; x += LANES) {
        enlarge_across(band, window, x);
        for (int y = 0; y < band->dst.height; y += ROWS_AT_ONCE)
            search_down(band, window, x, y);
    }
}

VOPS_INLINE void fill_cells(const VopsCellBand *band, int id, int begin, int end)
{
    const ptrdiff_t size = vops_type_size(band->type), step = sizeof(Bits);
    const ptrdiff_t from = band->starts[begin] * size, to = band->starts[end] * size;
    const ptrdiff_t row_bytes = band->dst.width * size;
    const Bits ids = (Bits){0} + (uint32_t)id * (size == 1 ? 0x01010101U : 0x00010001U);
    const VopsPlane dst = band->dst;
    for (int y = 0; y < dst.height; y++) {
        uint8_t *row = vops_plane_row(&dst, y);
        ptrdiff_t at = from;
        for (; at < to && at + step <= row_bytes; at += step)
            *(PlacedBytes *)(row + at) = (Bytes)ids;
        if (at < to)
            memcpy(row + at, &ids, to - at);
    }
}

/* Each cell's leader, in the order of the output. */
VOPS_INLINE void join_leaders(const VopsCellBand *band, int direction, int32_t *restrict leaders)
{
    const int32_t *upper = band->leaders[0] + band->first_column;
    const int32_t *lower = band->leaders[1] + band->first_column;
    for (int cell = 0, cells = band->cells; cell < cells; cell++) {
        const int x = direction * cell;
        const int32_t differences =
            (upper[x] ^ upper[x + 1]) | (upper[x] ^ lower[x]) | (upper[x] ^ lower[x + 1]);
        leaders[cell] = differences ? VOPS_NO_LEADER : upper[x];
    }
    for (int i = 0; i <= LANES; i++)
        leaders[band->cells + i] = END_OF_CELLS;
}

static int64_t enlarge_cells(const VopsCellBand *given, void *scratch)
{
    const VopsCellBand band = *given; /* a copy, which the stores cannot alias */
    const int channels = band.rows[0].channels;
    Window window = {.corners = scratch};
    window.contenders = (Contender *)(window.corners + channels);
    int32_t *leaders = (int32_t *)(window.contenders + channels);
    if (band.is_mirrored)
        join_leaders(&band, -1, leaders);
    else
        join_leaders(&band, 1, leaders);

    int64_t searched = 0;
    for (int begin = 0, end; begin < band.cells; begin = end) {
        if (leaders[begin] != VOPS_NO_LEADER) {
            end = begin + run_length((const uint8_t *)(leaders + begin), sizeof *leaders,
                                     band.cells + LANES + 1 - begin);
            fill_cells(&band, leaders[begin], begin, end);
            continue;
        }
        end = begin + 1;
        for (int i = 1; i < LANES; i++)
            end = leaders[begin + i] == VOPS_NO_LEADER ? begin + i + 1 : end;
        search_cells(&band, &window, begin, end);
        searched += (int64_t)window.count * (end - begin);
    }
    return searched;
}
