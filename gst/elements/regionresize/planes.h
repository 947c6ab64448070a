/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Resizes a rectangle of a filter's input into a rectangle of its output, plane by plane, and
 * paints the fill wherever no input reaches. */
#pragma once

#include <visionops/resize.h>

#include "base/filter/filter.h"
#include "model/crop.h"
#include "model/fit.h"

typedef struct GstVopsResizeParams {
    VopsPlacement placement; /* from may reach outside the input */
    /* A window lies inside the input, and stands in place of from. The filter sees past its edges.
     */
    gboolean has_window;
    VopsWindow window;
    VopsResizeMethod method;
    gboolean antialias, pillow_exact;
} GstVopsResizeParams;

typedef struct GstVopsResizePlane {
    VopsResize *plan;
    VopsRect from, to; /* in samples */
    double *fill;      /* as the input's samples */
    VopsImage padded;  /* room for a from that reaches outside; only ever grows */
} GstVopsResizePlane;

/* Zero is an empty one. */
typedef struct GstVopsResizePlanes {
    GstVopsResizePlane planes[GST_VOPS_MAX_PLANES];
} GstVopsResizePlanes;

/* The filter must have fill settings. May be called again while its caps stay. */
gboolean gst_vops_resize_planes_plan(GstVopsResizePlanes *resizer, GstVopsFilter *filter,
                                     const GstVopsResizeParams *params, GError **error);

/* The outputs are planes of the input's format. If the filter's output is a tensor, their chroma is
 * not subsampled. */
gboolean gst_vops_resize_planes_run(GstVopsResizePlanes *resizer, GstVopsFilter *filter,
                                    const VopsImage *outputs, GError **error);
void gst_vops_resize_planes_clear(GstVopsResizePlanes *resizer, GstVopsFilter *filter);
