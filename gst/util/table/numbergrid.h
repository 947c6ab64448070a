/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A text file that is a rectangle of numbers: a table, or rows as a property or a program has them.
 */
#pragma once

#include "util/text.h"

/* An array of double, row by row. */
GArray *vops_number_grid_load(const char *path, const VopsTextOptions *options, int *columns,
                              int *rows, GError **error);
