/* Sums the boxes of a mapped frame over all its planes, in component order. */
#pragma once

#include <visionops/roisum.h>

#include "frame/mapper.h"

/* Zero is an empty one. */
typedef struct GstVopsSummer {
    VopsRoiSum *plans[GST_VOPS_MAX_PLANES];
    GStrv channel_names;
} GstVopsSummer;

/* Tables of double, [item][box][channel]. The mean and variance of an empty box are NaN. */
typedef struct GstVopsSums {
    GBytes *sums, *means, *variances;
} GstVopsSums;

gboolean gst_vops_summer_plan(GstVopsSummer *summer, const GstVopsPort *port,
                              VopsRoiSumMethod method, GError **error);
void gst_vops_summer_clear(GstVopsSummer *summer);

/* The boxes lie inside the frame. Clear the result whatever is returned. */
gboolean gst_vops_summer_run(GstVopsSummer *summer, const GstVopsPort *port, const VopsRect *boxes,
                             guint n_boxes, gboolean with_variances, GstVopsSums *result,
                             GError **error);

void gst_vops_sums_clear(GstVopsSums *sums);
