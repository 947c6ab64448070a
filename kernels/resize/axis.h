/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One axis of a resize: the source samples that each output reads, and their weights. */
#pragma once

#include <visionops/resize.h>

/* Pillow's weights are whole multiples of 2^-22. */
#define VOPS_PILLOW_BITS 22

typedef struct VopsResizeWindow {
    int start, count;
} VopsResizeWindow;

typedef struct VopsResizeAxis {
    int in, out;
    int taps;                  /* the largest count */
    VopsResizeWindow *windows; /* inside the source. Starts may step back where zeros were cut */
    double *weights;           /* taps for each output, the first count of them in use */
    bool identity;
} VopsResizeAxis;

/* On failure the axis may still be freed. */
VopsStatus vops_resize_axis_init(VopsResizeAxis *axis, int in, int out, VopsResizeGrid grid,
                                 const VopsResizeParams *params);
void vops_resize_axis_free(VopsResizeAxis *axis);

/* The weights in float32, for free(). On failure sets the error: NULL. */
float *vops_resize_axis_floats(const VopsResizeAxis *axis);

/* The source samples that the outputs [begin, end) read between them. */
VopsResizeWindow vops_resize_axis_span(const VopsResizeAxis *axis, int begin, int end);

/* For numbers that are not NaN. On x86 fmax is a call, which would take much of a plan's time. */
static inline double vops_larger(double a, double b)
{
    return a > b ? a : b;
}

/* A weight of a pillow_exact plan as Pillow's integer. */
static inline int32_t vops_pillow_weight(double weight)
{
    return (int32_t)(weight * (1 << VOPS_PILLOW_BITS));
}

static inline double *vops_resize_axis_weights(const VopsResizeAxis *axis, int output)
{
    return axis->weights + (size_t)output * axis->taps;
}
