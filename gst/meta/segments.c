/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "meta/segments.h"

#include "meta/common.h"

void gst_vops_segments_attach(GstBuffer *buffer, GBytes *segments, GBytes *kinds)
{
    gst_structure_set(gst_vops_meta_add(buffer, GST_VOPS_SEGMENTS_META), "segments", G_TYPE_BYTES,
                      segments, "kinds", G_TYPE_BYTES, kinds, NULL);
}

VopsSegments gst_vops_segments_get(GstBuffer *buffer)
{
    const GstStructure *fields = gst_vops_meta_first(buffer, GST_VOPS_SEGMENTS_META);
    VopsSegments found = {.is_given = fields != NULL};
    if (fields) {
        found.segments = gst_vops_meta_table(fields, "segments", sizeof(VopsSegment), &found.count);
        found.kinds = gst_vops_meta_table(fields, "kinds", 1, &found.classes);
    }
    return found;
}
