/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pixels that belong to one of a frame's objects. */
#pragma once

#include "meta/mask.h"
#include "model/shapes.h"
#include "model/spans.h"

/* Adds the pixels of the object's id in the instance masks, also those that other objects hide.
 * If no mask has the id, it adds those of its polygons, or else of its oriented box, multiplied by
 * scale. Gives FALSE if the object has none of these, and so is only a box. shapes may be NULL. */
gboolean gst_vops_object_add_pixels(GArray *spans, const VopsBox *box, const VopsShapes *shapes,
                                    GHashTable *instances, double scale, VopsRect frame);

/* From each id in the frame's own instance masks, which is what a box's instance refers to, to an
 * array of its spans. own_masks is what gst_vops_masks_read_own gave. */
GHashTable *gst_vops_instances_trace(const GArray *own_masks);
