/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A TIFF past the limits on a frame, which is read piece by piece. The pieces depend only on the
 * map's size, so two maps of one size are cut alike whatever their tiles or strips are. */
#pragma once

#include "util/image/picture.h"

typedef struct VopsLargeMap VopsLargeMap;

/* Which piece a picture is, and of how large a map. */
typedef struct VopsMapPiece {
    int index, count; /* count is 0 for a picture that is whole */
    int map_width, map_height;
} VopsMapPiece;

/* Leaves *map NULL, with no error, if the file is anything but a TIFF past the limits. */
gboolean vops_large_map_open(VopsLargeMap **map, const char *path, GError **error);
void vops_large_map_free(VopsLargeMap *map);

/* Describes the next piece as a picture, which can be decoded while the map is open. */
VopsMapPiece vops_large_map_next(VopsLargeMap *map, VopsPicture *picture);
