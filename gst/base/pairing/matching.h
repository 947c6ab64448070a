/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Whether two frames of two streams belong together. */
#pragma once

#include <gst/gst.h>

typedef enum GstVopsSide {
    GST_VOPS_LEAD,
    GST_VOPS_OTHER,
} GstVopsSide;

typedef struct GstVopsFrame {
    GstBuffer *buffer;
    GstCaps *caps; /* may be NULL for a gap */
    GstSegment segment;
    GstClockTime running_time;
    GstClockTimeDiff time; /* to pair by: the running time, had there been no flushing seek */
    GstClockTime period;   /* the least time between its stream's frames, if that is known */
    guint64 number;        /* in its stream, since the last flush */
    guint flushes;         /* that its stream had had before it */
    gboolean is_gap;
    gboolean has_left;    /* it has gone on alone */
    gboolean is_detached; /* keeping it cannot starve a pool upstream */
    gboolean has_met_gap; /* the other stream has a gap at its time */
    gboolean is_part;     /* it is a crop, and goes by the name of the frame that it was cut from */
    gboolean has_stated_period; /* the period comes from the caps' frame rate */
} GstVopsFrame;

/* Gives a copy that has its own references to the buffer and the caps. */
GstVopsFrame gst_vops_frame_share(const GstVopsFrame *frame);

void gst_vops_frame_clear(GstVopsFrame *frame);
void gst_vops_frame_free(gpointer frame);

/* For a frame that is to be kept: copies its buffer if that comes from a pool of a limited size. A
 * camera has only a few buffers, and would stop while they wait. */
void gst_vops_frame_detach(GstVopsFrame *frame);

typedef enum GstVopsMatchBy {
    GST_VOPS_BY_AUTO,
    GST_VOPS_BY_NAME,
    GST_VOPS_BY_TIME,
    GST_VOPS_BY_ORDER,
} GstVopsMatchBy;

typedef struct GstVopsMatching {
    GstVopsMatchBy by;
    guint64 tolerance; /* 0 = from the frame rates */
} GstVopsMatching;

typedef enum GstVopsVerdict {
    GST_VOPS_LEAD_IS_PAST = GST_VOPS_LEAD, /* no partner can come for it any more */
    GST_VOPS_OTHER_IS_PAST = GST_VOPS_OTHER,
    GST_VOPS_MATCHED,
} GstVopsVerdict;

/* What auto means for these frames; other may be NULL. */
GstVopsMatchBy gst_vops_match_by(const GstVopsMatching *matching, const GstVopsFrame *frame,
                                 const GstVopsFrame *other);

/* Whether the frame has the name or the time that the property asks for. */
gboolean gst_vops_match_is_possible(const GstVopsMatching *matching, const GstVopsFrame *frame);

/* For the oldest frame of each stream. A gap is never matched. */
GstVopsVerdict gst_vops_match(const GstVopsMatching *matching, const GstVopsFrame *lead,
                              const GstVopsFrame *other);

/* Whether the frame's time is before the end of the gap. */
gboolean gst_vops_gap_covers(const GstVopsMatching *matching, const GstVopsFrame *gap,
                             const GstVopsFrame *frame);

/* Fails if auto would pair by times that foldersrc has made up at its default rate, once these have
 * drifted from the other stream's rate so far that frames would get the wrong partners. */
gboolean gst_vops_match_check_rates(const GstVopsMatching *matching, const GstVopsFrame *lead,
                                    const GstVopsFrame *other, const char *const pad_names[2],
                                    GError **error);

/* "frame 0007" by its name, else "frame 7 (at 0.233 s)". */
char *gst_vops_frame_title(const GstVopsFrame *frame);
