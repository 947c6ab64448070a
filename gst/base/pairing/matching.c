#include "base/pairing/matching.h"

#include "meta/name.h"
#include "util/filelist.h"

/* What Matroska rounds to. */
#define LEAST_TOLERANCE GST_MSECOND

static const char *name_of(const GstVopsFrame *frame)
{
    return gst_vops_name_get(frame->buffer);
}

static gboolean is_timed(const GstVopsFrame *frame)
{
    return GST_CLOCK_TIME_IS_VALID(frame->running_time);
}

GstVopsMatchBy gst_vops_match_by(const GstVopsMatching *matching, const GstVopsFrame *frame,
                                 const GstVopsFrame *other)
{
    if (matching->by != GST_VOPS_BY_AUTO)
        return matching->by;
    if (!other)
        other = frame;
    /* A gap has no name even in a stream of named frames. */
    if ((name_of(frame) || name_of(other)) && (name_of(frame) || frame->is_gap) &&
        (name_of(other) || other->is_gap))
        return GST_VOPS_BY_NAME;
    return is_timed(frame) && is_timed(other) ? GST_VOPS_BY_TIME : GST_VOPS_BY_ORDER;
}

gboolean gst_vops_match_is_possible(const GstVopsMatching *matching, const GstVopsFrame *frame)
{
    return frame->is_gap || (matching->by == GST_VOPS_BY_NAME   ? name_of(frame) != NULL
                             : matching->by == GST_VOPS_BY_TIME ? is_timed(frame)
                                                                : TRUE);
}

/* A stream whose rate is not known yet may be much the faster one. */
static GstClockTime tolerance_of(const GstVopsMatching *matching, const GstVopsFrame *lead,
                                 const GstVopsFrame *other)
{
    if (matching->tolerance)
        return matching->tolerance;
    if (!GST_CLOCK_TIME_IS_VALID(lead->period) || !GST_CLOCK_TIME_IS_VALID(other->period))
        return LEAST_TOLERANCE;
    return (MIN(lead->period, other->period) - 1) / 2;
}

static gboolean is_earlier(GstClockTimeDiff time, GstClockTimeDiff other, GstClockTime tolerance)
{
    return other > time && (GstClockTime)other - (GstClockTime)time > tolerance;
}

/* Whether the gap says that the frame's partner will not come. */
static gboolean gap_covers(const GstVopsFrame *gap, const GstVopsFrame *frame, GstVopsMatchBy by,
                           GstClockTime tolerance)
{
    if (by == GST_VOPS_BY_ORDER)
        return frame->number <= gap->number;
    if (by == GST_VOPS_BY_NAME || !is_timed(gap))
        return FALSE;
    const GstClockTime length =
        GST_BUFFER_DURATION_IS_VALID(gap->buffer) ? GST_BUFFER_DURATION(gap->buffer) : 0;
    return is_earlier(frame->time, (GstClockTimeDiff)(gap->time + length), tolerance);
}

GstVopsVerdict gst_vops_match(const GstVopsMatching *matching, const GstVopsFrame *lead,
                              const GstVopsFrame *other)
{
    const GstVopsMatchBy by = gst_vops_match_by(matching, lead, other);
    const GstClockTime tolerance = tolerance_of(matching, lead, other);
    /* The numbers start again at a seek, and so agree only once both streams have had it. */
    if (by == GST_VOPS_BY_ORDER && lead->flushes != other->flushes)
        return lead->flushes < other->flushes ? GST_VOPS_LEAD_IS_PAST : GST_VOPS_OTHER_IS_PAST;
    if (lead->is_gap)
        return gap_covers(lead, other, by, tolerance) ? GST_VOPS_OTHER_IS_PAST
                                                      : GST_VOPS_LEAD_IS_PAST;
    if (other->is_gap)
        return gap_covers(other, lead, by, tolerance) ? GST_VOPS_LEAD_IS_PAST
                                                      : GST_VOPS_OTHER_IS_PAST;
    int order;
    if (by == GST_VOPS_BY_NAME)
        order = vops_name_compare(name_of(lead), name_of(other));
    else if (by == GST_VOPS_BY_TIME)
        order = is_earlier(other->time, lead->time, tolerance) -
                is_earlier(lead->time, other->time, tolerance);
    else
        order = (lead->number > other->number) - (lead->number < other->number);
    return order == 0  ? GST_VOPS_MATCHED
           : order < 0 ? GST_VOPS_LEAD_IS_PAST
                       : GST_VOPS_OTHER_IS_PAST;
}

char *gst_vops_frame_title(const GstVopsFrame *frame)
{
    if (name_of(frame))
        return g_strdup_printf("frame %s", name_of(frame));
    if (!is_timed(frame))
        return g_strdup_printf("frame %" G_GUINT64_FORMAT, frame->number);
    const guint64 millis = GST_TIME_AS_MSECONDS(frame->running_time);
    return g_strdup_printf("frame %" G_GUINT64_FORMAT " (at %" G_GUINT64_FORMAT ".%03u s)",
                           frame->number, millis / 1000, (guint)(millis % 1000));
}
