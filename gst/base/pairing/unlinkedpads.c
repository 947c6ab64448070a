/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/pairing/unlinkedpads.h"

#include "util/error.h"
#include "util/incomplete.h"

/* An application may link its pads a moment after it has started the element. */
#define PATIENCE (3 * GST_SECOND)

static gboolean note_if_unlinked(G_GNUC_UNUSED GstElement *element, GstPad *pad, gpointer name)
{
    const gboolean is_optional =
        GST_PAD_TEMPLATE_PRESENCE(GST_PAD_PAD_TEMPLATE(pad)) == GST_PAD_REQUEST;
    if (!is_optional && !gst_pad_is_linked(pad) && !*(char **)name)
        *(char **)name = gst_pad_get_name(pad);
    return TRUE;
}

static char *find_unlinked(GstElement *element)
{
    char *name = NULL;
    gst_element_foreach_sink_pad(element, note_if_unlinked, &name);
    return name;
}

/* 0 for a match, as iterators want it. */
static int makes_pads_later(gconstpointer item, G_GNUC_UNUSED gconstpointer unused)
{
    const GList *link = gst_element_get_pad_template_list(g_value_get_object(item));
    while (link && GST_PAD_TEMPLATE_PRESENCE(link->data) != GST_PAD_SOMETIMES)
        link = link->next;
    return link == NULL;
}

static gboolean may_be_linked_later(GstElement *element)
{
    g_autoptr(GstElement) pipeline = gst_vops_pipeline_of(element);
    if (!GST_IS_BIN(pipeline))
        return TRUE;
    g_autoptr(GstIterator) elements = gst_bin_iterate_recurse(GST_BIN(pipeline));
    g_auto(GValue) found = G_VALUE_INIT;
    return gst_iterator_find_custom(elements, makes_pads_later, &found, NULL);
}

static gboolean on_time(G_GNUC_UNUSED GstClock *clock, G_GNUC_UNUSED GstClockTime time,
                        G_GNUC_UNUSED GstClockID id, gpointer element)
{
    g_autofree char *pad = find_unlinked(element);
    if (!pad)
        return TRUE;
    GError *error =
        g_error_new(GST_CORE_ERROR, GST_CORE_ERROR_PAD,
                    "nothing is linked to the pad %s, so no frame finds a partner", pad);
    if (may_be_linked_later(element))
        gst_vops_post_warning(element, error);
    else
        gst_vops_post_error(element, error);
    return TRUE;
}

GstClockID gst_vops_unlinked_pads_watch(GstElement *element)
{
    g_autofree char *pad = find_unlinked(element);
    if (!pad)
        return NULL;
    g_autoptr(GstClock) clock = gst_system_clock_obtain();
    GstClockID check = gst_clock_new_single_shot_id(clock, gst_clock_get_time(clock) + PATIENCE);
    gst_clock_id_wait_async(check, on_time, gst_object_ref(element), gst_object_unref);
    return check;
}

void gst_vops_unlinked_pads_unwatch(GstClockID check)
{
    gst_clock_id_unschedule(check);
    gst_clock_id_unref(check);
}
