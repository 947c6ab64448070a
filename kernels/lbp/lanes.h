/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* LBP rotation on vectors, apart from the instructions.
 *
 * A lane of 16 bytes takes as many neighbouring windows as have their pixels fit it, and a group is
 * the windows of a vector's lanes. A group is sorted so that each cell of the windows has a vector
 * of its own. From there on every sample is treated alike, whatever the channels. A pixel of more
 * than 16 bytes has a lane to itself, and is done in parts. */
#pragma once

#include "lbp/window.h"

enum {
    VOPS_LBP_LANE = 16
};

/* A table for a byte shuffle. An index with its top bit set gives 0. */
typedef uint8_t VopsLbpShuffle[VOPS_LBP_LANE];

typedef struct VopsLbpLanes {
    int size;    /* of the part of a window that is read: codes need only the inner 3x3 */
    int margin;  /* from a window's corner to that part's */
    int windows; /* in a lane */
    /* A group's lanes follow one another along a row of windows, or if that is short, take a row
     * each. */
    int group_columns, group_rows;
    int pixel_bytes;
    ptrdiff_t src_step, dst_step;   /* from one window to the next */
    ptrdiff_t src_gap, dst_gap;     /* from one lane to the next, along a row */
    ptrdiff_t src_reach, dst_reach; /* the bytes of a row that a group touches, spare ones too */
    VopsRect inside;                /* the windows whose groups touch nothing outside the images */

    bool dense; /* the plan is one for dense.h */
    /* Usual are 3x3 windows side by side in long rows, with the first tie, whose pixels fill a lane
     * or have three bytes. They have code of their own, which touches nothing past a row's last
     * group. */
    bool usual;

    /* Windows that lie side by side fill `size` vectors in each row. Their number is no multiple of
     * the size, so at any one place those vectors hold one pixel of each column. Vector j starts
     * with column j * twist % size. In that order, rotating them by the number of the place gives
     * the columns; rotations[b] masks the places where that number has bit b. The shuffle split[x]
     * then lines the windows of column x up with those of the middle one, and join[x] undoes it. */
    bool side_by_side;
    int twist;
    int vector_at[VOPS_LBP_MAX_SIZE]; /* by the column that it starts with */
    uint8_t rotations[3][VOPS_LBP_LANE];
    VopsLbpShuffle split[VOPS_LBP_MAX_SIZE], join[VOPS_LBP_MAX_SIZE];

    /* Otherwise a cell is the OR of some loads, each from its own offset and with its own pick. */
    int loads;
    ptrdiff_t load_at[VOPS_LBP_LANE];
    VopsLbpShuffle pick[VOPS_LBP_LANE];

    /* Bit b of a pattern's step count is bit (pattern >> 4 & 7) of
     * step_bits[b][pattern >> 7][pattern & 15]. */
    VopsLbpShuffle step_bits[3][2];
    /* After s steps, the code is turned_code[s][0][pattern & 15] | turned_code[s][1][pattern >> 4]
     */
    VopsLbpShuffle turned_code[8][2];
    VopsLbpShuffle first_bytes; /* of each sample, moved together and in order */
} VopsLbpLanes;

/* Where some rows of windows lie. They are as wide as a group at least. */
typedef struct VopsLbpGroups {
    const uint8_t *src;
    uint8_t *dst;
    ptrdiff_t src_stride, dst_stride;
    ptrdiff_t src_down, dst_down; /* from one row of windows to the next */
    int columns, rows;
} VopsLbpGroups;

typedef void (*VopsLbpGroupsFunction)(const VopsLbpSpec *spec, const VopsLbpLanes *lanes,
                                      const VopsLbpGroups *groups);

/* For vectors of one lane or two. */
void vops_lbp_lanes_init(VopsLbpLanes *lanes, const VopsLbpSpec *spec, int lane_count);
size_t vops_lbp_lanes_scratch(const VopsLbpLanes *lanes);

/* A plan's `windows`, for back ends that have a `groups`. */
void vops_lbp_walk_groups(const VopsLbp *plan, const VopsPlane *src, const VopsPlane *dst, int top,
                          int bottom, void *scratch);
