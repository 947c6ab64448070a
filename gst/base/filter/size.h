/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The size of a filter's output and the shape of its pixels, within what downstream allows. */
#pragma once

#include "base/filter/filter.h"

#define GST_VOPS_ASPECT_FIELD "pixel-aspect-ratio"

/* The output's size, if downstream fixes the given sides. A side that is 0 is free. */
gboolean gst_vops_size_find(GstVopsFilter *filter, const GstVopsFormat *in, GstVopsSize fixed,
                            GstVopsSize *size, GError **error);

/* Fixes the pixel aspect ratio in the output's fields, if they have one, and notes it in the wish.
 */
void gst_vops_size_settle_aspect(GstVopsFilter *filter, const GstVopsFormat *in,
                                 GstStructure *fields);

/* Fixes the width and height in the fields of video, and notes in the wish how they came about. */
gboolean gst_vops_size_settle_video(GstVopsFilter *filter, const GstVopsFormat *in,
                                    GstStructure *fields, GstVopsSize *size, GError **error);
