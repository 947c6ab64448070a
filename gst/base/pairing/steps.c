/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Each call of aggregate takes one step: it pairs the two oldest frames, lets one of them go, or
 * sends on a lead frame that has waited long enough. get_next_time asks for the next call. */
#include "base/pairing/private.h"
#include "meta/name.h"
#include "util/error.h"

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
    gst_vops_frame_clear(&frame);
    return flow;
}

/* Takes the oldest frame out of its queue, so that its buffer may become writable. */
static GstVopsFrame take(GstVopsPadQueue *queue)
{
    const GstVopsFrame frame = gst_vops_frame_share(gst_vops_pad_queue_peek(queue));
    gst_vops_pad_queue_drop(queue);
    return frame;
}

/* Steps. */

static gboolean pair_with(GstVopsPairing *self, GstVopsFrame *lead, const GstVopsFrame *other,
                          GError **error)
{
    Private *priv = private_of(self);
    gst_vops_pad_queue_anchor(&priv->queues[LEAD], lead);
    gst_vops_pad_queue_anchor(&priv->queues[OTHER], other);
    GST_VOPS_LOG(self, "pairing frame %" G_GUINT64_FORMAT " with frame %" G_GUINT64_FORMAT,
                 lead->number, other->number);
    return class_of(self)->pair(self, lead, other, error);
}

/* Pairs the oldest lead frame with the crops that were gathered for it, and then with the oldest
 * other frame if that is asked for. */
static GstFlowReturn pair(GstVopsPairing *self, gboolean takes_other, GError **error)
{
    Private *priv = private_of(self);
    /* Both leave their pads first, so that the next two can arrive during the work. */
    GstVopsFrame lead = take(&priv->queues[LEAD]);
    GstVopsFrame other = takes_other ? take(&priv->queues[OTHER]) : (GstVopsFrame){0};
    gboolean is_done = TRUE;
    for (const GList *crop = priv->crops.head; crop && is_done; crop = crop->next)
        is_done = pair_with(self, &lead, crop->data, error);
    g_queue_clear_full(&priv->crops, gst_vops_frame_free);
    is_done = is_done && (!takes_other || pair_with(self, &lead, &other, error));
    gst_vops_frame_clear(&other);
    if (is_done && !lead.has_left)
        return send(self, lead, TRUE, error);
    gst_vops_frame_clear(&lead);
    return is_done ? GST_FLOW_OK : GST_FLOW_ERROR;
}

static GstFlowReturn let_go(GstVopsPairing *self, int side, GError **error)
{
    Private *priv = private_of(self);
    if (side == LEAD && priv->crops.length > 0)
        return pair(self, FALSE, error);
    GstVopsPadQueue *queue = &priv->queues[side];
    const GstVopsFrame *frame = gst_vops_pad_queue_peek(queue);
    /* A gap among crops says that the frame has none, which is no fault. */
    const gboolean is_accepted =
        (side == LEAD && class_of(self)->gathers_crops && frame->has_met_gap) ||
        gst_vops_pairing_note_unpaired(self, side, frame, error);
    if (is_accepted && side == LEAD && !frame->has_left)
        return send(self, take(queue), FALSE, error);
    gst_vops_pad_queue_drop(queue);
    return is_accepted ? GST_FLOW_OK : GST_FLOW_ERROR;
}

static GstFlowReturn gather_crop(GstVopsPairing *self)
{
    Private *priv = private_of(self);
    GstVopsFrame crop = take(&priv->queues[OTHER]);
    gst_vops_frame_detach(&crop);
    g_queue_push_tail(&priv->crops, g_memdup2(&crop, sizeof crop));
    return GST_FLOW_OK;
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
    return send(self, gst_vops_frame_share(frame), FALSE, error);
}

static GstFlowReturn finish(GstVopsPairing *self, GError **error)
{
    Private *priv = private_of(self);
    priv->has_finished = TRUE;
    gst_vops_pairing_sum_up_unpaired(self);
    if (!gst_vops_side_stream_close(&priv->side_stream))
        gst_vops_warn(self,
                      "no frame of the optional pad matched a pair, so none is shown; give its "
                      "frames the names or the times of %s",
                      class_of(self)->pad_names[LEAD]);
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

/* A gap has a time but no name. So by name it cannot tell which frames have lost their partners.
 * Yet those frames must leave their pad, or a tee that feeds both pads would stop. The frames that
 * the gap covers in time are put in the queue, where a partner can still find them. */
static GstFlowReturn pass_gap_among_names(GstVopsPairing *self, int side, const GstVopsFrame *gap,
                                          GError **error)
{
    const GstVopsPairingSettings *settings = settings_of(self);
    GstVopsPadQueue *queue = &private_of(self)->queues[!side];
    if (queue->frames.length > (guint)settings->max_queued)
        return let_go(self, !side, error);
    for (const GList *link = queue->frames.head; link; link = link->next) {
        GstVopsFrame *frame = link->data;
        frame->has_met_gap |= gst_vops_gap_covers(&settings->matching, gap, frame);
    }
    GstVopsFrame *next = queue->is_live ? NULL : gst_vops_pad_queue_peek_pad(queue);
    if (!next || !gst_vops_gap_covers(&settings->matching, gap, next))
        return let_go(self, side, error);
    next->has_met_gap = TRUE;
    gst_vops_pad_queue_pull_in(queue);
    return GST_FLOW_OK;
}

static gboolean is_crop(const GstVopsFrame *frame)
{
    return gst_vops_identity_of_source(frame->buffer, &(GstVopsIdentity){0});
}

static GstFlowReturn compare(GstVopsPairing *self, GstVopsFrame *const frames[2], GError **error)
{
    Private *priv = private_of(self);
    GstVopsFrame *lead = frames[LEAD], *other = frames[OTHER];
    const gboolean gathers_crops = class_of(self)->gathers_crops;
    other->is_part = gathers_crops && is_crop(other) && !is_crop(lead);
    GstVopsMatching matching = settings_of(self)->matching;
    const GstVopsMatchBy by = gst_vops_match_by(&matching, lead, other);
    if (by != priv->last_by)
        GST_VOPS_DEBUG(self, "pairing frames by %s", gst_vops_enum_nick(gst_vops_pairings, by));
    priv->last_by = by;
    if (by == GST_VOPS_BY_ORDER && lead->flushes != other->flushes && !priv->has_warned_of_seek) {
        priv->has_warned_of_seek = TRUE;
        gst_vops_warn(
            self,
            "only one stream was sought, so frames cannot be paired by order until the other "
            "stream seeks too. To seek in one stream alone, set pairing=time or pairing=name");
    }
    if (by == GST_VOPS_BY_NAME && (lead->is_gap || other->is_gap)) {
        const int side = lead->is_gap ? LEAD : OTHER;
        if (!gathers_crops)
            return pass_gap_among_names(self, side, frames[side], error);
        /* A branch of the lead stream has the lead stream's times. */
        matching.by = GST_VOPS_BY_TIME;
    }
    if (!gst_vops_match_check_rates(&matching, lead, other, class_of(self)->pad_names, error))
        return GST_FLOW_ERROR;
    const GstVopsVerdict verdict = gst_vops_match(&matching, lead, other);
    if (verdict == GST_VOPS_MATCHED)
        return other->is_part && gst_vops_name_expects_more_crops(other->buffer)
                   ? gather_crop(self)
                   : pair(self, TRUE, error);
    frames[verdict]->has_met_gap |= frames[!verdict]->is_gap;
    return let_go(self, verdict, error);
}

static GstFlowReturn step(GstVopsPairing *self, GError **error)
{
    Private *priv = private_of(self);
    const GstVopsPairingSettings *settings = settings_of(self);
    GstVopsFrame *oldest[2];
    for (int side = LEAD; side <= OTHER; side++) {
        if (gst_vops_pad_queue_was_flushed(&priv->queues[side]))
            gst_vops_pairing_abandon_queue(self, side);
        if (priv->queues[side].is_live &&
            priv->queues[side].frames.length <= (guint)settings->max_queued)
            gst_vops_pad_queue_pull_in(&priv->queues[side]);
        oldest[side] = gst_vops_pad_queue_peek(&priv->queues[side]);
        if (!check_frame(self, side, oldest[side], error))
            return GST_FLOW_ERROR;
    }
    if (oldest[LEAD] && oldest[OTHER])
        return compare(self, oldest, error);
    for (int side = LEAD; side <= OTHER; side++)
        if (oldest[side] && (gst_vops_pad_queue_has_ended(&priv->queues[!side]) ||
                             priv->queues[side].frames.length > (guint)settings->max_queued))
            return let_go(self, side, error);
    if (gst_vops_pad_queue_has_ended(&priv->queues[LEAD]) &&
        gst_vops_pad_queue_has_ended(&priv->queues[OTHER]))
        return finish(self, error);
    return stop_waiting(self, error);
}

/* GStreamer's own message says only "not-negotiated", so name the caps that were refused. */
static void post_flow_error(GstVopsPairing *self, GstFlowReturn flow)
{
    GstCaps *caps = private_of(self)->sent_caps;
    if (flow != GST_FLOW_NOT_NEGOTIATED || !caps ||
        gst_pad_peer_query_accept_caps(GST_AGGREGATOR(self)->srcpad, caps)) {
        GST_ELEMENT_FLOW_ERROR(self, flow);
        return;
    }
    g_autofree char *text = gst_caps_to_string(caps);
    GError *error = NULL;
    GST_VOPS_SET_ERROR(&error, CORE, NEGOTIATION,
                       "the next element does not take %s. If it needs another video format, put "
                       "videoconvert before it.",
                       text);
    gst_vops_post_error(self, error);
}

GstFlowReturn gst_vops_pairing_aggregate(GstAggregator *aggregator, G_GNUC_UNUSED gboolean timeout)
{
    GstVopsPairing *self = GST_VOPS_PAIRING(aggregator);
    gst_vops_side_stream_note_starving(&private_of(self)->side_stream, FALSE);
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
        post_flow_error(self, flow);
    return flow;
}

/* The aggregator asks this whenever it is about to wait for a pad, but only live pipelines go by
 * the answer. A time that has passed means "now". */
GstClockTime gst_vops_pairing_next_time(GstAggregator *aggregator)
{
    Private *priv = private_of(aggregator);
    gst_vops_side_stream_note_starving(&priv->side_stream, TRUE);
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
