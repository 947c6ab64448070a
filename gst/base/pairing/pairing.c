/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pairing class's pads, events, queries and life cycle. The pairing itself is in steps.c. */
#include "base/pairing/onethread.h"
#include "base/pairing/private.h"
#include "base/pairing/unlinkedpads.h"
#include "base/tensorinput.h"

enum {
    DEFAULT_MAX_QUEUED = 120,
};

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE(GstVopsPairing, gst_vops_pairing, GST_TYPE_AGGREGATOR)

#define PARENT GST_AGGREGATOR_CLASS(gst_vops_pairing_parent_class)

const GEnumValue gst_vops_pairings[] = {
    {GST_VOPS_BY_AUTO,
     "Pair by name if both streams have names, or else by time if both have timestamps, or else by "
     "order.",
     "auto"},
    {GST_VOPS_BY_NAME,
     "Pair frames that have the same name. The names must arrive in natural order, with 2 before "
     "10.",
     "name"},
    {GST_VOPS_BY_TIME, "Pair frames that have the same running time.", "time"},
    {GST_VOPS_BY_ORDER,
     "Pair the first frame with the first, the second with the second, and so on.", "order"},
    {0},
};

GstVopsPairingPrivate *gst_vops_pairing_private(gpointer self)
{
    return gst_vops_pairing_get_instance_private(self);
}

/* Events and queries. */

static gboolean sink_event(GstAggregator *aggregator, GstAggregatorPad *pad, GstEvent *event)
{
    GstVopsPadQueue *queues = private_of(aggregator)->queues;
    gst_vops_pad_queue_note_event(&queues[pad == queues[OTHER].pad], event);
    const GstEventType type = GST_EVENT_TYPE(event);
    if (pad == queues[LEAD].pad && (type == GST_EVENT_FLUSH_START || type == GST_EVENT_FLUSH_STOP))
        gst_vops_side_stream_follow_flush(&private_of(aggregator)->side_stream, event);
    return PARENT->sink_event(aggregator, pad, event);
}

static gboolean sink_query(GstAggregator *aggregator, GstAggregatorPad *pad, GstQuery *query)
{
    const gboolean is_about_caps =
        GST_QUERY_TYPE(query) == GST_QUERY_CAPS || GST_QUERY_TYPE(query) == GST_QUERY_ACCEPT_CAPS;
    if (!is_about_caps)
        return GST_QUERY_TYPE(query) != GST_QUERY_ALLOCATION &&
               PARENT->sink_query(aggregator, pad, query);
    const gboolean is_proxied =
        class_of(aggregator)->proxies_caps && pad == private_of(aggregator)->queues[LEAD].pad;
    g_autoptr(GstCaps) all = gst_pad_get_pad_template_caps(GST_PAD(pad));
    g_autoptr(GstCaps) caps =
        is_proxied ? gst_pad_peer_query_caps(aggregator->srcpad, all) : gst_caps_ref(all);
    GstCaps *asked;
    if (GST_QUERY_TYPE(query) == GST_QUERY_ACCEPT_CAPS) {
        gst_query_parse_accept_caps(query, &asked);
        gst_query_set_accept_caps_result(query, gst_caps_can_intersect(asked, caps));
        return TRUE;
    }
    gst_query_parse_caps(query, &asked);
    g_autoptr(GstCaps) common =
        asked ? gst_caps_intersect_full(asked, caps, GST_CAPS_INTERSECT_FIRST) : gst_caps_ref(caps);
    gst_query_set_caps_result(query, common);
    return TRUE;
}

static gboolean src_query(GstAggregator *aggregator, GstQuery *query)
{
    const gboolean is_answered = PARENT->src_query(aggregator, query);
    if (is_answered && GST_QUERY_TYPE(query) == GST_QUERY_LATENCY)
        gst_vops_latency_add_delay(&private_of(aggregator)->latency, query);
    return is_answered;
}

static gboolean src_event(GstAggregator *aggregator, GstEvent *event)
{
    if (GST_EVENT_TYPE(event) == GST_EVENT_SEEK)
        return gst_vops_pairing_seek(aggregator, event);
    /* Told that the sink is late, converters upstream would drop frames that are to be counted. */
    if (GST_EVENT_TYPE(event) != GST_EVENT_QOS)
        return PARENT->src_event(aggregator, event);
    gst_event_unref(event);
    return TRUE;
}

/* The caps are set with each frame. */
static gboolean negotiate(G_GNUC_UNUSED GstAggregator *aggregator)
{
    return TRUE;
}

static GstFlowReturn flush(GstAggregator *aggregator)
{
    gst_segment_init(&private_of(aggregator)->sent_segment, GST_FORMAT_UNDEFINED);
    private_of(aggregator)->has_finished = FALSE;
    return GST_FLOW_OK;
}

/* The optional third pad. */

gboolean gst_vops_pairing_has_side_stream(GstVopsPairing *self)
{
    return gst_vops_side_stream_is_linked(&private_of(self)->side_stream);
}

GstVopsFrame gst_vops_pairing_take_side_frame(GstVopsPairing *self, const GstVopsFrame *lead,
                                              const GstVopsFrame *other)
{
    Private *priv = private_of(self);
    if (!gst_vops_pairing_has_side_stream(self))
        return (GstVopsFrame){0};
    return gst_vops_side_stream_take(&priv->side_stream, &settings_of(self)->matching, lead, other,
                                     priv->queues[LEAD].is_live || priv->queues[OTHER].is_live);
}

static GstAggregatorPad *create_new_pad(GstAggregator *aggregator, GstPadTemplate *template,
                                        G_GNUC_UNUSED const char *name,
                                        G_GNUC_UNUSED const GstCaps *caps)
{
    return GST_PAD_TEMPLATE_PRESENCE(template) == GST_PAD_REQUEST
               ? gst_vops_side_stream_new_pad(&private_of(aggregator)->side_stream, template)
               : NULL;
}

static void release_pad(GstElement *element, GstPad *pad)
{
    gst_vops_side_stream_forget_pad(&private_of(element)->side_stream);
    GST_ELEMENT_CLASS(PARENT)->release_pad(element, pad);
}

/* Life cycle. */

static gboolean start(GstAggregator *aggregator)
{
    GstVopsPairing *self = GST_VOPS_PAIRING(aggregator);
    Private *priv = private_of(self);
    GST_OBJECT_LOCK(self);
    priv->unpaired[LEAD] = priv->unpaired[OTHER] = 0;
    GST_OBJECT_UNLOCK(self);
    priv->incomplete = (GstVopsIncomplete){0};
    priv->has_warned_of_unpaired = priv->has_warned_of_seek = priv->may_be_shifted = FALSE;
    priv->last_by = GST_VOPS_BY_AUTO;
    flush(aggregator);
    for (int side = LEAD; side <= OTHER; side++)
        gst_vops_pad_queue_reset(&priv->queues[side]);
    priv->is_started = class_of(self)->start(self);
    if (!priv->is_started)
        return FALSE;
    gst_vops_side_stream_start(&priv->side_stream, settings_of(self)->max_queued);
    gst_vops_incomplete_watch(&priv->incomplete, GST_ELEMENT(self));
    priv->link_check = gst_vops_unlinked_pads_watch(GST_ELEMENT(self));
    return TRUE;
}

static gboolean stop(GstAggregator *aggregator)
{
    GstVopsPairing *self = GST_VOPS_PAIRING(aggregator);
    Private *priv = private_of(self);
    if (!priv->is_started)
        return TRUE;
    priv->is_started = FALSE;
    for (int side = LEAD; side <= OTHER; side++) {
        gst_vops_pairing_abandon_queue(self, side);
        gst_vops_pad_queue_reset(&priv->queues[side]);
    }
    gst_vops_side_stream_close(&priv->side_stream);
    if (!priv->has_finished)
        gst_vops_pairing_sum_up_unpaired(self);
    if (class_of(self)->stop)
        class_of(self)->stop(self);
    gst_vops_incomplete_unwatch(&priv->incomplete);
    g_clear_pointer(&priv->link_check, gst_vops_unlinked_pads_unwatch);
    gst_clear_caps(&priv->sent_caps);
    return TRUE;
}

static void constructed(GObject *object)
{
    G_OBJECT_CLASS(gst_vops_pairing_parent_class)->constructed(object);
    for (int side = LEAD; side <= OTHER; side++) {
        const char *name = class_of(object)->pad_names[side];
        GstPad *pad = gst_pad_new_from_template(
            gst_element_class_get_pad_template(GST_ELEMENT_GET_CLASS(object), name), name);
        private_of(object)->queues[side].pad = GST_AGGREGATOR_PAD(pad);
        private_of(object)->queues[side].groups_crops = class_of(object)->gathers_crops;
        if (side == LEAD ? class_of(object)->lead_takes_ids : class_of(object)->other_takes_ids)
            gst_vops_tensor_input_install(pad, gst_vops_choose_ids);
        gst_element_add_pad(GST_ELEMENT(object), pad);
    }
    Private *priv = private_of(object);
    priv->latency = (GstVopsLatency){GST_AGGREGATOR(object), GST_PAD(priv->queues[LEAD].pad),
                                     GST_PAD(priv->queues[OTHER].pad),
                                     .awaits_other = !class_of(object)->pairs_late};
    gst_vops_latency_watch(&priv->latency);
    if (class_of(object)->gathers_crops)
        gst_vops_one_thread_watch(priv->latency.lead, priv->latency.other);
}

static void finalize(GObject *object)
{
    gst_vops_side_stream_clear(&private_of(object)->side_stream);
    G_OBJECT_CLASS(gst_vops_pairing_parent_class)->finalize(object);
}

static void add_template(gpointer element_class, const char *name, GstPadDirection direction,
                         GstPadPresence presence, const char *text)
{
    g_autoptr(GstCaps) caps = gst_caps_from_string(text);
    GST_MINI_OBJECT_FLAG_SET(caps, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
    gst_element_class_add_pad_template(
        element_class,
        gst_pad_template_new_with_gtype(name, direction, presence, caps, GST_TYPE_AGGREGATOR_PAD));
}

static const GEnumValue reactions[] = {
    {GST_VOPS_UNPAIRED_AUTO, "Stop with an error when pairing by name. Otherwise skip the frame.",
     "auto"},
    {GST_VOPS_UNPAIRED_ERROR, "Stop with an error.", "error"},
    {GST_VOPS_UNPAIRED_SKIP, "Skip the frame, count it and warn.", "skip"},
    {0},
};

#define FIELD(name) offsetof(GstVopsPairingSettings, name)

static const GstVopsProperty properties[] = {
    {"pairing", "How each frame finds its partner in the other stream.", GST_VOPS_ENUM,
     FIELD(matching.by), .values = gst_vops_pairings},
    {"tolerance",
     "How far the running times of two partners may differ, in nanoseconds. With 0, they must "
     "differ by less than half a frame of the faster stream.",
     GST_VOPS_UINT64, .offset = FIELD(matching.tolerance)},
    {"on-unpaired", "What to do with a frame that has no partner.", GST_VOPS_ENUM,
     FIELD(on_unpaired), .values = reactions},
    {"max-queued", "How many frames of a live stream may wait for their partners.", GST_VOPS_INT,
     FIELD(max_queued), .initial = DEFAULT_MAX_QUEUED, .low = 1, .high = G_MAXINT},
    {0},
};

void gst_vops_pairing_install(gpointer element_class, gsize base, const char *lead_name,
                              const char *lead_caps, const char *other_name, const char *other_caps,
                              const char *src_caps)
{
    GstVopsPairingClass *klass = element_class;
    klass->pad_names[LEAD] = lead_name;
    klass->pad_names[OTHER] = other_name;
    klass->settings_base = base;
    add_template(klass, lead_name, GST_PAD_SINK, GST_PAD_ALWAYS, lead_caps);
    add_template(klass, other_name, GST_PAD_SINK, GST_PAD_ALWAYS, other_caps);
    add_template(klass, "src", GST_PAD_SRC, GST_PAD_ALWAYS, src_caps);
    gst_vops_settings_install(klass, properties, base);
}

void gst_vops_pairing_install_side_pad(gpointer element_class, const char *name, const char *caps)
{
    add_template(element_class, name, GST_PAD_SINK, GST_PAD_REQUEST, caps);
}

static void gst_vops_pairing_class_init(GstVopsPairingClass *klass)
{
    G_OBJECT_CLASS(klass)->constructed = constructed;
    G_OBJECT_CLASS(klass)->finalize = finalize;
    GST_ELEMENT_CLASS(klass)->release_pad = release_pad;
    GstAggregatorClass *aggregator = GST_AGGREGATOR_CLASS(klass);
    aggregator->create_new_pad = create_new_pad;
    aggregator->start = start;
    aggregator->stop = stop;
    aggregator->flush = flush;
    aggregator->aggregate = gst_vops_pairing_aggregate;
    aggregator->get_next_time = gst_vops_pairing_next_time;
    aggregator->negotiate = negotiate;
    aggregator->sink_event = sink_event;
    aggregator->sink_query = sink_query;
    aggregator->src_event = src_event;
    aggregator->src_query = src_query;
}

static void gst_vops_pairing_init(GstVopsPairing *self)
{
    gst_vops_side_stream_init(&private_of(self)->side_stream, GST_AGGREGATOR(self));
}
