/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A file that holds a rectangle of numbers in binary: a .npy array or a grey PNG. */
#pragma once

#include <glib.h>

/* Each gives an array of double, row by row, with the values as they are stored. A side past
 * max_side is an error, found before any large allocation. A .npy file may hold several rectangles,
 * in the shape (N, H, W) or (N, 1, H, W), and they then follow one another. */
GArray *vops_array_load_npy(const char *path, int max_side, int *columns, int *rows,
                            GError **error);
GArray *vops_array_load_png(const char *path, int max_side, int *columns, int *rows,
                            GError **error);
