/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The perspective that four pairs of points define. */
#pragma once

#include <glib.h>
#include <visionops/matrix.h>

/* Fails, naming the points, if three of them lie on one line. */
gboolean vops_quad_check(const VopsPoint points[4], GError **error);

/* Both sets must have passed that check. The matrix gives each of the first four a positive w. It
 * fails if that cannot be, because the horizon would run between them. */
gboolean vops_perspective_between(const VopsPoint from[4], const VopsPoint to[4],
                                  VopsMatrix *matrix, GError **error);
