/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes the output tensor of a filter from its input, with the library's tensor operation. */
#pragma once

#include <visionops/tensor.h>

#include "base/filter/filter.h"

/* Zero is an empty one. */
typedef struct GstVopsTensorMaker {
    VopsTensor *plan;
    VopsTensorParams params;
    GstVopsFormat source; /* of the planes that the runs take */
} GstVopsTensorMaker;

/* wishes gives the method, the channel order, the mean and the std. The rest comes from the
 * filter's formats and its fill settings. With is_resized, the planes of each run already have the
 * output's size, also those of chroma, and are unpacked. Otherwise they are the input's, still
 * packed. */
gboolean gst_vops_tensor_maker_plan(GstVopsTensorMaker *maker, GstVopsFilter *filter,
                                    const VopsTensorParams *wishes, gboolean is_resized,
                                    GError **error);

/* There is a placement for each output item that one input item gives. NULL stretches all of the
 * planes over all of the output. */
gboolean gst_vops_tensor_maker_run(GstVopsTensorMaker *maker, const VopsImage *planes,
                                   const VopsPlacement *placements, const VopsImage *output,
                                   GError **error);
void gst_vops_tensor_maker_clear(GstVopsTensorMaker *maker);
