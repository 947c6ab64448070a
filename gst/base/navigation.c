/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/navigation.h"

#include <math.h>

#include "meta/movebox.h"

static void hold_grids(const VopsRoute *route)
{
    for (int i = 0; i < route->bends.count; i++)
        vops_grid_ref(route->bends.list[i].grid);
}

static void release_grids(const VopsRoute *route)
{
    for (int i = 0; i < route->bends.count; i++)
        vops_grid_unref(route->bends.list[i].grid);
}

/* The pad's private pointer holds the last route, and the pad's lock guards it. */
static VopsPoint move_back(GstPad *src, VopsPoint point)
{
    GST_OBJECT_LOCK(src);
    const VopsRoute route = *(const VopsRoute *)gst_pad_get_element_private(src);
    hold_grids(&route);
    GST_OBJECT_UNLOCK(src);
    VopsRoute back;
    point = vops_route_invert(&route, &back) == VOPS_OK ? vops_route_apply(&back, point)
                                                        : VOPS_NO_POINT;
    release_grids(&route);
    return point;
}

/* This reads the fields itself, because gst_navigation_event_get_coordinates passes over the
 * events of a scroll wheel. */
static GstPadProbeReturn move_pointer(GstPad *src, GstPadProbeInfo *info,
                                      G_GNUC_UNUSED gpointer data)
{
    GstEvent *event = GST_PAD_PROBE_INFO_EVENT(info);
    VopsPoint point;
    if (GST_EVENT_TYPE(event) != GST_EVENT_NAVIGATION ||
        !gst_structure_get(gst_event_get_structure(event), "pointer_x", G_TYPE_DOUBLE, &point.x,
                           "pointer_y", G_TYPE_DOUBLE, &point.y, NULL))
        return GST_PAD_PROBE_OK;
    point = move_back(src, point);
    /* A point on a perspective's horizon shows no point of the input. */
    if (!isfinite(point.x) || !isfinite(point.y))
        return GST_PAD_PROBE_DROP;
    GST_PAD_PROBE_INFO_DATA(info) = event = gst_event_make_writable(event);
    gst_structure_set(gst_event_writable_structure(event), "pointer_x", G_TYPE_DOUBLE, point.x,
                      "pointer_y", G_TYPE_DOUBLE, point.y, NULL);
    return GST_PAD_PROBE_OK;
}

static void free_route(gpointer route)
{
    release_grids(route);
    g_free(route);
}

void gst_vops_navigation_install(GstPad *src)
{
    VopsRoute *route = g_new0(VopsRoute, 1);
    route->matrix = vops_matrix_identity();
    gst_pad_set_element_private(src, route);
    gst_pad_add_probe(src, GST_PAD_PROBE_TYPE_EVENT_UPSTREAM, move_pointer, route, free_route);
}

static void note_route(GstPad *src, VopsRoute route)
{
    /* The outlines are only borrowed, and a pointer needs none. */
    for (int i = 0; i < route.bends.count; i++)
        route.bends.list[i].shown = NULL;
    hold_grids(&route);
    GST_OBJECT_LOCK(src);
    VopsRoute *last = gst_pad_get_element_private(src);
    release_grids(last);
    *last = route;
    GST_OBJECT_UNLOCK(src);
}

void gst_vops_navigation_note(GstPad *src, const VopsMatrix *move)
{
    note_route(src, (VopsRoute){*move});
}

void gst_vops_navigation_note_move(GstPad *src, const GstVopsMove *move)
{
    note_route(src, gst_vops_move_route(move));
}
