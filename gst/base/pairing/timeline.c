/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/pairing/timeline.h"

/* Sums are unsigned, so that absurd timestamps wrap and do not overflow. */
static GstClockTimeDiff add(GstClockTimeDiff time, GstClockTime more)
{
    return (GstClockTimeDiff)((GstClockTime)time + more);
}

/* Not valid in reverse, where positions fall as the time goes on. */
static GstClockTime position_of(const GstVopsFrame *frame)
{
    const GstSegment *segment = &frame->segment;
    if (!GST_CLOCK_TIME_IS_VALID(frame->running_time) || segment->rate < 0)
        return GST_CLOCK_TIME_NONE;
    return gst_segment_to_stream_time(segment, GST_FORMAT_TIME,
                                      MAX(GST_BUFFER_PTS(frame->buffer), segment->start));
}

void gst_vops_timeline_flush(GstVopsTimeline *timeline)
{
    timeline->is_flushed = TRUE;
    timeline->has_resumed = FALSE;
}

static void set_origin(GstVopsTimeline *timeline, GstClockTimeDiff time, GstClockTime position)
{
    if (!GST_CLOCK_TIME_IS_VALID(position))
        return;
    timeline->origin = add(time, -position);
    timeline->has_origin = TRUE;
}

GstClockTimeDiff gst_vops_timeline_place(GstVopsTimeline *timeline, const GstVopsFrame *frame)
{
    if (!GST_CLOCK_TIME_IS_VALID(frame->running_time))
        return 0;
    const GstClockTimeDiff running = (GstClockTimeDiff)frame->running_time;
    const GstClockTime position = position_of(frame);
    if (timeline->is_flushed && GST_CLOCK_TIME_IS_VALID(position)) {
        /* Before any frame, a pad offset is all that is known to move the stream. */
        if (!timeline->has_origin)
            set_origin(timeline, (GstClockTimeDiff)frame->segment.base, frame->segment.offset);
        timeline->has_resumed = TRUE;
        timeline->resumed_at = add(timeline->origin, position);
        timeline->resumed_run = running;
    } else if (!timeline->has_origin) {
        set_origin(timeline, running, position);
    }
    timeline->is_flushed = FALSE;
    if (!timeline->has_resumed)
        return running;
    const double played = (double)add(running, -timeline->resumed_run) * frame->segment.rate;
    return add(timeline->resumed_at, (GstClockTimeDiff)CLAMP(played, -0x1p62, 0x1p62));
}

void gst_vops_timeline_anchor(GstVopsTimeline *timeline, const GstVopsFrame *frame)
{
    set_origin(timeline, frame->time, position_of(frame));
}
