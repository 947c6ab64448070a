/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finding the points of all the surfaces in an image of ids. */
#pragma once

#include <visionops/surface.h>

typedef struct VopsSurfacePoint {
    uint16_t at[3]; /* column, row and slice */
    uint16_t id;
} VopsSurfacePoint;

/* Zero is an empty list. */
typedef struct VopsSurfacePoints {
    VopsSurfacePoint *points; /* for free() */
    size_t count, room;
    int top_id;
} VopsSurfacePoints;

/* Fills an empty list, in the order of the ids. The image is resolved. Gives false if there is not
 * enough memory. */
bool vops_surface_find_points(VopsSurfacePoints *list, const VopsImage *ids, VopsSurfaceKind kind);
