/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "model/shapes.h"

#include "model/polygon.h"

/* In pixels: a keypoint on the picture's edge must not leave it by round-off. */
static const double negligible = 1e-7;

static void scale_points(VopsPoint *points, guint count, VopsPoint scale)
{
    for (guint i = 0; i < count; i++)
        points[i] = (VopsPoint){points[i].x * scale.x, points[i].y * scale.y};
}

static void scale_details(VopsDetails *details, VopsPoint scale)
{
    for (guint i = 0; details->outline.polygons && i < details->outline.polygons->len; i++) {
        const GArray *polygon = details->outline.polygons->pdata[i];
        scale_points((VopsPoint *)polygon->data, polygon->len, scale);
    }
    for (guint i = 0; details->keypoints && i < details->keypoints->len; i++) {
        g_array_index(details->keypoints, VopsKeypoint, i).x *= scale.x;
        g_array_index(details->keypoints, VopsKeypoint, i).y *= scale.y;
    }
    scale_points(details->corners, 4, scale);
}

/* Some tools write an empty polygon for an object that has only a box. */
static void drop_empty_polygons(VopsOutline *outline)
{
    for (guint i = outline->polygons ? outline->polygons->len : 0; i-- > 0;)
        if (((const GArray *)outline->polygons->pdata[i])->len == 0)
            g_ptr_array_remove_index(outline->polygons, i);
    if (outline->polygons && outline->polygons->len == 0)
        g_clear_pointer(&outline->polygons, g_ptr_array_unref);
}

VopsShapes *vops_shapes_new(VopsDetails *details, VopsPoint scale, VopsDataSetInfo *info,
                            GQuark label)
{
    static const VopsSkeleton no_skeleton;
    g_clear_pointer(&details->outline.runs, g_array_unref);
    drop_empty_polygons(&details->outline);
    if (vops_details_are_empty(details))
        return NULL;
    VopsShapes *shapes = g_atomic_rc_box_new(VopsShapes);
    *shapes = (VopsShapes){*details, info ? vops_data_set_info_skeleton(info, label) : &no_skeleton,
                           .info = info ? vops_data_set_info_ref(info) : NULL};
    *details = (VopsDetails){0};
    scale_details(&shapes->details, scale);
    return shapes;
}

VopsShapes *vops_shapes_ref(VopsShapes *shapes)
{
    return shapes ? g_atomic_rc_box_acquire(shapes) : NULL;
}

static void clear_shapes(gpointer data)
{
    VopsShapes *shapes = data;
    vops_details_clear(&shapes->details);
    g_clear_pointer(&shapes->info, vops_data_set_info_unref);
}

void vops_shapes_unref(VopsShapes *shapes)
{
    if (shapes)
        g_atomic_rc_box_release_full(shapes, clear_shapes);
}

/* A perspective mirrors one side of its horizon, so the answer depends on the keypoints' place. */
static gboolean mirrors(const VopsMatrix *matrix, const GArray *keypoints)
{
    const double(*m)[3] = matrix->m;
    const double determinant = m[0][0] * (m[1][1] * m[2][2] - m[1][2] * m[2][1]) -
                               m[0][1] * (m[1][0] * m[2][2] - m[1][2] * m[2][0]) +
                               m[0][2] * (m[1][0] * m[2][1] - m[1][1] * m[2][0]);
    for (guint i = 0; i < keypoints->len; i++) {
        const VopsKeypoint *point = &g_array_index(keypoints, VopsKeypoint, i);
        if (point->visibility != VOPS_KEYPOINT_ABSENT)
            return determinant * (m[2][0] * point->x + m[2][1] * point->y + m[2][2]) < 0;
    }
    return FALSE;
}

static gboolean has_flips(const VopsShapes *shapes)
{
    const GArray *flips = shapes->skeleton->flips;
    for (guint i = 0; flips && i < flips->len; i++)
        if (g_array_index(flips, guint, i) >= flips->len)
            return FALSE;
    return flips && flips->len == shapes->details.keypoints->len;
}

gboolean vops_shapes_lack_flips(const VopsShapes *shapes, const VopsMatrix *matrix)
{
    const GArray *keypoints = shapes ? shapes->details.keypoints : NULL;
    return keypoints && keypoints->len > 1 && mirrors(matrix, keypoints) && !has_flips(shapes);
}

/* Some tools note where an absent keypoint would be, and that place moves too. */
static VopsKeypoint move_keypoint(VopsKeypoint keypoint, const VopsRoute *route, VopsRect window)
{
    const VopsPoint to = vops_route_apply(route, (VopsPoint){keypoint.x, keypoint.y});
    const VopsPoint nearest = {fmin(fmax(to.x, window.x), (double)window.x + window.width),
                               fmin(fmax(to.y, window.y), (double)window.y + window.height)};
    const gboolean has_place =
        keypoint.visibility != VOPS_KEYPOINT_ABSENT || keypoint.x > 0 || keypoint.y > 0;
    return has_place && fabs(to.x - nearest.x) + fabs(to.y - nearest.y) < negligible
               ? (VopsKeypoint){nearest.x, nearest.y, keypoint.visibility}
               : (VopsKeypoint){.visibility = VOPS_KEYPOINT_ABSENT};
}

static void move_keypoints(const VopsShapes *shapes, const VopsRoute *route, VopsRect window,
                           VopsDetails *moved)
{
    const GArray *keypoints = shapes->details.keypoints;
    const VopsMatrix matrix = vops_route_roughly(route);
    const gboolean swaps = mirrors(&matrix, keypoints) && has_flips(shapes);
    for (guint i = 0; i < keypoints->len; i++) {
        const guint from = swaps ? g_array_index(shapes->skeleton->flips, guint, i) : i;
        vops_details_add_keypoint(
            moved, move_keypoint(g_array_index(keypoints, VopsKeypoint, from), route, window));
    }
}

static GPtrArray *move_polygons(const GPtrArray *polygons, const VopsRoute *route, VopsRect window)
{
    GPtrArray *moved = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    for (guint i = 0; i < polygons->len; i++) {
        const GArray *polygon = polygons->pdata[i];
        vops_polygon_follow((const VopsPoint *)polygon->data, polygon->len, route, window, moved);
    }
    return moved;
}

/* Gives FALSE for a box that reaches a perspective's horizon, since it then has no corners. */
static gboolean move_corners(const VopsPoint corners[4], const VopsRoute *route, VopsPoint moved[4])
{
    const double *row = route->matrix.m[2];
    double sides = 0;
    for (int i = 0; i < 4; i++) {
        moved[i] = vops_route_apply(route, corners[i]);
        if (isfinite(moved[i].x + moved[i].y))
            sides += copysign(1, row[0] * corners[i].x + row[1] * corners[i].y + row[2]);
    }
    return fabs(sides) == 4;
}

VopsShapes *vops_shapes_move(const VopsShapes *shapes, const VopsMatrix *matrix, VopsRect window)
{
    return vops_shapes_follow(shapes, &(VopsRoute){*matrix}, window);
}

VopsShapes *vops_shapes_follow(const VopsShapes *shapes, const VopsRoute *route, VopsRect window)
{
    if (!shapes)
        return NULL;
    const VopsDetails *from = &shapes->details;
    VopsShapes *moved = g_atomic_rc_box_new(VopsShapes);
    *moved = (VopsShapes){{.fields = vops_fields_copy(&from->fields)},
                          shapes->skeleton,
                          shapes->info ? vops_data_set_info_ref(shapes->info) : NULL,
                          .has_moved = TRUE};
    VopsDetails *to = &moved->details;
    if (from->outline.polygons)
        to->outline.polygons = move_polygons(from->outline.polygons, route, window);
    if (from->keypoints)
        move_keypoints(shapes, route, window, to);
    to->is_oriented = from->is_oriented && move_corners(from->corners, route, to->corners);
    return moved;
}
