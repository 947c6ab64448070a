/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The masks of a merge. For this folder only. */
#pragma once

#include "meta/aligner.h"

typedef struct GstVopsMergedMasks {
    GArray *own;         /* GstVopsMask: those that the frame had */
    GstVopsMask classes; /* its data is NULL until a part brings classes */
    VopsLayers instances;
    guint8 *is_taken; /* for each instance id; NULL until a part brings one */
    guint16 *new_ids; /* for each instance id of the current part; 0 = none yet */
    guint last_taken;
    const GArray *own_boxes;
    guint n_own_boxes;
} GstVopsMergedMasks;

/* Takes the frame's masks. The boxes are the frame's, whose instance ids are not given out again.
 */
void gst_vops_merged_masks_init(GstVopsMergedMasks *masks, GArray *own, const GArray *own_boxes,
                                int width, int height);
void gst_vops_merged_masks_clear(GstVopsMergedMasks *masks);

/* Each part numbers its objects by itself, so this must be called between two parts. */
void gst_vops_merged_masks_next_part(GstVopsMergedMasks *masks);

/* The id on the frame of an object of the current part. It keeps its id if that is free. Gives 0 if
 * every id is taken. */
guint gst_vops_merged_masks_instance(GstVopsMergedMasks *masks, guint id);

/* Whether the mask is one of the frame's own, which has travelled with the part. */
gboolean gst_vops_merged_masks_has(const GstVopsMergedMasks *masks, const GstVopsMask *mask);

gboolean gst_vops_merged_masks_add(GstVopsMergedMasks *masks, GstVopsMaskMover *mask_mover,
                                   const GstVopsMask *mask, const GstVopsAlignment *alignment,
                                   GError **error);

/* The new masks lie over those that the frame had. */
void gst_vops_merged_masks_write(GstVopsMergedMasks *masks, GstBuffer *frame);
