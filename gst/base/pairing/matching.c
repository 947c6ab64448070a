/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/pairing/matching.h"

#include <math.h>

#include "meta/name.h"
#include "util/error.h"
#include "util/filelist.h"

/* What Matroska rounds to. */
#define LEAST_TOLERANCE GST_MSECOND

GstVopsFrame gst_vops_frame_share(const GstVopsFrame *frame)
{
    GstVopsFrame copy = *frame;
    gst_buffer_ref(copy.buffer);
    if (copy.caps)
        gst_caps_ref(copy.caps);
    return copy;
}

void gst_vops_frame_clear(GstVopsFrame *frame)
{
    gst_clear_buffer(&frame->buffer);
    gst_clear_caps(&frame->caps);
}

void gst_vops_frame_free(gpointer frame)
{
    gst_vops_frame_clear(frame);
    g_free(frame);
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

void gst_vops_frame_detach(GstVopsFrame *frame)
{
    if (!frame->is_detached && is_from_limited_pool(frame->buffer)) {
        g_autoptr(GstBuffer) pooled = frame->buffer;
        frame->buffer = gst_buffer_copy_deep(pooled);
    }
    frame->is_detached = TRUE;
}

static const char *name_of(const GstVopsFrame *frame)
{
    GstVopsIdentity identity = {.name = gst_vops_name_get(frame->buffer)};
    if (frame->is_part)
        gst_vops_identity_of_source(frame->buffer, &identity);
    return identity.name;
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

gboolean gst_vops_gap_covers(const GstVopsMatching *matching, const GstVopsFrame *gap,
                             const GstVopsFrame *frame)
{
    return is_timed(frame) &&
           gap_covers(gap, frame, GST_VOPS_BY_TIME, tolerance_of(matching, gap, frame));
}

static gboolean has_drifted(const GstVopsMatching *matching, const GstVopsFrame *file,
                            const GstVopsFrame *timed)
{
    if (!file->has_stated_period || !timed->has_stated_period || file->period == timed->period ||
        !gst_vops_name_has_default_time(file->buffer) ||
        gst_vops_name_has_default_time(timed->buffer))
        return FALSE;
    const double drift = (double)file->number * fabs((double)file->period - (double)timed->period);
    return drift > (double)tolerance_of(matching, file, timed);
}

gboolean gst_vops_match_check_rates(const GstVopsMatching *matching, const GstVopsFrame *lead,
                                    const GstVopsFrame *other, const char *const pad_names[2],
                                    GError **error)
{
    const GstVopsFrame *const frames[] = {lead, other};
    if (matching->by != GST_VOPS_BY_AUTO || lead->is_gap || other->is_gap ||
        gst_vops_match_by(matching, lead, other) != GST_VOPS_BY_TIME)
        return TRUE;
    for (int side = GST_VOPS_LEAD; side <= GST_VOPS_OTHER; side++) {
        if (!has_drifted(matching, frames[side], frames[!side]))
            continue;
        int count = 0, seconds = 1;
        gst_structure_get_fraction(gst_caps_get_structure(frames[!side]->caps, 0), "framerate",
                                   &count, &seconds);
        return GST_VOPS_FAIL(error, STREAM, FAILED,
                             "%s has %d/%d frames a second, but the files of %s are timed at "
                             "foldersrc's default rate, so frames would get the wrong partners. If "
                             "there is a file for each frame, set framerate=%d/%d on foldersrc, or "
                             "pairing=order. Otherwise set framerate to the files' true rate",
                             pad_names[!side], count, seconds, pad_names[side], count, seconds);
    }
    return TRUE;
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
