/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The pairs that the GPU counts while the stream goes on. */
#include "elements/segconfmat/element.h"
#include "scores/advice.h"

typedef struct PendingPair {
    GstVopsFrame frames[2];
    VopsPair pair; /* owns its strings, and has no images */
} PendingPair;

static void free_pair(gpointer data)
{
    PendingPair *kept = data;
    gst_vops_frame_clear(&kept->frames[PRED]);
    gst_vops_frame_clear(&kept->frames[TRUTH]);
    g_free((char *)kept->pair.name);
    g_free((char *)kept->pair.video);
    g_free((char *)kept->pair.video_name);
    g_free(kept);
}

gboolean gst_vops_seg_confmat_submit(GstVopsSegConfmat *self, const GstVopsFrame *const frames[2],
                                     const VopsPair *pair, GError **error)
{
    if (!vops_evaluator_submit(self->evaluator, pair, error))
        return FALSE;
    const Settings *settings = gst_vops_settings_peek(self);
    PendingPair *kept = g_new0(PendingPair, 1);
    kept->pair = (VopsPair){g_strdup(pair->name), g_strdup(pair->video), g_strdup(pair->video_name),
                            .kind = pair->kind,   .piece = pair->piece,  .pieces = pair->pieces};
    for (int side = PRED; side <= TRUTH; side++) {
        kept->frames[side] = gst_vops_frame_share(frames[side]);
        if (settings->pending_frames > 0 && !gst_vops_device_of(frames[side]->buffer))
            gst_vops_frame_detach(&kept->frames[side]);
    }
    g_queue_push_tail(&self->pending.pairs, kept);
    return TRUE;
}

void gst_vops_seg_confmat_collect(GstVopsSegConfmat *self, guint most_left)
{
    Pending *pending = &self->pending;
    while (!pending->failure && pending->pairs.length > most_left) {
        const PendingPair *oldest = g_queue_peek_head(&pending->pairs);
        if (!vops_evaluator_collect(self->evaluator, &oldest->pair, &pending->failure)) {
            pending->is_refused = self->evaluator->has_refused_ids;
            return;
        }
        if (self->frames_log && vops_pair_ends_frame(&oldest->pair)) {
            if (!pending->lines)
                pending->lines = g_string_new(NULL);
            vops_evaluator_print_frame(self->evaluator, oldest->pair.name,
                                       (gint64)GST_BUFFER_PTS(oldest->frames[PRED].buffer),
                                       pending->lines);
        }
        free_pair(g_queue_pop_head(&pending->pairs));
    }
}

/* The advice for an id outside the classes needs the ids on the host. */
static void add_advice(GstVopsSegConfmat *self, const GstVopsFrame frames[2], GError *failure)
{
    GstVopsLabelInput *inputs = self->inputs;
    if (gst_vops_label_input_map(&inputs[PRED], &self->backend, &frames[PRED], "", NULL) &&
        gst_vops_label_input_map(&inputs[TRUTH], &self->backend, &frames[TRUTH], "", NULL)) {
        const VopsImage pred = gst_vops_mapper_item(&inputs[PRED].mapper, 0);
        const VopsImage truth = gst_vops_mapper_item(&inputs[TRUTH].mapper, 0);
        HOLD_LOCK(self);
        g_autofree char *advice = vops_advice_for_refused(self->evaluator->totals, &truth, &pred);
        g_autofree char *cause = failure->message;
        failure->message = g_strdup_printf("%s; %s", cause, advice);
    }
    gst_vops_mapper_unmap(&inputs[PRED].mapper);
    gst_vops_mapper_unmap(&inputs[TRUTH].mapper);
}

gboolean gst_vops_seg_confmat_settle(GstVopsSegConfmat *self, guint most_left, GError **error)
{
    g_mutex_lock(&self->lock);
    gst_vops_seg_confmat_collect(self, most_left);
    g_autoptr(GString) lines = g_steal_pointer(&self->pending.lines);
    Pending failed = {0};
    if (self->pending.failure) {
        failed = self->pending;
        self->pending = (Pending){0};
        vops_evaluator_cancel(self->evaluator);
    }
    g_mutex_unlock(&self->lock);

    const gboolean is_written =
        !lines || vops_log_write(self->frames_log, lines, failed.failure ? NULL : error);
    if (!failed.failure)
        return is_written;
    const GstVopsFrame *frames = ((PendingPair *)g_queue_peek_head(&failed.pairs))->frames;
    if (failed.is_refused)
        add_advice(self, frames, failed.failure);
    g_propagate_error(error, failed.failure);
    gst_vops_seg_confmat_blame_pair(&frames[PRED], &frames[TRUTH], error);
    g_queue_clear_full(&failed.pairs, free_pair);
    return FALSE;
}
