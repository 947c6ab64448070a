/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An object's mask as polygons, for a format that holds nothing else. */
#pragma once

#include "model/rle.h"

/* Appends a polygon for each piece of the instance and for each hole in one, along the edges of the
 * pixels. The instance lies within the bounds. The origin is added to every point. */
void vops_layers_contours(const VopsLayers *layers, guint instance, VopsRect bounds,
                          VopsPoint origin, GPtrArray *polygons);
