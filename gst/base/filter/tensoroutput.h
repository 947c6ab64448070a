/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where each input plane goes in a filter's output: to the same plane, or, when grey or RGB video
 * leaves as a float32 tensor, to that tensor's channels in component order. */
#pragma once

#include "base/filter/filter.h"

enum {
    GST_VOPS_MAX_PART_CHANNELS = 3,
};

typedef struct GstVopsOutputPart {
    VopsShape shape; /* of the part of the output */
    gboolean to_float;
    int first_channel; /* to_float: the tensor's channel where the part starts */
    int sources[GST_VOPS_MAX_PART_CHANNELS]; /* to_float: the plane's channel for each of the part's
                                              */
} GstVopsOutputPart;

gboolean gst_vops_output_part_find(GstVopsOutputPart *output_part, const GstVopsFilter *filter,
                                   int plane, GError **error);

/* That part of the mapped output. */
VopsImage gst_vops_output_part_image(const GstVopsOutputPart *output_part,
                                     const GstVopsFilter *filter, int plane);
