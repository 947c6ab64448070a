/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From boxes with fractional edges to whole pixels and samples. */
#pragma once

#include <visionops/image.h>

#include "model/box.h"

/* The first pixel, from low to high, whose centre is at or past the edge. NaN gives low. */
int vops_first_pixel(double edge, int low, int high);

/* The same for the near edge of one of so many equal cells that share a length. */
int vops_cell_edge(int index, int cells, int length);

/* The pixels whose centres lie in the box once it is multiplied by scale, cut to the bounds. */
VopsRect vops_box_pixels(const VopsBox *box, double scale, VopsRect bounds);

/* Likewise, all the pixels of which the box covers any part. */
VopsRect vops_box_touched_pixels(const VopsBox *box, double scale, VopsRect bounds);

/* The samples of a subsampled plane that the pixels touch. */
VopsRect vops_rect_samples(VopsRect pixels, int subsampling_x, int subsampling_y);

/* Appends equal cells to an array of VopsBox, row by row. Each pixel lies in exactly one. */
void vops_boxes_add_grid(GArray *boxes, int columns, int rows, int width, int height);
