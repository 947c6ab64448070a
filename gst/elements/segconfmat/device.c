/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeping a pair on the GPU, when labeldec has left the prediction there. */
#include "elements/segconfmat/element.h"

static gboolean needs_only_counts(GstVopsSegConfmat *self)
{
    HOLD_LOCK(self);
    const VopsTotals *totals = self->evaluator->totals;
    for (guint i = 0; i < totals->scores->len; i++)
        if (!vops_totals_score(totals, i).score->reads_only_counts)
            return FALSE;
    return self->view.kind == GST_VOPS_VIEW_PRED && !self->draws_thumbnails;
}

/* Any error here comes again, and is told, when the pair is counted on the host. */
static gboolean lines_up(GstVopsSegConfmat *self, const GstVopsFrame *const frames[2])
{
    const Settings *settings = gst_vops_settings_peek(self);
    GstVopsAlignedFrame sides[2];
    for (int side = PRED; side <= TRUTH; side++) {
        GstVopsLabelInput *input = &self->inputs[side];
        const GstVopsFormat *format = &input->mapper.format;
        GstVopsVolume volume;
        if (!gst_vops_label_input_open(input, &self->backend, frames[side], "", NULL) ||
            format->batch != 1 ||
            !gst_vops_volume_from_frame(frames[side]->buffer, &volume, NULL) || volume.slices)
            return FALSE;
        sides[side] = (GstVopsAlignedFrame){frames[side]->buffer, 0, format->width, format->height};
    }
    GstVopsAlignment alignment;
    return sides[PRED].width == sides[TRUTH].width && sides[PRED].height == sides[TRUTH].height &&
           gst_vops_aligner_align(&self->aligner, settings->geometry, sides[PRED], sides[TRUTH],
                                  &alignment, NULL) &&
           alignment.is_stretch;
}

/* The totals live in the library's plan, so they can move to the GPU only while they are empty. */
static gboolean follow_to_device(GstVopsSegConfmat *self, GstVopsDevice *device, GError **error)
{
    const Settings *settings = gst_vops_settings_peek(self);
    if (self->backend.is_on_cuda || settings->backend.choice != GST_VOPS_BACKEND_AUTO ||
        self->pairs > 0)
        return TRUE;
    HOLD_LOCK(self);
    return gst_vops_backend_adopt(&self->backend, device, error) &&
           vops_evaluator_count_on(self->evaluator, self->backend.context, error);
}

gboolean gst_vops_seg_confmat_choose_memory(GstVopsSegConfmat *self,
                                            const GstVopsFrame *const frames[2], VopsMemory *memory,
                                            GError **error)
{
    *memory = VOPS_HOST;
    GstVopsDevice *device = gst_vops_device_of(frames[PRED]->buffer);
    if (!device || !needs_only_counts(self) || !lines_up(self, frames))
        return TRUE;
    if (!follow_to_device(self, device, error))
        return FALSE;
    *memory = self->backend.is_on_cuda ? VOPS_DEVICE : VOPS_HOST;
    return TRUE;
}
