/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Boundary IoU: the IoU of the bands along the inside of each class's outline. */
#pragma once

#include <glib.h>
#include <visionops/image.h>

/* Adds a frame, all of whose counted ids are below classes, to totals (VopsClassCount by id). The
 * bands' width is ratio times the diagonal. scratch grows as needed. */
void vops_boundary_add(GArray *totals, const VopsImage *truth, const VopsImage *pred, int classes,
                       int ignore_index, double ratio, GByteArray *scratch);
