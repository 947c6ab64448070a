/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What regionresize and affinewarp share: whether the frame is a picture or labels, and what is
 * painted where no input reaches. */
#pragma once

#include "base/filter/filter.h"

/* The first member of such an element's settings. */
typedef struct GstVopsFillSettings {
    GstVopsFilterSettings filter;
    GstVopsContent content;
    GstVopsText fill;
} GstVopsFillSettings;

/* Installs content and fill, and the properties of moves. */
void gst_vops_fill_install(gpointer element_class);

/* Whether the samples are ids, which must never be blended. */
gboolean gst_vops_filter_has_labels(GstVopsFilter *filter);

/* The fill of a video as R, G, B and A in 0..1. */
gboolean gst_vops_fill_colour(GstVopsFilter *filter, double colour[4], GError **error);

/* The fill as samples of an input plane, one for each of its channels; for g_free. */
double *gst_vops_fill_samples(GstVopsFilter *filter, int plane, GError **error);
