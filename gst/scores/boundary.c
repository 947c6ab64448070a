/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Boundary IoU: the IoU of the bands along the inside of each class's outline.
 *
 * A pixel is deep inside its region when the square about it holds one id and lies in the picture.
 * Run lengths along the rows and then down the columns find that for all classes in one pass. */
#include <math.h>
#include <string.h>

#include "model/idimage.h"
#include "scores/score.h"

typedef struct Boundary {
    GArray *bands; /* VopsClassCount by id */
    GByteArray *scratch;
} Boundary;

/* streaks counts, for each column, the rows on end whose run covers the square's width. */
static void mark_deep_pixels(const VopsImage *image, int reach, int *streaks, guint8 *is_deep)
{
    const VopsImage ids = *image;
    const int width = ids.shape.width, height = ids.shape.height;
    memset(is_deep, 0, (gsize)width * height);
    for (int y = 0; y < height; y++) {
        for (int start = 0, end; start < width; start = end) {
            const int id = vops_id_at(&ids, start, y);
            for (end = start + 1; end < width && vops_id_at(&ids, end, y) == id;)
                end++;
            for (int x = start; x < end; x++) {
                const int above = y > 0 && vops_id_at(&ids, x, y - 1) == id ? streaks[x] : 0;
                streaks[x] = x - reach >= start && x + reach < end ? above + 1 : 0;
            }
        }
        for (int x = 0; x < width && y >= reach; x++)
            is_deep[(y - reach) * width + x] = streaks[x] > 2 * reach;
    }
}

/* All the counted ids are below classes. The bands' width is ratio times the diagonal. */
static void count_bands(GArray *totals, const VopsImage *truth, const VopsImage *pred, int classes,
                        int ignore_index, double ratio, GByteArray *scratch)
{
    const int width = truth->shape.width, height = truth->shape.height, pixels = width * height;
    const int reach = MAX((int)rint(ratio * hypot(width, height)), 1);
    g_byte_array_set_size(scratch, width * sizeof(int) + 2 * (gsize)pixels);
    guint8 *deep_truth = scratch->data + width * sizeof(int), *deep_pred = deep_truth + pixels;
    mark_deep_pixels(truth, reach, (int *)scratch->data, deep_truth);
    mark_deep_pixels(pred, reach, (int *)scratch->data, deep_pred);

    g_array_set_size(totals, classes);
    VopsClassCount *counts = (VopsClassCount *)totals->data;
    for (int id = 0; id < classes; id++)
        counts[id].id = id;
    for (int y = 0, at = 0; y < height; y++) {
        for (int x = 0; x < width; x++, at++) {
            if (deep_truth[at] && deep_pred[at])
                continue;
            const int true_id = vops_id_at(truth, x, y), pred_id = vops_id_at(pred, x, y);
            if (true_id == ignore_index)
                continue;
            counts[true_id].truth += !deep_truth[at];
            counts[true_id].hits += true_id == pred_id && !deep_truth[at] && !deep_pred[at];
            if (pred_id != ignore_index)
                counts[pred_id].pred += !deep_pred[at];
        }
    }
}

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
    *(Boundary *)state = (Boundary){vops_counts_new(), g_byte_array_new()};
}

static void clear(gpointer state)
{
    Boundary *self = state;
    g_array_unref(self->bands);
    g_byte_array_unref(self->scratch);
}

static gboolean add(gpointer state, const VopsTotals *totals, const VopsPair *pair,
                    G_GNUC_UNUSED const VopsPair *given, G_GNUC_UNUSED GError **error)
{
    Boundary *self = state;
    count_bands(self->bands, &pair->truth, &pair->pred, totals->counts.classes,
                totals->rules.ignore_index, ratio_of(&totals->rules), self->scratch);
    return TRUE;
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
     "Add boundary IoU, in a band of this share of the diagonal, such as 0.02", VOPS_OPTION_REAL,
     .high = 1, .is_always_written = TRUE},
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
