/* Each call of aggregate takes one step: it pairs the two oldest frames, lets one of them go, or
 * sends on a lead frame that has waited long enough. get_next_time asks for the next call. */
#include "base/pairing/pairing.h"

#include "base/pairing/latency.h"
#include "base/pairing/padqueue.h"
#include "base/pairing/unlinkedpads.h"
#include "util/error.h"
#include "util/incomplete.h"

enum {
    LEAD = GST_VOPS_LEAD,
    OTHER = GST_VOPS_OTHER,
    DEFAULT_MAX_QUEUED = 120,
};

typedef struct {
    GstVopsPadQueue queues[2];
    GstVopsLatency latency;
    guint64 unpaired[2]; /* under the object's lock */
    GstVopsIncomplete incomplete;
    GstClockID link_check;
    gboolean is_started, has_finished;
    gboolean has_warned_of_unpaired, has_warned_of_seek;
    GstVopsMatchBy last_by; /* what auto last meant */
    GstCaps *sent_caps;
    GstSegment sent_segment;
} GstVopsPairingPrivate;
typedef GstVopsPairingPrivate Private;

G_DEFINE_ABSTRACT_TYPE_WITH_PRIVATE(GstVopsPairing, gst_vops_pairing, GST_TYPE_AGGREGATOR)

#define PARENT GST_AGGREGATOR_CLASS(gst_vops_pairing_parent_class)

static const GEnumValue pairings[] = {
    {GST_VOPS_BY_AUTO, "By name if both have names, else by time if both are timed", "auto"},
    {GST_VOPS_BY_NAME, "By name; the names must come in natural order", "name"},
    {GST_VOPS_BY_TIME, "By running time", "time"},
    {GST_VOPS_BY_ORDER, "The first with the first, and so on", "order"},
    {0},
};

static Private *private_of(gpointer self)
{
    return gst_vops_pairing_get_instance_private(self);
}

static GstVopsPairingClass *class_of(gpointer self)
{
    return GST_VOPS_PAIRING_GET_CLASS(self);
}

static const GstVopsPairingSettings *settings_of(gpointer self)
{
    return G_STRUCT_MEMBER_P(gst_vops_settings_peek(self), class_of(self)->settings_base);
}

/* Frames without a partner. */

guint64 gst_vops_pairing_unpaired(GstVopsPairing *self, GstVopsSide side)
{
    GST_OBJECT_LOCK(self);
    const guint64 count = private_of(self)->unpaired[side];
    GST_OBJECT_UNLOCK(self);
    return count;
}

void gst_vops_pairing_reset_unpaired(GstVopsPairing *self)
{
    GST_OBJECT_LOCK(self);
    private_of(self)->unpaired[LEAD] = private_of(self)->unpaired[OTHER] = 0;
    GST_OBJECT_UNLOCK(self);
}

static void count_unpaired(GstVopsPairing *self, int side, const GstVopsFrame *frame)
{
    GST_OBJECT_LOCK(self);
    private_of(self)->unpaired[side] += !frame->is_gap;
    GST_OBJECT_UNLOCK(self);
}

static gboolean note_unpaired(GstVopsPairing *self, int side, const GstVopsFrame *frame,
                              GError **error)
{
    static const char *const advice[] = {
        [GST_VOPS_BY_NAME] = "of that name; check the names, or set on-unpaired=skip or "
                             "pairing=order",
        [GST_VOPS_BY_TIME] = "at that time; check the two frame rates, tolerance and latency",
        [GST_VOPS_BY_ORDER] = "in that place",
    };
    Private *priv = private_of(self);
    const GstVopsPairingSettings *settings = settings_of(self);
    count_unpaired(self, side, frame);
    GST_VOPS_DEBUG(self, "frame %" G_GUINT64_FORMAT " of %s, at %" GST_TIME_FORMAT ", %s",
                   frame->number, class_of(self)->pad_names[side],
                   GST_TIME_ARGS(frame->running_time),
                   frame->is_gap ? "is a gap" : "has no partner");
    const GstVopsMatchBy by =
        priv->last_by ? priv->last_by : gst_vops_match_by(&settings->matching, frame, NULL);
    const gboolean is_error =
        settings->on_unpaired == GST_VOPS_UNPAIRED_ERROR ||
        (settings->on_unpaired == GST_VOPS_UNPAIRED_AUTO && by == GST_VOPS_BY_NAME);
    /* When a branch has failed or was cut short, that is the news. */
    if (frame->is_gap || gst_vops_incomplete_happened(&priv->incomplete) ||
        (!is_error && priv->has_warned_of_unpaired))
        return TRUE;
    const char *const *names = class_of(self)->pad_names;
    g_autofree char *title = gst_vops_frame_title(frame);
    g_autofree char *cause =
        g_strdup_printf("%s of %s has no %s %s", title, names[side], names[!side], advice[by]);
    if (is_error)
        return GST_VOPS_FAIL(error, STREAM, FAILED, "%s", cause);
    gst_vops_warn(self, "unpaired frames are skipped: %s", cause);
    return priv->has_warned_of_unpaired = TRUE;
}

static void abandon_queue(GstVopsPairing *self, int side)
{
    GstVopsPadQueue *queue = &private_of(self)->queues[side];
    while (queue->frames.length > 0) {
        count_unpaired(self, side, gst_vops_pad_queue_peek(queue));
        gst_vops_pad_queue_drop(queue);
    }
}

static void sum_up_unpaired(GstVopsPairing *self)
{
    const guint64 lead = gst_vops_pairing_unpaired(self, GST_VOPS_LEAD);
    const guint64 other = gst_vops_pairing_unpaired(self, GST_VOPS_OTHER);
    if (lead + other > 0 && !gst_vops_incomplete_happened(&private_of(self)->incomplete))
        gst_vops_warn(self,
                      "unpaired frames were skipped: %" G_GUINT64_FORMAT
                      " of %s and %" G_GUINT64_FORMAT " of %s",
                      lead, class_of(self)->pad_names[LEAD], other,
                      class_of(self)->pad_names[OTHER]);
}

/* Output. */

static void follow_segment(GstVopsPairing *self, const GstSegment *segment)
{
    Private *priv = private_of(self);
    if (segment->format == GST_FORMAT_TIME && !gst_segment_is_equal(segment, &priv->sent_segment)) {
        priv->sent_segment = *segment;
        gst_aggregator_update_segment(GST_AGGREGATOR(self), segment);
    }
}

static GstFlowReturn push(GstVopsPairing *self, GstVopsFrame *frame)
{
    GstAggregator *aggregator = GST_AGGREGATOR(self);
    Private *priv = private_of(self);
    follow_segment(self, &frame->segment);
    /* Setting caps also sends a pending segment, which a gap needs. */
    if (frame->is_gap || !priv->sent_caps || !gst_caps_is_equal(priv->sent_caps, frame->caps)) {
        if (!frame->is_gap)
            gst_caps_replace(&priv->sent_caps, frame->caps);
        gst_aggregator_set_src_caps(aggregator, priv->sent_caps);
    }
    if (!frame->is_gap)
        return gst_aggregator_finish_buffer(aggregator, g_steal_pointer(&frame->buffer));
    gst_pad_push_event(aggregator->srcpad, gst_event_new_gap(GST_BUFFER_PTS(frame->buffer),
                                                             GST_BUFFER_DURATION(frame->buffer)));
    return GST_FLOW_OK;
}

/* Takes the frame's buffer and caps. */
static GstFlowReturn send(GstVopsPairing *self, GstVopsFrame frame, gboolean is_paired,
                          GError **error)
{
    GstFlowReturn flow = GST_FLOW_OK;
    if (frame.is_gap) {
        if (private_of(self)->sent_caps && GST_BUFFER_PTS_IS_VALID(frame.buffer))
            flow = push(self, &frame);
    } else if (class_of(self)->output && !class_of(self)->output(self, &frame, is_paired, error)) {
        flow = GST_FLOW_ERROR;
    } else {
        flow = push(self, &frame);
    }
    gst_clear_buffer(&frame.buffer);
    gst_clear_caps(&frame.caps);
    return flow;
}

static GstVopsFrame share(const GstVopsFrame *frame)
{
    GstVopsFrame copy = *frame;
    gst_buffer_ref(copy.buffer);
    if (copy.caps)
        gst_caps_ref(copy.caps);
    return copy;
}

/* Takes the oldest frame out of its queue, so that its buffer may become writable. */
static GstVopsFrame take(GstVopsPadQueue *queue)
{
    const GstVopsFrame frame = share(gst_vops_pad_queue_peek(queue));
    gst_vops_pad_queue_drop(queue);
    return frame;
}

/* Steps. */

static GstFlowReturn let_go(GstVopsPairing *self, int side, GError **error)
{
    GstVopsPadQueue *queue = &private_of(self)->queues[side];
    const GstVopsFrame *frame = gst_vops_pad_queue_peek(queue);
    const gboolean is_accepted = note_unpaired(self, side, frame, error);
    if (is_accepted && side == LEAD && !frame->has_left)
        return send(self, take(queue), FALSE, error);
    gst_vops_pad_queue_drop(queue);
    return is_accepted ? GST_FLOW_OK : GST_FLOW_ERROR;
}

static GstFlowReturn pair(GstVopsPairing *self, GError **error)
{
    Private *priv = private_of(self);
    /* Both leave their pads first, so that the next two can arrive during the work. */
    GstVopsFrame lead = take(&priv->queues[LEAD]), other = take(&priv->queues[OTHER]);
    gst_vops_pad_queue_anchor(&priv->queues[LEAD], &lead);
    gst_vops_pad_queue_anchor(&priv->queues[OTHER], &other);
    GST_VOPS_LOG(self, "pairing frame %" G_GUINT64_FORMAT " with frame %" G_GUINT64_FORMAT,
                 lead.number, other.number);
    const gboolean is_done = class_of(self)->pair(self, &lead, &other, error);
    gst_buffer_unref(other.buffer);
    gst_caps_unref(other.caps);
    if (is_done && !lead.has_left)
        return send(self, lead, TRUE, error);
    gst_buffer_unref(lead.buffer);
    gst_caps_unref(lead.caps);
    return is_done ? GST_FLOW_OK : GST_FLOW_ERROR;
}

static GstVopsFrame *first_waiting_lead(Private *priv)
{
    for (const GList *link = priv->queues[LEAD].frames.head; link; link = link->next)
        if (!((GstVopsFrame *)link->data)->has_left)
            return link->data;
    return NULL;
}

/* Without the aggregator's own latency. */
static GstClockTime due_time(Private *priv, const GstVopsFrame *frame)
{
    return GST_CLOCK_TIME_IS_VALID(frame->running_time)
               ? frame->running_time + gst_vops_latency_delay(&priv->latency)
               : 0;
}

static gboolean is_overdue(GstVopsPairing *self, const GstVopsFrame *frame)
{
    const GstClockTime latency = gst_aggregator_get_latency(GST_AGGREGATOR(self));
    const GstClockTime now = gst_element_get_current_running_time(GST_ELEMENT(self));
    return GST_CLOCK_TIME_IS_VALID(latency) && GST_CLOCK_TIME_IS_VALID(now) &&
           now >= due_time(private_of(self), frame) + latency;
}

static GstFlowReturn stop_waiting(GstVopsPairing *self, GError **error)
{
    GstVopsFrame *frame = first_waiting_lead(private_of(self));
    if (!frame || !is_overdue(self, frame))
        return GST_FLOW_OK;
    if (!class_of(self)->pairs_late)
        return let_go(self, LEAD, error);
    frame->has_left = TRUE;
    return send(self, share(frame), FALSE, error);
}

static GstFlowReturn finish(GstVopsPairing *self, GError **error)
{
    Private *priv = private_of(self);
    priv->has_finished = TRUE;
    sum_up_unpaired(self);
    const gboolean is_complete = !gst_vops_incomplete_happened(&priv->incomplete);
    return !class_of(self)->finish || class_of(self)->finish(self, is_complete, error)
               ? GST_FLOW_EOS
               : GST_FLOW_ERROR;
}

static gboolean check_frame(GstVopsPairing *self, int side, const GstVopsFrame *frame,
                            GError **error)
{
    const GstVopsMatching *matching = &settings_of(self)->matching;
    const char *pad = class_of(self)->pad_names[side];
    if (frame && !frame->caps && !frame->is_gap)
        return GST_VOPS_FAIL(error, CORE, NEGOTIATION, "the %s stream has no caps", pad);
    return !frame || gst_vops_match_is_possible(matching, frame) ||
           GST_VOPS_FAIL(error, STREAM, FAILED, "a frame of %s has no %s; set pairing=order", pad,
                         matching->by == GST_VOPS_BY_NAME ? "name" : "time");
}

static GstFlowReturn compare(GstVopsPairing *self, const GstVopsFrame *lead,
                             const GstVopsFrame *other, GError **error)
{
    Private *priv = private_of(self);
    const GstVopsMatching *matching = &settings_of(self)->matching;
    const GstVopsMatchBy by = gst_vops_match_by(matching, lead, other);
    if (by != priv->last_by)
        GST_VOPS_DEBUG(self, "pairing frames by %s", gst_vops_enum_nick(pairings, by));
    priv->last_by = by;
    if (priv->last_by == GST_VOPS_BY_ORDER && lead->flushes != other->flushes &&
        !priv->has_warned_of_seek) {
        priv->has_warned_of_seek = TRUE;
        gst_vops_warn(self, "only one stream was sought, so no frames pair by order until the "
                            "other is too; pairing=time or pairing=name would follow the seek");
    }
    const GstVopsVerdict verdict = gst_vops_match(matching, lead, other);
    return verdict == GST_VOPS_MATCHED ? pair(self, error) : let_go(self, verdict, error);
}

static GstFlowReturn step(GstVopsPairing *self, GError **error)
{
    Private *priv = private_of(self);
    const GstVopsPairingSettings *settings = settings_of(self);
    GstVopsFrame *oldest[2];
    for (int side = LEAD; side <= OTHER; side++) {
        if (gst_vops_pad_queue_was_flushed(&priv->queues[side]))
            abandon_queue(self, side);
        if (priv->queues[side].frames.length <= (guint)settings->max_queued)
            gst_vops_pad_queue_take_in(&priv->queues[side]);
        oldest[side] = gst_vops_pad_queue_peek(&priv->queues[side]);
        if (!check_frame(self, side, oldest[side], error))
            return GST_FLOW_ERROR;
    }
    if (oldest[LEAD] && oldest[OTHER])
        return compare(self, oldest[LEAD], oldest[OTHER], error);
    for (int side = LEAD; side <= OTHER; side++)
        if (oldest[side] && (gst_vops_pad_queue_has_ended(&priv->queues[!side]) ||
                             priv->queues[side].frames.length > (guint)settings->max_queued))
            return let_go(self, side, error);
    if (gst_vops_pad_queue_has_ended(&priv->queues[LEAD]) &&
        gst_vops_pad_queue_has_ended(&priv->queues[OTHER]))
        return finish(self, error);
    return stop_waiting(self, error);
}

static GstFlowReturn aggregate(GstAggregator *aggregator, G_GNUC_UNUSED gboolean timeout)
{
    GstVopsPairing *self = GST_VOPS_PAIRING(aggregator);
    GError *error = NULL;
    const gboolean is_ready = gst_vops_settings_adopt(self) == GST_VOPS_ADOPTED_NOTHING ||
                              !class_of(self)->configure || class_of(self)->configure(self, &error);
    const GstFlowReturn flow = is_ready ? step(self, &error) : GST_FLOW_ERROR;
    for (int side = LEAD; side <= OTHER; side++)
        gst_vops_pad_queue_rest(&private_of(self)->queues[side]);
    if (error)
        gst_vops_post_error(self, error);
    /* The sources may have ended, and would then tell nobody. */
    if (flow == GST_FLOW_NOT_LINKED || flow == GST_FLOW_NOT_NEGOTIATED)
        GST_ELEMENT_FLOW_ERROR(self, flow);
    return flow;
}

/* Only live pipelines go by this. A time that has passed means "now". */
static GstClockTime get_next_time(GstAggregator *aggregator)
{
    Private *priv = private_of(aggregator);
    for (int side = LEAD; side <= OTHER; side++) {
        GstVopsPadQueue *queue = &priv->queues[side], *partner = &priv->queues[!side];
        if (queue->is_live && gst_aggregator_pad_has_buffer(queue->pad))
            return 0;
        if (gst_vops_pad_queue_has_frame(queue) &&
            (gst_vops_pad_queue_has_frame(partner) || gst_vops_pad_queue_has_ended(partner)))
            return 0;
    }
    const GstVopsFrame *waiting = first_waiting_lead(priv);
    return waiting ? due_time(priv, waiting) : GST_CLOCK_TIME_NONE;
}

/* Events and queries. */

static gboolean sink_event(GstAggregator *aggregator, GstAggregatorPad *pad, GstEvent *event)
{
    GstVopsPadQueue *queues = private_of(aggregator)->queues;
    gst_vops_pad_queue_note_event(&queues[pad == queues[OTHER].pad], event);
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

/* Told that the sink is late, converters upstream would drop frames that are to be counted. */
static gboolean src_event(GstAggregator *aggregator, GstEvent *event)
{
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

/* Life cycle. */

static gboolean start(GstAggregator *aggregator)
{
    GstVopsPairing *self = GST_VOPS_PAIRING(aggregator);
    Private *priv = private_of(self);
    GST_OBJECT_LOCK(self);
    priv->unpaired[LEAD] = priv->unpaired[OTHER] = 0;
    GST_OBJECT_UNLOCK(self);
    priv->incomplete = (GstVopsIncomplete){0};
    priv->has_warned_of_unpaired = priv->has_warned_of_seek = FALSE;
    priv->last_by = GST_VOPS_BY_AUTO;
    flush(aggregator);
    for (int side = LEAD; side <= OTHER; side++)
        gst_vops_pad_queue_reset(&priv->queues[side]);
    priv->is_started = class_of(self)->start(self);
    if (!priv->is_started)
        return FALSE;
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
        abandon_queue(self, side);
        gst_vops_pad_queue_reset(&priv->queues[side]);
    }
    if (!priv->has_finished)
        sum_up_unpaired(self);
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
        gst_element_add_pad(GST_ELEMENT(object), pad);
    }
    Private *priv = private_of(object);
    priv->latency = (GstVopsLatency){GST_AGGREGATOR(object), GST_PAD(priv->queues[LEAD].pad),
                                     GST_PAD(priv->queues[OTHER].pad),
                                     .awaits_other = !class_of(object)->pairs_late};
    gst_vops_latency_watch(&priv->latency);
}

static void add_template(gpointer element_class, const char *name, GstPadDirection direction,
                         const char *text)
{
    g_autoptr(GstCaps) caps = gst_caps_from_string(text);
    GST_MINI_OBJECT_FLAG_SET(caps, GST_MINI_OBJECT_FLAG_MAY_BE_LEAKED);
    gst_element_class_add_pad_template(
        element_class, gst_pad_template_new_with_gtype(name, direction, GST_PAD_ALWAYS, caps,
                                                       GST_TYPE_AGGREGATOR_PAD));
}

static const GEnumValue reactions[] = {
    {GST_VOPS_UNPAIRED_AUTO, "An error when pairing by name, else skip", "auto"},
    {GST_VOPS_UNPAIRED_ERROR, "An error", "error"},
    {GST_VOPS_UNPAIRED_SKIP, "Count it, and warn", "skip"},
    {0},
};

#define FIELD(name) offsetof(GstVopsPairingSettings, name)

static const GstVopsProperty properties[] = {
    {"pairing", "How a frame finds its partner", GST_VOPS_ENUM, FIELD(matching.by),
     .values = pairings},
    {"tolerance",
     "How far a pair's running times may differ, in ns; 0 = under half the faster stream's period",
     GST_VOPS_UINT64, .offset = FIELD(matching.tolerance)},
    {"on-unpaired", "What becomes of a frame without a partner", GST_VOPS_ENUM, FIELD(on_unpaired),
     .values = reactions},
    {"max-queued", "The most frames of a live stream that wait for their partners", GST_VOPS_INT,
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
    add_template(klass, lead_name, GST_PAD_SINK, lead_caps);
    add_template(klass, other_name, GST_PAD_SINK, other_caps);
    add_template(klass, "src", GST_PAD_SRC, src_caps);
    gst_vops_settings_install(klass, properties, base);
}

static void gst_vops_pairing_class_init(GstVopsPairingClass *klass)
{
    G_OBJECT_CLASS(klass)->constructed = constructed;
    GstAggregatorClass *aggregator = GST_AGGREGATOR_CLASS(klass);
    aggregator->start = start;
    aggregator->stop = stop;
    aggregator->flush = flush;
    aggregator->aggregate = aggregate;
    aggregator->get_next_time = get_next_time;
    aggregator->negotiate = negotiate;
    aggregator->sink_event = sink_event;
    aggregator->sink_query = sink_query;
    aggregator->src_event = src_event;
    aggregator->src_query = src_query;
}

static void gst_vops_pairing_init(G_GNUC_UNUSED GstVopsPairing *self)
{
}
