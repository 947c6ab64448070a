/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GstAggregator waits for every pad that has not ended. So it is told that this pad has ended, and
 * the pad's own buffers and events never reach it. */
#include "base/pairing/sidestream.h"

#include "meta/name.h"
#include "util/debug.h"

enum {
    FIRST_ROOM = 16,
    MOST_TIMEOUTS = 3, /* after that many, pairs no longer wait for their frames */
};

/* How long a pair waits for its frame. */
#define LIVE_PATIENCE (20 * G_TIME_SPAN_MILLISECOND)
#define PATIENCE G_TIME_SPAN_SECOND

/* How long a full queue holds up its source while the element has nothing to pair. */
#define HOLD_LIMIT (5 * G_TIME_SPAN_SECOND)

/* Nothing signals that the pad is being deactivated, so a waiting source looks this often. */
#define LOOK_PERIOD (20 * G_TIME_SPAN_MILLISECOND)

#define HOLD_LOCK(stream)                                                                          \
    g_autoptr(GMutexLocker) G_GNUC_UNUSED held = g_mutex_locker_new(&(stream)->lock)

void gst_vops_side_stream_init(GstVopsSideStream *stream, GstAggregator *aggregator)
{
    stream->aggregator = aggregator;
    g_mutex_init(&stream->lock);
    g_cond_init(&stream->changed);
    gst_vops_pad_queue_reset(&stream->queue);
}

void gst_vops_side_stream_clear(GstVopsSideStream *stream)
{
    gst_vops_pad_queue_reset(&stream->queue);
    g_mutex_clear(&stream->lock);
    g_cond_clear(&stream->changed);
}

GstAggregatorPad *gst_vops_side_stream_ref_pad(GstVopsSideStream *stream)
{
    HOLD_LOCK(stream);
    return stream->queue.pad ? gst_object_ref(stream->queue.pad) : NULL;
}

static void tell_aggregator(GstVopsSideStream *stream, GstAggregatorPad *pad, GstEvent *event)
{
    GstAggregatorClass *klass = g_type_class_peek(GST_TYPE_AGGREGATOR);
    klass->sink_event(stream->aggregator, pad, event);
}

static void drop_frames(GstVopsSideStream *stream)
{
    g_queue_clear_full(&stream->queue.frames, gst_vops_frame_free);
    g_cond_broadcast(&stream->changed);
}

/* The pad's own thread. */

/* A demuxer adds its own part to a stream's id, after a slash. */
static char *source_id_of(GstPad *pad)
{
    char *id = gst_pad_get_stream_id(pad);
    if (id)
        id[strcspn(id, "/")] = '\0';
    return id;
}

static gboolean has_another_source(G_GNUC_UNUSED GstElement *element, GstPad *pad, gpointer own_pad)
{
    g_autofree char *own = source_id_of(own_pad), *theirs = source_id_of(pad);
    return pad == own_pad || !own || g_strcmp0(own, theirs) != 0;
}

static gboolean shares_source(GstVopsSideStream *stream, GstPad *pad)
{
    return !gst_element_foreach_sink_pad(GST_ELEMENT(stream->aggregator), has_another_source, pad);
}

/* Gives FALSE if the time is up and the queue is still full. */
static gboolean await_room(GstVopsSideStream *stream, GstPad *pad, GTimeSpan time)
{
    HOLD_LOCK(stream);
    const gint64 deadline = g_get_monotonic_time() + time;
    while (!stream->queue.is_live && !stream->is_closed &&
           stream->queue.frames.length >= stream->room)
        if (!g_cond_wait_until(&stream->changed, &stream->lock, deadline))
            return stream->queue.pad != GST_AGGREGATOR_PAD(pad);
    return TRUE;
}

static gboolean is_flushing(GstPad *pad)
{
    GST_OBJECT_LOCK(pad);
    const gboolean flushes = GST_PAD_IS_FLUSHING(pad);
    GST_OBJECT_UNLOCK(pad);
    return flushes;
}

/* A file would be read to its end at once, so its source is held up. A source that also feeds one
 * of the other pads is paced by that pad, and holding it up could stop both. The same may be true
 * through an application, unseen, so the room grows if the other pads starve. */
static void hold_up_source(GstVopsSideStream *stream, GstPad *pad)
{
    for (GTimeSpan starved = 0, time = 0; !await_room(stream, pad, time); time = LOOK_PERIOD) {
        if (shares_source(stream, pad) || is_flushing(pad))
            return;
        starved = g_atomic_int_get(&stream->element_starves) ? starved + time : 0;
        if (starved >= HOLD_LIMIT) {
            HOLD_LOCK(stream);
            stream->room = stream->most;
            return;
        }
    }
}

/* Needs the lock. Takes the buffer. */
static void append(GstVopsSideStream *stream, GstBuffer *buffer)
{
    GstVopsPadQueue *queue = &stream->queue;
    /* The aggregator forgets the pad's segment at each flush, which this stream need not share. */
    GST_OBJECT_LOCK(queue->pad);
    queue->pad->segment = stream->segment;
    GST_OBJECT_UNLOCK(queue->pad);
    if (queue->frames.length > 0 && queue->frames.length >= stream->most)
        gst_vops_pad_queue_drop(queue);
    gst_vops_pad_queue_append(queue, buffer);
}

static GstFlowReturn chain(GstPad *pad, G_GNUC_UNUSED GstObject *parent, GstBuffer *buffer)
{
    GstVopsSideStream *stream = pad->chaindata;
    g_autoptr(GstBuffer) frame = buffer;
    hold_up_source(stream, pad);
    if (is_flushing(pad))
        return GST_FLOW_FLUSHING;
    HOLD_LOCK(stream);
    /* Refusing the frame would also end the other branches of a tee. */
    if (stream->is_closed || stream->queue.pad != GST_AGGREGATOR_PAD(pad))
        return GST_FLOW_OK;
    append(stream, g_steal_pointer(&frame));
    stream->frames++;
    stream->is_patient = stream->timeouts < MOST_TIMEOUTS;
    g_cond_broadcast(&stream->changed);
    return GST_FLOW_OK;
}

static GstFlowReturn take_event(GstPad *pad, G_GNUC_UNUSED GstObject *parent, GstEvent *given)
{
    GstVopsSideStream *stream = pad->eventdata;
    g_autoptr(GstEvent) event = given;
    const GstEventType type = GST_EVENT_TYPE(event);
    HOLD_LOCK(stream);
    if (stream->queue.pad != GST_AGGREGATOR_PAD(pad))
        return GST_FLOW_OK;
    gst_vops_pad_queue_note_event(&stream->queue, event);
    if (type == GST_EVENT_SEGMENT) {
        gst_event_copy_segment(event, &stream->segment);
    } else if (type == GST_EVENT_GAP) {
        GstBuffer *gap = gst_buffer_new();
        gst_event_parse_gap(event, &GST_BUFFER_PTS(gap), &GST_BUFFER_DURATION(gap));
        GST_BUFFER_FLAG_SET(gap, GST_BUFFER_FLAG_GAP);
        append(stream, gap);
    } else if (gst_vops_pad_queue_was_flushed(&stream->queue)) {
        drop_frames(stream);
        stream->is_closed = FALSE;
    }
    if (type == GST_EVENT_EOS || type == GST_EVENT_FLUSH_STOP || type == GST_EVENT_STREAM_START)
        stream->has_ended = type == GST_EVENT_EOS;
    g_cond_broadcast(&stream->changed);
    return GST_FLOW_OK;
}

/* Queries that go with the data, such as that for allocation, do not concern the output. */
static gboolean answer_query(GstPad *pad, GstObject *parent, GstQuery *query)
{
    return !GST_QUERY_IS_SERIALIZED(query) && gst_pad_query_default(pad, parent, query);
}

static GstPadProbeReturn hide_latency(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info,
                                      G_GNUC_UNUSED gpointer unused)
{
    GstQuery *query = GST_PAD_PROBE_INFO_QUERY(info);
    if (GST_QUERY_TYPE(query) != GST_QUERY_LATENCY)
        return GST_PAD_PROBE_OK;
    gst_query_set_latency(query, FALSE, 0, GST_CLOCK_TIME_NONE);
    return GST_PAD_PROBE_HANDLED;
}

/* Life cycle. */

GstAggregatorPad *gst_vops_side_stream_new_pad(GstVopsSideStream *stream, GstPadTemplate *template)
{
    g_autoptr(GstAggregatorPad) earlier = gst_vops_side_stream_ref_pad(stream);
    if (earlier)
        return NULL;
    GstPad *pad = gst_pad_new_from_template(template, GST_PAD_TEMPLATE_NAME_TEMPLATE(template));
    gst_pad_set_chain_function_full(pad, chain, stream, NULL);
    gst_pad_set_event_full_function_full(pad, take_event, stream, NULL);
    gst_pad_set_query_function(pad, answer_query);
    gst_pad_add_probe(pad, GST_PAD_PROBE_TYPE_QUERY_UPSTREAM | GST_PAD_PROBE_TYPE_PUSH,
                      hide_latency, NULL, NULL);
    tell_aggregator(stream, GST_AGGREGATOR_PAD(pad), gst_event_new_eos());
    HOLD_LOCK(stream);
    gst_vops_pad_queue_reset(&stream->queue);
    stream->has_ended = FALSE;
    return stream->queue.pad = GST_AGGREGATOR_PAD(pad);
}

void gst_vops_side_stream_forget_pad(GstVopsSideStream *stream)
{
    HOLD_LOCK(stream);
    drop_frames(stream);
    stream->queue.pad = NULL;
}

gboolean gst_vops_side_stream_is_linked(GstVopsSideStream *stream)
{
    g_autoptr(GstAggregatorPad) pad = gst_vops_side_stream_ref_pad(stream);
    return pad && gst_pad_is_linked(GST_PAD(pad));
}

void gst_vops_side_stream_start(GstVopsSideStream *stream, guint most)
{
    g_autoptr(GstAggregatorPad) pad = gst_vops_side_stream_ref_pad(stream);
    if (pad)
        tell_aggregator(stream, pad, gst_event_new_eos());
    HOLD_LOCK(stream);
    gst_vops_pad_queue_reset(&stream->queue);
    stream->most = most;
    stream->room = MIN(most, FIRST_ROOM);
    stream->has_ended = stream->is_closed = FALSE;
    stream->is_patient = TRUE;
    stream->timeouts = 0;
    stream->frames = stream->searches = stream->matches = 0;
}

gboolean gst_vops_side_stream_close(GstVopsSideStream *stream)
{
    HOLD_LOCK(stream);
    stream->is_closed = TRUE;
    drop_frames(stream);
    return stream->frames == 0 || stream->searches == 0 || stream->matches > 0;
}

void gst_vops_side_stream_follow_flush(GstVopsSideStream *stream, GstEvent *event)
{
    g_autoptr(GstAggregatorPad) pad = gst_vops_side_stream_ref_pad(stream);
    if (!pad)
        return;
    tell_aggregator(stream, pad, gst_event_ref(event));
    tell_aggregator(stream, pad, gst_event_new_eos());
}

/* The aggregator's thread. */

void gst_vops_side_stream_note_starving(GstVopsSideStream *stream, gboolean element_starves)
{
    g_atomic_int_set(&stream->element_starves, element_starves);
}

/* A frame with a name goes by whichever of the pair has one too, and any other by the lead's time.
 */
static GstVopsVerdict judge(const GstVopsMatching *matching, const GstVopsFrame *frame,
                            const GstVopsFrame *lead, const GstVopsFrame *other)
{
    const GstVopsMatching own = {matching->by == GST_VOPS_BY_ORDER ? GST_VOPS_BY_ORDER
                                                                   : GST_VOPS_BY_AUTO,
                                 matching->tolerance};
    const gboolean goes_by_other = gst_vops_name_get(frame->buffer) &&
                                   !gst_vops_name_get(lead->buffer) &&
                                   gst_vops_name_get(other->buffer);
    return gst_vops_match(&own, goes_by_other ? other : lead, frame);
}

GstVopsFrame gst_vops_side_stream_take(GstVopsSideStream *stream, const GstVopsMatching *matching,
                                       const GstVopsFrame *lead, const GstVopsFrame *other,
                                       gboolean is_live)
{
    HOLD_LOCK(stream);
    const gint64 deadline = g_get_monotonic_time() + (is_live ? LIVE_PATIENCE : PATIENCE);
    stream->searches++;
    while (stream->queue.pad) {
        GstVopsFrame *frame = g_queue_peek_head(&stream->queue.frames);
        if (!frame && (stream->has_ended || !stream->is_patient))
            break;
        if (!frame) {
            stream->is_patient = g_cond_wait_until(&stream->changed, &stream->lock, deadline);
            stream->timeouts += !stream->is_patient;
            continue;
        }
        const GstVopsVerdict verdict = judge(matching, frame, lead, other);
        if (verdict == GST_VOPS_LEAD_IS_PAST)
            break;
        g_cond_broadcast(&stream->changed);
        if (verdict == GST_VOPS_MATCHED) {
            g_autofree GstVopsFrame *found = g_queue_pop_head(&stream->queue.frames);
            stream->matches++;
            return *found;
        }
        gst_vops_pad_queue_drop(&stream->queue);
    }
    return (GstVopsFrame){0};
}
