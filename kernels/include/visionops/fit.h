/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Fitting a part of a picture into an output of another shape. The elements and the Python package
 * both use these rules, so they round alike. */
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

/* Returns length * numerator / denominator, rounded half up. The result is at least 1. */
VOPS_API int vops_fit_side(int length, int numerator, int denominator);

/* Places the crop, which must not be empty, in an output of the given size. An input pixel is
 * widening times as wide as an output pixel of the same height, which is {1, 1} for square pixels.
 * A letterbox's offsets are rounded down to multiples of the steps. */
VOPS_API VopsPlacement vops_fit_place(VopsFit fit, VopsAlign align, VopsRect crop,
                                      VopsRatio widening, int width, int height, int step_x,
                                      int step_y);

/* Returns the matrix that maps the picture's coordinates to the output's. */
VOPS_API VopsMatrix vops_placement_matrix(const VopsPlacement *placement);
