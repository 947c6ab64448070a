/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "resize/passes.h"

#include <math.h>
#include <stdlib.h>

/* An output's weights. The largest takes a whole word, which leaves less than 5e-5 of error. */
typedef struct Weights {
    const double *values;
    VopsResizeWindow window;
    double to_words;
} Weights;

static Weights weights_of(const VopsResizeAxis *axis, int y)
{
    if (y == axis->out)
        return (Weights){0};
    const double *values = vops_resize_axis_weights(axis, y);
    double largest = 0;
    for (int k = 0; k < axis->windows[y].count; k++)
        largest = fmax(largest, fabs(values[k]));
    return (Weights){values, axis->windows[y], INT16_MAX / largest};
}

static int16_t word_of(const Weights *weights, int tap)
{
    return (int16_t)lrint(weights->values[tap] * weights->to_words);
}

/* So that a flat picture keeps its level. */
static float scale_of(const Weights *weights)
{
    int sum = 0;
    for (int k = 0; k < weights->window.count; k++)
        sum += word_of(weights, k);
    return 1.0F / (float)sum;
}

static void add_row(VopsResizePass *pass, const Weights outputs[2], int row)
{
    const VopsResizeWindow next = outputs[1].window;
    const bool carried = row >= next.start && row < next.start + next.count;
    for (int i = 0; i <= carried; i++) {
        const int tap = row - outputs[i].window.start;
        pass->weights[i][pass->count] = (float)outputs[i].values[tap];
        pass->words[i][pass->count] = word_of(&outputs[i], tap);
    }
    pass->carried[pass->count] = carried ? UINT16_MAX : 0;
    pass->rows[pass->count++] = row;
}

/* taken[row] is the last output whose own passes read that row, plus 1. Returns the next pass. */
static VopsResizePass *fill_passes(VopsResizePass *pass, const VopsResizeAxis *axis, int y,
                                   int *taken)
{
    const VopsResizeWindow window = axis->windows[y];
    const Weights outputs[2] = {weights_of(axis, y), weights_of(axis, y + 1)};
    for (int row = window.start; row < window.start + window.count; row++) {
        if (y > 0 && taken[row] == y)
            continue;
        taken[row] = y + 1;
        pass += pass->count == VOPS_PASS_ROWS;
        add_row(pass, outputs, row);
    }
    pass->scale = scale_of(outputs);
    return pass + 1;
}

VopsStatus vops_resize_passes_init(VopsResizePasses *passes, const VopsResizeAxis *axis)
{
    const size_t most = (size_t)axis->out * vops_div_up(axis->taps, VOPS_PASS_ROWS);
    passes->passes = vops_alloc(most, sizeof *passes->passes);
    passes->starts = vops_alloc(axis->out + 1, sizeof *passes->starts);
    int *taken = passes->passes && passes->starts ? vops_alloc(axis->in, sizeof *taken) : NULL;
    if (!taken)
        return VOPS_ERROR_MEMORY;
    VopsResizePass *end = passes->passes;
    for (int y = 0; y < axis->out; y++) {
        end = fill_passes(end, axis, y, taken);
        passes->starts[y + 1] = (int)(end - passes->passes);
    }
    free(taken);
    return VOPS_OK;
}

void vops_resize_passes_free(VopsResizePasses *passes)
{
    free(passes->passes);
    free(passes->starts);
    *passes = (VopsResizePasses){0};
}
