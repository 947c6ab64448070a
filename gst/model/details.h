/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What is known of an object besides its box: its shapes, and the fields that we do not understand.
 * The shapes have the same units as the box. */
#pragma once

#include <visionops/matrix.h>

#include "model/fields.h"
#include "model/rle.h"

/* COCO's values for a keypoint's visibility. A model gives a confidence in their place. */
enum {
    VOPS_KEYPOINT_ABSENT = 0, /* it has no position */
    VOPS_KEYPOINT_HIDDEN = 1,
    VOPS_KEYPOINT_VISIBLE = 2, /* also for files that say nothing of visibility */
};

typedef struct VopsKeypoint {
    double x, y, visibility;
} VopsKeypoint;

/* Zero is an object with nothing but its box. A reader fills one on the stack, for example:
 *
 *     g_auto(VopsDetails) details = {0};
 *     vops_details_add_polygon(&details, points, count);
 *     vops_details_enclose(&details, &box);
 *     vops_annotations_add(annotations, frame, box, VOPS_BOX_XYWH, &details, error); */
typedef struct VopsDetails {
    VopsOutline outline;
    GArray *keypoints;    /* of VopsKeypoint; may be NULL */
    gboolean is_oriented; /* the object has an oriented box, */
    VopsPoint corners[4]; /* whose corners follow one another around it */
    VopsFields fields;
} VopsDetails;

void vops_details_clear(VopsDetails *details);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VopsDetails, vops_details_clear)

gboolean vops_details_are_empty(const VopsDetails *details);

void vops_details_add_polygon(VopsDetails *details, const VopsPoint *points, guint count);
void vops_details_add_keypoint(VopsDetails *details, VopsKeypoint keypoint);
void vops_details_set_corners(VopsDetails *details, const VopsPoint corners[4]);

/* Makes the oriented box by turning an upright one about its centre, clockwise on the screen. */
void vops_details_set_turned_box(VopsDetails *details, const VopsBox *box, double degrees);

/* Gives the box the sides that just hold the oriented box, or else the outline, or else the
 * keypoints that are not absent. With none of these the box stays as it is. */
void vops_details_enclose(const VopsDetails *details, VopsBox *box);

/* A data set may have millions of objects, so it keeps their details packed. Nothing is rounded,
 * and most numbers take fewer bytes than they do as text. Free the result with g_free. */
guint8 *vops_details_pack(const VopsDetails *details);
VopsDetails vops_details_unpack(const guint8 *packed);
