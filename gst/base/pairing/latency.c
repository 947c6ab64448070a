/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/pairing/latency.h"

typedef struct Answer {
    gboolean is_given, is_live;
    GstClockTime least, slack; /* the slack is how much more the stream can hold */
} Answer;

/* Asks the peer itself, past the pad's probe. */
static Answer ask(GstPad *pad)
{
    g_autoptr(GstPad) peer = gst_pad_get_peer(pad);
    g_autoptr(GstQuery) query = gst_query_new_latency();
    Answer answer = {.is_given = !peer || gst_pad_query(peer, query), .slack = GST_CLOCK_TIME_NONE};
    GstClockTime least = 0, most = 0;
    if (answer.is_given)
        gst_query_parse_latency(query, &answer.is_live, &least, &most);
    if (answer.is_live)
        answer.least = least;
    if (answer.is_live && GST_CLOCK_TIME_IS_VALID(most))
        answer.slack = most - MIN(least, most);
    return answer;
}

gboolean gst_vops_latency_is_live(GstPad *pad)
{
    return ask(pad).is_live;
}

static void set_delay(GstVopsLatency *latency, GstClockTime upstream)
{
    /* The aggregator counts this much already. */
    guint64 assumed;
    g_object_get(latency->aggregator, "min-upstream-latency", &assumed, NULL);
    GST_OBJECT_LOCK(latency->aggregator);
    latency->delay = upstream - MIN(assumed, upstream);
    GST_OBJECT_UNLOCK(latency->aggregator);
}

static GstPadProbeReturn answer_for_both(G_GNUC_UNUSED GstPad *pad, GstPadProbeInfo *info,
                                         gpointer data)
{
    GstVopsLatency *latency = data;
    GstQuery *query = GST_PAD_PROBE_INFO_QUERY(info);
    if (GST_QUERY_TYPE(query) != GST_QUERY_LATENCY)
        return GST_PAD_PROBE_OK;
    const Answer lead = ask(latency->lead), other = ask(latency->other);
    const gboolean is_live = lead.is_live || other.is_live;
    if (!is_live && !(lead.is_given && other.is_given))
        return GST_PAD_PROBE_DROP;
    const gboolean awaits_other = latency->awaits_other || !lead.is_live;
    set_delay(latency, MAX(lead.least, awaits_other ? other.least : 0));
    gst_query_set_latency(query, is_live, 0, lead.slack);
    return GST_PAD_PROBE_HANDLED;
}

void gst_vops_latency_watch(GstVopsLatency *latency)
{
    const GstPadProbeType type = GST_PAD_PROBE_TYPE_QUERY_UPSTREAM | GST_PAD_PROBE_TYPE_PUSH;
    gst_pad_add_probe(latency->lead, type, answer_for_both, latency, NULL);
    gst_pad_add_probe(latency->other, type, answer_for_both, latency, NULL);
}

GstClockTime gst_vops_latency_delay(GstVopsLatency *latency)
{
    GST_OBJECT_LOCK(latency->aggregator);
    const GstClockTime delay = latency->delay;
    GST_OBJECT_UNLOCK(latency->aggregator);
    return delay;
}

void gst_vops_latency_add_delay(GstVopsLatency *latency, GstQuery *query)
{
    const GstClockTime delay = gst_vops_latency_delay(latency);
    gboolean is_live;
    GstClockTime least, most;
    gst_query_parse_latency(query, &is_live, &least, &most);
    gst_query_set_latency(query, is_live, least + delay,
                          GST_CLOCK_TIME_IS_VALID(most) ? most + delay : most);
}
