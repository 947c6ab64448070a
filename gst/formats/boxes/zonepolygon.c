/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "formats/boxes/zonepolygon.h"

#include "formats/boxes/fields.h"
#include "util/error.h"
#include "util/parsenumbers.h"

#define FAIL(error, ...) GST_VOPS_FAIL(error, LIBRARY, SETTINGS, __VA_ARGS__)

/* Further out, round-off would move an edge where it crosses the frame. */
static const double farthest = 1e9;

static gboolean lie_on_one_line(const VopsPoint *points, guint count)
{
    VopsPoint along = {0, 0};
    for (guint i = 1; i < count; i++) {
        const VopsPoint step = {points[i].x - points[0].x, points[i].y - points[0].y};
        const double left = along.x * step.y, right = along.y * step.x;
        if (fabs(left - right) > 1e-12 * (fabs(left) + fabs(right)))
            return FALSE;
        if (along.x == 0 && along.y == 0)
            along = step;
    }
    return TRUE;
}

static gboolean check_numbers(const GArray *numbers, GError **error)
{
    if (numbers->len % 2 != 0)
        return FAIL(error, "the polygon has %u numbers, but each point needs an x and a y",
                    numbers->len);
    if (numbers->len < 6)
        return FAIL(error, "a polygon needs at least 3 points, but this one has %u",
                    numbers->len / 2);
    for (guint i = 0; i < numbers->len; i++)
        if (!(fabs(g_array_index(numbers, double, i)) <= farthest))
            return FAIL(error, "the polygon's coordinate %g is past the limit of %g",
                        g_array_index(numbers, double, i), farthest);
    return !lie_on_one_line((const VopsPoint *)numbers->data, numbers->len / 2) ||
           FAIL(error, "all points of the polygon lie on one line, so it has no area");
}

static GArray *to_points(const GArray *numbers, GError **error)
{
    if (!check_numbers(numbers, error))
        return NULL;
    return g_array_append_vals(g_array_new(FALSE, FALSE, sizeof(VopsPoint)), numbers->data,
                               numbers->len / 2);
}

GArray *vops_zone_polygon_parse(const char *text, GError **error)
{
    /* Python prints a list of points as [(1, 2), (3, 4)]. */
    g_autofree char *bare = g_strdelimit(g_strdup(text), "[]()", ' ');
    g_autoptr(GArray) numbers = vops_numbers_parse(bare, error);
    return numbers ? to_points(numbers, error) : NULL;
}

static gboolean read_number(const VopsJson *node, GArray *numbers)
{
    double number;
    return vops_json_number(node, &number) && g_array_append_val(numbers, number);
}

static gboolean read_point(VopsJson *node, GArray *numbers)
{
    /* OpenCV's contours have each point in a list of its own. */
    if (vops_json_length(node) == 1)
        node = vops_json_item(node, 0);
    if (vops_json_length(node) == 2)
        return read_number(vops_json_item(node, 0), numbers) &&
               read_number(vops_json_item(node, 1), numbers);
    return read_number(vops_json_member(node, "x"), numbers) &&
           read_number(vops_json_member(node, "y"), numbers);
}

static gboolean read_numbers(VopsJson *list, GArray *numbers, GError **error)
{
    const gboolean is_flat = vops_json_number(vops_json_item(list, 0), &(double){0});
    gboolean is_read = vops_json_array(list) != NULL;
    for (guint i = 0; is_read && i < vops_json_length(list); i++)
        is_read = (is_flat ? read_number(vops_json_item(list, i), numbers)
                           : read_point(vops_json_item(list, i), numbers));
    return is_read || FAIL(error, "a polygon must be a list of points, such as "
                                  "[[0, 0], [40, 0], [20, 30]] or [0, 0, 40, 0, 20, 30]");
}

/* labelme gives a rectangle by two opposite corners. */
static gboolean follow_shape_type(const char *type, GArray *numbers, GError **error)
{
    if (!type || g_str_equal(type, "polygon"))
        return TRUE;
    if (!g_str_equal(type, "rectangle"))
        return FAIL(error, "a zone must be a polygon or a rectangle, but this is a \"%.60s\"",
                    type);
    if (numbers->len == 4) {
        const VopsPoint *ends = (const VopsPoint *)numbers->data, a = ends[0], b = ends[1];
        g_array_append_vals(g_array_set_size(numbers, 2), (double[]){b.x, a.y, b.x, b.y, a.x, b.y},
                            6);
    }
    return TRUE;
}

GArray *vops_zone_polygon_read_json(VopsJson *node, GError **error)
{
    VopsJson *list = vops_json_member(node, "polygon");
    if (!list)
        list = vops_json_keys(node) ? vops_json_member(node, "points") : node;
    g_autoptr(GArray) numbers = g_array_new(FALSE, FALSE, sizeof(double));
    if (!read_numbers(list, numbers, error) ||
        !follow_shape_type(vops_json_string(vops_json_member(node, "shape_type")), numbers, error))
        return NULL;
    return to_points(numbers, error);
}

/* Six numbers could be a triangle, or a box with a confidence and a class, so a bare list must hold
 * points. Beside a box, "points" may be its keypoints. */
gboolean vops_zone_json_is_polygon(VopsJson *node)
{
    VopsJson *first = vops_json_item(node, 0);
    VopsBox box;
    VopsBoxFormat format;
    return vops_json_array(first) || vops_json_keys(first) || vops_json_member(node, "polygon") ||
           (vops_json_member(node, "points") && !vops_box_read_json(node, &box, &format, NULL));
}
