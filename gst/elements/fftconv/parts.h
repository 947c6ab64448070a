/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Convolves only some samples of a plane, at a cost that follows their area. */
#pragma once

#include "elements/fftconv/convolver.h"

/* Filters the samples of the tidy spans, and copies the others. The two images have one shape. */
VopsStatus gst_vops_convolve_spans(GstVopsConvolver *convolver, VopsContext *context,
                                   const GArray *spans, const VopsImage *src, const VopsImage *dst);
