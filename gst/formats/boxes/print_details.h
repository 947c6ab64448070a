/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An object's shapes and other fields as JSON, for COCO and JSON Lines. details_json.h reads them.
 * Each function appends members to an object, with a comma before each. */
#pragma once

#include "formats/boxes/loggedframe.h"

/* Prints the fields if they have that format, except those in a list that ends with NULL. */
void vops_print_json_fields(GString *out, const VopsFields *fields, VopsFieldFormat format,
                            const char *const *except);

void vops_print_json_keypoints(GString *out, const GArray *keypoints);

/* As Ultralytics does: "poly" with the corners, and "rbox" with the centre, size and angle. */
void vops_print_json_corners(GString *out, const VopsPoint corners[4]);

/* Prints "segmentation" if the object has polygons or a mask, and gives its area; otherwise gives
 * NaN. An object with both gets what is preferred. */
double vops_print_json_outline(GString *out, const VopsLoggedFrame *frame, guint index,
                               gboolean prefers_polygons);

/* The members of a COCO category, as far as the skeleton has them. */
void vops_print_json_skeleton(GString *out, const VopsSkeleton *skeleton);
