/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The geometry of polygons and oriented boxes. A polygon is an array of VopsPoint. */
#pragma once

#include <visionops/image.h>
#include <visionops/matrix.h>

#include "model/route.h"

double vops_polygon_area(const GArray *polygon);

/* Appends what the matrix takes into the window to an array of polygons. That is one polygon or
 * none, or two if it crosses a perspective's horizon. Where the window cuts a polygon into pieces,
 * they stay joined along the window's edge. */
void vops_polygon_move(const VopsPoint *points, guint count, const VopsMatrix *matrix,
                       VopsRect window, GPtrArray *moved);

/* The same for a route. Its bends add corners, and nothing is left of what lies past its horizon.
 */
void vops_polygon_follow(const VopsPoint *points, guint count, const VopsRoute *route,
                         VopsRect window, GPtrArray *moved);

/* Makes one polygon of several, with a bridge of no width where each is nearest to the rest. */
GArray *vops_polygons_join(const GPtrArray *polygons);

/* A rectangle that is turned about its centre. */
typedef struct VopsTurnedBox {
    VopsPoint centre;
    double width, height;
    double radians; /* clockwise on the screen, from 0 up to a full turn */
} VopsTurnedBox;

/* The least rectangle around the corners whose width runs from the first one to the second. */
VopsTurnedBox vops_turned_box_around(const VopsPoint corners[4]);

/* Moves the sides of an oriented box inwards, until each touches the part that is in the window.
 * Corners may still lie outside. Gives FALSE if no part is in the window. */
gboolean vops_corners_trim(VopsPoint corners[4], VopsRect window);
