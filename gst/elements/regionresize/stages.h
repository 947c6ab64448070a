/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How regionresize makes its pixels. The resizer keeps the input's format, and the maker gives a
 * tensor of another. Both work only for pillow-exact and for a window, with the resized planes
 * between them. */
#pragma once

#include "elements/regionresize/planes.h"
#include "elements/regionresize/tensor.h"

/* Zero is an empty one. */
typedef struct GstVopsResizeStages {
    GstVopsResizeParams params;
    gboolean converts;
    gboolean uses_resizer; /* for the placement in the params */
    GstVopsResizePlanes resizer;
    GstVopsTensorMaker maker;
    VopsImage resized[GST_VOPS_MAX_PLANES];
} GstVopsResizeStages;

/* For an output of the input's format. places_anew says that each output has its own placement. */
gboolean gst_vops_resize_stages_keep_format(GstVopsResizeStages *stages, GstVopsFilter *filter,
                                            GstVopsResizeParams params, gboolean places_anew,
                                            GError **error);

/* For a tensor of another format. wishes gives its channel order, mean and std. */
gboolean gst_vops_resize_stages_convert(GstVopsResizeStages *stages, GstVopsFilter *filter,
                                        GstVopsResizeParams params, VopsTensorParams wishes,
                                        GError **error);

/* Plans for a placement or a window, which the next runs then use. */
gboolean gst_vops_resize_stages_place(GstVopsResizeStages *stages, GstVopsFilter *filter,
                                      VopsPlacement placement, GError **error);
gboolean gst_vops_resize_stages_place_window(GstVopsResizeStages *stages, GstVopsFilter *filter,
                                             VopsWindow from, VopsRect to, GError **error);
gboolean gst_vops_resize_stages_run(GstVopsResizeStages *stages, GstVopsFilter *filter,
                                    GError **error);

/* For stages that convert: there is a placement for each item of the output. */
gboolean gst_vops_resize_stages_run_batch(GstVopsResizeStages *stages, GstVopsFilter *filter,
                                          const VopsPlacement *placements, GError **error);

void gst_vops_resize_stages_clear(GstVopsResizeStages *stages, GstVopsFilter *filter);
