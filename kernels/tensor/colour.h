/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The way from the resized components of a pixel to the channels of the tensor. */
#pragma once

#include <visionops/tensor.h>

typedef struct VopsTensorColours {
    /* Channel c, on a scale of 0 to 1, is offsets[c] plus the components weighted by matrix[c]. */
    double matrix[3][3], offsets[3];
    bool mixes;     /* some channel takes more than one component */
    int sources[3]; /* otherwise, the one that each channel takes */
    bool clamps;
    double gains[3], biases[3]; /* applied after the clamp */
    double top;                 /* the largest sample, or 1 for floats */
    double fill[4];             /* as components */
} VopsTensorColours;

/* The same for float32 arithmetic. The gain and bias are folded into the matrix and the offsets,
 * and the clamp comes last, to bounds that have been moved to match. */
typedef struct VopsTensorFloatColours {
    float matrix[3][3], offsets[3];
    float lows[3], highs[3];
    bool mixes, clamps;
    int sources[3];
    float top;
    float fill[4];
    float fill_channels[3]; /* what the tensor holds where no picture is */
} VopsTensorFloatColours;

/* The parameters have every default written out. */
VopsTensorColours vops_tensor_colours(const VopsTensorParams *params);
VopsTensorFloatColours vops_tensor_float_colours(const VopsTensorColours *colours);

/* Steps 2 to 4 of the definition, for one channel of a pixel. */
double vops_tensor_channel(const VopsTensorColours *colours, const double components[3],
                           int channel);
