/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The part of groups.h that sorts a row of windows into a vector for each cell, and back. */
#pragma once

#include "lbp/lanes.h"

enum {
    MAX_PLACES = 8 * (VOPS_LBP_MAX_SIZE / 2), /* in a ring */
    SHORT_LANE = 15,                          /* the bytes of five RGB pixels */
};

/* What a loop over groups is compiled for. */
typedef struct Kind {
    int size;
    bool side_by_side;
    int lane_bytes, twist; /* for the usual plans, which have code of their own; otherwise 0 */
} Kind;

/* Where a row of a group lies. */
typedef struct Source {
    const uint8_t *row;
    ptrdiff_t gap; /* to the second lane */
    bool last;     /* the group is the last of its row */
} Source;

typedef struct Target {
    uint8_t *row;
    ptrdiff_t gap;
    bool last;
} Target;

/* Where the mask is set, each vector takes the bytes of the one so many further on. */
VOPS_INLINE void rotate_where(Bytes mask, int by, int count, Bytes *vectors)
{
    Bytes before[MAX_PLACES];
#pragma GCC unroll 24
    for (int i = 0; i < count; i++)
        before[i] = vectors[i];
#pragma GCC unroll 24
    for (int i = 0; i < count; i++)
        vectors[i] = choose(mask, before[(i + by) % count], before[i]);
}

/* A short lane is read and written with a spare byte. At a row's end, the third vector starts a
 * byte early instead. */
static const VopsLbpShuffle ONE_DOWN = {1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
static const VopsLbpShuffle ONE_UP = {0, 0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14};
static const VopsLbpShuffle LAST_TO_FIRST = {14};
static const uint8_t FIRST_BYTE[VOPS_LBP_LANE] = {0xFF};

VOPS_INLINE void load_three_short(Source from, Bytes *first, Bytes *second, Bytes *third)
{
    const ptrdiff_t gap = 3 * SHORT_LANE;
    *first = load_lanes(from.row, gap);
    *second = load_lanes(from.row + SHORT_LANE, gap);
    if (__builtin_expect(from.last, 0))
        *third = shuffle(load_lanes(from.row + 2 * SHORT_LANE - 1, gap), ONE_DOWN);
    else
        *third = load_lanes(from.row + 2 * SHORT_LANE, gap);
}

VOPS_INLINE void store_three_short(Target to, Bytes first, Bytes second, Bytes third)
{
    uint8_t *third_row = to.row + 2 * SHORT_LANE;
    if (__builtin_expect(to.last, 0)) {
        third =
            choose(load_table(FIRST_BYTE), shuffle(second, LAST_TO_FIRST), shuffle(third, ONE_UP));
        third_row--;
    }
#pragma GCC unroll 2
    for (int lane = 0; lane < LANES; lane++) {
        store_lane(to.row + 3 * lane * SHORT_LANE, first, lane, VOPS_LBP_LANE);
        store_lane(to.row + (3 * lane + 1) * SHORT_LANE, second, lane, VOPS_LBP_LANE);
        store_lane(third_row + 3 * lane * SHORT_LANE, third, lane, VOPS_LBP_LANE);
    }
}

/* In the order of the columns that they start with. */
VOPS_INLINE void load_vectors(const VopsLbpLanes *lanes, Kind kind, Source from, Bytes *vectors)
{
    if (kind.lane_bytes == VOPS_LBP_LANE) {
        load_three(from.row, &vectors[0], &vectors[kind.twist], &vectors[3 - kind.twist]);
    } else if (kind.lane_bytes == SHORT_LANE) {
        load_three_short(from, &vectors[0], &vectors[kind.twist], &vectors[3 - kind.twist]);
    } else {
#pragma GCC unroll 24
        for (int j = 0; j < kind.size; j++)
            vectors[j] = load_lanes(from.row + lanes->vector_at[j], from.gap);
    }
}

/* From left to right, since each lane's spare bytes fall on the next one. */
VOPS_INLINE void store_vectors(const VopsLbpLanes *lanes, Kind kind, int twist,
                               const Bytes *vectors, Target to)
{
    if (kind.lane_bytes == VOPS_LBP_LANE) {
        store_three(to.row, vectors[0], vectors[twist], vectors[3 - twist]);
    } else if (kind.lane_bytes == SHORT_LANE) {
        store_three_short(to, vectors[0], vectors[twist], vectors[3 - twist]);
    } else {
        const ptrdiff_t step = lanes->windows * lanes->pixel_bytes;
#pragma GCC unroll 2
        for (int lane = 0; lane < LANES; lane++)
#pragma GCC unroll 24
            for (int j = 0; j < kind.size; j++)
                store_lane(to.row + lane * to.gap + j * step, vectors[j * twist % kind.size], lane,
                           VOPS_LBP_LANE);
    }
}

VOPS_INLINE int rotation_bits(int size)
{
    return size > 4 ? 3 : 2;
}

VOPS_INLINE void split_row(const VopsLbpLanes *lanes, Kind kind, Source from, Bytes *cells)
{
    const int size = kind.size, bits = rotation_bits(size);
    load_vectors(lanes, kind, from, cells);
#pragma GCC unroll 24
    for (int b = 0; b < bits; b++)
        rotate_where(load_table(lanes->rotations[b]), size - (1 << b), size, cells);
#pragma GCC unroll 24
    for (int x = 0; x < size; x++)
        cells[x] = x == size / 2 ? cells[x] : shuffle(cells[x], lanes->split[x]);
}

VOPS_INLINE void pick_row(const VopsLbpLanes *lanes, int size, Source from, Bytes *cells)
{
    const ptrdiff_t step = lanes->pixel_bytes;
#pragma GCC unroll 24
    for (int x = 0; x < size; x++)
        cells[x] = shuffle(load_lanes(from.row + x * step, from.gap), lanes->pick[0]);
    for (int load = 1; load < lanes->loads; load++) {
        const uint8_t *first = from.row + lanes->load_at[load];
#pragma GCC unroll 24
        for (int x = 0; x < size; x++)
            cells[x] |= shuffle(load_lanes(first + x * step, from.gap), lanes->pick[load]);
    }
}

/* A branch for each twist keeps the vectors in registers. */
VOPS_INLINE void join_row(const VopsLbpLanes *lanes, Kind kind, const Bytes *cells, Target to)
{
    const int size = kind.size, bits = rotation_bits(size);
    if (!kind.side_by_side && lanes->windows == 1) {
        store_vectors(lanes, kind, 1, cells, to);
        return;
    }
    Bytes vectors[VOPS_LBP_MAX_SIZE];
#pragma GCC unroll 24
    for (int x = 0; x < size; x++)
        vectors[x] =
            kind.side_by_side && x == size / 2 ? cells[x] : shuffle(cells[x], lanes->join[x]);
#pragma GCC unroll 24
    for (int b = 0; b < bits; b++)
        rotate_where(load_table(lanes->rotations[b]), 1 << b, size, vectors);
#pragma GCC unroll 24
    for (int twist = 1; twist < size; twist++)
        if (twist == (kind.twist ? kind.twist : lanes->twist))
            store_vectors(lanes, kind, twist, vectors, to);
}
