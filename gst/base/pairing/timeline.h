/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The times that one stream's frames pair by.
 *
 * They are running times, but a flushing seek restarts those, and perhaps on one side only. So
 * after one, each position in the stream gets the time that it would have had without it. */
#pragma once

#include "base/pairing/matching.h"

/* Zero is that of a new stream. */
typedef struct GstVopsTimeline {
    gboolean has_origin, is_flushed, has_resumed;
    GstClockTimeDiff origin;                  /* the time of position 0 */
    GstClockTimeDiff resumed_at, resumed_run; /* the two times of the first frame after a flush */
} GstVopsTimeline;

void gst_vops_timeline_flush(GstVopsTimeline *timeline);

/* The time of the stream's next frame; 0 for one that has no running time. */
GstClockTimeDiff gst_vops_timeline_place(GstVopsTimeline *timeline, const GstVopsFrame *frame);

/* Takes the origin from a frame that has been placed, since pad offsets and loops move it. */
void gst_vops_timeline_anchor(GstVopsTimeline *timeline, const GstVopsFrame *frame);
