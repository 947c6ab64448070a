/* Fitting a part of a frame into an output of another shape. */
#pragma once

#include <visionops/image.h>
#include <visionops/matrix.h>

typedef enum VopsFit {
    VOPS_FIT_STRETCH,
    VOPS_FIT_LETTERBOX,
    VOPS_FIT_COVER,
} VopsFit;

/* The input's rectangle from is resized to the output's rectangle to. */
typedef struct VopsPlacement {
    VopsRect from, to;
} VopsPlacement;

/* length * numerator / denominator, rounded half up, and at least 1. */
int vops_fit_side(int length, int numerator, int denominator);

/* A letterbox's offsets are rounded down to multiples of the alignments. */
VopsPlacement vops_fit_place(VopsFit fit, VopsRect crop, int width, int height, int align_x,
                             int align_y);

VopsMatrix vops_placement_matrix(const VopsPlacement *placement);
