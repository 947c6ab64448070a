/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Shapes that labelling tools draw, as the polygons, keypoints and run lengths of an object. */
#pragma once

#include "formats/boxes/annotations.h"

/* Adds a polygon that follows the ellipse, which is turned clockwise on the screen. */
void vops_drawn_ellipse(VopsDetails *details, VopsPoint centre, VopsPoint radii, double degrees);

/* The place of a keypoint in the skeleton. A new name is added at the end. */
guint vops_drawn_keypoint_place(VopsSkeleton *skeleton, const char *name);

/* Any keypoints that are missing before that place become absent ones. */
void vops_drawn_set_keypoint(VopsDetails *details, guint place, VopsKeypoint keypoint);

/* Fails unless the frame has a size, within the limits, and the patch lies on it. Call it before
 * allocating the patch. */
gboolean vops_drawn_check_patch(const VopsAnnotated *frame, const double sides[4], VopsRect *patch,
                                GError **error);

/* Makes the outline from a patch of a mask, which has a byte for each pixel, row by row. */
void vops_drawn_mask(VopsDetails *details, const VopsAnnotated *frame, VopsRect patch,
                     const guint8 *pixels);
