/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A route with bends, written out for every pixel of an image as vops_remap_run takes it. */
#pragma once

#include "model/route.h"

typedef struct VopsRouteMap {
    VopsImage image; /* a pixel that leads nowhere has VOPS_GRID_FAR_OUTSIDE */
    /* Both speak of the pixels inside the outline at the start. The second passes over those that
     * only show the padding around a grid's input. */
    gboolean reaches_all, reaches_picture;
    GBytes *samples;
} VopsRouteMap;

/* The route leads from the image to the one that is sampled. A pixel leads nowhere if it lies
 * outside the outline at the start, if it ends outside the one at the end, or if it meets padding
 * on the way. Either outline may be NULL. The route's grids keep the last few maps, so asking again
 * for the same one costs nothing. */
VopsRouteMap *vops_route_map_get(const VopsRoute *route, int width, int height,
                                 const VopsConvex *start, const VopsConvex *end);
void vops_route_map_unref(VopsRouteMap *map);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VopsRouteMap, vops_route_map_unref)

/* Sets the ids of the pixels that lead nowhere. The image is resolved, and has the map's size. */
void vops_route_map_fill_unreached(const VopsRouteMap *map, const VopsImage *ids, guint id);
