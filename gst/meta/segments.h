/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The meta VisionOpsSegments: what the numbers in a panoptic mask stand for. It does not depend on
 * the geometry, so every element copies it. */
#pragma once

#include <gst/gst.h>

#include "model/segments.h"

/* segments holds VopsSegment records, and kinds a VopsClassKind byte for each class id. */
void gst_vops_segments_attach(GstBuffer *buffer, GBytes *segments, GBytes *kinds);

/* The arrays belong to the buffer. */
VopsSegments gst_vops_segments_get(GstBuffer *buffer);
