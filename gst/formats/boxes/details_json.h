/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An object's shapes and other fields in JSON. COCO and regionlog's JSON Lines spell them alike. */
#pragma once

#include "formats/boxes/annotations.h"
#include "util/json.h"

/* Adds one member of the object to the fields. */
void vops_read_json_field(VopsJson *object, const char *name, VopsFieldFormat format,
                          VopsFields *fields);

/* Adds each member of the object to the fields, unless is_known accepts its name. */
void vops_read_json_fields(VopsJson *object, gboolean (*is_known)(const char *name),
                           VopsFieldFormat format, VopsFields *fields);

/* Reads COCO's polygons or run lengths; node may be NULL. A frame of unknown size takes that of the
 * run lengths. */
gboolean vops_read_json_outline(VopsJson *node, VopsAnnotated *frame, VopsDetails *details,
                                GError **error);

/* Reads triples of x, y and visibility, in one list or each in its own. They are pairs instead if
 * their number says so; expected is the number of keypoints, or 0 if that is not known. Gives FALSE
 * if the node is something else. */
gboolean vops_read_json_keypoints(VopsJson *node, guint expected, VopsDetails *details);

/* Reads an oriented box from the members that Ultralytics gives it: "poly", or else "rbox". Gives
 * FALSE if they hold something else. */
gboolean vops_read_json_corners(VopsJson *object, VopsDetails *details);

/* Reads the members of a COCO category: "keypoints", "skeleton", and YOLO's "flip_idx". A skeleton
 * that has been read stays as it is. */
void vops_read_json_skeleton(VopsJson *object, VopsSkeleton *skeleton);

gboolean vops_read_json_is_crowd(VopsJson *object);

/* Reads what `regionlog shapes=keep` adds to a box of JSON Lines. The box must have its label, and
 * the frame its size if the line gives one. Every other member becomes a field, unless is_known
 * accepts its name. The error does not say where the box stands. */
gboolean vops_read_jsonl_details(VopsAnnotations *annotations, VopsAnnotated *frame,
                                 VopsJson *object, gboolean (*is_known)(const char *name),
                                 VopsBox *box, VopsDetails *details, GError **error);
