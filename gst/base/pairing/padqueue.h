/* The frames that wait at one pad of a pairing element. For the aggregator's thread, unless noted.
 *
 * A live stream's frames are moved to a queue here as they come. Any other stream's stay in the
 * pad, which makes their source wait. */
#pragma once

#include <gst/base/gstaggregator.h>

#include "base/pairing/timeline.h"

typedef struct GstVopsInlet {
    GstAggregatorPad *pad;
    gboolean is_live;
    GQueue frames; /* oldest first */
    guint flushes; /* atomic: the pad's own thread adds to it */

    /* The rest is private. */
    guint flushes_seen;
    GstCaps *caps;
    GstClockTime stated_period, least_step, last_time;
    guint64 count;
    GstVopsTimeline timeline;
    GstVopsFrame in_pad;
} GstVopsInlet;

/* Drops everything but the pad. */
void gst_vops_inlet_reset(GstVopsInlet *inlet);

/* For each event, in its place among the buffers. */
void gst_vops_inlet_note_event(GstVopsInlet *inlet, GstEvent *event);

/* Whether the pad was flushed since this last said so. The caller then empties the queue. */
gboolean gst_vops_inlet_was_flushed(GstVopsInlet *inlet);

/* Moves one live frame from the pad to the queue, if there is one. */
void gst_vops_inlet_take_in(GstVopsInlet *inlet);

/* The oldest frame, or NULL. Valid until it is dropped, or until gst_vops_inlet_rest. */
GstVopsFrame *gst_vops_inlet_peek(GstVopsInlet *inlet);
void gst_vops_inlet_drop(GstVopsInlet *inlet);

/* For a frame that has found its partner: a later seek keeps the streams as these two lie. */
void gst_vops_inlet_anchor(GstVopsInlet *inlet, const GstVopsFrame *frame);

/* Before the aggregator waits again. */
void gst_vops_inlet_rest(GstVopsInlet *inlet);

gboolean gst_vops_inlet_has_frame(GstVopsInlet *inlet);
gboolean gst_vops_inlet_has_ended(GstVopsInlet *inlet);
