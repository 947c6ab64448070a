/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GstAggregator sends a seek to the peer of every pad. Probes on those peers correct two things. */
#include "base/pairing/private.h"

typedef struct Probe {
    GstPad *peer;
    gulong id;
} Probe;

/* pad may be NULL or unlinked. */
static Probe probe_peer(GstAggregatorPad *pad, GstPadProbeType type, GstPadProbeCallback callback,
                        gpointer data)
{
    GstPad *peer = pad ? gst_pad_get_peer(GST_PAD(pad)) : NULL;
    return (Probe){peer, peer ? gst_pad_add_probe(peer, type, callback, data, NULL) : 0};
}

static void remove_probe(Probe probe)
{
    if (!probe.peer)
        return;
    gst_pad_remove_probe(probe.peer, probe.id);
    gst_object_unref(probe.peer);
}

/* A source that feeds several pads would seek once for each. GstAggregator ends such a repeated
 * flush as soon as one pad has had it, so frames from before it could still be paired and sent. */
static GstPadProbeReturn drop_repeated_seek(G_GNUC_UNUSED GstPad *peer, GstPadProbeInfo *info,
                                            gpointer data)
{
    GstVopsPadQueue *queue = data;
    GstEvent *event = GST_PAD_PROBE_INFO_EVENT(info);
    if (GST_EVENT_TYPE(event) != GST_EVENT_SEEK ||
        gst_event_get_seqnum(event) != (guint32)g_atomic_int_get(&queue->flush_seqnum))
        return GST_PAD_PROBE_OK;
    gst_event_unref(event);
    return GST_PAD_PROBE_HANDLED;
}

static Probe seek_only_once(GstAggregatorPad *pad, GstVopsPadQueue *queue)
{
    g_atomic_int_set(&queue->flush_seqnum, GST_SEQNUM_INVALID);
    return probe_peer(pad, GST_PAD_PROBE_TYPE_EVENT_UPSTREAM, drop_repeated_seek, queue);
}

/* GstAggregator forgives a failed seek only if the source then says that it cannot seek. Otherwise
 * it sends a second flush-stop, which waits for ever if the sink has prerolled again by then. */
static GstPadProbeReturn deny_seeking(G_GNUC_UNUSED GstPad *peer, GstPadProbeInfo *info,
                                      gpointer seeking_thread)
{
    GstQuery *query = GST_PAD_PROBE_INFO_QUERY(info);
    if (GST_QUERY_TYPE(query) != GST_QUERY_SEEKING || g_thread_self() != seeking_thread)
        return GST_PAD_PROBE_OK;
    gst_query_set_seeking(query, GST_FORMAT_TIME, FALSE, -1, -1);
    return GST_PAD_PROBE_HANDLED;
}

gboolean gst_vops_pairing_seek(GstAggregator *aggregator, GstEvent *seek)
{
    Private *priv = private_of(aggregator);
    g_autoptr(GstAggregatorPad) optional = gst_vops_side_stream_ref_pad(&priv->side_stream);
    const Probe probes[] = {
        seek_only_once(priv->queues[LEAD].pad, &priv->queues[LEAD]),
        seek_only_once(priv->queues[OTHER].pad, &priv->queues[OTHER]),
        seek_only_once(optional, &priv->side_stream.queue),
        probe_peer(optional, GST_PAD_PROBE_TYPE_QUERY_UPSTREAM | GST_PAD_PROBE_TYPE_PUSH,
                   deny_seeking, g_thread_self()),
    };
    GstAggregatorClass *klass = g_type_class_peek(GST_TYPE_AGGREGATOR);
    const gboolean has_sought = klass->src_event(aggregator, seek);
    for (gsize i = 0; i < G_N_ELEMENTS(probes); i++)
        remove_probe(probes[i]);
    return has_sought;
}
