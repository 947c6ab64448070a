/* Resizes a rectangle of a filter's input into a rectangle of its output, plane by plane, and
 * paints the fill wherever no input reaches. */
#pragma once

#include <visionops/resize.h>

#include "base/filter/tensoroutput.h"
#include "model/fit.h"

typedef struct GstVopsPlacerParams {
    VopsPlacement placement; /* from may reach outside the input */
    VopsResizeMethod method;
    gboolean antialias, pillow_exact;
    /* For video that leaves as floats: (value / the largest value - mean) / std, by component. */
    double mean[GST_VOPS_MAX_ROUTED], std[GST_VOPS_MAX_ROUTED];
} GstVopsPlacerParams;

typedef struct GstVopsPlacedPlane {
    VopsResize *plan;
    GstVopsRoute route;
    VopsRect from, to; /* in samples */
    double *fill;      /* as the input's samples */
    double float_fill[GST_VOPS_MAX_ROUTED];
    VopsImage padded; /* room for a from that reaches outside; only ever grows */
} GstVopsPlacedPlane;

/* Zero is an empty one. */
typedef struct GstVopsPlacer {
    GstVopsPlacedPlane planes[GST_VOPS_MAX_PLANES];
} GstVopsPlacer;

/* The filter must have canvas settings. May be called again while its caps stay. */
gboolean gst_vops_placer_plan(GstVopsPlacer *placer, GstVopsFilter *filter,
                              const GstVopsPlacerParams *params, GError **error);
gboolean gst_vops_placer_run(GstVopsPlacer *placer, GstVopsFilter *filter, GError **error);
void gst_vops_placer_clear(GstVopsPlacer *placer, GstVopsFilter *filter);
