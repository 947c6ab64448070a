/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Putting the boxes and masks that were found on resized, warped or cropped copies of a frame, its
 * parts, back on the frame. */
#pragma once

#include "meta/aligner.h"
#include "meta/boxes.h"

/* Collects the parts of one frame. */
typedef struct GstVopsMerge GstVopsMerge;

/* The buffer must be writable, and must stay so until the merge is finished. The aligner serves to
 * move the masks, and its element gets the debug log. NULL on failure. */
GstVopsMerge *gst_vops_merge_new(GstVopsAligner *aligner, GstBuffer *frame, int width, int height,
                                 GError **error);
void gst_vops_merge_free(GstVopsMerge *merge);

/* Adds what a part has and the frame did not have already. The alignment is from the part to the
 * frame. Sets the warning, unless it is set, for boxes or masks that are stale. */
gboolean gst_vops_merge_add_metas(GstVopsMerge *merge, GstBuffer *part,
                                  const GstVopsAlignment *alignment, GError **warning,
                                  GError **error);

/* Adds a mask that covers the whole part. */
gboolean gst_vops_merge_add_mask(GstVopsMerge *merge, const GstVopsMask *mask,
                                 const GstVopsAlignment *alignment, GError **error);

/* Writes the result to the frame. */
gboolean gst_vops_merge_finish(GstVopsMerge *merge, GError **error);
