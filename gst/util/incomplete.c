/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pipeline's own bus is the application's, whose sync handler may drop a message before anyone
 * else sees it. So messages are watched one step earlier, on the bus by which the pipeline's
 * children post to it. That bus has room for one handler, which only hands each message to the
 * pipeline. It is replaced, once and for good, by one that also counts. */
#include "util/incomplete.h"

#define CUT_MESSAGE "VisionOpsInterrupted"

/* The count of a pipeline's errors and cuts, which its children's bus owns. */
static G_DEFINE_QUARK(GstVopsMishaps, mishaps);

GstElement *gst_vops_pipeline_of(GstElement *element)
{
    GstObject *top = gst_object_ref(element);
    for (GstObject *parent; (parent = gst_object_get_parent(top)); top = parent)
        gst_object_unref(top);
    return GST_ELEMENT(top);
}

static int *mishaps_of(GstBus *bus)
{
    return g_object_get_qdata(G_OBJECT(bus), mishaps_quark());
}

static GstBusSyncReply count_and_hand_on(GstBus *bus, GstMessage *message, gpointer pipeline)
{
    if (GST_MESSAGE_TYPE(message) == GST_MESSAGE_ERROR ||
        gst_message_has_name(message, CUT_MESSAGE))
        g_atomic_int_inc(mishaps_of(bus));
    GST_BIN_GET_CLASS(pipeline)->handle_message(pipeline, message);
    return GST_BUS_DROP;
}

void gst_vops_incomplete_watch(GstVopsIncomplete *incomplete, GstElement *element)
{
    g_autoptr(GstElement) pipeline = gst_vops_pipeline_of(element);
    if (!GST_IS_BIN(pipeline))
        return;
    GstBus *bus = GST_BIN(pipeline)->child_bus;
    static GMutex lock;
    g_mutex_lock(&lock);
    if (!mishaps_of(bus)) {
        g_object_set_qdata_full(G_OBJECT(bus), mishaps_quark(), g_new0(int, 1), g_free);
        gst_bus_set_sync_handler(bus, count_and_hand_on, pipeline, NULL);
    }
    g_mutex_unlock(&lock);
    *incomplete = (GstVopsIncomplete){gst_object_ref(bus), g_atomic_int_get(mishaps_of(bus))};
}

void gst_vops_incomplete_unwatch(GstVopsIncomplete *incomplete)
{
    gst_clear_object(&incomplete->bus);
}

gboolean gst_vops_incomplete_happened(const GstVopsIncomplete *incomplete)
{
    return incomplete->bus && g_atomic_int_get(mishaps_of(incomplete->bus)) != incomplete->earlier;
}

void gst_vops_incomplete_announce(GstElement *source)
{
    gst_element_post_message(
        source, gst_message_new_element(GST_OBJECT(source), gst_structure_new_empty(CUT_MESSAGE)));
}
