#include "base/pairing/padqueue.h"

#include "base/pairing/latency.h"
#include "frame/mapper.h"

static void clear_frame(GstVopsFrame *frame)
{
    gst_clear_buffer(&frame->buffer);
    gst_clear_caps(&frame->caps);
}

static void free_frame(gpointer frame)
{
    clear_frame(frame);
    g_free(frame);
}

void gst_vops_inlet_reset(GstVopsInlet *inlet)
{
    g_queue_clear_full(&inlet->frames, free_frame);
    clear_frame(&inlet->in_pad);
    gst_clear_caps(&inlet->caps);
    /* Field by field, since queries and flushes on other threads may be reading the pad. */
    inlet->is_live = FALSE;
    g_atomic_int_set(&inlet->flushes, 0);
    inlet->flushes_seen = 0;
    inlet->stated_period = inlet->least_step = inlet->last_time = GST_CLOCK_TIME_NONE;
    inlet->count = 0;
    inlet->timeline = (GstVopsTimeline){0};
    inlet->in_pad = (GstVopsFrame){0};
}

void gst_vops_inlet_note_event(GstVopsInlet *inlet, GstEvent *event)
{
    if (GST_EVENT_TYPE(event) == GST_EVENT_CAPS) {
        /* The pad's own caps run ahead of the buffers that it holds. */
        GstCaps *caps;
        gst_event_parse_caps(event, &caps);
        gst_caps_replace(&inlet->caps, caps);
        int frames = 0, seconds = 1;
        gst_structure_get_fraction(gst_caps_get_structure(caps, 0), "framerate", &frames, &seconds);
        inlet->stated_period = frames > 0
                                   ? MAX(gst_util_uint64_scale(GST_SECOND, seconds, frames), 1)
                                   : GST_CLOCK_TIME_NONE;
    } else if (GST_EVENT_TYPE(event) == GST_EVENT_SEGMENT) {
        inlet->is_live = gst_vops_latency_is_live(GST_PAD(inlet->pad));
    } else if (GST_EVENT_TYPE(event) == GST_EVENT_FLUSH_STOP) {
        g_atomic_int_inc(&inlet->flushes);
    }
}

gboolean gst_vops_inlet_was_flushed(GstVopsInlet *inlet)
{
    const guint flushes = g_atomic_int_get(&inlet->flushes);
    if (flushes == inlet->flushes_seen)
        return FALSE;
    inlet->flushes_seen = flushes;
    inlet->count = 0;
    inlet->last_time = GST_CLOCK_TIME_NONE;
    gst_vops_timeline_flush(&inlet->timeline);
    return TRUE;
}

void gst_vops_inlet_anchor(GstVopsInlet *inlet, const GstVopsFrame *frame)
{
    gst_vops_timeline_anchor(&inlet->timeline, frame);
}

/* The time since the last frame; not valid if that tells nothing of the rate. */
static GstClockTime step_to(const GstVopsInlet *inlet, const GstVopsFrame *frame)
{
    const gboolean tells = !frame->is_gap && GST_CLOCK_TIME_IS_VALID(frame->running_time) &&
                           frame->running_time > inlet->last_time;
    return tells ? frame->running_time - inlet->last_time : GST_CLOCK_TIME_NONE;
}

/* A time that is not valid is the largest, and so loses every comparison. */
static GstClockTime period_at(const GstVopsInlet *inlet, const GstVopsFrame *frame)
{
    if (GST_CLOCK_TIME_IS_VALID(inlet->stated_period))
        return inlet->stated_period;
    const GstClockTime duration = GST_BUFFER_DURATION(frame->buffer);
    const GstClockTime step = MIN(inlet->least_step, step_to(inlet, frame));
    return duration > 0 && !frame->is_gap ? MIN(duration, step) : step;
}

/* Describes the pad's next buffer, and leaves it there. */
static GstVopsFrame *look_into_pad(GstVopsInlet *inlet)
{
    GstVopsFrame *frame = &inlet->in_pad;
    if (frame->buffer)
        return frame;
    *frame = (GstVopsFrame){.buffer = gst_aggregator_pad_peek_buffer(inlet->pad),
                            .running_time = GST_CLOCK_TIME_NONE,
                            .number = inlet->count,
                            .flushes = inlet->flushes_seen};
    if (!frame->buffer)
        return NULL;
    GST_OBJECT_LOCK(inlet->pad);
    frame->segment = inlet->pad->segment;
    GST_OBJECT_UNLOCK(inlet->pad);
    const GstClockTime time = GST_BUFFER_PTS(frame->buffer);
    const gboolean is_timed =
        frame->segment.format == GST_FORMAT_TIME && time != GST_CLOCK_TIME_NONE;
    /* After a seek, the first frame may begin before the segment. */
    if (is_timed)
        frame->running_time = gst_segment_to_running_time(&frame->segment, GST_FORMAT_TIME,
                                                          MAX(time, frame->segment.start));
    frame->time = gst_vops_timeline_place(&inlet->timeline, frame);
    frame->is_gap = gst_vops_buffer_is_gap(frame->buffer);
    frame->period = period_at(inlet, frame);
    gst_caps_replace(&frame->caps, inlet->caps);
    return frame;
}

static void pop_from_pad(GstVopsInlet *inlet)
{
    inlet->least_step = MIN(inlet->least_step, step_to(inlet, &inlet->in_pad));
    if (!inlet->in_pad.is_gap)
        inlet->last_time = inlet->in_pad.running_time;
    inlet->count++;
    gst_aggregator_pad_drop_buffer(inlet->pad);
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

static GstVopsFrame *next_in_pad(GstVopsInlet *inlet)
{
    GstVopsFrame *frame = look_into_pad(inlet);
    if (!frame || !is_void(frame))
        return frame;
    gst_aggregator_pad_drop_buffer(inlet->pad);
    clear_frame(frame);
    return NULL;
}

void gst_vops_inlet_take_in(GstVopsInlet *inlet)
{
    if (!inlet->is_live || !next_in_pad(inlet))
        return;
    pop_from_pad(inlet);
    g_queue_push_tail(&inlet->frames, g_memdup2(&inlet->in_pad, sizeof inlet->in_pad));
    inlet->in_pad = (GstVopsFrame){0};
}

GstVopsFrame *gst_vops_inlet_peek(GstVopsInlet *inlet)
{
    return inlet->frames.length > 0 || inlet->is_live ? g_queue_peek_head(&inlet->frames)
                                                      : next_in_pad(inlet);
}

void gst_vops_inlet_drop(GstVopsInlet *inlet)
{
    if (inlet->frames.length > 0) {
        free_frame(g_queue_pop_head(&inlet->frames));
    } else {
        pop_from_pad(inlet);
        clear_frame(&inlet->in_pad);
    }
}

static gboolean is_from_limited_pool(const GstBuffer *buffer)
{
    guint most = 0;
    if (buffer->pool) {
        g_autoptr(GstStructure) config = gst_buffer_pool_get_config(buffer->pool);
        gst_buffer_pool_config_get_params(config, NULL, NULL, NULL, &most);
    }
    return most > 0;
}

void gst_vops_inlet_rest(GstVopsInlet *inlet)
{
    clear_frame(&inlet->in_pad);
    /* A camera has only a few buffers, and would stop while they wait here. */
    GstVopsFrame *newest = g_queue_peek_tail(&inlet->frames);
    if (!newest || newest->is_detached)
        return;
    newest->is_detached = TRUE;
    if (is_from_limited_pool(newest->buffer)) {
        g_autoptr(GstBuffer) pooled = newest->buffer;
        newest->buffer = gst_buffer_copy_deep(pooled);
    }
}

gboolean gst_vops_inlet_has_frame(GstVopsInlet *inlet)
{
    return inlet->frames.length > 0 || gst_aggregator_pad_has_buffer(inlet->pad);
}

gboolean gst_vops_inlet_has_ended(GstVopsInlet *inlet)
{
    return inlet->frames.length == 0 && gst_aggregator_pad_is_eos(inlet->pad);
}
