/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "resize/axis.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/arith.h"
#include "core/context.h"
#include "core/status.h"

/* What is left of a weight or a position that would be exact but for round-off. */
#define ROUND_OFF 1e-10

typedef struct Sampling {
    int in, out;
    double origin, step;
    bool whole; /* the default grid, on which windows are found in integers */
    VopsResizeMethod method;
    bool antialias;
} Sampling;

static double cubic(double x, double a)
{
    x = fabs(x);
    if (x < 1)
        return ((a + 2) * x - (a + 3)) * x * x + 1;
    return x < 2 ? (((x - 5) * x + 8) * x - 4) * a : 0;
}

static double sinc(double x)
{
    return x == 0 ? 1 : sin(x * M_PI) / (x * M_PI);
}

VOPS_INLINE double filter_at(const Sampling *sampling, double x)
{
    if (sampling->method == VOPS_RESIZE_BICUBIC)
        return cubic(x, sampling->antialias ? -0.5 : -0.75);
    if (sampling->method == VOPS_RESIZE_LANCZOS)
        return x >= -3 && x < 3 ? sinc(x) * sinc(x / 3) : 0;
    return vops_larger(1 - fabs(x), 0);
}

static int filter_radius(VopsResizeMethod method)
{
    return method == VOPS_RESIZE_LANCZOS ? 3 : method == VOPS_RESIZE_BICUBIC ? 2 : 1;
}

static double centre_of(const Sampling *sampling, int i)
{
    const double centre = vops_larger(sampling->origin + (i + 0.5) * sampling->step, 0);
    return centre < sampling->in ? centre : sampling->in;
}

/* The part of [begin, end) inside the source, or failing that the nearest sample. */
static VopsResizeWindow window_between(const Sampling *sampling, int begin, int end)
{
    const int start = vops_clamp(begin, 0, sampling->in - 1);
    return (VopsResizeWindow){start, vops_clamp(end, start + 1, sampling->in) - start};
}

static VopsResizeWindow sample_nearest(const Sampling *sampling, int i, double *weights)
{
    const int half = sampling->method == VOPS_RESIZE_NEAREST_EXACT;
    const int index = sampling->whole
                          ? (int)((2 * i + half) * (int64_t)sampling->in / (2 * sampling->out))
                          : (int)floor(sampling->origin + (i + 0.5 * half) * sampling->step);
    weights[0] = 1;
    return window_between(sampling, index, index + 1);
}

static VopsResizeWindow sample_area(const Sampling *sampling, int i, double *weights)
{
    const VopsResizeWindow window =
        sampling->whole
            ? window_between(sampling, i * sampling->in / sampling->out,
                             vops_div_up((i + 1) * sampling->in, sampling->out))
            : window_between(sampling,
                             (int)floor(sampling->origin + i * sampling->step + ROUND_OFF),
                             (int)ceil(sampling->origin + (i + 1) * sampling->step - ROUND_OFF));
    for (int k = 0; k < window.count; k++)
        weights[k] = 1.0 / window.count;
    return window;
}

/* The filter keeps its width, and the source's end samples are repeated. The weights start as
 * zeros. */
VOPS_INLINE VopsResizeWindow sample_plain(const Sampling *sampling, int i, double *weights)
{
    const int radius = filter_radius(sampling->method);
    const double position = centre_of(sampling, i) - 0.5;
    const int below = position < 0 ? -1 : (int)position;
    const int first = below - radius + 1, end = first + 2 * radius;
    const VopsResizeWindow window = window_between(sampling, first, end);
    for (int j = first; j < end; j++)
        weights[vops_clamp(j, 0, sampling->in - 1) - window.start] +=
            filter_at(sampling, j - position);
    return window;
}

/* The filter widens with the step, and is cut off at the source's ends. pillow_exact rests on the
 * order of these operations. The weights have yet to be normalised. */
VOPS_INLINE VopsResizeWindow sample_antialiased(const Sampling *sampling, int i, double *weights)
{
    const double width = vops_larger(sampling->step, 1), reciprocal = 1 / width;
    const double radius = filter_radius(sampling->method) * width, centre = centre_of(sampling, i);
    const VopsResizeWindow window =
        window_between(sampling, (int)(centre - radius + 0.5), (int)(centre + radius + 0.5));
    for (int k = 0; k < window.count; k++)
        weights[k] = filter_at(sampling, (window.start + k - centre + 0.5) * reciprocal);
    return window;
}

static void normalise(double *weights, int count)
{
    double sum = 0;
    for (int k = 0; k < count; k++)
        sum += weights[k];
    for (int k = 0; k < count; k++)
        weights[k] /= sum;
}

VOPS_INLINE VopsResizeWindow sample(const Sampling *sampling, int i, double *weights)
{
    if (sampling->method >= VOPS_RESIZE_NEAREST_EXACT)
        return sample_nearest(sampling, i, weights);
    if (sampling->method == VOPS_RESIZE_AREA)
        return sample_area(sampling, i, weights);
    return sampling->antialias ? sample_antialiased(sampling, i, weights)
                               : sample_plain(sampling, i, weights);
}

/* No window is longer than this. */
static int taps_bound(const Sampling *sampling)
{
    if (sampling->method >= VOPS_RESIZE_NEAREST_EXACT)
        return 1;
    const double width = sampling->antialias || sampling->method == VOPS_RESIZE_AREA
                             ? vops_larger(sampling->step, 1)
                             : 1;
    return vops_min((int)(2 * filter_radius(sampling->method) * width) + 2, sampling->in);
}

static void round_as_pillow(double *weights, int count)
{
    for (int k = 0; k < count; k++) {
        const double scaled = weights[k] * (1 << VOPS_PILLOW_BITS);
        weights[k] = trunc(scaled + copysign(0.5, scaled)) / (1 << VOPS_PILLOW_BITS);
    }
}

VOPS_INLINE VopsResizeWindow without_zero_ends(VopsResizeWindow window, double *weights)
{
    int first = 0, end = window.count;
    while (end > 1 && fabs(weights[end - 1]) < ROUND_OFF)
        end--;
    while (first < end - 1 && fabs(weights[first]) < ROUND_OFF)
        first++;
    if (first > 0)
        memmove(weights, weights + first, (end - first) * sizeof *weights);
    return (VopsResizeWindow){window.start + first, end - first};
}

/* Closes up weights that lie bound apart. */
static void close_up(VopsResizeAxis *axis, int bound)
{
    int taps = 0;
    for (int i = 0; i < axis->out; i++)
        taps = vops_max(taps, axis->windows[i].count);
    axis->taps = taps;
    for (int i = 0; i < axis->out; i++) {
        const double *from = axis->weights + (size_t)i * bound;
        double *to = vops_resize_axis_weights(axis, i);
        for (int k = 0; k < taps; k++)
            to[k] = k < axis->windows[i].count ? from[k] : 0;
    }
}

/* A crop for each box is planned anew in each frame, so the usual methods come as constants. */
VOPS_INLINE void sample_all(VopsResizeAxis *axis, Sampling sampling, VopsResizeMethod method,
                            int bound)
{
    sampling.method = method;
    for (int i = 0; i < axis->out; i++)
        axis->windows[i] = sample(&sampling, i, axis->weights + (size_t)i * bound);
}

/* Each step has a loop of its own, because it would stall on the stores of the step before. */
static void weigh(VopsResizeAxis *axis, Sampling sampling, const VopsResizeParams *params,
                  int bound)
{
    if (sampling.method == VOPS_RESIZE_BILINEAR)
        sample_all(axis, sampling, VOPS_RESIZE_BILINEAR, bound);
    else if (sampling.method == VOPS_RESIZE_BICUBIC)
        sample_all(axis, sampling, VOPS_RESIZE_BICUBIC, bound);
    else
        sample_all(axis, sampling, sampling.method, bound);
    VopsResizeWindow *windows = axis->windows;
    const size_t out = axis->out;
    if (sampling.antialias && sampling.method <= VOPS_RESIZE_LANCZOS)
        for (size_t i = 0; i < out; i++)
            normalise(axis->weights + i * bound, windows[i].count);
    if (params->pillow_exact)
        for (size_t i = 0; i < out; i++)
            round_as_pillow(axis->weights + i * bound, windows[i].count);
    /* Floats keep the definition's window, as a NaN passes through a zero weight. */
    if (params->src.type != VOPS_F32)
        for (size_t i = 0; i < out; i++)
            windows[i] = without_zero_ends(windows[i], axis->weights + i * bound);
}

/* The bounds keep positions within an int, and the table within a few times the source's length. */
static VopsStatus check_grid(VopsResizeGrid grid, int in, int out)
{
    const double far = 4.0 * VOPS_MAX_SIDE;
    if (grid.step > 0 && grid.step <= far && fabs(grid.origin) <= far &&
        grid.step * (out - 1) <= 4.0 * in)
        return VOPS_OK;
    return VOPS_FAIL(
        VOPS_ERROR_INVALID,
        "a grid that starts at %g with steps of %g cannot place %d outputs on %d source samples",
        grid.origin, grid.step, out, in);
}

VopsStatus vops_resize_axis_init(VopsResizeAxis *axis, int in, int out, VopsResizeGrid grid,
                                 const VopsResizeParams *params)
{
    const double whole_step = (double)in / out;
    const bool whole = grid.origin == 0 && (grid.step == 0 || grid.step == whole_step);
    *axis = (VopsResizeAxis){.in = in, .out = out, .identity = whole && in == out};
    if (!whole)
        VOPS_TRY(check_grid(grid, in, out));
    const Sampling sampling = {
        .in = in,
        .out = out,
        .origin = grid.origin,
        .step = whole ? whole_step : grid.step,
        .whole = whole,
        .method = axis->identity ? VOPS_RESIZE_NEAREST : params->method,
        .antialias = !params->no_antialias || params->method == VOPS_RESIZE_LANCZOS,
    };
    const int bound = taps_bound(&sampling);
    axis->windows = vops_alloc(out, sizeof *axis->windows);
    axis->weights = vops_alloc((size_t)out * bound, sizeof *axis->weights);
    if (!axis->windows || !axis->weights)
        return VOPS_ERROR_MEMORY;
    weigh(axis, sampling, params, bound);
    close_up(axis, bound);
    return VOPS_OK;
}

void vops_resize_axis_free(VopsResizeAxis *axis)
{
    free(axis->windows);
    free(axis->weights);
}

float *vops_resize_axis_floats(const VopsResizeAxis *axis)
{
    const size_t count = (size_t)axis->out * axis->taps;
    float *floats = vops_alloc(count, sizeof *floats);
    for (size_t i = 0; floats && i < count; i++)
        floats[i] = (float)axis->weights[i];
    return floats;
}

VopsResizeWindow vops_resize_axis_span(const VopsResizeAxis *axis, int begin, int end)
{
    int first = axis->in, last = 0;
    for (int i = begin; i < end; i++) {
        first = vops_min(first, axis->windows[i].start);
        last = vops_max(last, axis->windows[i].start + axis->windows[i].count);
    }
    return (VopsResizeWindow){first, last - first};
}
