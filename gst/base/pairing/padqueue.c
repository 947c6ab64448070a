/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/pairing/padqueue.h"

#include "base/pairing/latency.h"
#include "frame/mapper.h"
#include "meta/name.h"
#include "util/debug.h"

#define NO_SOURCE G_MAXUINT64

void gst_vops_pad_queue_reset(GstVopsPadQueue *queue)
{
    g_queue_clear_full(&queue->frames, gst_vops_frame_free);
    gst_vops_frame_clear(&queue->in_pad);
    gst_clear_caps(&queue->caps);
    /* Field by field, since queries and flushes on other threads may be reading the pad. */
    queue->is_live = FALSE;
    g_atomic_int_set(&queue->flushes, 0);
    queue->flushes_seen = 0;
    queue->stated_period = queue->least_step = queue->last_time = GST_CLOCK_TIME_NONE;
    queue->count = 0;
    queue->timeline = (GstVopsTimeline){0};
    queue->in_pad = (GstVopsFrame){0};
}

void gst_vops_pad_queue_note_event(GstVopsPadQueue *queue, GstEvent *event)
{
    if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS) {
        /* The pad's own caps run ahead of the buffers that it holds. */
        GstCaps *caps;
        gst_event_parse_caps(event, &caps);
        GST_VOPS_INFO(GST_OBJECT_PARENT(queue->pad), "%s caps: %" GST_PTR_FORMAT,
                      GST_PAD_NAME(queue->pad), caps);
        gst_caps_replace(&queue->caps, caps);
        int frames = 0, seconds = 1;
        gst_structure_get_fraction(gst_caps_get_structure(caps, 0), "framerate", &frames, &seconds);
        queue->stated_period = frames > 0
                                   ? MAX(gst_util_uint64_scale(GST_SECOND, seconds, frames), 1)
                                   : GST_CLOCK_TIME_NONE;
    } else if (GST_EVENT_TYPE(event) == GST_EVENT_SEGMENT) {
        queue->is_live = gst_vops_latency_is_live(GST_PAD(queue->pad));
        GST_VOPS_DEBUG(GST_OBJECT_PARENT(queue->pad), "the %s stream is %s",
                       GST_PAD_NAME(queue->pad), queue->is_live ? "live" : "not live");
    } else if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_START) {
        g_atomic_int_set(&queue->flush_seqnum, gst_event_get_seqnum(event));
    } else if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP) {
        g_atomic_int_inc(&queue->flushes);
    }
}

gboolean gst_vops_pad_queue_was_flushed(GstVopsPadQueue *queue)
{
    const guint flushes = g_atomic_int_get(&queue->flushes);
    if (flushes == queue->flushes_seen)
        return FALSE;
    queue->flushes_seen = flushes;
    queue->count = 0;
    queue->last_time = GST_CLOCK_TIME_NONE;
    gst_vops_timeline_flush(&queue->timeline);
    return TRUE;
}

void gst_vops_pad_queue_anchor(GstVopsPadQueue *queue, const GstVopsFrame *frame)
{
    gst_vops_timeline_anchor(&queue->timeline, frame);
}

/* The time since the last frame; not valid if that tells nothing of the rate. */
static GstClockTime step_to(const GstVopsPadQueue *queue, const GstVopsFrame *frame)
{
    const gboolean tells = !frame->is_gap && GST_CLOCK_TIME_IS_VALID(frame->running_time) &&
                           frame->running_time > queue->last_time;
    return tells ? frame->running_time - queue->last_time : GST_CLOCK_TIME_NONE;
}

/* A time that is not valid is the largest, and so loses every comparison. */
static GstClockTime period_at(const GstVopsPadQueue *queue, const GstVopsFrame *frame)
{
    if (GST_CLOCK_TIME_IS_VALID(queue->stated_period))
        return queue->stated_period;
    const GstClockTime duration = GST_BUFFER_DURATION(frame->buffer);
    const GstClockTime step = MIN(queue->least_step, step_to(queue, frame));
    return duration > 0 && !frame->is_gap ? MIN(duration, step) : step;
}

/* The place of the frame that a crop was cut from. */
static guint64 source_of(const GstVopsPadQueue *queue, const GstVopsFrame *frame)
{
    GstVopsIdentity source = {.place = NO_SOURCE};
    if (queue->groups_crops)
        gst_vops_identity_of_source(frame->buffer, &source);
    return source.place;
}

/* Makes the stream's next buffer, which may be NULL, the frame in the pad. Takes the buffer. */
static GstVopsFrame *describe(GstVopsPadQueue *queue, GstBuffer *buffer)
{
    GstVopsFrame *frame = &queue->in_pad;
    *frame = (GstVopsFrame){.buffer = buffer,
                            .running_time = GST_CLOCK_TIME_NONE,
                            .number = queue->count,
                            .flushes = queue->flushes_seen};
    if (!frame->buffer)
        return NULL;
    GST_OBJECT_LOCK(queue->pad);
    frame->segment = queue->pad->segment;
    GST_OBJECT_UNLOCK(queue->pad);
    const GstClockTime time = GST_BUFFER_PTS(frame->buffer);
    const gboolean is_timed =
        frame->segment.format == GST_FORMAT_TIME && time != GST_CLOCK_TIME_NONE;
    /* After a seek, the first frame may begin before the segment. */
    if (is_timed)
        frame->running_time = gst_segment_to_running_time(&frame->segment, GST_FORMAT_TIME,
                                                          MAX(time, frame->segment.start));
    frame->time = gst_vops_timeline_place(&queue->timeline, frame);
    frame->is_gap = gst_vops_buffer_is_gap(frame->buffer);
    frame->period = period_at(queue, frame);
    frame->has_stated_period = GST_CLOCK_TIME_IS_VALID(queue->stated_period);
    if (queue->count > 0 && queue->last_source != NO_SOURCE &&
        source_of(queue, frame) == queue->last_source)
        frame->number--;
    gst_caps_replace(&frame->caps, queue->caps);
    return frame;
}

/* Describes the pad's next buffer, and leaves it there. */
static GstVopsFrame *look_into_pad(GstVopsPadQueue *queue)
{
    return queue->in_pad.buffer ? &queue->in_pad
                                : describe(queue, gst_aggregator_pad_peek_buffer(queue->pad));
}

static void count_frame(GstVopsPadQueue *queue)
{
    queue->least_step = MIN(queue->least_step, step_to(queue, &queue->in_pad));
    if (!queue->in_pad.is_gap)
        queue->last_time = queue->in_pad.running_time;
    queue->count = queue->in_pad.number + 1;
    queue->last_source = source_of(queue, &queue->in_pad);
}

static void pop_from_pad(GstVopsPadQueue *queue)
{
    count_frame(queue);
    gst_aggregator_pad_drop_buffer(queue->pad);
}

static void enqueue(GstVopsPadQueue *queue)
{
    g_queue_push_tail(&queue->frames, g_memdup2(&queue->in_pad, sizeof queue->in_pad));
    queue->in_pad = (GstVopsFrame){0};
}

/* A flush has overtaken it, or it lies wholly outside its segment, as upstream may send them. */
static gboolean is_void(const GstVopsFrame *frame)
{
    const GstSegment *segment = &frame->segment;
    const GstClockTime time = GST_BUFFER_PTS(frame->buffer);
    if (segment->format != GST_FORMAT_TIME || !GST_CLOCK_TIME_IS_VALID(time))
        return segment->format == GST_FORMAT_UNDEFINED;
    const GstClockTime end = GST_BUFFER_DURATION_IS_VALID(frame->buffer)
                                 ? time + GST_BUFFER_DURATION(frame->buffer)
                                 : time;
    return !gst_segment_clip(segment, GST_FORMAT_TIME, time, end, NULL, NULL);
}

GstVopsFrame *gst_vops_pad_queue_peek_pad(GstVopsPadQueue *queue)
{
    GstVopsFrame *frame = look_into_pad(queue);
    if (!frame || !is_void(frame))
        return frame;
    gst_aggregator_pad_drop_buffer(queue->pad);
    gst_vops_frame_clear(frame);
    return NULL;
}

void gst_vops_pad_queue_pull_in(GstVopsPadQueue *queue)
{
    if (!gst_vops_pad_queue_peek_pad(queue))
        return;
    pop_from_pad(queue);
    enqueue(queue);
}

void gst_vops_pad_queue_append(GstVopsPadQueue *queue, GstBuffer *buffer)
{
    GstVopsFrame *frame = describe(queue, buffer);
    if (is_void(frame)) {
        gst_vops_frame_clear(frame);
        return;
    }
    count_frame(queue);
    gst_vops_frame_detach(frame);
    enqueue(queue);
}

GstVopsFrame *gst_vops_pad_queue_peek(GstVopsPadQueue *queue)
{
    return queue->frames.length > 0 || queue->is_live ? g_queue_peek_head(&queue->frames)
                                                      : gst_vops_pad_queue_peek_pad(queue);
}

void gst_vops_pad_queue_drop(GstVopsPadQueue *queue)
{
    if (queue->frames.length > 0) {
        gst_vops_frame_free(g_queue_pop_head(&queue->frames));
    } else {
        pop_from_pad(queue);
        gst_vops_frame_clear(&queue->in_pad);
    }
}

void gst_vops_pad_queue_rest(GstVopsPadQueue *queue)
{
    gst_vops_frame_clear(&queue->in_pad);
    if (queue->frames.length > 0)
        gst_vops_frame_detach(g_queue_peek_tail(&queue->frames));
}

gboolean gst_vops_pad_queue_has_frame(GstVopsPadQueue *queue)
{
    return queue->frames.length > 0 || gst_aggregator_pad_has_buffer(queue->pad);
}

gboolean gst_vops_pad_queue_has_ended(GstVopsPadQueue *queue)
{
    return queue->frames.length == 0 && gst_aggregator_pad_is_eos(queue->pad);
}
