/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The direct and separable methods: dot products slid over a tile, in one pass or in two. */
#pragma once

#include "conv/plan.h"

/* Makes the weights, in fixed point where that is accurate enough, and the tiling. */
VopsStatus vops_conv_slides_init(ConvSlides *slides, ConvTiling *tiling, const VopsConv *plan,
                                 bool separable);
void vops_conv_slides_free(ConvSlides *slides);

/* The weights alone, as floats or, if it is allowed and stays within a level, in fixed point. */
VopsStatus vops_conv_make_taps(ConvSlides *slides, const VopsConv *plan, bool separable,
                               bool allow_fixed);
