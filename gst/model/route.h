/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The way from one frame's coordinates to another's: a matrix, and then any number of bends. A bend
 * goes through a grid, in either direction, and then through another matrix. Most routes have none.
 *
 * A route is a plain value that only borrows its grids and outlines. */
#pragma once

#include "model/convex.h"
#include "model/grid.h"

/* A route between two frames goes back through the bends of one, and on through the other's. */
#define VOPS_MOST_BENDS_TO_SOURCE 3
#define VOPS_MOST_BENDS (2 * VOPS_MOST_BENDS_TO_SOURCE)

typedef struct VopsBend {
    VopsGrid *grid;
    gboolean undoes;         /* it goes from the grid's output to its input */
    const VopsConvex *shown; /* the part of the grid's input that is not padding; may be NULL */
    VopsMatrix then;
} VopsBend;

typedef struct VopsBends {
    int count;
    VopsBend list[VOPS_MOST_BENDS];
} VopsBends;

typedef struct VopsRoute {
    VopsMatrix matrix;
    gboolean has_horizon; /* a point to which the matrix gives no positive w goes nowhere */
    VopsBends bends;
} VopsRoute;

/* Gives VOPS_NO_POINT for a point that goes nowhere. */
VopsPoint vops_route_apply(const VopsRoute *route, VopsPoint point);

/* Undoing a grid and going through an equal one cancel out. The result must fit. */
VopsRoute vops_route_then(const VopsRoute *first, const VopsRoute *second);
void vops_route_append(VopsRoute *route, VopsMatrix matrix);
void vops_route_prepend(VopsRoute *route, VopsMatrix matrix);

/* Fails if a matrix is singular. */
VopsStatus vops_route_invert(const VopsRoute *route, VopsRoute *inverse);

/* Undoing a turn leaves round-off where there should be zeros, which would hide from the fast paths
 * that a matrix only scales and shifts. This takes it out. */
void vops_route_tidy(VopsRoute *route);

/* The route with each grid taken for a stretch. It tells the scale, and whether it mirrors. */
VopsMatrix vops_route_roughly(const VopsRoute *route);

/* The polygon with corners added, so that its edges can curve. Corners that go nowhere are left
 * out. Gives an array of VopsPoint. */
GArray *vops_route_polygon(const VopsRoute *route, const VopsPoint *corners, guint count);

/* For a route with bends: the extent of the moved quadrangle, and that of its part in the window.
 */
void vops_route_extents(const VopsRoute *route, const VopsPoint corners[4], VopsRect window,
                        VopsExtent *whole, VopsExtent *shown);
