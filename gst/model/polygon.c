/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "model/polygon.h"

/* In square pixels: less than this is round-off. */
static const double negligible_area = 1e-9;

/* A point before the division by w. It also stands for a line, with the points whose product with
 * it is positive on its inner side. */
typedef struct Homogeneous {
    double x, y, w;
} Homogeneous;

double vops_polygon_area(const GArray *polygon)
{
    const VopsPoint *points = (const VopsPoint *)polygon->data;
    double twice = 0;
    for (guint i = 1; i + 1 < polygon->len; i++)
        twice += (points[i].x - points[0].x) * (points[i + 1].y - points[0].y) -
                 (points[i + 1].x - points[0].x) * (points[i].y - points[0].y);
    return fabs(twice) / 2;
}

static double product(Homogeneous a, Homogeneous b)
{
    return a.x * b.x + a.y * b.y + a.w * b.w;
}

/* One step of Sutherland and Hodgman's clipping. It takes the points, and says if any was cut. */
static GArray *cut_at_line(GArray *points, Homogeneous line, gboolean *was_cut)
{
    GArray *kept = g_array_sized_new(FALSE, FALSE, sizeof(Homogeneous), points->len);
    for (guint i = 0; i < points->len; i++) {
        const Homogeneous a = g_array_index(points, Homogeneous, i);
        const Homogeneous b = g_array_index(points, Homogeneous, (i + 1) % points->len);
        const double from = product(a, line), to = product(b, line);
        if (from >= 0)
            g_array_append_val(kept, a);
        else
            *was_cut = TRUE;
        if ((from > 0 && to < 0) || (from < 0 && to > 0)) {
            const double t = from / (from - to);
            const Homogeneous crossing = {a.x + t * (b.x - a.x), a.y + t * (b.y - a.y),
                                          a.w + t * (b.w - a.w)};
            g_array_append_val(kept, crossing);
        }
    }
    g_array_unref(points);
    return kept;
}

/* The part on one side (1 or -1) of the horizon; NULL if nothing of it is in the window. */
static GArray *move_side(const VopsPoint *points, guint count, const VopsMatrix *matrix,
                         VopsRect window, double side)
{
    const double(*m)[3] = matrix->m;
    g_autoptr(GArray) part = g_array_sized_new(FALSE, FALSE, sizeof(Homogeneous), count);
    for (const VopsPoint *p = points; p != points + count; p++) {
        const Homogeneous moved = {side * (m[0][0] * p->x + m[0][1] * p->y + m[0][2]),
                                   side * (m[1][0] * p->x + m[1][1] * p->y + m[1][2]),
                                   side * (m[2][0] * p->x + m[2][1] * p->y + m[2][2])};
        g_array_append_val(part, moved);
    }
    const double left = window.x, top = window.y;
    const double right = left + window.width, bottom = top + window.height;
    const Homogeneous edges[] = {{1, 0, -left}, {-1, 0, right}, {0, 1, -top}, {0, -1, bottom}};
    gboolean was_cut = FALSE;
    for (gsize i = 0; i < G_N_ELEMENTS(edges); i++)
        part = cut_at_line(part, edges[i], &was_cut);

    g_autoptr(GArray) polygon = g_array_sized_new(FALSE, FALSE, sizeof(VopsPoint), part->len);
    for (guint i = 0; i < part->len; i++) {
        const Homogeneous p = g_array_index(part, Homogeneous, i);
        const VopsPoint point = {fmin(fmax(p.x / p.w, left), right),
                                 fmin(fmax(p.y / p.w, top), bottom)};
        g_array_append_val(polygon, point);
    }
    return !was_cut || vops_polygon_area(polygon) > negligible_area ? g_steal_pointer(&polygon)
                                                                    : NULL;
}

static void move_sides(const VopsPoint *points, guint count, const VopsMatrix *matrix,
                       gboolean has_horizon, VopsRect window, GPtrArray *moved)
{
    const gboolean has_one_side =
        has_horizon || (vops_matrix_is_affine(matrix) && matrix->m[2][2] > 0);
    for (int side = 1; count > 0 && side >= (has_one_side ? 1 : -1); side -= 2) {
        GArray *polygon = move_side(points, count, matrix, window, side);
        if (polygon)
            g_ptr_array_add(moved, polygon);
    }
}

void vops_polygon_move(const VopsPoint *points, guint count, const VopsMatrix *matrix,
                       VopsRect window, GPtrArray *moved)
{
    move_sides(points, count, matrix, FALSE, window, moved);
}

void vops_polygon_follow(const VopsPoint *points, guint count, const VopsRoute *route,
                         VopsRect window, GPtrArray *moved)
{
    if (route->bends.count == 0) {
        move_sides(points, count, &route->matrix, route->has_horizon, window, moved);
        return;
    }
    g_autoptr(GArray) bent = vops_route_polygon(route, points, count);
    const VopsMatrix identity = vops_matrix_identity();
    if (bent->len >= MIN(count, 3))
        vops_polygon_move((const VopsPoint *)bent->data, bent->len, &identity, window, moved);
}

/* Of long polygons only some corners are tried, since a mask may have thousands of pieces. */
static void find_nearest_pair(const GArray *first, const GArray *second, guint *in_first,
                              guint *in_second)
{
    const VopsPoint *a = (const VopsPoint *)first->data, *b = (const VopsPoint *)second->data;
    const guint most_tried = 500;
    double least = INFINITY;
    for (guint i = 0; i < first->len; i += first->len / most_tried + 1) {
        for (guint j = 0; j < second->len; j += second->len / most_tried + 1) {
            const double across = a[i].x - b[j].x, down = a[i].y - b[j].y;
            if (across * across + down * down < least) {
                least = across * across + down * down;
                *in_first = i;
                *in_second = j;
            }
        }
    }
}

GArray *vops_polygons_join(const GPtrArray *polygons)
{
    GArray *joined = g_array_new(FALSE, FALSE, sizeof(VopsPoint));
    for (guint i = 0; i < polygons->len; i++) {
        const GArray *next = polygons->pdata[i];
        if (joined->len == 0 || next->len == 0) {
            g_array_append_vals(joined, next->data, next->len);
            continue;
        }
        guint from = 0, to = 0;
        find_nearest_pair(joined, next, &from, &to);
        /* Over the bridge, once around the other polygon, and back. */
        g_autoptr(GArray) detour = g_array_new(FALSE, FALSE, sizeof(VopsPoint));
        g_array_append_vals(detour, &g_array_index(joined, VopsPoint, from), 1);
        g_array_append_vals(detour, &g_array_index(next, VopsPoint, to), next->len - to);
        g_array_append_vals(detour, next->data, to + 1);
        g_array_insert_vals(joined, from, detour->data, detour->len);
    }
    return joined;
}

VopsTurnedBox vops_turned_box_around(const VopsPoint corners[4])
{
    const VopsPoint *p = corners;
    const double angle =
        atan2(p[1].y - p[0].y + p[2].y - p[3].y, p[1].x - p[0].x + p[2].x - p[3].x);
    const double c = cos(angle), s = sin(angle);
    VopsExtent upright = VOPS_NO_EXTENT;
    for (int i = 0; i < 4; i++)
        vops_extent_include(&upright, c * p[i].x + s * p[i].y, c * p[i].y - s * p[i].x);
    const double x = (upright.left + upright.right) / 2, y = (upright.top + upright.bottom) / 2;
    return (VopsTurnedBox){{c * x - s * y, s * x + c * y},
                           upright.right - upright.left,
                           upright.bottom - upright.top,
                           fmod(angle + 2 * G_PI, 2 * G_PI)};
}

gboolean vops_corners_trim(VopsPoint corners[4], VopsRect window)
{
    gboolean is_inside = TRUE;
    for (int i = 0; i < 4; i++)
        is_inside &= corners[i].x >= window.x && corners[i].x <= window.x + window.width &&
                     corners[i].y >= window.y && corners[i].y <= window.y + window.height;
    if (is_inside)
        return TRUE;
    const VopsMatrix identity = vops_matrix_identity();
    g_autoptr(GArray) shown = move_side(corners, 4, &identity, window, 1);
    if (!shown)
        return FALSE;
    /* In these coordinates the box is the unit square. */
    const VopsPoint *p = corners;
    const VopsMatrix from_square = {{{p[1].x - p[0].x, p[3].x - p[0].x, p[0].x},
                                     {p[1].y - p[0].y, p[3].y - p[0].y, p[0].y},
                                     {0, 0, 1}}};
    VopsMatrix to_square;
    if (vops_matrix_invert(&from_square, &to_square) != VOPS_OK)
        return TRUE;
    VopsExtent part = VOPS_NO_EXTENT;
    for (guint i = 0; i < shown->len; i++) {
        const VopsPoint point = vops_matrix_apply(&to_square, g_array_index(shown, VopsPoint, i));
        vops_extent_include(&part, point.x, point.y);
    }
    for (int i = 0; i < 4; i++)
        corners[i] =
            vops_matrix_apply(&from_square, (VopsPoint){i == 1 || i == 2 ? part.right : part.left,
                                                        i >= 2 ? part.bottom : part.top});
    return TRUE;
}
