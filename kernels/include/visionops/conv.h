/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Two-dimensional convolution of every channel with one kernel:
 *
 *     out = gain * sum(kernel * (source - neutral)) + neutral + bias
 *
 * 8-bit results are within 1 level of the rounded float64 definition, 16-bit within 2, and float32
 * within 1e-4 of the largest sample, each times gain * sum|kernel| where that is above 1. That
 * holds for every method: a NaN or an infinity reaches only the outputs whose window holds it. */
#pragma once

#include <stdbool.h>
#include <visionops/context.h>

#define VOPS_MAX_KERNEL_SIDE 1023

typedef struct VopsConv VopsConv;

typedef enum VopsConvMethod {
    VOPS_CONV_AUTO, /* the fastest; finds separable kernels itself */
    VOPS_CONV_FFT,
    VOPS_CONV_DIRECT,
    VOPS_CONV_SEPARABLE, /* an error unless the kernel is a column times a row, to six digits */
} VopsConvMethod;

typedef enum VopsConvMode {
    VOPS_CONV_SAME, /* the anchor is at size / 2 of the kernel, after any flip */
    VOPS_CONV_VALID,
    VOPS_CONV_FULL,
} VopsConvMode;

typedef struct VopsConvKernel {
    const double *weights; /* row by row */
    int width, height;
} VopsConvKernel;

typedef struct VopsConvParams {
    VopsShape src;
    VopsShape dst; /* as src, at the size that vops_conv_extent gives, unless sources is set */
    VopsConvKernel kernel;
    bool flip; /* true convolves; false correlates, as conv2d and OpenCV do */
    VopsConvMode mode;
    VopsBorder border; /* VOPS_BORDER_CONSTANT stands for neutral */
    VopsConvMethod method;
    const double *gain; /* NULL = 1 */
    double bias, neutral;
    VopsAlpha alpha; /* copied from under the anchor (the nearest pixel, outside the source) */
    /* 2 = the image is chroma at half the resolution that the kernel and mode are meant for. It is
     * filtered as if repeated to full size, filtered there and averaged back, which is one smaller
     * kernel; the border is that of its own grid. Along such an axis dst may have any size. */
    int subsampling_x, subsampling_y;
    /* If set, the source channel for each channel of dst, which is then planar VOPS_F32. */
    const int *sources;
} VopsConvParams;

/* The output's size, and where its top left pixel lies in a source of the given size.
 * Fails if VOPS_CONV_VALID leaves nothing. */
VOPS_API VopsStatus vops_conv_extent(const VopsConvKernel *kernel, VopsConvMode mode, int width,
                                     int height, VopsRect *extent);

VOPS_API VopsStatus vops_conv_create(VopsConv **plan, VopsContext *context,
                                     const VopsConvParams *params);
VOPS_API void vops_conv_destroy(VopsConv *plan);

/* The two images must not overlap. */
VOPS_API VopsStatus vops_conv_run(VopsConv *plan, const VopsImage *src, const VopsImage *dst);

/* Makes only that part of the output, at a cost that follows its area, and leaves the rest of dst
 * as it is. The part must lie inside the output. This runs only on the CPU. */
VOPS_API VopsStatus vops_conv_run_part(VopsConv *plan, const VopsImage *src, const VopsImage *dst,
                                       VopsRect part);

/* The method that the plan uses; never VOPS_CONV_AUTO. */
VOPS_API VopsConvMethod vops_conv_method(const VopsConv *plan);
