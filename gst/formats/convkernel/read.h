/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Convolution kernels, from a property's text or from a file. */
#pragma once

#include "util/text.h"

#define VOPS_KERNEL_FORMS                                                                          \
    "rows of numbers as in 1,2,1;2,4,2;1,2,1, or gaussian:SIGMA, box:N, disk:RADIUS, "             \
    "motion:LENGTH,ANGLE, log:SIGMA, sobel-x, sobel-y, laplacian or sharpen"

typedef struct VopsKernel {
    int width, height;
    int count;        /* of kernels: one for all channels, or one for each */
    double weights[]; /* kernel by kernel, and row by row */
} VopsKernel;

/* Each gives the bytes of a VopsKernel. */
GBytes *vops_kernel_parse(const char *text, GError **error);
GBytes *vops_kernel_load(const char *path, const VopsTextOptions *options, GError **error);
