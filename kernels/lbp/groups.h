/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* LBP rotation of groups of windows, written once for vectors of one lane or two; lanes.h
 * describes the layout. Loops are unrolled so that a window's cells can live in registers.
 *
 * The including file defines Bytes, a vector of LANES lanes that takes C's bitwise operators, and
 *   load_lanes               the second lane, if there is one, lies a gap further on
 *   store_lane               the first bytes of one lane
 *   load_three, store_three  three vectors: their first lanes, then their second, with no gaps
 *   load_table               the same 16 bytes in every lane
 *   shuffle, look_up         within each lane, by a constant order or from a constant table
 *   larger, equal, at_least  on samples; only the last takes floats as floats
 *   shift_in                 moves each byte one bit down, and the mask's bit in at the top
 *   even_bytes               of one vector, then of another
 *   float_merits             see merit_of
 *   load_vector, store_vector, splat, smaller_bytes, high_nibbles, choose, any_set */
#pragma once

#include "lbp/cells.h"
#include "lbp/dense.h"
#include "lbp/plan.h"
#include "lbp/turns.h"

enum {
    CACHE_LINE = 64,
    FARTHEST_PREFETCH = 64 << 10, /* more would push the rows in use out of a small L2 */
    NEAR_PREFETCH = 1024,
};

/* A walk over groups, and over the parts of large pixels. */
typedef struct Cursor {
    const uint8_t *src; /* the group's corner */
    uint8_t *dst;
    ptrdiff_t src_gap, dst_gap;
    int part;
    int columns_left, rows_left; /* past this group, and from it on */
} Cursor;

VOPS_INLINE Cursor start_row(const VopsLbpLanes *lanes, const VopsLbpGroups *all, int rows_left)
{
    const int row = all->rows - rows_left;
    /* Where lanes take a row each, the last of an odd number is done in both. */
    const bool two_rows = lanes->group_rows > 1 && rows_left > 1;
    return (Cursor){
        .src = all->src + row * all->src_down,
        .dst = all->dst + row * all->dst_down,
        .src_gap = two_rows ? all->src_down : lanes->src_gap,
        .dst_gap = two_rows ? all->dst_down : lanes->dst_gap,
        .columns_left = all->columns - lanes->group_columns,
        .rows_left = rows_left,
    };
}

VOPS_INLINE void move_right(const VopsLbpLanes *lanes, int columns, Cursor *at)
{
    at->src += columns * lanes->src_step;
    at->dst += columns * lanes->dst_step;
    at->columns_left -= columns;
}

/* The last group of a row and the last part of a pixel overlap the one before, and so stay inside.
 * False at the end. */
VOPS_INLINE bool advance(const VopsLbpLanes *lanes, Kind kind, const VopsLbpGroups *all, Cursor *at)
{
    const int last_part = lanes->pixel_bytes - VOPS_LBP_LANE;
    if (!kind.side_by_side && at->part < last_part) {
        at->part = vops_min(at->part + VOPS_LBP_LANE, last_part);
        return true;
    }
    at->part = 0;
    if (__builtin_expect(at->columns_left >= lanes->group_columns, 1))
        move_right(lanes, lanes->group_columns, at);
    else if (at->columns_left > 0)
        move_right(lanes, at->columns_left, at);
    else if (at->rows_left > lanes->group_rows)
        *at = start_row(lanes, all, at->rows_left - lanes->group_rows);
    else
        return false;
    return true;
}

/* So many rows at once are too much for the CPU's own prefetcher: ask for the same place in the
 * next row of windows, or else for a later one in this. The parts of a large pixel take turns at
 * its group's bytes. */
VOPS_INLINE void prefetch_ahead(const uint8_t *row, int size, ptrdiff_t down, int part)
{
    const ptrdiff_t ahead = down <= FARTHEST_PREFETCH ? down : NEAR_PREFETCH;
    const uintptr_t from = (uintptr_t)row + ahead + (ptrdiff_t)(size * LANES - 1) * part;
#pragma GCC unroll 24
    for (int i = 0; i < size * VECTOR; i += CACHE_LINE)
        __builtin_prefetch((const void *)(from + i));
}

/* Gives the pattern. */
VOPS_INLINE Bytes read_group(const VopsLbpSpec *spec, const VopsLbpLanes *lanes, Kind kind,
                             const VopsLbpGroups *all, const Cursor *at, Bytes *cells)
{
    const int size = kind.size;
    /* Larger windows do not fit the registers, so unrolling all their rows would gain nothing. */
#pragma GCC unroll 3
    for (int y = 0; y < size; y++) {
        const Source from = {at->src + y * all->src_stride + at->part, at->src_gap,
                             at->columns_left == 0};
        prefetch_ahead(from.row, size, all->src_down, at->part);
        if (kind.side_by_side)
            split_row(lanes, kind, from, cells + y * size);
        else
            pick_row(lanes, size, from, cells + y * size);
    }
    return pattern_of(spec->src.type, size, cells);
}

VOPS_INLINE void write_group(const VopsLbpLanes *lanes, Kind kind, const VopsLbpGroups *all,
                             const Cursor *at, const Bytes *cells, const Turn *turn)
{
    const int size = kind.size;
    Bytes turned[VOPS_LBP_MAX_CELLS];
    turned[size * size / 2] = cells[size * size / 2];
#pragma GCC unroll 24
    for (int radius = 1; radius <= size / 2; radius++)
        turn_ring(size, radius, turn, cells, turned);
#pragma GCC unroll 3
    for (int y = 0; y < size; y++) {
        const Target to = {at->dst + y * all->dst_stride + at->part, at->dst_gap,
                           at->columns_left == 0};
        prefetch_ahead(to.row, size, all->dst_down, at->part);
        join_row(lanes, kind, turned + y * size, to);
    }
}

/* Finding a turn is a long chain of steps that wait for each other, so the next group is read
 * before the turn is used. */
VOPS_INLINE void write_pixels(const VopsLbpSpec *restrict spec, const VopsLbpLanes *restrict lanes,
                              Kind kind, const VopsLbpGroups *restrict all)
{
    Bytes room[2][VOPS_LBP_MAX_CELLS], *cells = room[0], *cells_behind = room[1];
    Cursor at = start_row(lanes, all, all->rows);
    Bytes pattern = read_group(spec, lanes, kind, all, &at, cells);
    for (bool more = true; more;) {
        const Turn turn = kind.lane_bytes || spec->tie_break == VOPS_LBP_TIE_FIRST
                              ? first_turn(lanes, pattern)
                              : find_invariant_turn(spec, lanes, cells, pattern);
        const Cursor behind = at;
        Bytes *free_cells = cells_behind;
        cells_behind = cells;
        cells = free_cells;
        more = advance(lanes, kind, all, &at);
        if (more)
            pattern = read_group(spec, lanes, kind, all, &at, cells);
        write_group(lanes, kind, all, &behind, cells_behind, &turn);
    }
}

/* A lane holds 16 bytes of samples, and so 16 >> shift codes. */
VOPS_INLINE void store_codes(const Cursor *at, Bytes codes, int shift)
{
#pragma GCC unroll 2
    for (int lane = 0; lane < LANES; lane++)
        store_lane(at->dst + (at->part >> shift) + lane * at->dst_gap, codes, lane,
                   VOPS_LBP_LANE >> shift);
}

VOPS_INLINE void write_codes(const VopsLbpSpec *restrict spec, const VopsLbpLanes *restrict lanes,
                             Kind kind, const VopsLbpGroups *restrict all)
{
    Cursor at = start_row(lanes, all, all->rows);
    do {
        Bytes cells[9], codes[8];
        const Bytes pattern = read_group(spec, lanes, kind, all, &at, cells);
        const Bytes packed = shuffle(turned_codes(lanes, pattern, codes), lanes->first_bytes);
        if (spec->src.type == VOPS_U8)
            store_codes(&at, packed, 0);
        else if (spec->src.type == VOPS_U16)
            store_codes(&at, packed, 1);
        else
            store_codes(&at, packed, 2);
    } while (advance(lanes, kind, all, &at));
}

static void codes(const VopsLbpSpec *spec, const VopsLbpLanes *lanes, const VopsLbpGroups *groups)
{
    if (lanes->side_by_side)
        write_codes(spec, lanes, (Kind){3, true}, groups);
    else
        write_codes(spec, lanes, (Kind){3, false}, groups);
}

VOPS_INLINE void pixels(const VopsLbpSpec *spec, const VopsLbpLanes *lanes, int size,
                        const VopsLbpGroups *groups)
{
    if (lanes->side_by_side)
        write_pixels(spec, lanes, (Kind){size, true}, groups);
    else
        write_pixels(spec, lanes, (Kind){size, false}, groups);
}

static void pixels_3(const VopsLbpSpec *spec, const VopsLbpLanes *lanes,
                     const VopsLbpGroups *groups)
{
    pixels(spec, lanes, 3, groups);
}

static void pixels_5(const VopsLbpSpec *spec, const VopsLbpLanes *lanes,
                     const VopsLbpGroups *groups)
{
    pixels(spec, lanes, 5, groups);
}

static void pixels_7(const VopsLbpSpec *spec, const VopsLbpLanes *lanes,
                     const VopsLbpGroups *groups)
{
    pixels(spec, lanes, 7, groups);
}

static void usual_pixels(const VopsLbpSpec *spec, const VopsLbpLanes *lanes,
                         const VopsLbpGroups *groups)
{
    if (lanes->pixel_bytes == 3)
        write_pixels(spec, lanes, (Kind){3, true, SHORT_LANE, 2}, groups);
    else if (lanes->twist == 1)
        write_pixels(spec, lanes, (Kind){3, true, VOPS_LBP_LANE, 1}, groups);
    else
        write_pixels(spec, lanes, (Kind){3, true, VOPS_LBP_LANE, 2}, groups);
}

static VopsLbpGroupsFunction groups_function(const VopsLbpSpec *spec, const VopsLbpLanes *lanes)
{
    static const VopsLbpGroupsFunction by_size[] = {[3] = pixels_3, [5] = pixels_5, [7] = pixels_7};
    if (spec->output == VOPS_LBP_CODES)
        return lanes->dense ? dense_codes : codes;
    return lanes->usual ? usual_pixels : by_size[spec->size];
}
