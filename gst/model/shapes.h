/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An object's details as they travel with its box. They are reference counted and never changed, so
 * that buffers can share them: a move makes new ones. */
#pragma once

#include "model/datasetinfo.h"
#include "model/details.h"
#include "model/route.h"

typedef struct VopsShapes {
    /* It has no run lengths, since the instance mask stands for those. Its list of polygons is
     * empty if they have all left the picture. */
    VopsDetails details;
    const VopsSkeleton *skeleton; /* never NULL */
    VopsDataSetInfo *info;        /* holds the skeleton; may be NULL */
    gboolean has_moved;
} VopsShapes;

/* Takes the details, and multiplies their coordinates by the scale. The info may be NULL. Gives
 * NULL if there is nothing to carry. */
VopsShapes *vops_shapes_new(VopsDetails *details, VopsPoint scale, VopsDataSetInfo *info,
                            GQuark label);

/* Both take NULL. */
VopsShapes *vops_shapes_ref(VopsShapes *shapes);
void vops_shapes_unref(VopsShapes *shapes);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VopsShapes, vops_shapes_unref)

/* Polygons are clipped to the window, keypoints that leave it become absent, and an oriented box
 * stays whole. In a mirror image, keypoints change places as the skeleton says. NULL gives NULL. */
VopsShapes *vops_shapes_move(const VopsShapes *shapes, const VopsMatrix *matrix, VopsRect window);

/* The same along a route, which may have bends or a horizon. */
VopsShapes *vops_shapes_follow(const VopsShapes *shapes, const VopsRoute *route, VopsRect window);

/* Whether the matrix mirrors keypoints of which it is not known which are left and which right. */
gboolean vops_shapes_lack_flips(const VopsShapes *shapes, const VopsMatrix *matrix);
