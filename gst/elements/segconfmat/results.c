/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The scores as messages and metas have them, and the reports at the end. */
#include <math.h>

#include "elements/segconfmat/element.h"
#include "meta/results.h"
#include "report/write.h"
#include "scores/advice.h"
#include "util/error.h"

VopsTotals *gst_vops_seg_confmat_totals(GstVopsSegConfmat *self)
{
    VopsTotals *totals = self->evaluator->totals;
    totals->unpaired_pred = gst_vops_pairing_unpaired(&self->parent, GST_VOPS_LEAD);
    totals->unpaired_truth = gst_vops_pairing_unpaired(&self->parent, GST_VOPS_OTHER);
    return totals;
}

static void add_headlines(GstStructure *results, const VopsTotals *totals)
{
    g_autoptr(VopsSummary) summary = vops_totals_summarize(totals, FALSE);
    for (guint i = 0; i < summary->headlines->len; i++) {
        const VopsHeadline *line = &g_array_index(summary->headlines, VopsHeadline, i);
        g_autofree char *field = g_strdelimit(g_strdup(line->figure.key), "_", '-');
        gst_structure_set(results, field, G_TYPE_DOUBLE, line->value, NULL);
    }
}

GstStructure *gst_vops_seg_confmat_describe(GstVopsSegConfmat *self, const GstVopsFrame *frame,
                                            gboolean is_counted)
{
    const VopsTotals *totals = gst_vops_seg_confmat_totals(self);
    const GArray *last = self->evaluator->frame_counts;
    const VopsScores scores = vops_totals_scores(totals);
    GstStructure *results =
        gst_vops_results_new(self, MAX(totals->frames, 1) - 1, frame ? frame->buffer : NULL,
                             frame ? &frame->segment : NULL);
    gst_structure_set(results, "frames", G_TYPE_UINT64, totals->frames, "miou", G_TYPE_DOUBLE,
                      scores.miou, "pixel-accuracy", G_TYPE_DOUBLE, scores.pixel_accuracy,
                      "frame-miou", G_TYPE_DOUBLE, is_counted && last ? vops_miou_of(last) : NAN,
                      "window-miou", G_TYPE_DOUBLE, self->evaluator->window_miou, "unpaired-pred",
                      G_TYPE_UINT64, totals->unpaired_pred, "unpaired-truth", G_TYPE_UINT64,
                      totals->unpaired_truth, "final", G_TYPE_BOOLEAN, FALSE, NULL);
    add_headlines(results, totals);
    return results;
}

GstStructure *gst_vops_seg_confmat_describe_totals(GstVopsSegConfmat *self)
{
    GstStructure *results = gst_vops_seg_confmat_describe(self, NULL, TRUE);
    const VopsConfmatCounts *counts = &self->evaluator->totals->counts;
    const gsize row_bytes = counts->classes * sizeof *counts->matrix;
    /* One stray high id makes a huge matrix of empty rows. Zeros that are never written take no
     * memory. */
    guint64 *matrix = g_malloc0_n(counts->classes, row_bytes);
    for (int truth = 0; truth < counts->classes; truth++)
        if (counts->total.truth[truth] > 0)
            memcpy(matrix + (gsize)truth * counts->classes, counts->matrix + truth * counts->stride,
                   row_bytes);
    gst_structure_set(results, "n-classes", G_TYPE_INT, counts->classes, "pixels", G_TYPE_UINT64,
                      vops_totals_scores(self->evaluator->totals).pixels, "ignored", G_TYPE_UINT64,
                      counts->total.ignored, NULL);
    gst_vops_results_take_table(results, "matrix",
                                g_bytes_new_take(matrix, row_bytes * counts->classes));
    gst_vops_results_take_table(results, "missed", g_bytes_new(counts->missed, row_bytes));
    return results;
}

void gst_vops_seg_confmat_warn_of_numbering(GstVopsSegConfmat *self)
{
    if (self->has_warned_of_numbering)
        return;
    g_mutex_lock(&self->lock);
    g_autofree char *advice = vops_advice_for_numbering(self->evaluator->totals);
    g_mutex_unlock(&self->lock);
    self->has_warned_of_numbering = advice != NULL;
    if (advice)
        gst_vops_warn(self, "%s", advice);
}

/* A run that scored nothing, as after a typo in a path, is not worth an earlier report. */
static gboolean save(const char *path, VopsReportPrinter printer, VopsTotals *totals,
                     GError **error)
{
    if (!path || (totals->frames == 0 && g_file_test(path, G_FILE_TEST_IS_REGULAR)))
        return TRUE;
    return vops_report_save(path, printer ? printer : vops_report_printer_for(path), totals, error);
}

/* Writes the report and posts the last message, whichever way the stream has ended. */
static gboolean conclude(GstVopsSegConfmat *self, gboolean is_complete, double *miou,
                         GError **error)
{
    const Settings *settings = gst_vops_settings_peek(self);
    const char *path = settings->location.text, *page = settings->html_location.text;
    g_mutex_lock(&self->lock);
    VopsTotals *totals = gst_vops_seg_confmat_totals(self);
    const gboolean has_frames = totals->frames > 0;
    totals->is_complete = is_complete && has_frames;
    const gboolean is_saved =
        save(path, NULL, totals, error) && save(page, vops_report_print_html, totals, error);
    GstStructure *results = gst_vops_seg_confmat_describe_totals(self);
    g_autofree char *advice = vops_advice_for_totals(totals);
    g_autofree char *score_advice = vops_totals_advise(totals);
    *miou = vops_totals_scores(totals).miou;
    g_mutex_unlock(&self->lock);

    self->has_reported = TRUE;
    if (score_advice)
        gst_vops_warn(self, "%s", score_advice);
    gst_vops_seg_confmat_warn_of_numbering(self);
    if (advice && !self->has_warned_of_numbering)
        gst_vops_warn(self, "%s", advice);
    gst_structure_set(results, "final", G_TYPE_BOOLEAN, TRUE, "complete", G_TYPE_BOOLEAN,
                      is_complete && has_frames, NULL);
    gst_vops_message_post(self, results, settings->messages.post_messages);
    return is_saved && (has_frames || !is_complete ||
                        GST_VOPS_FAIL(error, STREAM, FAILED,
                                      "no frame found its partner, so there is no score; check the "
                                      "two inputs and pairing"));
}

gboolean gst_vops_seg_confmat_finish(GstVopsPairing *base, gboolean is_complete, GError **error)
{
    const double least = ((const Settings *)gst_vops_settings_peek(base))->min_miou;
    GstVopsSegConfmat *self = GST_VOPS_SEG_CONFMAT(base);
    double miou;
    if (!gst_vops_seg_confmat_settle(self, 0, error) || !conclude(self, is_complete, &miou, error))
        return FALSE;
    char texts[2][G_ASCII_DTOSTR_BUF_SIZE];
    return !is_complete || least == 0 || miou >= least ||
           GST_VOPS_FAIL(error, STREAM, FAILED, "mIoU is %s, below min-miou=%s",
                         g_ascii_formatd(texts[0], sizeof *texts, "%.6f", miou),
                         g_ascii_formatd(texts[1], sizeof *texts, "%g", least));
}

gboolean gst_vops_seg_confmat_break_off(GstVopsSegConfmat *self, GError **error)
{
    double miou;
    return self->has_reported || conclude(self, FALSE, &miou, error);
}
