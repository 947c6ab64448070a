/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A form of the direct way for bilinear filters that enlarge, or that shrink only a little.
 *
 * Neighbouring output rows then read the same source rows. So each source row is filtered across
 * only once, and the latest even row and the latest odd row are kept. The last pass blends those
 * two while it converts them, so the pixels between them are never stored.
 * See vector_rows.h for what the including file defines. */
#pragma once

#include "tensor/vector_direct.h"

/* The source rows for each output row, beyond which too few are used twice. */
#define MOST_KEPT_STEP 1.5

/* The two rows of one group. The even row takes the place of the sweep's pixels, and the odd row
 * lies four pitches further on. Rows are counted from the top of the crop. */
typedef struct Kept {
    void (*filter)(const Sweep *sweep, float *row);
    int top;          /* of the crop in the plane */
    int rows[2];      /* which ones are held, or -1 */
    float weights[2]; /* that they have in the current output row */
} Kept;

static bool pays_to_keep(const VopsTensor *plan, const VopsTensorItem *item,
                         const VopsTensorInput *inputs)
{
    const Tables *tables = item->tables.data;
    for (int grid = 0; grid < plan->grids; grid++) {
        const Axis *across = &tables->x[grid], *down = &tables->y[grid];
        const VopsTensorSpan *span = &item->y[grid];
        if (!across->loads || across->taps > 2 || down->taps > 2 ||
            span->grid.step > MOST_KEPT_STEP || span->first < 0 ||
            span->first + span->count > inputs[grid].height)
            return false;
    }
    return item->x[0].out >= LANES;
}

/* Filters the source row at the top of the sweep's taps across. */
VOPS_INLINE void keep_blocks(const Sweep *restrict sweep, float *restrict row, Direct direct)
{
    for (ptrdiff_t index = 0; index < sweep->axis->blocks; index++) {
        const Block block = load_block(sweep, index, direct);
        Floats sums[3];
        sum_row(sweep, &block, 0, direct, sums);
        for (int c = 0; c < direct.components; c++)
            *(Floats *)(row + c * sweep->pitch + index * LANES) = sums[c];
    }
}

#define DEFINE_KEEP(name, components, planes)                                                      \
    static void keep_##name(const Sweep *sweep, float *row)                                        \
    {                                                                                              \
        if (sweep->axis->loads == 1)                                                               \
            keep_blocks(sweep, row, (Direct){components, planes, .loads = 1, .pairs = 1});         \
        else                                                                                       \
            keep_blocks(sweep, row, (Direct){components, planes, .loads = 2, .pairs = 1});         \
    }
EACH_SWEEP(DEFINE_KEEP)

static void prepare_kept(Kept *kept, Sweep *sweep, const VopsTensorSpan *span)
{
    const Group *group = sweep->group;
    *kept = (Kept){.top = span->first, .rows = {-1, -1}};
    kept->filter = group->planes > 1   ? keep_two_planes
                   : group->count == 1 ? keep_one
                   : group->count == 2 ? keep_pairs
                                       : keep_triples;
    sweep->taps.ahead = group->lead * group->inputs->stride;
}

/* Filters the rows that output row y needs and that are not yet held. If it needs only one, the
 * other has a weight of zero. */
VOPS_INLINE void keep_rows(Kept *kept, Sweep *sweep, const Axis *down, int y)
{
    const float *weights = weights_of_output(down, y);
    for (int k = 0; k < 2; k++) {
        const int row = down->starts[y] + k, parity = row & 1;
        kept->weights[parity] = weights[k * LANES];
        if (k < down->counts[y] && kept->rows[parity] != row) {
            kept->rows[parity] = row;
            sweep->taps.top = kept->top + row;
            kept->filter(sweep, sweep->pixels + parity * 4 * sweep->pitch);
        }
    }
}
