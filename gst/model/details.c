/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "model/details.h"

void vops_details_clear(VopsDetails *details)
{
    g_clear_pointer(&details->outline.polygons, g_ptr_array_unref);
    g_clear_pointer(&details->outline.runs, g_array_unref);
    g_clear_pointer(&details->keypoints, g_array_unref);
    vops_fields_clear(&details->fields);
    details->is_oriented = FALSE;
}

gboolean vops_details_are_empty(const VopsDetails *details)
{
    return !vops_outline_exists(&details->outline) && !details->keypoints &&
           !details->is_oriented && details->fields.size == 0;
}

void vops_details_add_polygon(VopsDetails *details, const VopsPoint *points, guint count)
{
    if (!details->outline.polygons)
        details->outline.polygons = g_ptr_array_new_with_free_func((GDestroyNotify)g_array_unref);
    GArray *polygon = g_array_sized_new(FALSE, FALSE, sizeof(VopsPoint), count);
    g_ptr_array_add(details->outline.polygons, g_array_append_vals(polygon, points, count));
}

void vops_details_add_keypoint(VopsDetails *details, VopsKeypoint keypoint)
{
    if (!details->keypoints)
        details->keypoints = g_array_new(FALSE, FALSE, sizeof(VopsKeypoint));
    g_array_append_val(details->keypoints, keypoint);
}

void vops_details_set_corners(VopsDetails *details, const VopsPoint corners[4])
{
    details->is_oriented = TRUE;
    memcpy(details->corners, corners, sizeof details->corners);
}

void vops_details_set_turned_box(VopsDetails *details, const VopsBox *box, double degrees)
{
    /* Quarter turns are exact, so that whole coordinates stay whole. */
    const double turn = fmod(degrees, 360), radians = turn * G_PI / 180;
    const gboolean is_square = fmod(turn, 90) == 0;
    const double c = is_square ? round(cos(radians)) : cos(radians);
    const double s = is_square ? round(sin(radians)) : sin(radians);
    details->is_oriented = TRUE;
    for (int i = 0; i < 4; i++) {
        const double x = (i == 1 || i == 2 ? 0.5 : -0.5) * box->width;
        const double y = (i >= 2 ? 0.5 : -0.5) * box->height;
        details->corners[i] = (VopsPoint){box->x + box->width / 2 + c * x - s * y,
                                          box->y + box->height / 2 + s * x + c * y};
    }
}

void vops_details_enclose(const VopsDetails *details, VopsBox *box)
{
    VopsExtent extent = VOPS_NO_EXTENT;
    if (details->is_oriented) {
        for (int i = 0; i < 4; i++)
            vops_extent_include(&extent, details->corners[i].x, details->corners[i].y);
    } else if (vops_outline_exists(&details->outline)) {
        extent = vops_outline_extent(&details->outline);
    } else {
        for (guint i = 0; details->keypoints && i < details->keypoints->len; i++) {
            const VopsKeypoint *point = &g_array_index(details->keypoints, VopsKeypoint, i);
            if (point->visibility != VOPS_KEYPOINT_ABSENT)
                vops_extent_include(&extent, point->x, point->y);
        }
    }
    vops_box_set_extent(box, extent);
}
