/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The frames that wait at one pad of a pairing element. For the aggregator's thread, unless noted.
 *
 * A live stream's frames are moved to a queue here as they come. Any other stream's stay in the
 * pad, which makes their source wait. */
#pragma once

#include <gst/base/gstaggregator.h>

#include "base/pairing/timeline.h"

typedef struct GstVopsPadQueue {
    GstAggregatorPad *pad;
    gboolean groups_crops; /* the crops of one frame share a number */
    gboolean is_live;
    GQueue frames;      /* oldest first */
    guint flushes;      /* atomic: the pad's own thread adds to it */
    guint flush_seqnum; /* atomic: that of the last flush */

    /* The rest is private. */
    guint flushes_seen;
    GstCaps *caps;
    GstClockTime stated_period, least_step, last_time;
    guint64 count, last_source;
    GstVopsTimeline timeline;
    GstVopsFrame in_pad;
} GstVopsPadQueue;

/* Drops everything but the pad. */
void gst_vops_pad_queue_reset(GstVopsPadQueue *queue);

/* For each event, in its place among the buffers. */
void gst_vops_pad_queue_note_event(GstVopsPadQueue *queue, GstEvent *event);

/* Whether the pad was flushed since this last said so. The caller then empties the queue. */
gboolean gst_vops_pad_queue_was_flushed(GstVopsPadQueue *queue);

/* The frame that is still in the pad, or NULL. Valid as the one from gst_vops_pad_queue_peek is. */
GstVopsFrame *gst_vops_pad_queue_peek_pad(GstVopsPadQueue *queue);

/* Moves that frame to the queue, if there is one. */
void gst_vops_pad_queue_pull_in(GstVopsPadQueue *queue);

/* For a pad whose buffers bypass the aggregator: takes the stream's next buffer into the queue. */
void gst_vops_pad_queue_append(GstVopsPadQueue *queue, GstBuffer *buffer);

/* The oldest frame, or NULL. Valid until it is dropped, or until gst_vops_pad_queue_rest. */
GstVopsFrame *gst_vops_pad_queue_peek(GstVopsPadQueue *queue);
void gst_vops_pad_queue_drop(GstVopsPadQueue *queue);

/* For a frame that has found its partner: a later seek keeps the streams as these two lie. */
void gst_vops_pad_queue_anchor(GstVopsPadQueue *queue, const GstVopsFrame *frame);

/* Before the aggregator waits again. */
void gst_vops_pad_queue_rest(GstVopsPadQueue *queue);

gboolean gst_vops_pad_queue_has_frame(GstVopsPadQueue *queue);
gboolean gst_vops_pad_queue_has_ended(GstVopsPadQueue *queue);
