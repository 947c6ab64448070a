/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From boxes with fractional edges to whole pixels and samples. */
#pragma once

#include <visionops/image.h>

#include "model/box.h"

/* The pixels whose centres lie in the box once it is multiplied by scale, cut to the bounds. */
VopsRect vops_box_pixels(const VopsBox *box, double scale, VopsRect bounds);

/* The samples of a subsampled plane that the pixels touch. */
VopsRect vops_rect_samples(VopsRect pixels, int subsampling_x, int subsampling_y);

/* Appends equal cells to an array of VopsBox, row by row. Each pixel lies in exactly one. */
void vops_boxes_add_grid(GArray *boxes, int columns, int rows, int width, int height);
