/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From an entry of a property table to GObject's description of it, and back. */
#pragma once

#include "props/settings.h"

/* The spec keeps a copy of the entry, with base added to its offset. */
GParamSpec *gst_vops_param_spec_new(GObjectClass *owner, const GstVopsProperty *property,
                                    gsize base);

/* NULL for a spec that is not ours. */
const GstVopsProperty *gst_vops_param_spec_property(GParamSpec *spec);
