/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How long a pairing element waits for a live frame.
 *
 * GstAggregator needs each input to hold as much as the slowest one is late. Where that fails, or
 * an input gives no answer, it waits for both without end. But the queues hold live frames
 * themselves. So the aggregator is told only whether the pipeline is live, and the inputs' delay is
 * kept here. */
#pragma once

#include <gst/base/gstaggregator.h>

typedef struct GstVopsLatency {
    GstAggregator *aggregator;
    GstPad *lead, *other;
    gboolean awaits_other; /* a live lead frame allows for the other stream's latency too */
    GstClockTime delay;    /* private; under the aggregator's object lock */
} GstVopsLatency;

/* From now on answers the latency queries that leave by the two pads. */
void gst_vops_latency_watch(GstVopsLatency *latency);

/* What the inputs add to the aggregator's own latency. For any thread. */
GstClockTime gst_vops_latency_delay(GstVopsLatency *latency);

/* Adds that to the aggregator's answer. */
void gst_vops_latency_add_delay(GstVopsLatency *latency, GstQuery *query);

/* FALSE also if the source of this sink pad cannot tell yet. */
gboolean gst_vops_latency_is_live(GstPad *pad);
