/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Frames without a partner. */
#include "base/pairing/private.h"
#include "meta/name.h"
#include "util/error.h"

guint64 gst_vops_pairing_unpaired(GstVopsPairing *self, GstVopsSide side)
{
    GST_OBJECT_LOCK(self);
    const guint64 count = private_of(self)->unpaired[side];
    GST_OBJECT_UNLOCK(self);
    return count;
}

void gst_vops_pairing_reset_unpaired(GstVopsPairing *self)
{
    GST_OBJECT_LOCK(self);
    private_of(self)->unpaired[LEAD] = private_of(self)->unpaired[OTHER] = 0;
    GST_OBJECT_UNLOCK(self);
}

static void count_unpaired(GstVopsPairing *self, int side, const GstVopsFrame *frame)
{
    /* A large map counts once, and not for each of its pieces. */
    const gboolean counts = !frame->is_gap && gst_vops_name_get_piece(frame->buffer).index == 0;
    GST_OBJECT_LOCK(self);
    private_of(self)->unpaired[side] += counts;
    GST_OBJECT_UNLOCK(self);
}

/* A live stream whose times begin late leaves the first files over. One that has lost its first
 * frames, and still counts from 0, leaves the last. */
static gboolean suggests_shift(Private *priv, int side, const GstVopsFrame *frame)
{
    GstVopsPadQueue *partner = &priv->queues[!side];
    return partner->is_live && !priv->queues[side].is_live && gst_vops_name_get(frame->buffer) &&
           (frame->number == 0 || gst_vops_pad_queue_has_ended(partner));
}

static const char *shift_advice(const Private *priv)
{
    return priv->may_be_shifted
               ? ". If the live stream did not begin with the first file, every pair is shifted. "
                 "With RTP, time 0 is when the first packet arrives. To correct that, set "
                 "mode=none on rtpjitterbuffer, and set its ts-offset to that packet's true time"
               : "";
}

gboolean gst_vops_pairing_note_unpaired(GstVopsPairing *self, int side, const GstVopsFrame *frame,
                                        GError **error)
{
    static const char *const advice[] = {
        [GST_VOPS_BY_NAME] = "of that name; check the names, or set on-unpaired=skip or "
                             "pairing=order",
        [GST_VOPS_BY_TIME] = "at that time; check the two frame rates, tolerance and latency",
        [GST_VOPS_BY_ORDER] = "in that place",
    };
    Private *priv = private_of(self);
    const GstVopsPairingSettings *settings = settings_of(self);
    count_unpaired(self, side, frame);
    GST_VOPS_DEBUG(self, "frame %" G_GUINT64_FORMAT " of %s, at %" GST_TIME_FORMAT ", %s",
                   frame->number, class_of(self)->pad_names[side],
                   GST_TIME_ARGS(frame->running_time),
                   frame->is_gap ? "is a gap" : "has no partner");
    const GstVopsMatchBy by =
        priv->last_by ? priv->last_by : gst_vops_match_by(&settings->matching, frame, NULL);
    priv->may_be_shifted |= by == GST_VOPS_BY_TIME && suggests_shift(priv, side, frame);
    const gboolean is_error = settings->on_unpaired == GST_VOPS_UNPAIRED_ERROR ||
                              (settings->on_unpaired == GST_VOPS_UNPAIRED_AUTO &&
                               by == GST_VOPS_BY_NAME && !frame->has_met_gap);
    /* When a branch has failed or was cut short, that is the news. */
    if (frame->is_gap || gst_vops_incomplete_happened(&priv->incomplete) ||
        (!is_error && priv->has_warned_of_unpaired))
        return TRUE;
    const char *const *names = class_of(self)->pad_names;
    g_autofree char *title = gst_vops_frame_title(frame);
    g_autofree char *cause = g_strdup_printf("%s of %s has no %s %s%s", title, names[side],
                                             names[!side], advice[by], shift_advice(priv));
    if (is_error)
        return GST_VOPS_FAIL(error, STREAM, FAILED, "%s", cause);
    gst_vops_warn(self, "unpaired frames are skipped: %s", cause);
    return priv->has_warned_of_unpaired = TRUE;
}

void gst_vops_pairing_abandon_queue(GstVopsPairing *self, int side)
{
    GstVopsPadQueue *queue = &private_of(self)->queues[side];
    g_queue_clear_full(&private_of(self)->crops, gst_vops_frame_free);
    while (queue->frames.length > 0) {
        count_unpaired(self, side, gst_vops_pad_queue_peek(queue));
        gst_vops_pad_queue_drop(queue);
    }
}

void gst_vops_pairing_sum_up_unpaired(GstVopsPairing *self)
{
    const guint64 lead = gst_vops_pairing_unpaired(self, GST_VOPS_LEAD);
    const guint64 other = gst_vops_pairing_unpaired(self, GST_VOPS_OTHER);
    if (lead + other > 0 && !gst_vops_incomplete_happened(&private_of(self)->incomplete))
        gst_vops_warn(self,
                      "unpaired frames were skipped: %" G_GUINT64_FORMAT
                      " of %s and %" G_GUINT64_FORMAT " of %s%s",
                      lead, class_of(self)->pad_names[LEAD], other,
                      class_of(self)->pad_names[OTHER], shift_advice(private_of(self)));
}
