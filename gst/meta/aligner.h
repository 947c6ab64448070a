/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Deciding how the frame of one stream lies on the frame of another, for the elements that join two
 * streams. */
#pragma once

#include "meta/projection.h"

typedef enum GstVopsGeometry {
    GST_VOPS_GEOMETRY_AUTO,
    GST_VOPS_GEOMETRY_SOURCE,
    GST_VOPS_GEOMETRY_FRAME,
} GstVopsGeometry;

/* The values of the property geometry. */
extern const GEnumValue gst_vops_geometries[];

typedef struct GstVopsAligner {
    gpointer element;         /* whose bus gets the warnings */
    const char *pad_names[2]; /* of the frame that is moved, and of its target */
    GstVopsMaskMover mask_mover;
    gboolean warned_of_record[2], warned_of_doubt;
} GstVopsAligner;

void gst_vops_aligner_init(GstVopsAligner *aligner, gpointer element, const char *moved_pad,
                           const char *target_pad);
void gst_vops_aligner_clear(GstVopsAligner *aligner);

/* One frame, or one item of a batch. */
typedef struct GstVopsAlignedFrame {
    GstBuffer *buffer;
    int item, width, height;
} GstVopsAlignedFrame;

typedef struct GstVopsAlignment {
    GstVopsSource moved, target; /* the records that were gone by */
    GstVopsProjection projection;
    gboolean is_stretch; /* stretching the frame over its target is all that is needed */
} GstVopsAlignment;

/* Whether the moved frame covers all of the target that is not padding. */
gboolean gst_vops_alignment_reaches_picture(const GstVopsAlignment *alignment);

/* A record that is stale or lost draws a warning, and the frame is then stretched. */
gboolean gst_vops_aligner_align(GstVopsAligner *aligner, GstVopsGeometry geometry,
                                GstVopsAlignedFrame moved, GstVopsAlignedFrame target,
                                GstVopsAlignment *alignment, GError **error);
