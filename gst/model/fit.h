/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What pixels that are not square add to the library's rules for fitting a picture. */
#pragma once

#include <visionops/fit.h>

/* How many times as wide as an output pixel an input pixel is, for the same height, given their
 * aspect ratios. A ratio of 0 is not known: the input's is then 1, and the output's the input's.
 * Neither term of the result is above VOPS_MAX_SIDE, so a side times a term fits an int. */
VopsRatio vops_fit_widening(VopsRatio in, VopsRatio out);
