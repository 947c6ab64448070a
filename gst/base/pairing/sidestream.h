/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* An optional third stream of a pairing element, which only illustrates the pairs.
 *
 * Its pad has no say in the pairing, the latency or the end of the stream. Its frames wait in a
 * queue of their own, where the element looks for the one that belongs to a pair. */
#pragma once

#include "base/pairing/padqueue.h"

typedef struct GstVopsSideStream {
    GstAggregator *aggregator;
    gboolean element_starves; /* atomic */
    GMutex lock;              /* for all that follows */
    GCond changed;
    GstVopsPadQueue queue; /* its pad is NULL unless one has been requested */
    GstSegment segment;
    guint most, room; /* a source that is neither live nor shared waits when the room is full */
    gboolean has_ended, is_closed, is_patient;
    guint timeouts;
    guint64 frames, searches, matches;
} GstVopsSideStream;

void gst_vops_side_stream_init(GstVopsSideStream *stream, GstAggregator *aggregator);
void gst_vops_side_stream_clear(GstVopsSideStream *stream);

/* Makes the pad, for the aggregator to add. NULL if there is one already. */
GstAggregatorPad *gst_vops_side_stream_new_pad(GstVopsSideStream *stream, GstPadTemplate *template);
void gst_vops_side_stream_forget_pad(GstVopsSideStream *stream);
gboolean gst_vops_side_stream_is_linked(GstVopsSideStream *stream);

/* NULL if no pad has been requested. */
GstAggregatorPad *gst_vops_side_stream_ref_pad(GstVopsSideStream *stream);

/* most is the number of frames that may wait. */
void gst_vops_side_stream_start(GstVopsSideStream *stream, guint most);

/* No more pairs will come, unless there is a flush. Gives FALSE if frames came and none of them was
 * ever found. */
gboolean gst_vops_side_stream_close(GstVopsSideStream *stream);

/* For each flush event of the lead pad, before the aggregator gets it. The aggregator passes a
 * flush on only when every pad has had it, and this stream's source need not be able to seek. */
void gst_vops_side_stream_follow_flush(GstVopsSideStream *stream, GstEvent *event);

/* Says whether the element waits for frames on its other pads. This stream's thread must not look
 * into those pads itself, because a buffer that has been looked at stays there through a flush. */
void gst_vops_side_stream_note_starving(GstVopsSideStream *stream, gboolean element_starves);

/* Takes out the frame that belongs to a pair, and drops the earlier ones. If the frame may still
 * come, this waits for it, but only briefly. The result's buffer is NULL if there is none. */
GstVopsFrame gst_vops_side_stream_take(GstVopsSideStream *stream, const GstVopsMatching *matching,
                                       const GstVopsFrame *lead, const GstVopsFrame *other,
                                       gboolean is_live);
