/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A map of source positions in a .npy file of H x W x 2 numbers, as OpenCV's remap takes it. */
#pragma once

#include <glib.h>

typedef struct VopsPositionMap {
    int width, height;
    float positions[]; /* x and y for each pixel, row by row, and all finite */
} VopsPositionMap;

/* Gives a VopsPositionMap. */
GBytes *vops_position_map_load(const char *path, GError **error);
