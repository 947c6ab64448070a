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
    GstVopsInterruption *interruption = data;
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR ||
        gst_message_has_name(message, CUT_MESSAGE))
        g_atomic_int_set(&interruption->has_happened, TRUE);
}

void gst_vops_interruption_watch(GstVopsInterruption *interruption, GstElement *element)
{
    g_autoptr(GstElement) pipeline = gst_vops_pipeline_of(element);
    interruption->bus = gst_element_get_bus(pipeline);
    if (!interruption->bus)
        return;
    gst_bus_enable_sync_message_emission(interruption->bus);
    /* The element, which holds the interruption, is kept alive during each call. */
    GClosure *closure = g_cclosure_new(G_CALLBACK(on_message), interruption, NULL);
    g_object_watch_closure(G_OBJECT(element), closure);
    g_signal_connect_closure(interruption->bus, "sync-message", closure, FALSE);
}

void gst_vops_interruption_unwatch(GstVopsInterruption *interruption)
{
    if (!interruption->bus)
        return;
    g_signal_handlers_disconnect_by_data(interruption->bus, interruption);
    gst_bus_disable_sync_message_emission(interruption->bus);
    gst_clear_object(&interruption->bus);
}

gboolean gst_vops_interruption_happened(GstVopsInterruption *interruption)
{
    return g_atomic_int_get(&interruption->has_happened);
}

void gst_vops_interruption_announce(GstElement *source)
{
    gst_element_post_message(
        source, gst_message_new_element(GST_OBJECT(source), gst_structure_new_empty(CUT_MESSAGE)));
}
