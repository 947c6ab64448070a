/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A convolution of one plane, with one kernel for all its channels or with a kernel for each. */
#pragma once

#include <glib.h>
#include <visionops/conv.h>

typedef struct GstVopsConvolver GstVopsConvolver;

/* Takes parameters for each channel of the output, or else a single set for them all. Their shapes
 * are those of the whole plane, and sources, if set, is the same in each. Several kernels on
 * interleaved channels need a context of the CPU. */
VopsStatus gst_vops_convolver_new(GstVopsConvolver **convolver, VopsContext *context,
                                  const VopsConvParams *params, int count);
void gst_vops_convolver_free(GstVopsConvolver *convolver);

/* parts, if not NULL, is an array of VopsRect, and only those are written. */
VopsStatus gst_vops_convolver_run(GstVopsConvolver *convolver, const VopsImage *src,
                                  const VopsImage *dst, const GArray *parts);
