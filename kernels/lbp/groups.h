/* LBP rotation of groups of windows, written once for vectors of one lane or two; lanes.h
 * describes the layout. Loops are unrolled so that a window's cells can live in registers.
 *
 * The including file defines Bytes, a vector of LANES lanes that takes C's bitwise operators, and
 *   load_lanes               the second lane, if there is one, lies a gap further on
 *   store_lane               the first bytes of one lane
 *   load_three, store_three  vectors whose lanes, the first ones first, follow without a gap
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
    CACHE_LINE = 64
};

/* How far a walk has come. */
typedef struct Cursor {
    VopsLbpGroups rest; /* the rows from this one on */
    int column, part;
} Cursor;

/* The last group of a row and the last part of a pixel overlap the one before, and so stay inside.
 */
VOPS_INLINE void advance(const VopsLbpLanes *lanes, Kind kind, Cursor *at)
{
    const int last_part = lanes->pixel_bytes - VOPS_LBP_LANE;
    const int last_column = at->rest.columns - lanes->group_columns;
    if (!kind.side_by_side && at->part < last_part) {
        at->part = vops_min(at->part + VOPS_LBP_LANE, last_part);
        return;
    }
    at->part = 0;
    if (at->column < last_column) {
        at->column = vops_min(at->column + lanes->group_columns, last_column);
        return;
    }
    at->column = 0;
    at->rest.rows -= lanes->group_rows;
    if (at->rest.rows > 0) {
        at->rest.src += lanes->group_rows * at->rest.src_down;
        at->rest.dst += lanes->group_rows * at->rest.dst_down;
    }
}

/* Where lanes take a row each, the last of an odd number is done in both. */
VOPS_INLINE bool has_two_rows(const VopsLbpLanes *lanes, const Cursor *at)
{
    return lanes->group_rows > 1 && at->rest.rows > 1;
}

VOPS_INLINE Source source_at(const VopsLbpLanes *lanes, const Cursor *at)
{
    return (Source){at->rest.src + at->column * lanes->src_step + at->part,
                    has_two_rows(lanes, at) ? at->rest.src_down : lanes->src_gap};
}

VOPS_INLINE Target target_at(const VopsLbpLanes *lanes, const Cursor *at, int part)
{
    return (Target){at->rest.dst + at->column * lanes->dst_step + part,
                    has_two_rows(lanes, at) ? at->rest.dst_down : lanes->dst_gap};
}

/* So many rows at once are too much for the CPU's own prefetcher: ask for the same place in the
 * next row of windows. The parts of a large pixel take turns at its group's bytes. */
VOPS_INLINE void prefetch_below(const uint8_t *row, int size, ptrdiff_t stride, int part)
{
    const uintptr_t from = (uintptr_t)row + size * stride + (ptrdiff_t)(size * LANES - 1) * part;
#pragma GCC unroll 24
    for (int i = 0; i < size * VECTOR; i += CACHE_LINE)
        __builtin_prefetch((const void *)(from + i));
}

/* Gives the pattern. */
VOPS_INLINE Bytes read_group(const VopsLbpSpec *spec, const VopsLbpLanes *lanes, Kind kind,
                             const Cursor *at, Bytes *cells)
{
    const int size = kind.size;
    const Source corner = source_at(lanes, at);
    /* Larger windows do not fit the registers, so unrolling all their rows would gain nothing. */
#pragma GCC unroll 3
    for (int y = 0; y < size; y++) {
        const Source from = {corner.row + y * at->rest.src_stride, corner.gap};
        prefetch_below(from.row, size, at->rest.src_stride, at->part);
        if (kind.side_by_side)
            split_row(lanes, kind, from, cells + y * size);
        else
            pick_row(lanes, size, from, cells + y * size);
    }
    return pattern_of(spec->src.type, size, cells);
}

VOPS_INLINE void write_group(const VopsLbpLanes *lanes, Kind kind, const Cursor *at,
                             const Bytes *cells, const Turn *turn)
{
    const int size = kind.size;
    Bytes turned[VOPS_LBP_MAX_CELLS];
    turned[size * size / 2] = cells[size * size / 2];
#pragma GCC unroll 24
    for (int radius = 1; radius <= size / 2; radius++)
        turn_ring(size, radius, turn, cells, turned);
    const Target corner = target_at(lanes, at, at->part);
#pragma GCC unroll 3
    for (int y = 0; y < size; y++) {
        const Target to = {corner.row + y * at->rest.dst_stride, corner.gap};
        prefetch_below(to.row, size, at->rest.dst_stride, at->part);
        join_row(lanes, kind, turned + y * size, to);
    }
}

/* Finding a turn is a long chain of steps that wait for each other, so the next group is read
 * before the turn is used. */
VOPS_INLINE void write_pixels(const VopsLbpSpec *restrict spec, const VopsLbpLanes *restrict lanes,
                              Kind kind, Cursor ahead)
{
    Bytes cells[2][VOPS_LBP_MAX_CELLS], pattern = splat(0);
    Turn turn = {0};
    Cursor behind = ahead;
    for (unsigned i = 0;; i++) {
        if (ahead.rest.rows > 0)
            pattern = read_group(spec, lanes, kind, &ahead, cells[i % 2]);
        if (i > 0)
            write_group(lanes, kind, &behind, cells[(i - 1) % 2], &turn);
        if (ahead.rest.rows <= 0)
            return;
        turn = kind.lane_bytes || spec->tie_break == VOPS_LBP_TIE_FIRST
                   ? first_turn(lanes, pattern)
                   : invariant_turn(lanes, spec->src.type, kind.size, cells[i % 2], pattern);
        behind = ahead;
        advance(lanes, kind, &ahead);
    }
}

/* A lane holds 16 bytes of samples, and so 16 >> shift codes. */
VOPS_INLINE void store_codes(const VopsLbpLanes *lanes, const Cursor *at, Bytes codes, int shift)
{
    const Target to = target_at(lanes, at, at->part >> shift);
#pragma GCC unroll 2
    for (int lane = 0; lane < LANES; lane++)
        store_lane(to.row + lane * to.gap, codes, lane, VOPS_LBP_LANE >> shift);
}

VOPS_INLINE void write_codes(const VopsLbpSpec *restrict spec, const VopsLbpLanes *restrict lanes,
                             Kind kind, Cursor at)
{
    for (; at.rest.rows > 0; advance(lanes, kind, &at)) {
        Bytes cells[9], codes[8];
        const Bytes smallest =
            turned_codes(lanes, read_group(spec, lanes, kind, &at, cells), codes);
        const Bytes packed = shuffle(smallest, lanes->first_bytes);
        if (spec->src.type == VOPS_U8)
            store_codes(lanes, &at, packed, 0);
        else if (spec->src.type == VOPS_U16)
            store_codes(lanes, &at, packed, 1);
        else
            store_codes(lanes, &at, packed, 2);
    }
}

static void codes(const VopsLbpSpec *spec, const VopsLbpLanes *lanes, const VopsLbpGroups *groups)
{
    if (lanes->side_by_side)
        write_codes(spec, lanes, (Kind){3, true}, (Cursor){*groups});
    else
        write_codes(spec, lanes, (Kind){3, false}, (Cursor){*groups});
}

VOPS_INLINE void pixels(const VopsLbpSpec *spec, const VopsLbpLanes *lanes, int size,
                        const VopsLbpGroups *groups)
{
    if (lanes->side_by_side)
        write_pixels(spec, lanes, (Kind){size, true}, (Cursor){*groups});
    else
        write_pixels(spec, lanes, (Kind){size, false}, (Cursor){*groups});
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
        write_pixels(spec, lanes, (Kind){3, true, 15, 2}, (Cursor){*groups});
    else if (lanes->twist == 1)
        write_pixels(spec, lanes, (Kind){3, true, 16, 1}, (Cursor){*groups});
    else
        write_pixels(spec, lanes, (Kind){3, true, 16, 2}, (Cursor){*groups});
}

/* Usual are 3x3 windows side by side in long rows, with the first tie, whose pixels fill a lane or
 * have three bytes. */
static VopsLbpGroupsFunction groups_function(const VopsLbpSpec *spec, const VopsLbpLanes *lanes)
{
    static const VopsLbpGroupsFunction by_size[] = {[3] = pixels_3, [5] = pixels_5, [7] = pixels_7};
    if (spec->output == VOPS_LBP_CODES)
        return lanes->dense ? dense_codes : codes;
    const int filled = lanes->windows * lanes->pixel_bytes;
    const bool usual = spec->size == 3 && lanes->side_by_side && lanes->group_rows == 1 &&
                       spec->tie_break == VOPS_LBP_TIE_FIRST &&
                       filled == (lanes->pixel_bytes == 3 ? 15 : 16);
    return usual ? usual_pixels : by_size[spec->size];
}
