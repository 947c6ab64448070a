/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The meta VisionOpsVolume. A volume travels as one frame, so that it is named, paired and sharded
 * as one. The frame shows the middle slice, and the meta holds them all. */
#pragma once

#include <gst/gst.h>

typedef struct GstVopsVolumeGrid {
    double spacing[3]; /* between columns, rows and slices */
    double axes[3][3]; /* the step in space from one column, row and slice to the next */
} GstVopsVolumeGrid;

typedef struct GstVopsVolume {
    GstBufferList *slices; /* each is laid out like the frame; NULL if the frame is no volume */
    GstVopsVolumeGrid grid;
} GstVopsVolume;

/* Gives the frame that stands for the volume. */
GstBuffer *gst_vops_volume_to_frame(const GstVopsVolume *volume);

/* The slices belong to the frame. Fails if an element has changed the frame, but not them. */
gboolean gst_vops_volume_from_frame(GstBuffer *frame, GstVopsVolume *volume, GError **error);

static inline guint gst_vops_volume_shown_slice(const GstVopsVolume *volume)
{
    return gst_buffer_list_length(volume->slices) / 2;
}
