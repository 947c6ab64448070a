/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sums the zones of a mapped frame over all its planes, in component order. */
#pragma once

#include <visionops/roisum.h>

#include "frame/mapper.h"
#include "model/zones.h"

/* Zero is an empty one. */
typedef struct GstVopsSumPlanes {
    VopsRoiSum *plans[GST_VOPS_MAX_PLANES];
    GStrv channel_names;
    /* On CUDA: the planes in host memory, for the work that only the CPU does. */
    VopsContext *host;
    VopsImage downloads[GST_VOPS_MAX_PLANES];
} GstVopsSumPlanes;

/* Tables of double, [item][zone][channel]. The mean and variance of an empty zone are NaN. */
typedef struct GstVopsSums {
    GBytes *sums, *means, *variances;
    gboolean may_be_rounded; /* though the samples are integers */
} GstVopsSums;

gboolean gst_vops_sum_planes_plan(GstVopsSumPlanes *sum_planes, const GstVopsMapper *mapper,
                                  VopsRoiSumMethod method, GError **error);
void gst_vops_sum_planes_clear(GstVopsSumPlanes *sum_planes);

/* Clear the result whatever is returned. */
gboolean gst_vops_sum_planes_run(GstVopsSumPlanes *sum_planes, const GstVopsMapper *mapper,
                                 const VopsZones *zones, gboolean with_variances,
                                 GstVopsSums *result, GError **error);

/* A plane of the mapped frame in host memory, resolved. It lasts until the next call. */
VopsStatus gst_vops_sum_planes_on_host(GstVopsSumPlanes *sum_planes, const GstVopsMapper *mapper,
                                       int plane, VopsImage *image);

void gst_vops_sums_clear(GstVopsSums *sums);
