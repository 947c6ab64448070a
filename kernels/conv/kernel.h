/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernel in the one form that every method and back end starts from:
 *
 *     out(x, y) = offset + the sum over i and j of weight(i, j) * source(x + left + i, y + top + j)
 *
 * The flip, the mode, the gain, the bias and any subsampling are all folded in. */
#pragma once

#include <visionops/conv.h>

typedef struct ConvKernel {
    double *weights; /* row by row */
    int width, height;
    int left, top;
    int anchor_x, anchor_y; /* output (0, 0) takes its alpha from this source pixel */
    double offset;
    double magnitude; /* the sum of |weight| */
    /* If the kernel is separable, weight(i, j) = row[i] * column[j], and the column's magnitude is
     * 1. Otherwise NULL. */
    double *row, *column;
} ConvKernel;

/* Checks the kernel, the mode and the numbers of params. Free the kernel even if this fails. */
VopsStatus vops_conv_kernel_init(ConvKernel *kernel, const VopsConvParams *params);
void vops_conv_kernel_free(ConvKernel *kernel);

/* A weight in single precision. A tiny one stays clear of 0, which would turn an infinite sample
 * into NaN, and of the denormals, which are slow. */
float vops_conv_single(double weight);

/* No transform overflows on samples up to this size. It is above every integer sample. */
float vops_conv_wild_limit(const ConvKernel *kernel);
