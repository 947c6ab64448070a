/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/navigation.h"

#include <math.h>

/* The pad's private pointer holds the last move, and the pad's lock guards it. */
static VopsMatrix last_move(GstPad *src)
{
    GST_OBJECT_LOCK(src);
    const VopsMatrix move = *(const VopsMatrix *)gst_pad_get_element_private(src);
    GST_OBJECT_UNLOCK(src);
    return move;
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
    const VopsMatrix move = last_move(src);
    VopsMatrix back;
    if (vops_matrix_invert(&move, &back) != VOPS_OK)
        return GST_PAD_PROBE_DROP;
    point = vops_matrix_apply(&back, point);
    /* A point on a perspective's horizon shows no point of the input. */
    if (!isfinite(point.x) || !isfinite(point.y))
        return GST_PAD_PROBE_DROP;
    GST_PAD_PROBE_INFO_DATA(info) = event = gst_event_make_writable(event);
    gst_structure_set(gst_event_writable_structure(event), "pointer_x", G_TYPE_DOUBLE, point.x,
                      "pointer_y", G_TYPE_DOUBLE, point.y, NULL);
    return GST_PAD_PROBE_OK;
}

void gst_vops_navigation_install(GstPad *src)
{
    VopsMatrix *move = g_new(VopsMatrix, 1);
    *move = vops_matrix_identity();
    gst_pad_set_element_private(src, move);
    gst_pad_add_probe(src, GST_PAD_PROBE_TYPE_EVENT_UPSTREAM, move_pointer, move, g_free);
}

void gst_vops_navigation_note(GstPad *src, const VopsMatrix *move)
{
    GST_OBJECT_LOCK(src);
    *(VopsMatrix *)gst_pad_get_element_private(src) = *move;
    GST_OBJECT_UNLOCK(src);
}
