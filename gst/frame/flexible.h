/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* NNStreamer's flexible tensors, whose type and dimensions stand in a header on each buffer. */
#pragma once

#include "frame/tensorcaps.h"

enum {
    GST_VOPS_FLEXIBLE_HEADER_SIZE = 128,
};

gboolean gst_vops_caps_are_flexible(const GstStructure *caps);

/* Sets the fields types and dimensions from the buffer's header. Fails unless exactly one dense
 * tensor follows that header. */
gboolean gst_vops_flexible_describe(GstBuffer *buffer, GstStructure *caps, GError **error);
