/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the files of the pairing class share. */
#pragma once

#include "base/pairing/latency.h"
#include "base/pairing/padqueue.h"
#include "base/pairing/pairing.h"
#include "base/pairing/sidestream.h"
#include "util/incomplete.h"

enum {
    LEAD = GST_VOPS_LEAD,
    OTHER = GST_VOPS_OTHER,
};

typedef struct {
    GstVopsPadQueue queues[2];
    GQueue crops; /* frames that belong to the oldest lead frame, which waits for more of them */
    GstVopsSideStream side_stream;
    GstVopsLatency latency;
    guint64 unpaired[2]; /* under the object's lock */
    GstVopsIncomplete incomplete;
    GstClockID link_check;
    gboolean is_started, has_finished;
    gboolean has_warned_of_unpaired, has_warned_of_seek;
    gboolean may_be_shifted; /* a live stream seems not to have begun with the first file */
    GstVopsMatchBy last_by;  /* what auto last meant */
    GstCaps *sent_caps;
    GstSegment sent_segment;
} GstVopsPairingPrivate;
typedef GstVopsPairingPrivate Private;

/* The values of the property pairing. */
extern const GEnumValue gst_vops_pairings[];

GstVopsPairingPrivate *gst_vops_pairing_private(gpointer self);

static inline Private *private_of(gpointer self)
{
    return gst_vops_pairing_private(self);
}

static inline GstVopsPairingClass *class_of(gpointer self)
{
    return GST_VOPS_PAIRING_GET_CLASS(self);
}

static inline const GstVopsPairingSettings *settings_of(gpointer self)
{
    return G_STRUCT_MEMBER_P(gst_vops_settings_peek(self), class_of(self)->settings_base);
}

/* steps.c: the aggregator's two methods. */
GstFlowReturn gst_vops_pairing_aggregate(GstAggregator *aggregator, gboolean timeout);
GstClockTime gst_vops_pairing_next_time(GstAggregator *aggregator);

/* seek.c: takes the event, and sends it once to each source. The optional one need not obey. */
gboolean gst_vops_pairing_seek(GstAggregator *aggregator, GstEvent *seek);

/* unpaired.c */

/* Counts a frame without a partner, and warns or fails as on-unpaired says. */
gboolean gst_vops_pairing_note_unpaired(GstVopsPairing *self, int side, const GstVopsFrame *frame,
                                        GError **error);

/* Counts and drops all of a side's waiting frames. */
void gst_vops_pairing_abandon_queue(GstVopsPairing *self, int side);

/* Warns of the totals, if there are any. */
void gst_vops_pairing_sum_up_unpaired(GstVopsPairing *self);
