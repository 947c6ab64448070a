/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "formats/boxes/print_details.h"

#include "formats/boxes/print.h"
#include "model/polygon.h"

void vops_print_json_fields(GString *out, const VopsFields *fields, VopsFieldFormat format,
                            const char *const *except)
{
    for (VopsField field = {0}; fields->format == format && vops_fields_next(fields, &field);) {
        if (except && g_strv_contains(except, field.name))
            continue;
        vops_print_string_after(out, ",", field.name);
        g_string_append(g_string_append_c(out, ':'), field.value);
    }
}

static void print_pixels(GString *out, const char *before, double value)
{
    vops_print_fixed(g_string_append(out, before), value, VOPS_PIXEL_DECIMALS, "0");
}

static void print_points(GString *out, const VopsPoint *points, guint count)
{
    g_string_append_c(out, '[');
    for (guint i = 0; i < count; i++) {
        print_pixels(out, i > 0 ? "," : "", points[i].x);
        print_pixels(out, ",", points[i].y);
    }
    g_string_append_c(out, ']');
}

void vops_print_json_keypoints(GString *out, const GArray *keypoints)
{
    g_string_append(out, ",\"keypoints\":[");
    for (guint i = 0; i < keypoints->len; i++) {
        const VopsKeypoint *point = &g_array_index(keypoints, VopsKeypoint, i);
        print_pixels(out, i > 0 ? "," : "", point->x);
        print_pixels(out, ",", point->y);
        vops_print_fixed_after(out, ",", point->visibility, VOPS_CONFIDENCE_DECIMALS);
    }
    g_string_append_c(out, ']');
}

void vops_print_json_corners(GString *out, const VopsPoint corners[4])
{
    print_points(g_string_append(out, ",\"poly\":"), corners, 4);
    const VopsTurnedBox box = vops_turned_box_around(corners);
    print_pixels(out, ",\"rbox\":[", box.centre.x);
    print_pixels(out, ",", box.centre.y);
    print_pixels(out, ",", box.width);
    print_pixels(out, ",", box.height);
    vops_print_fixed(g_string_append_c(out, ','), box.radians, VOPS_CONFIDENCE_DECIMALS, "0");
    g_string_append_c(out, ']');
}

static double print_polygons(GString *out, const GPtrArray *polygons)
{
    double area = 0;
    g_string_append(out, ",\"segmentation\":[");
    for (guint i = 0; i < polygons->len; i++) {
        const GArray *polygon = polygons->pdata[i];
        print_points(g_string_append(out, i > 0 ? "," : ""), (const VopsPoint *)polygon->data,
                     polygon->len);
        area += vops_polygon_area(polygon);
    }
    g_string_append_c(out, ']');
    return area;
}

static double print_mask(GString *out, const VopsLoggedFrame *frame, guint instance)
{
    const VopsLoggedMasks *masks = &frame->masks;
    const VopsRect bounds = vops_logged_bounds(masks, instance);
    const VopsRect picture = {-masks->window.x, -masks->window.y, frame->width, frame->height};
    g_autoptr(GArray) runs = vops_layers_trace(&masks->layers, instance, bounds, picture);
    vops_print_int_after(out, ",\"segmentation\":{\"size\":[", frame->height);
    vops_print_int_after(out, ",", frame->width);
    g_autofree char *counts = vops_runs_encode(runs);
    vops_print_string_after(out, "],\"counts\":", counts);
    g_string_append_c(out, '}');
    double area = 0;
    for (guint i = 1; i < runs->len; i += 2)
        area += g_array_index(runs, guint32, i);
    return area;
}

double vops_print_json_outline(GString *out, const VopsLoggedFrame *frame, guint index,
                               gboolean prefers_polygons)
{
    const GPtrArray *polygons = vops_logged_details(frame, index)->outline.polygons;
    const guint instance = frame->masks.bounds ? frame->boxes[index].instance : 0;
    /* pycocotools reads an empty mask, but fails on an empty list of polygons. */
    if (polygons && (!instance || (prefers_polygons && polygons->len > 0)))
        return print_polygons(out, polygons);
    return instance ? print_mask(out, frame, instance) : NAN;
}

void vops_print_json_skeleton(GString *out, const VopsSkeleton *skeleton)
{
    const GPtrArray *names = skeleton->names;
    const GArray *limbs = skeleton->limbs, *flips = skeleton->flips;
    for (guint i = 0; names && i < names->len; i++)
        vops_print_string_after(out, i > 0 ? "," : ",\"keypoints\":[", names->pdata[i]);
    g_string_append(out, names ? "]" : "");
    for (guint i = 0; limbs && i < limbs->len; i++) {
        const VopsLimb limb = g_array_index(limbs, VopsLimb, i);
        vops_print_int_after(out, i > 0 ? "],[" : ",\"skeleton\":[[", (gint64)limb.from + 1);
        vops_print_int_after(out, ",", (gint64)limb.to + 1);
    }
    g_string_append(out, limbs ? "]]" : "");
    for (guint i = 0; flips && i < flips->len; i++)
        vops_print_int_after(out, i > 0 ? "," : ",\"flip_idx\":[", g_array_index(flips, guint, i));
    g_string_append(out, flips ? "]" : "");
}
