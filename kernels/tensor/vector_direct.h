/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Both passes at once, for 8-bit samples and short filters.
 *
 * One load brings a window of a source row that holds every sample of several outputs. One shuffle
 * then picks two taps for each output as words, and one instruction multiplies and adds them. The
 * rows are summed in floats, and only the weights across are rounded.
 *
 * When a bilinear filter shrinks, most source rows serve two output rows. Such a row is filtered
 * across once, and its share of the second output row is carried there as a partial sum.
 * See vector_rows.h for what the including file defines. */
#pragma once

#include "tensor/vector_direct_tables.h"
#include "tensor/vector_down.h"

enum {
    MOST_ROWS = 3, /* whose weights are kept in registers */
};

typedef struct Sweep Sweep;
typedef void SweepRow(const Sweep *sweep);

/* How one group's rows are filtered. */
struct Sweep {
    SweepRow *run;
    const Group *group;
    const Axis *axis;
    float *pixels, *carried; /* a row for each component, pitch apart. carried may be NULL */
    ptrdiff_t pitch;
    Ints moves[3][MOST_PAIRS]; /* from the axis's shuffle to that of each component and pair */

    int first_block, end_block; /* of the strip that is being made */

    /* The rest changes with each output row. */
    Taps taps; /* without the rows that were carried here */
    int own; /* so many of these rows serve this output alone, and the others serve the next too */
    const float *next_weights; /* of the others, LANES apart */
};

/* All that a version of the loop is specialised for. */
typedef struct Direct {
    int components, planes, loads, pairs;
    int rows; /* or 0 for any number */
    bool carries;
} Direct;

/* The tables of one block of outputs. */
typedef struct Block {
    const int *bases;
    Ints shuffles[3][MOST_PAIRS], weights[MOST_PAIRS];
} Block;

VOPS_INLINE Block load_block(const Sweep *sweep, ptrdiff_t index, Direct direct)
{
    Block block;
    block.bases = sweep->axis->counts + index * WINDOWS;
    const Ints shuffle = in_register(((const Ints *)sweep->axis->starts)[index]);
    for (int p = 0; p < direct.pairs; p++) {
        block.weights[p] = in_register((Ints)sweep->axis->weights[index * direct.pairs + p]);
        for (int c = 0; c < direct.components; c++)
            block.shuffles[c][p] = shuffle + sweep->moves[direct.planes > 1 ? 0 : c][p];
    }
    return block;
}

/* Filters the kth of the source rows across. */
VOPS_INLINE void sum_row(const Sweep *sweep, const Block *block, int k, Direct direct,
                         Floats sums[3])
{
    Ints window[2];
    for (int c = 0; c < direct.components; c++) {
        const VopsTensorInput *input = &sweep->group->inputs[c];
        const uint8_t *row = input->data + (sweep->taps.top + k) * input->stride;
        if (c < direct.planes)
            prefetch(row + block->bases[0], sweep->taps.ahead);
        for (int load = 0; load < direct.loads && c < direct.planes; load++)
            window[load] = load_window(row + load * WINDOW_BYTES, block->bases);
        const Ints *shuffles = block->shuffles[c];
        Ints sum = dot_words(pick_words(window, direct.loads, shuffles[0]), block->weights[0]);
        for (int p = 1; p < direct.pairs; p++)
            sum = add_dot_words(sum, pick_words(window, direct.loads, shuffles[p]),
                                block->weights[p]);
        sums[c] = to_floats(sum);
    }
}

/* A sweep that carries nothing has no next weights to read. */
VOPS_INLINE Floats next_weight(const Sweep *sweep, int k, Direct direct)
{
    if (!direct.carries || k < sweep->own)
        return spread(0);
    return spread(sweep->next_weights[(k - sweep->own) * LANES]);
}

/* With restrict, the compiler keeps what the sweep points to in registers. */
VOPS_INLINE void sweep_blocks(const Sweep *restrict sweep, float *restrict pixels,
                              float *restrict carried, Direct direct)
{
    const int rows = direct.rows ? direct.rows : sweep->taps.count;
    Floats weights[MOST_ROWS], next_weights[MOST_ROWS];
    for (int k = 0; k < direct.rows; k++) {
        weights[k] = spread(sweep->taps.weights[k * LANES]);
        next_weights[k] = next_weight(sweep, k, direct);
    }
    for (ptrdiff_t index = sweep->first_block; index < sweep->end_block; index++) {
        const Block block = load_block(sweep, index, direct);
        Floats totals[3], next_totals[3], sums[3];
        for (int c = 0; c < direct.components; c++) {
            totals[c] = next_totals[c] = spread(0);
            if (direct.carries)
                totals[c] = load_floats(carried + c * sweep->pitch + index * LANES);
        }
        for (int k = 0; k < rows; k++) {
            sum_row(sweep, &block, k, direct, sums);
            const Floats weight = direct.rows ? weights[k] : spread(sweep->taps.weights[k * LANES]);
            const Floats next = direct.rows ? next_weights[k] : next_weight(sweep, k, direct);
            for (int c = 0; c < direct.components; c++) {
                totals[c] = multiply_add(sums[c], weight, totals[c]);
                next_totals[c] = multiply_add(sums[c], next, next_totals[c]);
            }
        }
        for (int c = 0; c < direct.components; c++) {
            *(Floats *)(pixels + c * sweep->pitch + index * LANES) = totals[c];
            if (direct.carries)
                *(Floats *)(carried + c * sweep->pitch + index * LANES) = next_totals[c];
        }
    }
}

VOPS_INLINE void sweep_with(const Sweep *sweep, Direct direct, int pairs, int rows)
{
    direct.pairs = pairs;
    direct.rows = rows;
    sweep_blocks(sweep, sweep->pixels, sweep->carried, direct);
}

VOPS_INLINE void sweep_and_carry(const Sweep *sweep, Direct direct, int pairs)
{
    direct.carries = true;
    if (sweep->taps.count == 1)
        sweep_with(sweep, direct, pairs, 1);
    else if (sweep->taps.count == 2)
        sweep_with(sweep, direct, pairs, 2);
    else if (sweep->taps.count == 3)
        sweep_with(sweep, direct, pairs, 3);
    else
        sweep_with(sweep, direct, pairs, 0);
}

/* Filters without antialiasing have one pair of taps and one or two rows. */
VOPS_INLINE void sweep_row(const Sweep *sweep, Direct direct)
{
    const int taps = sweep->axis->taps, rows = sweep->taps.count;
    if (sweep->carried && taps > 6)
        sweep_and_carry(sweep, direct, 4);
    else if (sweep->carried && taps > 4)
        sweep_and_carry(sweep, direct, 3);
    else if (sweep->carried)
        sweep_and_carry(sweep, direct, 2);
    else if (taps > 4)
        sweep_with(sweep, direct, 3, 0);
    else if (taps > 2)
        sweep_with(sweep, direct, 2, 0);
    else if (rows == 1)
        sweep_with(sweep, direct, 1, 1);
    else if (rows == 2)
        sweep_with(sweep, direct, 1, 2);
    else
        sweep_with(sweep, direct, 1, 0);
}

/* Each is a name, the components, and the planes that they lie in. */
#define EACH_SWEEP(DO) DO(one, 1, 1) DO(pairs, 2, 1) DO(triples, 3, 1) DO(two_planes, 2, 2)

#define DEFINE_SWEEP(name, components, planes)                                                     \
    static void sweep_##name(const Sweep *sweep)                                                   \
    {                                                                                              \
        if (sweep->axis->loads == 1)                                                               \
            sweep_row(sweep, (Direct){components, planes, 1});                                     \
        else                                                                                       \
            sweep_row(sweep, (Direct){components, planes, 2});                                     \
    }
EACH_SWEEP(DEFINE_SWEEP)

/* The caller sets the rows to write to. */
static void prepare_sweep(Sweep *sweep, const Group *group, const Axis *axis)
{
    static SweepRow *const interleaved[] = {sweep_one, sweep_pairs, sweep_triples};
    const VopsTensorInput *inputs = group->inputs;
    sweep->run = group->planes > 1 ? sweep_two_planes : interleaved[group->count - 1];
    sweep->group = group;
    sweep->axis = axis;
    for (int c = 0; c < group->count; c++)
        for (int p = 0; p < MOST_PAIRS; p++)
            sweep->moves[c][p] =
                (Ints){0} + (inputs[c].channel + 2 * p * inputs->channels) * 0x10001;
}

/* Leaves out the rows that the output before has carried here, and finds those to carry on. */
VOPS_INLINE void share_rows(Sweep *sweep, const Axis *down, const VopsTensorSpan *span, int y)
{
    Taps *taps = &sweep->taps;
    const int read = y > 0 ? span->first + down->starts[y - 1] + down->counts[y - 1] : taps->top;
    const int carried = vops_clamp(read - taps->top, 0, taps->count);
    taps->top += carried;
    taps->count -= carried;
    taps->weights += carried * LANES;
    /* Each row is read only once, so it takes a constant distance to prefetch them all. */
    taps->ahead = sweep->group->lead * vops_div_up(down->taps, 2) * sweep->group->inputs->stride;
    sweep->own = taps->count;
    if (y + 1 == span->out)
        return;
    Taps next;
    find_taps(&next, down, span, sweep->group->inputs->height, y + 1);
    sweep->own = next.count ? next.top - taps->top : taps->count;
    sweep->next_weights = next.weights;
}

static void add_rows_outside(const Sweep *sweep)
{
    for (int c = 0; c < sweep->group->count; c++)
        for (int block = sweep->first_block; block < sweep->end_block; block++)
            ((Floats *)(sweep->pixels + c * sweep->pitch))[block] +=
                sweep->taps.outside * sweep->group->fill[c];
}

/* The sweep's taps are all those of output row y. */
VOPS_INLINE void filter_group_directly(Sweep *sweep, const Axis *down, const VopsTensorSpan *span,
                                       int y)
{
    if (sweep->carried)
        share_rows(sweep, down, span, y);
    sweep->run(sweep);
    if (sweep->taps.outside != 0)
        add_rows_outside(sweep);
}
