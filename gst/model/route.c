/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "model/route.h"

enum {
    MOST_PIECES = 1024, /* that one edge is cut into */
    LATTICE = 8,        /* points across the inside of a quadrangle */
};

/* In pixels. A box's edges are followed more closely than a polygon's, whose corners are kept. */
static const double box_spacing = 1, polygon_spacing = 4;

VopsPoint vops_route_apply(const VopsRoute *route, VopsPoint point)
{
    const double *w = route->matrix.m[2];
    if (route->has_horizon && w[0] * point.x + w[1] * point.y + w[2] <= 0)
        return VOPS_NO_POINT;
    point = vops_matrix_apply(&route->matrix, point);
    for (int i = 0; i < route->bends.count; i++) {
        const VopsBend *bend = &route->bends.list[i];
        point =
            vops_matrix_apply(&bend->then, bend->undoes ? vops_grid_source_of(bend->grid, point)
                                                        : vops_grid_place_of(bend->grid, point));
    }
    return point;
}

void vops_route_append(VopsRoute *route, VopsMatrix matrix)
{
    VopsBends *bends = &route->bends;
    VopsMatrix *last = bends->count ? &bends->list[bends->count - 1].then : &route->matrix;
    *last = vops_matrix_then(*last, matrix);
}

void vops_route_prepend(VopsRoute *route, VopsMatrix matrix)
{
    route->matrix = vops_matrix_then(matrix, route->matrix);
}

/* The limit is far below a pixel in the largest frame. */
static VopsMatrix without_round_off(VopsMatrix matrix)
{
    for (int i = 0; i < 9; i++) {
        double *entry = &matrix.m[i / 3][i % 3];
        const double limit = i == 2 || i == 5 ? 1e-9 : i == 6 || i == 7 ? 1e-17 : 1e-13;
        if (fabs(*entry - round(*entry)) < limit)
            *entry = round(*entry);
    }
    return matrix;
}

void vops_route_tidy(VopsRoute *route)
{
    route->matrix = without_round_off(route->matrix);
    for (int i = 0; i < route->bends.count; i++)
        route->bends.list[i].then = without_round_off(route->bends.list[i].then);
}

static gboolean cancel_out(const VopsBend *first, const VopsBend *second)
{
    const VopsMatrix between = without_round_off(first->then);
    return first->undoes && !second->undoes && vops_matrix_is_identity(&between) &&
           vops_grid_equal(first->grid, second->grid);
}

VopsRoute vops_route_then(const VopsRoute *first, const VopsRoute *second)
{
    VopsRoute route = *first;
    VopsBends *bends = &route.bends;
    vops_route_append(&route, second->matrix);
    for (int i = 0; i < second->bends.count; i++) {
        const VopsBend *bend = &second->bends.list[i];
        if (bends->count > 0 && cancel_out(&bends->list[bends->count - 1], bend)) {
            bends->count--;
            vops_route_append(&route, bend->then);
        } else {
            g_assert(bends->count < VOPS_MOST_BENDS);
            bends->list[bends->count++] = *bend;
        }
    }
    return route;
}

VopsStatus vops_route_invert(const VopsRoute *route, VopsRoute *inverse)
{
    const int count = route->bends.count;
    *inverse = (VopsRoute){.has_horizon = route->has_horizon && count == 0, .bends.count = count};
    VopsMatrix *next = &inverse->matrix;
    for (int i = 0; i < count; i++) {
        const VopsBend *bend = &route->bends.list[count - 1 - i];
        const VopsStatus status = vops_matrix_invert(&bend->then, next);
        if (status != VOPS_OK)
            return status;
        inverse->bends.list[i] = (VopsBend){bend->grid, !bend->undoes, bend->shown};
        next = &inverse->bends.list[i].then;
    }
    return vops_matrix_invert(&route->matrix, next);
}

VopsMatrix vops_route_roughly(const VopsRoute *route)
{
    VopsMatrix matrix = route->matrix;
    for (int i = 0; i < route->bends.count; i++) {
        const VopsBend *bend = &route->bends.list[i];
        const VopsGrid *grid = bend->grid;
        const double across = (grid->mirrors ? -1.0 : 1.0) * grid->width / grid->in_width;
        const double down = (double)grid->height / grid->in_height;
        matrix = vops_matrix_then(matrix, bend->undoes ? vops_matrix_scale(1 / across, 1 / down)
                                                       : vops_matrix_scale(across, down));
        matrix = vops_matrix_then(matrix, bend->then);
    }
    return matrix;
}

static VopsPoint between(VopsPoint a, VopsPoint b, double share)
{
    return (VopsPoint){a.x + share * (b.x - a.x), a.y + share * (b.y - a.y)};
}

static void add_moved(GArray *points, const VopsRoute *route, VopsPoint point)
{
    point = vops_route_apply(route, point);
    if (isfinite(point.x + point.y))
        g_array_append_val(points, point);
}

static GArray *follow_edges(const VopsRoute *route, const VopsPoint *corners, guint count,
                            double spacing)
{
    GArray *points = g_array_new(FALSE, FALSE, sizeof(VopsPoint));
    for (guint i = 0; i < count; i++) {
        const VopsPoint from = corners[i], to = corners[(i + 1) % count];
        const double length = hypot(to.x - from.x, to.y - from.y);
        const int pieces = (int)fmin(fmax(ceil(length / spacing), 1), MOST_PIECES);
        for (int piece = 0; piece < pieces; piece++)
            add_moved(points, route, between(from, to, (double)piece / pieces));
    }
    return points;
}

GArray *vops_route_polygon(const VopsRoute *route, const VopsPoint *corners, guint count)
{
    return follow_edges(route, corners, count, polygon_spacing);
}

/* The grid, if the route does nothing but go through it. */
static VopsGrid *only_grid(const VopsRoute *route)
{
    const VopsBend *bend = &route->bends.list[0];
    return route->bends.count == 1 && !bend->undoes && vops_matrix_is_identity(&route->matrix) &&
                   vops_matrix_is_identity(&bend->then)
               ? bend->grid
               : NULL;
}

/* Gives FALSE unless the quadrangle is an upright box. */
static gboolean as_extent(const VopsPoint corners[4], VopsExtent *extent)
{
    *extent = (VopsExtent){corners[0].x, corners[0].y, corners[2].x, corners[2].y};
    return corners[1].x == extent->right && corners[1].y == extent->top &&
           corners[3].x == extent->left && corners[3].y == extent->bottom &&
           extent->left < extent->right && extent->top < extent->bottom;
}

void vops_route_extents(const VopsRoute *route, const VopsPoint corners[4], VopsRect window,
                        VopsExtent *whole, VopsExtent *shown)
{
    g_autoptr(GArray) points = follow_edges(route, corners, 4, box_spacing);
    /* A grid may fold or repeat the picture, so that the edges do not bound the inside. For a box
     * that goes straight through one, the grid's own pixels tell exactly what does. */
    VopsExtent box;
    VopsGrid *grid = as_extent(corners, &box) ? only_grid(route) : NULL;
    for (int row = 1; !grid && row <= LATTICE; row++) {
        const VopsPoint left = between(corners[0], corners[3], row / (LATTICE + 1.0));
        const VopsPoint right = between(corners[1], corners[2], row / (LATTICE + 1.0));
        for (int column = 1; column <= LATTICE; column++)
            add_moved(points, route, between(left, right, column / (LATTICE + 1.0)));
    }
    *whole = *shown = VOPS_NO_EXTENT;
    for (guint i = 0; i < points->len; i++) {
        const VopsPoint point = g_array_index(points, VopsPoint, i);
        const double x = CLAMP(point.x, window.x, (double)window.x + window.width);
        const double y = CLAMP(point.y, window.y, (double)window.y + window.height);
        vops_extent_include(whole, point.x, point.y);
        /* Points far outside are only extrapolated, and the pixels make up for them. */
        if (!grid || fabs(x - point.x) + fabs(y - point.y) < 2 * box_spacing)
            vops_extent_include(shown, x, y);
    }
    if (grid)
        vops_grid_include_pixels(grid, box, shown);
    if (shown->left <= shown->right) {
        vops_extent_include(whole, shown->left, shown->top);
        vops_extent_include(whole, shown->right, shown->bottom);
    }
}
