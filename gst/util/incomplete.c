#include "util/incomplete.h"

#define CUT_MESSAGE "VisionOpsInterrupted"

GstElement *gst_vops_pipeline_of(GstElement *element)
{
    GstObject *top = gst_object_ref(element);
    for (GstObject *parent; (parent = gst_object_get_parent(top)); top = parent)
        gst_object_unref(top);
    return GST_ELEMENT(top);
}

static void on_message(G_GNUC_UNUSED GstBus *bus, GstMessage *message, gpointer data)
{
    GstVopsIncomplete *incomplete = data;
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR ||
        gst_message_has_name(message, CUT_MESSAGE))
        g_atomic_int_set(&incomplete->has_happened, TRUE);
}

void gst_vops_incomplete_watch(GstVopsIncomplete *incomplete, GstElement *element)
{
    g_autoptr(GstElement) pipeline = gst_vops_pipeline_of(element);
    incomplete->bus = gst_element_get_bus(pipeline);
    if (!incomplete->bus)
        return;
    gst_bus_enable_sync_message_emission(incomplete->bus);
    /* The element, which holds the incomplete, is kept alive during each call. */
    GClosure *closure = g_cclosure_new(G_CALLBACK(on_message), incomplete, NULL);
    g_object_watch_closure(G_OBJECT(element), closure);
    g_signal_connect_closure(incomplete->bus, "sync-message", closure, FALSE);
}

void gst_vops_incomplete_unwatch(GstVopsIncomplete *incomplete)
{
    if (!incomplete->bus)
        return;
    g_signal_handlers_disconnect_by_data(incomplete->bus, incomplete);
    gst_bus_disable_sync_message_emission(incomplete->bus);
    gst_clear_object(&incomplete->bus);
}

gboolean gst_vops_incomplete_happened(GstVopsIncomplete *incomplete)
{
    return g_atomic_int_get(&incomplete->has_happened);
}

void gst_vops_incomplete_announce(GstElement *source)
{
    gst_element_post_message(
        source, gst_message_new_element(GST_OBJECT(source), gst_structure_new_empty(CUT_MESSAGE)));
}
