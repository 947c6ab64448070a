/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Taking ids or logits from one frame to another that was made from the same source.
 *
 * Padding is never sampled: a cell that is not wholly inside the picture counts as the nearest cell
 * that is. Pixels of the target that the picture does not reach get a void id. */
#pragma once

#include "meta/movemask.h"
#include "meta/sourcetransform.h"
#include "model/routemap.h"

typedef struct GstVopsProjection {
    GstVopsMove move;   /* from the frame to the target */
    VopsConvex picture; /* the part of the frame that is not padding */
    VopsConvex reached; /* the part of the target that shows it; with bends, it holds that part */
} GstVopsProjection;

/* Goes back to the frame's source, and from there to the target. If the two sources differ in size,
 * they are taken to be one picture at two resolutions. */
gboolean gst_vops_projection_init(GstVopsProjection *projection, const GstVopsSource *frame,
                                  const GstVopsSource *target, GError **error);

gboolean gst_vops_projection_reaches_all(const GstVopsProjection *projection);

/* The same, but it passes over the target's padding. shown is the rest of the target. */
gboolean gst_vops_projection_reaches_picture(const GstVopsProjection *projection,
                                             const VopsConvex *shown);

void gst_vops_projection_fill_unreached(const GstVopsProjection *projection, const VopsImage *ids,
                                        guint id);

/* For a projection with bends: where in the frame each pixel of the target lies. */
VopsRouteMap *gst_vops_projection_map(const GstVopsProjection *projection);

/* Makes the target the smallest part of itself that holds all that is reached, and gives that part.
 */
VopsRect gst_vops_projection_trim(GstVopsProjection *projection);

/* Each pixel takes the id at its centre. The images are resolved, and the target's sample type is
 * at least as wide as that of the ids. */
gboolean gst_vops_project_ids(const GstVopsProjection *projection, GstVopsMaskMover *mask_mover,
                              const VopsImage *ids, const VopsImage *target, guint void_id,
                              GError **error);

/* The same into new samples of the target's size, which the mask then owns. They have 16 bits if
 * the ids or the void id need them. */
gboolean gst_vops_project_mask(const GstVopsProjection *projection, GstVopsMaskMover *mask_mover,
                               const VopsImage *ids, guint void_id, GstVopsMask *mask,
                               GError **error);

/* Each pixel takes the argmax of the logits, interpolated bilinearly at its centre. The pixels that
 * are not reached get some valid class, and the caller makes them void after any mapping of ids.
 * With bends, the logits are enlarged to about the target's resolution, and those ids are moved. */
gboolean gst_vops_project_logits(const GstVopsProjection *projection, VopsContext *context,
                                 const VopsImage *logits, float threshold, const VopsImage *target,
                                 GError **error);
