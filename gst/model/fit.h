/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fitting a part of a frame into an output of another shape. */
#pragma once

#include <visionops/matrix.h>
#include <visionops/tensor.h>

typedef enum VopsFit {
    VOPS_FIT_STRETCH,
    VOPS_FIT_LETTERBOX,
    VOPS_FIT_COVER,
} VopsFit;

typedef enum VopsAlign {
    VOPS_ALIGN_CENTER,
    VOPS_ALIGN_TOP_LEFT,
} VopsAlign;

typedef struct VopsRatio {
    int numerator, denominator;
} VopsRatio;

/* How many times as wide as an output pixel an input pixel is, for the same height, given their
 * aspect ratios. A ratio of 0 is not known: the input's is then 1, and the output's the input's.
 * Neither term of the result is above VOPS_MAX_SIDE, so a side times a term fits an int. */
VopsRatio vops_fit_widening(VopsRatio in, VopsRatio out);

/* length * numerator / denominator, rounded half up, and at least 1. */
int vops_fit_side(int length, int numerator, int denominator);

/* A letterbox's offsets are rounded down to multiples of the steps. */
VopsPlacement vops_fit_place(VopsFit fit, VopsAlign align, VopsRect crop, VopsRatio widening,
                             int width, int height, int step_x, int step_y);

VopsMatrix vops_placement_matrix(const VopsPlacement *placement);
