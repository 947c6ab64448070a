/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One frame's results, in the forms in which they leave roisum. */
#pragma once

#include "elements/roisum/fixedzones.h"
#include "elements/roisum/planes.h"
#include "formats/sumlog.h"

typedef struct GstVopsSumResults {
    const GstVopsFormat *format;
    const GstVopsFixedZones *fixed; /* NULL if the zones are the frame's boxes */
    const VopsBox *boxes;           /* one for each zone, with its label and id */
    const VopsZones *zones;
    GstVopsSums sums;
    VopsOccupancy occupancy;
    VopsSumStamp stamp;
} GstVopsSumResults;

/* Frees the sums, and the arrays of the occupancy. */
void gst_vops_sum_results_clear(GstVopsSumResults *results);

/* For the log. The caller adds what tells of the frame and the names of the channels. */
VopsSumTable gst_vops_sum_results_table(const GstVopsSumResults *results);

/* Sets the fields of the message and the meta. */
void gst_vops_sum_results_describe(const GstVopsSumResults *results, GstStructure *fields);

/* For gst_vops_regions_annotate: one box's row of each table; in a batch, the first item's. */
GstStructure *gst_vops_sum_results_params(guint index, gpointer data);
