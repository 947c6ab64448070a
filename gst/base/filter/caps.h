/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The filter base class's caps and pools. */
#pragma once

#include "base/filter/filter.h"

void gst_vops_filter_caps_install(GstBaseTransformClass *klass);
void gst_vops_filter_pools_install(GstBaseTransformClass *klass);
void gst_vops_filter_pools_clear(GstVopsFilter *filter);

/* The filter's GstVopsTypeChoice. */
GstVopsTensorType gst_vops_filter_choose_type(gpointer filter, GstVopsTensorType given,
                                              const GstStructure *caps);

/* For the streaming thread: whether the settings in force still give the caps that are set. */
gboolean gst_vops_filter_caps_holds(GstVopsFilter *filter);

/* For the streaming thread: the formats that negotiating would now give. It sets no caps. */
gboolean gst_vops_filter_caps_foresee(GstVopsFilter *filter, GstCaps *in_caps, GstVopsFormat *in,
                                      GstVopsFormat *out, GError **error);

/* For the streaming thread: asks for new caps if the settings in force no longer give these. */
void gst_vops_filter_caps_review(GstVopsFilter *filter);

/* For input caps that were refused: posts the usual cause, if that is the one. Otherwise the user
 * sees only a bare "not negotiated" from the source. */
void gst_vops_filter_caps_explain(GstVopsFilter *filter, const GstCaps *caps);
