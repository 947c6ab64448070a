/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Decides whether the direct way of vector_direct.h suits an item, and makes its tables.
 * See vector_rows.h for what the including file defines. */
#pragma once

#include "tensor/vector_axis.h"

enum {
    MOST_PAIRS = 4, /* of taps */
    WINDOWS = LANES / WINDOW_LANES,
};

/* What rounding the weights may add to a component, as a share of its range. The filter down can
 * enlarge it by up to 1.6, and the conversion from YUV by up to 3.4. */
#define MOST_ERROR 5e-5F

/* The shape of the planes on this grid, or NULL if they differ or are not bytes. */
static const VopsShape *byte_shape_of(const VopsTensor *plan, int grid)
{
    const VopsShape *found = NULL;
    for (int k = 0; k < plan->components; k++) {
        const VopsShape *shape = &plan->params.planes[plan->params.components[k].plane];
        if (vops_tensor_grid_of(plan, k) != grid)
            continue;
        if (shape->type != VOPS_U8 || (found && found->channels != shape->channels))
            return NULL;
        found = shape;
    }
    return found;
}

/* The samples that the outputs of one window read between them. */
VOPS_INLINE VopsResizeWindow samples_of_window(const Axis *axis, int window)
{
    int first = INT32_MAX, end = 0;
    for (int i = window * WINDOW_LANES; i < (window + 1) * WINDOW_LANES; i++) {
        first = vops_min(first, axis->starts[i]);
        end = vops_max(end, axis->starts[i] + axis->counts[i]);
    }
    return (VopsResizeWindow){first, end - first};
}

static int longest_window(const Axis *axis)
{
    int longest = 0;
    for (int window = 0; window < axis->blocks * WINDOWS; window++)
        longest = vops_max(longest, samples_of_window(axis, window).count);
    return longest;
}

/* What a weight of 1 becomes, so that the largest weight just fits a word. */
static float find_scale(const Axis *axis)
{
    Floats largest = {0};
    for (int block = 0; block < axis->blocks; block++)
        for (int k = 0; k < axis->taps; k++)
            largest = clamp(axis->weights[(size_t)block * axis->pitch + k], largest, spread(2));
    float most = 0;
    for (int lane = 0; lane < LANES; lane++)
        most = largest[lane] > most ? largest[lane] : most;
    return (float)(int)((INT16_MAX - 2) / most);
}

/* Each rounding error is carried on to the next tap, so the weights add up to the scale exactly.
 * The words of all blocks are moved close together, so that they fill the cache evenly. */
static void round_weights(Axis *axis, float scale)
{
    const int raised = 1 << 16; /* so that truncating rounds down for every sum */
    Floats *pairs = axis->weights;
    for (int block = 0; block < axis->blocks; block++) {
        const Floats *weights = axis->weights + (size_t)block * axis->pitch;
        Floats sum = {0};
        Ints before = (Ints){0} + raised;
        for (int k = 0; k < axis->taps; k += 2) {
            Bits words[2];
            for (int half = 0; half < 2; half++) {
                sum += weights[k + half];
                const Ints upto =
                    __builtin_convertvector(sum * scale + ((float)raised + 0.5F), Ints);
                words[half] = (Bits)(upto - before);
                before = upto;
            }
            *pairs++ = (Floats)((words[0] & 0xffff) | words[1] << 16);
        }
    }
}

/* The starts become the shuffles for the first two taps of channel 0. The counts become a list of
 * the bytes of the row at which the windows start. */
static void place_windows(Axis *axis, const VopsTensorSpan *span, const VopsShape *shape)
{
    const int pixel = shape->channels, last = shape->width * pixel - axis->loads * WINDOW_BYTES;
    for (int window = 0; window < axis->blocks * WINDOWS; window++) {
        const int base =
            vops_min((span->first + samples_of_window(axis, window).start) * pixel, last);
        for (int i = window * WINDOW_LANES; i < (window + 1) * WINDOW_LANES; i++) {
            const int byte = (span->first + axis->starts[i]) * pixel - base;
            axis->starts[i] = byte | (byte + pixel) << 16 | ~0x00ff00ff;
        }
        axis->counts[window] = base;
    }
}

static void scale_weights(Axis *axis, float sum)
{
    axis->sum = sum;
    for (size_t k = 0; k < (size_t)axis->blocks * axis->pitch; k++)
        axis->weights[k] *= sum;
}

/* The windows must overlap and move steadily down, and no row may be in more than two of them. That
 * is so for a bilinear shrink. */
static bool pays_to_carry(const Axis *down, const VopsTensorSpan *span)
{
    if (down->taps <= span->grid.step + 1)
        return false;
    const int *starts = down->starts, *counts = down->counts;
    for (int y = 1; y < span->out; y++)
        if (starts[y] < starts[y - 1] || starts[y] + counts[y] < starts[y - 1] + counts[y - 1] ||
            (y > 1 && starts[y] < starts[y - 2] + counts[y - 2]))
            return false;
    return true;
}

/* Compares rough counts of instructions for one vector of one component. The direct way filters
 * so many source rows across for each output row. */
static bool beats_two_passes(const Axis *x, const Axis *y, double step, double rows, int loads)
{
    const double direct = rows * (vops_div_up(x->taps, 2) * pair_cost(loads) + 2);
    return direct < (3.3 * y->taps + 1) * step + 3 * x->taps + 6;
}

/* If this way suits the grid, lays its tables out for it and sets loads. */
static void arrange_direct(const VopsTensor *plan, const VopsTensorItem *item, int grid)
{
    Tables *tables = item->tables.data;
    Axis *axis = &tables->x[grid], *down = &tables->y[grid];
    const VopsTensorSpan *span = &item->x[grid];
    const VopsShape *shape = byte_shape_of(plan, grid);
    if (!shape || item->premultiplies || axis->taps > 2 * MOST_PAIRS || span->first < 0 ||
        span->first + span->count > shape->width)
        return;
    const int loads = vops_div_up(longest_window(axis) * shape->channels, WINDOW_BYTES);
    const bool carries = axis->taps > 2 && pays_to_carry(down, &item->y[grid]);
    const double rows = carries ? item->y[grid].grid.step : down->taps;
    /* The longest filters are compiled only with a carry, which is where they save the most. */
    if (loads > 2 || loads * WINDOW_BYTES > shape->width * shape->channels ||
        (axis->taps > 2 * (MOST_PAIRS - 1) && !carries) ||
        !beats_two_passes(axis, down, span->grid.step, rows, loads))
        return;
    const float scale = find_scale(axis);
    if ((float)(axis->taps - 1) * 0.5F > MOST_ERROR * scale)
        return;
    axis->loads = loads;
    down->carries = carries;
    scale_weights(down, 1 / scale);
    round_weights(axis, scale);
    place_windows(axis, span, shape);
}
