/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Which tensors a filter can make from its input, where that changes more than the size. */
#pragma once

#include "base/filter/filter.h"

/* Takes caps that hold on one pad without a conversion, and adds those that hold with one. */
GstCaps *gst_vops_conversions_add(GstCaps *caps, GstVopsTraits traits, gboolean downstream);

/* Takes the caps that downstream allows, and puts float tensors first if the settings ask for them.
 */
GstCaps *gst_vops_conversions_sort(const GstVopsFilter *filter, GstCaps *allowed);

/* The type, layout, channels and batch of the output, given the fields that downstream asks for. */
GstVopsTensor gst_vops_conversions_tensor(const GstVopsFilter *filter, const GstVopsFormat *in,
                                          const GstStructure *asked);
