/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "model/perspective.h"

#include "model/route.h"
#include "util/error.h"

static double twice_area(VopsPoint a, VopsPoint b, VopsPoint c)
{
    return (b.x - a.x) * (c.y - a.y) - (c.x - a.x) * (b.y - a.y);
}

gboolean vops_quad_check(const VopsPoint points[4], GError **error)
{
    for (int i = 0; i < 4; i++) {
        const VopsPoint a = points[i], b = points[(i + 1) % 4], c = points[(i + 2) % 4];
        const double sides = hypot(b.x - a.x, b.y - a.y) * hypot(c.x - a.x, c.y - a.y);
        if (!(fabs(twice_area(a, b, c)) > 1e-9 * sides))
            return GST_VOPS_FAIL(error, LIBRARY, SETTINGS,
                                 "the points %g,%g and %g,%g and %g,%g lie on one line. Give the "
                                 "four corners of an area",
                                 a.x, a.y, b.x, b.y, c.x, c.y);
    }
    return TRUE;
}

/* The matrix that takes the three unit vectors, and then their sum, to the four points. */
static VopsMatrix basis_of(const VopsPoint points[4])
{
    VopsMatrix basis;
    for (int i = 0; i < 3; i++) {
        const double weight = twice_area(points[3], points[(i + 1) % 3], points[(i + 2) % 3]) /
                              twice_area(points[0], points[1], points[2]);
        basis.m[0][i] = weight * points[i].x;
        basis.m[1][i] = weight * points[i].y;
        basis.m[2][i] = weight;
    }
    return basis;
}

gboolean vops_perspective_between(const VopsPoint from[4], const VopsPoint to[4],
                                  VopsMatrix *matrix, GError **error)
{
    const VopsMatrix from_basis = basis_of(from), to_basis = basis_of(to);
    VopsRoute route = {0};
    if (!gst_vops_check(vops_matrix_invert(&from_basis, &route.matrix), error))
        return FALSE;
    /* The fourth point gets a w of 1, and each other one the ratio of its two weights. */
    for (int i = 0; i < 3; i++)
        if (from_basis.m[2][i] * to_basis.m[2][i] < 0)
            return GST_VOPS_FAIL(error, LIBRARY, SETTINGS,
                                 "the horizon would run between the points. List both sets in the "
                                 "same order, such as clockwise from the top left");
    vops_route_append(&route, to_basis);
    vops_route_tidy(&route);
    *matrix = route.matrix;
    return TRUE;
}
