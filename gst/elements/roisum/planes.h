/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sums the boxes of a mapped frame over all its planes, in component order. */
#pragma once

#include <visionops/roisum.h>

#include "frame/mapper.h"

/* Zero is an empty one. */
typedef struct GstVopsSumPlanes {
    VopsRoiSum *plans[GST_VOPS_MAX_PLANES];
    GStrv channel_names;
} GstVopsSumPlanes;

/* Tables of double, [item][box][channel]. The mean and variance of an empty box are NaN. */
typedef struct GstVopsSums {
    GBytes *sums, *means, *variances;
    gboolean may_be_rounded; /* though the samples are integers */
} GstVopsSums;

gboolean gst_vops_sum_planes_plan(GstVopsSumPlanes *sum_planes, const GstVopsMapper *mapper,
                                  VopsRoiSumMethod method, GError **error);
void gst_vops_sum_planes_clear(GstVopsSumPlanes *sum_planes);

/* The boxes lie inside the frame. Clear the result whatever is returned. */
gboolean gst_vops_sum_planes_run(GstVopsSumPlanes *sum_planes, const GstVopsMapper *mapper,
                                 const VopsRect *boxes, guint n_boxes, gboolean with_variances,
                                 GstVopsSums *result, GError **error);

void gst_vops_sums_clear(GstVopsSums *sums);
