/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The polygon of one zone, as a property, a table's cell or a JSON value gives it. */
#pragma once

#include <visionops/matrix.h>

#include "util/json.h"

/* Each gives an array of VopsPoint, or NULL with an error that does not say where the polygon
 * stands. A polygon has at least three points, which do not all lie on one line. */

/* "x,y,x,y,x,y". Spaces and brackets may stand between the numbers too. */
GArray *vops_zone_polygon_parse(const char *text, GError **error);

/* A list of numbers, of pairs, or of objects with x and y. Or an object that has such a list as its
 * "polygon" or "points", which may also be one of labelme's polygons or rectangles. */
GArray *vops_zone_polygon_read_json(VopsJson *node, GError **error);

/* Whether the value is meant as a polygon, and not as a box. */
gboolean vops_zone_json_is_polygon(VopsJson *node);
