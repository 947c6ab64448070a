/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The weights of one axis in float32, laid out in blocks of as many outputs as a vector has lanes.
 * See vector_rows.h for what the including file defines. */
#pragma once

#include "core/status.h"
#include "tensor/plan.h"

/* What is left of a position that would be whole but for round-off. */
#define ROUND_OFF 1e-9

/* For lanes whose arithmetic reaches the sign bit. */
typedef uint32_t Bits __attribute__((vector_size(sizeof(Ints))));

/* Whichever way filters an axis across then rewrites its tables for its own use. */
typedef struct Axis {
    int blocks;
    int taps;             /* of the longest window */
    int pitch;            /* the vectors of weights that each block has room for */
    int *starts, *counts; /* the window of each output. The last block repeats the last output */
    Floats *weights;      /* by block and tap, and zero past the end of a window */
    int vectors;          /* across: how many hold every sample of a block, or 0 if too many */
    int loads;    /* across: how many hold a window of the direct way, or 0 for two passes */
    float sum;    /* down: what the weights of a window add up to */
    bool carries; /* down: the direct way carries shared rows from one output to the next */
} Axis;

typedef struct Tables {
    Axis x[VOPS_TENSOR_GRIDS], y[VOPS_TENSOR_GRIDS];
} Tables;

/* The weights of its taps lie LANES apart. */
VOPS_INLINE const float *weights_of_output(const Axis *axis, size_t output)
{
    return (const float *)(axis->weights + output / LANES * axis->pitch) + output % LANES;
}

VOPS_INLINE Floats spread(float value)
{
    return value - (Floats){0};
}

VOPS_INLINE Floats load_floats(const float *from)
{
    Floats values;
    memcpy(&values, from, sizeof values);
    return values;
}

VOPS_INLINE void store_floats(void *to, Floats values)
{
    memcpy(to, &values, sizeof values);
}

VOPS_INLINE Floats to_floats(Ints values)
{
    return __builtin_convertvector(values, Floats);
}

/* Zero in each lane whose mask is clear. */
VOPS_INLINE Floats where(Ints mask, Floats values)
{
    return (Floats)(mask & (Ints)values);
}

/* A crop for each box is planned anew in each frame, so the usual filters are evaluated here, a
 * vector at a time. The others take the weights of the definition. */
static bool has_vector_filter(const VopsTensorParams *params)
{
    return params->method == VOPS_RESIZE_BILINEAR ||
           (params->method == VOPS_RESIZE_BICUBIC && !params->no_antialias);
}

typedef struct Filter {
    bool is_cubic;
    double width, radius; /* in samples */
} Filter;

static Filter filter_of(const VopsTensorParams *params, const VopsTensorSpan *span)
{
    const bool keeps_grid = span->grid.origin == 0 && span->grid.step == 1;
    const bool is_cubic = params->method == VOPS_RESIZE_BICUBIC && !keeps_grid;
    const double width = !params->no_antialias && span->grid.step > 1 ? span->grid.step : 1;
    return (Filter){is_cubic, width, is_cubic ? 2 * width : width};
}

VOPS_INLINE Floats filter_at(Floats distance, bool is_cubic)
{
    const Floats x = (Floats)((Ints)distance & INT32_MAX);
    if (!is_cubic)
        return 1 - x;
    const Floats inner = (1.5F * x - 2.5F) * x * x + 1, outer = -0.5F * (x - 1) * (x - 2) * (x - 2);
    return where(x < 1, inner) + where(x >= 1, outer);
}

/* Positions need float64. Each offset is from the output's centre to that of its first sample. */
VOPS_INLINE void find_windows(const VopsTensorSpan *span, double radius, int block,
                              int *restrict starts, int *restrict counts, float *restrict offsets)
{
    const double origin = span->grid.origin, step = span->grid.step, size = span->count;
    const int count = span->count, last = span->out - 1;
    for (int lane = 0; lane < LANES; lane++) {
        const double unclamped = origin + (vops_min(block * LANES + lane, last) + 0.5) * step;
        const double raised = unclamped > 0 ? unclamped : 0, centre = raised < size ? raised : size;
        const int start = vops_max((int)(centre - radius + (0.5 + ROUND_OFF)), 0);
        const int end = vops_min((int)(centre + radius + (0.5 - ROUND_OFF)), count);
        starts[lane] = start;
        counts[lane] = end - start;
        offsets[lane] = (float)(start + 0.5 - centre);
    }
}

static void evaluate_filter(Axis *axis, const VopsTensorSpan *span, Filter filter)
{
    const float reciprocal = (float)(1 / filter.width);
    for (int block = 0; block < axis->blocks; block++) {
        float offsets[LANES];
        int *counts = axis->counts + block * LANES;
        find_windows(span, filter.radius, block, axis->starts + block * LANES, counts, offsets);
        Floats *weights = axis->weights + (size_t)block * axis->pitch, sum = {0};
        for (int k = 0; k < axis->pitch; k++) {
            const Floats distance = (load_floats(offsets) + (float)k) * reciprocal;
            weights[k] = where(k < *(Ints *)counts, filter_at(distance, filter.is_cubic));
            sum += weights[k];
        }
        const Floats scale = 1 / sum;
        for (int k = 0; k < axis->pitch; k++)
            weights[k] *= scale;
    }
}

static void copy_exact(Axis *axis, const VopsResizeAxis *exact)
{
    for (int i = 0; i < axis->blocks * LANES; i++) {
        const int output = vops_min(i, exact->out - 1);
        const double *weights = vops_resize_axis_weights(exact, output);
        axis->starts[i] = exact->windows[output].start;
        axis->counts[i] = exact->windows[output].count;
        for (int k = 0; k < axis->pitch; k++)
            axis->weights[(size_t)(i / LANES) * axis->pitch + k][i % LANES] =
                k < axis->counts[i] ? (float)weights[k] : 0;
    }
}

static size_t axis_bytes(const Axis *axis)
{
    return sizeof(Floats) * axis->blocks * (2 + axis->pitch);
}

/* Sets the sizes alone. The pitch is a multiple of 4, so that taps can go four at a time. */
static Axis measure_axis(const VopsTensorParams *params, const VopsTensorSpan *span,
                         const VopsResizeAxis *exact)
{
    const int taps = has_vector_filter(params)
                         ? vops_min((int)(2 * filter_of(params, span).radius) + 1, span->count)
                         : exact->taps;
    return (Axis){
        .blocks = vops_div_up(span->out, LANES), .pitch = (int)vops_round_up(taps, 4), .sum = 1};
}

static void fill_axis(Axis *axis, uint8_t *memory, const VopsTensorParams *params,
                      const VopsTensorSpan *span, const VopsResizeAxis *exact)
{
    const int outputs = axis->blocks * LANES;
    axis->starts = (int *)memory;
    axis->counts = axis->starts + outputs;
    axis->weights = (Floats *)(axis->counts + outputs);
    if (has_vector_filter(params))
        evaluate_filter(axis, span, filter_of(params, span));
    else
        copy_exact(axis, exact);
    int taps = 0;
    for (int i = 0; i < outputs; i++)
        taps = vops_max(taps, axis->counts[i]);
    axis->taps = taps;
}

/* Keeps the tables in the item's own memory, which only ever grows. */
static VopsStatus make_tables(const VopsTensor *plan, VopsTensorItem *item)
{
    const VopsTensorParams *params = &plan->params;
    if (!has_vector_filter(params))
        VOPS_TRY(vops_tensor_item_weigh(plan, item));
    Tables tables = {0};
    const size_t head = vops_round_up(sizeof tables, sizeof(Floats));
    size_t bytes = head;
    for (int grid = 0; grid < plan->grids; grid++) {
        tables.x[grid] = measure_axis(params, &item->x[grid], &item->exact_x[grid]);
        tables.y[grid] = measure_axis(params, &item->y[grid], &item->exact_y[grid]);
        bytes += axis_bytes(&tables.x[grid]) + axis_bytes(&tables.y[grid]);
    }
    VOPS_TRY(vops_scratch_reserve(&item->tables, bytes));
    uint8_t *memory = (uint8_t *)item->tables.data + head;
    for (int grid = 0; grid < plan->grids; grid++) {
        fill_axis(&tables.x[grid], memory, params, &item->x[grid], &item->exact_x[grid]);
        memory += axis_bytes(&tables.x[grid]);
        fill_axis(&tables.y[grid], memory, params, &item->y[grid], &item->exact_y[grid]);
        memory += axis_bytes(&tables.y[grid]);
    }
    *(Tables *)item->tables.data = tables;
    return VOPS_OK;
}
