/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/filter/rollback.h"

#include "base/filter/caps.h"
#include "meta/mask.h"
#include "util/error.h"

typedef struct Trial {
    GstVopsFilter *filter;
    GstCaps *caps;     /* that are about to be set; or else */
    GstBuffer *buffer; /* the frame that is next */
    int attempts;
} Trial;

/* The masks move only after the frame is made, too late to take the value back. */
static gboolean check_mask_fill(GstVopsFilter *filter, GstBuffer *buffer, GError **error)
{
    const GstVopsFilterSettings *settings = gst_vops_settings_peek(filter);
    if (settings->mask_fill <= G_MAXUINT8)
        return TRUE;
    const GstVopsFormat *in = &filter->in.format;
    g_autoptr(GError) stale = NULL;
    g_autoptr(GArray) masks = gst_vops_masks_read(buffer, in->width, in->height, &stale);
    for (guint i = 0; i < masks->len; i++)
        if (g_array_index(masks, GstVopsMask, i).image.shape.type == VOPS_U8)
            return GST_VOPS_FAIL(error, LIBRARY, SETTINGS,
                                 "%d does not fit a mask of 8 bits; use an id up to 255",
                                 settings->mask_fill);
    return TRUE;
}

static gboolean try_plans(const Trial *trial, GError **error)
{
    return gst_vops_filter_prepare(trial->filter, trial->buffer, error) &&
           (!trial->buffer || check_mask_fill(trial->filter, trial->buffer, error));
}

/* The plans are made for formats that are not negotiated yet, and so cannot be kept. */
static gboolean try_new_formats(const Trial *trial, GError **error)
{
    GstVopsFilter *filter = trial->filter;
    g_autoptr(GstCaps) caps =
        trial->caps ? gst_caps_ref(trial->caps) : gst_pad_get_current_caps(filter->parent.sinkpad);
    const GstVopsFormat in = filter->in.format, out = filter->out.format;
    /* Before the first caps the mappers are not open. */
    filter->in.backend = filter->out.backend = &filter->backend;
    filter->is_stale = TRUE;
    const gboolean works = !caps || (gst_vops_filter_caps_foresee(filter, caps, &filter->in.format,
                                                                  &filter->out.format, error) &&
                                     try_plans(trial, error));
    filter->in.format = in;
    filter->out.format = out;
    filter->is_stale = TRUE;
    return works;
}

static gboolean try_settings(gpointer data, GError **error)
{
    Trial *trial = data;
    GstVopsFilter *filter = trial->filter;
    const GstVopsFilterClass *klass = GST_VOPS_FILTER_GET_CLASS(filter);
    filter->is_stale |= trial->attempts++ > 0;
    if (trial->buffer && klass->preview)
        klass->preview(filter, trial->buffer);
    const gboolean caps_stay = !trial->caps && gst_vops_filter_caps_holds(filter) &&
                               !gst_pad_needs_reconfigure(filter->parent.srcpad);
    return caps_stay ? try_plans(trial, error) : try_new_formats(trial, error);
}

static void run(Trial *trial)
{
    gst_vops_settings_vet(trial->filter, try_settings, trial);
    trial->filter->is_stale |= trial->attempts > 1;
}

void gst_vops_rollback_try_with_caps(GstVopsFilter *filter, GstCaps *caps)
{
    run(&(Trial){filter, .caps = caps});
}

gboolean gst_vops_rollback_try_with_frame(GstVopsFilter *filter, GstBuffer *buffer)
{
    if (!filter->has_caps || gst_vops_buffer_is_gap(buffer))
        return FALSE;
    Trial trial = {filter, .buffer = buffer};
    run(&trial);
    gst_vops_settings_confirm(filter);
    return trial.attempts > 0;
}
