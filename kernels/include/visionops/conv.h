/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Convolves every channel of an image with one two-dimensional kernel:
 *
 *     out = gain * sum(kernel * (source - neutral)) + neutral + bias
 *
 * The reference is this formula, computed in float64 and rounded. 8-bit results are within 1 level
 * of it, and 16-bit results within 2. The error of float32 results is at most 1e-4 of the largest
 * sample. If gain * sum|kernel| is above 1, these bounds are multiplied by it.
 *
 * The bounds hold for every method. A NaN or an infinity affects only the outputs whose window
 * holds it. */
#pragma once

#include <stdbool.h>
#include <visionops/context.h>

#define VOPS_MAX_KERNEL_SIDE 1023

typedef struct VopsConv VopsConv;

typedef enum VopsConvMethod {
    VOPS_CONV_AUTO, /* Chooses the fastest method, and detects separable kernels. */
    VOPS_CONV_FFT,
    VOPS_CONV_DIRECT,
    VOPS_CONV_SEPARABLE, /* The kernel must be a column times a row, to six digits. */
} VopsConvMethod;

typedef enum VopsConvMode {
    /* The output has the source's size. The kernel's anchor is at half its size, after any flip. */
    VOPS_CONV_SAME,
    VOPS_CONV_VALID,
    VOPS_CONV_FULL,
} VopsConvMode;

typedef struct VopsConvKernel {
    const double *weights; /* row by row */
    int width, height;
} VopsConvKernel;

typedef struct VopsConvParams {
    VopsShape src;
    /* The same as src, but with the size that vops_conv_extent gives. See also sources. */
    VopsShape dst;
    VopsConvKernel kernel;
    /* If true, the kernel is flipped. If false, it is applied as in conv2d and OpenCV. */
    bool flip;
    VopsConvMode mode;
    VopsBorder border; /* With VOPS_BORDER_CONSTANT, samples outside have the value neutral. */
    VopsConvMethod method;
    const double *gain; /* NULL means a gain of 1. */
    double bias, neutral;
    /* Alpha is not filtered. It is copied from the pixel under the anchor, or from the nearest
     * pixel if the anchor is outside the source. */
    VopsAlpha alpha;
    /* Set these to 2 for chroma that has half the resolution that the kernel and the mode are meant
     * for. The result is as if the chroma were repeated to full size, filtered and averaged back,
     * which is done with one smaller kernel. The border applies on the chroma's own grid. Along
     * such an axis, dst may have any size. */
    int subsampling_x, subsampling_y;
    /* If set, the source channel for each channel of dst, which is then planar VOPS_F32. */
    const int *sources;
} VopsConvParams;

/* Computes the output's size, and where its top left pixel lies in a source of the given size. It
 * fails if the mode is VOPS_CONV_VALID and the kernel does not fit in the source. */
VOPS_API VopsStatus vops_conv_extent(const VopsConvKernel *kernel, VopsConvMode mode, int width,
                                     int height, VopsRect *extent);

/* Creates a plan that convolves images of one shape with one kernel. */
VOPS_API VopsStatus vops_conv_create(VopsConv **plan, VopsContext *context,
                                     const VopsConvParams *params);

/* Frees the plan. */
VOPS_API void vops_conv_destroy(VopsConv *plan);

/* Convolves src into dst. The two images must not overlap. */
VOPS_API VopsStatus vops_conv_run(VopsConv *plan, const VopsImage *src, const VopsImage *dst);

/* Makes only that part of the output, at a cost that follows its area, and leaves the rest of dst
 * as it is. The part must lie inside the output. This runs only on the CPU. */
VOPS_API VopsStatus vops_conv_run_part(VopsConv *plan, const VopsImage *src, const VopsImage *dst,
                                       VopsRect part);

/* Returns the method that the plan uses, which is never VOPS_CONV_AUTO. */
VOPS_API VopsConvMethod vops_conv_method(const VopsConv *plan);
