/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Boundary IoU: the IoU of the bands along the inside of each class's outline. */
#include <math.h>
#include <visionops/bands.h>

#include "scores/score.h"
#include "util/error.h"

typedef struct Boundary {
    GArray *bands;        /* VopsClassCount by id */
    VopsContext *context; /* is made for the first pair */
} Boundary;

static double ratio_of(const VopsRules *rules)
{
    return vops_score_option_number(&rules->options, "boundary-ratio");
}

static gboolean is_on(const VopsRules *rules)
{
    return ratio_of(rules) > 0;
}

static void init(gpointer state)
{
    *(Boundary *)state = (Boundary){vops_counts_new(), NULL};
}

static void clear(gpointer state)
{
    Boundary *self = state;
    g_array_unref(self->bands);
    vops_context_destroy(self->context);
}

static gboolean add(gpointer state, const VopsTotals *totals, const VopsPair *pair,
                    G_GNUC_UNUSED const VopsPair *given, GError **error)
{
    Boundary *self = state;
    const double diagonal = hypot(pair->truth.shape.width, pair->truth.shape.height);
    const int classes = totals->counts.classes, ignore_index = totals->rules.ignore_index;
    const VopsBandParams params = {sizeof params,
                                   MAX((int)rint(ratio_of(&totals->rules) * diagonal), 1), classes,
                                   ignore_index >= 0, ignore_index};
    if (!self->context &&
        !gst_vops_check(vops_context_create(&self->context, &(VopsContextParams){.threads = 1}),
                        error))
        return FALSE;
    VopsBandCounts *counts = g_new(VopsBandCounts, classes);
    const VopsStatus status =
        vops_bands_count(self->context, &params, &pair->truth, &pair->pred, counts);
    g_array_set_size(self->bands, classes);
    for (int id = 0; id < classes && status == VOPS_OK; id++) {
        VopsClassCount *band = &g_array_index(self->bands, VopsClassCount, id);
        *band = (VopsClassCount){id, band->hits + counts[id].hits, band->truth + counts[id].truth,
                                 band->pred + counts[id].pred};
    }
    g_free(counts);
    return gst_vops_check(status, error);
}

static void summarize(gconstpointer state, const VopsTotals *totals, VopsSummary *summary)
{
    const Boundary *self = state;
    vops_summary_add_headline(summary, (VopsFigure){"boundary_miou", "boundary mIoU"},
                              vops_miou_of(self->bands));
    if (!summary->wants_details)
        return;
    double *ious = vops_summary_add_class_column(
        summary, (VopsFigure){"boundary_iou", "boundary IoU"}, totals->counts.classes);
    for (int id = 0; id < totals->counts.classes; id++)
        ious[id] = vops_iou(vops_counts_at(self->bands, id));
}

static void write_class(gconstpointer state, int id, GString *out)
{
    const VopsClassCount band = vops_counts_at(((const Boundary *)state)->bands, id);
    vops_report_put_counts(vops_report_put_key(out, "boundary_counts"),
                           (guint64[]){band.hits, band.truth, band.pred}, 3);
}

static void read_counts(gpointer state, const VopsTotals *totals, VopsReportReader *reader,
                        VopsJson *root)
{
    for (int id = 0; id < totals->counts.classes; id++) {
        VopsJson *entry = vops_json_item(vops_json_member(root, "classes"), id);
        const VopsClassCount band = vops_report_class_count_at(
            reader, id, vops_json_member(entry, "boundary_counts"), 0, "boundary_counts");
        g_array_append_val(((Boundary *)state)->bands, band);
    }
}

static gboolean merge(gpointer state, gconstpointer part, G_GNUC_UNUSED GError **error)
{
    vops_counts_add(((Boundary *)state)->bands, ((const Boundary *)part)->bands, 1);
    return TRUE;
}

static const VopsScoreOption options[] = {
    {"boundary-ratio", "X",
     "Also report boundary IoU. The band's width is this share of the frame's diagonal, such as "
     "0.02.",
     VOPS_OPTION_REAL, .high = 1, .is_always_written = TRUE},
    {0},
};

const VopsScore vops_boundary_score = {
    .title = "boundary IoU",
    .options = options,
    .is_on = is_on,
    .state_size = sizeof(Boundary),
    .init = init,
    .clear = clear,
    .add = add,
    .summarize = summarize,
    .write_class = write_class,
    .read = read_counts,
    .merge = merge,
};
