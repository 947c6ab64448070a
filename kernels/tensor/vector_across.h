/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The second pass: rows of floats are filtered across, a vector of outputs at a time.
 *
 * Where all the samples of a block fit a few vectors, those are loaded once, and each tap picks its
 * samples from them. Otherwise each output loads its own samples four at a time, and the four
 * partial sums are added up at the end.
 * See vector_rows.h for what the including file defines. */
#pragma once

#include "tensor/vector_axis.h"

/* Within each four lanes, rows become columns. */
VOPS_INLINE void transpose_fours(Floats rows[4])
{
    const Floats low02 = zip_low(rows[0], rows[2]), high02 = zip_high(rows[0], rows[2]);
    const Floats low13 = zip_low(rows[1], rows[3]), high13 = zip_high(rows[1], rows[3]);
    rows[0] = zip_low(low02, low13);
    rows[1] = zip_high(low02, low13);
    rows[2] = zip_low(high02, high13);
    rows[3] = zip_high(high02, high13);
}

/* Within each four lanes, lane j is the sum of those lanes of rows[j]. */
VOPS_INLINE Floats add_fours(const Floats rows[4])
{
    const Floats even = zip_low(rows[0], rows[2]) + zip_high(rows[0], rows[2]);
    const Floats odd = zip_low(rows[1], rows[3]) + zip_high(rows[1], rows[3]);
    return zip_low(even, odd) + zip_high(even, odd);
}

/* Chooses between the two ways, and lays the tables out for it. Picking has no use for the counts,
 * so each block keeps the place of its first vector there. */
static void arrange_across(Axis *axis)
{
    int longest = 0;
    for (int block = 0; block < axis->blocks; block++) {
        const int *starts = axis->starts + block * LANES;
        int first = starts[0], last = starts[0];
        for (int lane = 0; lane < LANES; lane++) {
            first = vops_min(first, starts[lane]);
            last = vops_max(last, starts[lane]);
        }
        axis->counts[block] = first;
        longest = vops_max(longest, last + axis->taps - first);
    }
    const int vectors = vops_div_up(longest, LANES);
    axis->vectors = vectors > MOST_PICKED ? 0 : vectors == 3 ? 4 : vectors;
    for (int block = 0; block < axis->blocks && axis->vectors; block++) {
        Bits *starts = (Bits *)axis->starts + block;
        *starts = (*starts - (uint32_t)axis->counts[block]) * PICK_STEP + PICK_FIRST;
    }
    for (size_t k = 0; k < (size_t)axis->blocks * axis->pitch && !axis->vectors; k += 4)
        transpose_fours(axis->weights + k);
}

/* Rows of components that share an axis. */
typedef struct Rows {
    float *columns, *pixels;
    ptrdiff_t columns_pitch, pixels_pitch;
} Rows;

VOPS_INLINE void pick_block(const Axis *axis, int block, const Rows *rows, int components,
                            int vectors)
{
    Floats samples[3][MOST_PICKED], sums[3];
    for (int c = 0; c < components; c++) {
        const float *from = rows->columns + c * rows->columns_pitch + axis->counts[block];
        for (int v = 0; v < vectors; v++)
            samples[c][v] = load_floats(from + v * LANES);
    }
    const Floats *weights = axis->weights + (size_t)block * axis->pitch;
    Bits places = ((const Bits *)axis->starts)[block];
    for (int c = 0; c < components; c++)
        sums[c] = weights[0] * pick_floats(samples[c], vectors, (Ints)places);
    for (int k = 1; k < axis->taps; k++) {
        places += PICK_STEP;
        for (int c = 0; c < components; c++)
            sums[c] =
                multiply_add(weights[k], pick_floats(samples[c], vectors, (Ints)places), sums[c]);
    }
    for (int c = 0; c < components; c++)
        store_floats(rows->pixels + c * rows->pixels_pitch + block * LANES, sums[c]);
}

VOPS_INLINE void sum_block_by_fours(const Axis *axis, int block, const Rows *rows, int components)
{
    const Floats *weights = axis->weights + (size_t)block * axis->pitch;
    const int *starts = axis->starts + block * LANES;
    for (int c = 0; c < components; c++) {
        const float *columns = rows->columns + c * rows->columns_pitch;
        Floats sums[4];
        for (int j = 0; j < 4; j++)
            sums[j] = weights[j] * load_fours(columns, starts + j);
        for (int k = 4; k < axis->taps; k += 4)
            for (int j = 0; j < 4; j++)
                sums[j] =
                    multiply_add(weights[k + j], load_fours(columns + k, starts + j), sums[j]);
        store_floats(rows->pixels + c * rows->pixels_pitch + block * LANES, add_fours(sums));
    }
}

VOPS_INLINE void filter_blocks(const Axis *shared, Rows rows, int components, int vectors)
{
    const Axis axis = *shared;
    for (int block = 0; block < axis.blocks; block++) {
        if (vectors)
            pick_block(&axis, block, &rows, components, vectors);
        else
            sum_block_by_fours(&axis, block, &rows, components);
    }
}

VOPS_INLINE void filter_components(const Axis *axis, Rows rows, int components)
{
    if (axis->vectors == 0)
        filter_blocks(axis, rows, components, 0);
    else if (axis->vectors == 1)
        filter_blocks(axis, rows, components, 1);
    else if (axis->vectors == 2)
        filter_blocks(axis, rows, components, 2);
    else
        filter_blocks(axis, rows, components, MOST_PICKED);
}

/* Takes 1 to 3 components. It may read MOST_PICKED vectors past the crop's columns, and as many
 * columns again as there are taps. Those get a weight of zero. */
static void filter_across(const Axis *axis, const Rows *rows, int components)
{
    if (components == 1)
        filter_components(axis, *rows, 1);
    else if (components == 2)
        filter_components(axis, *rows, 2);
    else
        filter_components(axis, *rows, 3);
}
