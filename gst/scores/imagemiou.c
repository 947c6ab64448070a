/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The mean of the frames' own mIoU. It costs nothing, so it is always on. */
#include <math.h>

#include "scores/mean.h"
#include "scores/score.h"

#define SUM_KEY "image_miou_sum"

typedef struct ImageMiou {
    VopsMean mean;
    gboolean is_unknown; /* a report had neither the sum nor each frame's counts */
} ImageMiou;

static gboolean is_on(G_GNUC_UNUSED const VopsRules *rules)
{
    return TRUE;
}

static gboolean add(gpointer state, G_GNUC_UNUSED const VopsTotals *totals, const VopsPair *pair,
                    G_GNUC_UNUSED const VopsPair *given, G_GNUC_UNUSED GError **error)
{
    if (vops_pair_ends_frame(pair))
        vops_mean_add(&((ImageMiou *)state)->mean, vops_miou_of(pair->frame_counts));
    return TRUE;
}

static void summarize(gconstpointer state, G_GNUC_UNUSED const VopsTotals *totals,
                      VopsSummary *summary)
{
    const ImageMiou *self = state;
    vops_summary_add_headline(summary, (VopsFigure){"image_miou", "per-image IoU"},
                              self->is_unknown ? NAN : vops_mean_value(self->mean));
}

static void write_counts(gconstpointer state, GString *out)
{
    const ImageMiou *self = state;
    if (!self->is_unknown)
        vops_mean_write(self->mean, out, SUM_KEY);
}

/* The reports of version 0.1.0 have no sum. */
static void read_counts(gpointer state, const VopsTotals *totals, VopsReportReader *reader,
                        VopsJson *root)
{
    ImageMiou *self = state;
    if (vops_json_member(root, SUM_KEY)) {
        self->mean = vops_mean_read(reader, root, SUM_KEY);
        return;
    }
    for (guint i = 0; i < totals->samples->len; i++) {
        const VopsSample *sample = &g_array_index(totals->samples, VopsSample, i);
        self->is_unknown |= sample->frames != 1;
        vops_mean_add(&self->mean, vops_miou_of(sample->counts));
    }
}

static gboolean merge(gpointer state, gconstpointer other, G_GNUC_UNUSED GError **error)
{
    ImageMiou *self = state;
    const ImageMiou *part = other;
    vops_mean_merge(&self->mean, part->mean);
    self->is_unknown |= part->is_unknown;
    return TRUE;
}

const VopsScore vops_image_miou_score = {
    .title = "the mean of the frames' own mIoU",
    .is_on = is_on,
    .takes_tiles = TRUE,
    .reads_only_counts = TRUE,
    .state_size = sizeof(ImageMiou),
    .add = add,
    .summarize = summarize,
    .write = write_counts,
    .read = read_counts,
    .merge = merge,
};
