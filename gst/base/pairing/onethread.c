/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/pairing/onethread.h"

#include "base/pairing/latency.h"
#include "meta/name.h"
#include "util/error.h"

#define WATCHED (GST_PAD_PROBE_TYPE_BUFFER | GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM)

typedef struct Feed {
    GThread *frames_thread; /* atomic */
    gboolean has_frames;    /* atomic */
    gboolean crops_lead;
} Feed;

static gboolean is_event(GstPadProbeInfo *info, GstEventType type)
{
    return (info->type & GST_PAD_PROBE_TYPE_EVENT_DOWNSTREAM) &&
           GST_EVENT_TYPE(GST_PAD_PROBE_INFO_EVENT(info)) == type;
}

static GstPadProbeReturn watch_frames(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info,
                                      gpointer data)
{
    Feed *feed = data;
    if (is_event(info, GST_EVENT_STREAM_START)) {
        g_atomic_pointer_set(&feed->frames_thread, g_thread_self());
        g_atomic_int_set(&feed->has_frames, FALSE);
    } else if (info->type & GST_PAD_PROBE_TYPE_BUFFER) {
        g_atomic_int_set(&feed->has_frames, TRUE);
    }
    return GST_PAD_PROBE_OK;
}

static GstPadProbeReturn watch_crops(GstPad *pad, GstPadProbeInfo *info, gpointer data)
{
    Feed *feed = data;
    const gboolean is_buffer = (info->type & GST_PAD_PROBE_TYPE_BUFFER) != 0;
    if (is_event(info, GST_EVENT_STREAM_START))
        feed->crops_lead = FALSE;
    else if ((is_buffer || is_event(info, GST_EVENT_GAP)) && !g_atomic_int_get(&feed->has_frames))
        feed->crops_lead = g_atomic_pointer_get(&feed->frames_thread) == g_thread_self() &&
                           !gst_vops_latency_is_live(pad);
    if (!is_buffer || !feed->crops_lead ||
        !gst_vops_name_expects_more_crops(GST_PAD_PROBE_INFO_BUFFER(info)))
        return GST_PAD_PROBE_OK;
    GError *error = NULL;
    GST_VOPS_SET_ERROR(
        &error, CORE, THREAD,
        "the crops arrive before their frame and in the same thread, so the pipeline would hang "
        "while they wait for it; begin each branch of the tee with a queue");
    gst_vops_post_error(GST_OBJECT_PARENT(pad), error);
    gst_buffer_unref(GST_PAD_PROBE_INFO_BUFFER(info));
    GST_PAD_PROBE_INFO_FLOW_RETURN(info) = GST_FLOW_ERROR;
    return GST_PAD_PROBE_HANDLED;
}

void gst_vops_one_thread_watch(GstPad *frames, GstPad *crops)
{
    Feed *feed = g_atomic_rc_box_new0(Feed);
    gst_pad_add_probe(frames, WATCHED, watch_frames, g_atomic_rc_box_acquire(feed),
                      g_atomic_rc_box_release);
    gst_pad_add_probe(crops, WATCHED, watch_crops, feed, g_atomic_rc_box_release);
}
