/* An object's shapes and other fields in JSON. COCO and regionlog's JSON Lines spell them alike. */
#pragma once

#include "formats/boxes/annotations.h"
#include "util/json.h"

/* Adds each member of the object to the fields, unless is_known accepts its name. */
void vops_read_json_fields(VopsJson *object, gboolean (*is_known)(const char *name),
                           VopsFieldFormat format, VopsFields *fields);

/* Reads COCO's polygons or run lengths; node may be NULL. A frame of unknown size takes that of the
 * run lengths. */
gboolean vops_read_json_outline(VopsJson *node, VopsAnnotated *frame, VopsDetails *details,
                                GError **error);

/* Reads what `regionlog shapes=keep` adds to a box of JSON Lines. The box must have its label, and
 * the frame its size if the line gives one. Every other member becomes a field, unless is_known
 * accepts its name. The error does not say where the box stands. */
gboolean vops_read_jsonl_details(VopsAnnotations *annotations, VopsAnnotated *frame,
                                 VopsJson *object, gboolean (*is_known)(const char *name),
                                 VopsBox *box, VopsDetails *details, GError **error);
