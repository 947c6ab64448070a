/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The mean Dice of the cases, in which a small case weighs as much as a large one. */
#include "scores/mean.h"
#include "scores/score.h"

typedef struct CaseDice {
    VopsMean all, foreground; /* of each case's mean over its classes */
    GArray *classes;          /* VopsMean by id, over the cases in which the class occurs */
} CaseDice;

static gboolean is_on(const VopsRules *rules)
{
    return vops_score_option_number(&rules->options, "case-dice") != 0;
}

static void init(gpointer state)
{
    ((CaseDice *)state)->classes = g_array_new(FALSE, TRUE, sizeof(VopsMean));
}

static void clear(gpointer state)
{
    g_array_unref(((CaseDice *)state)->classes);
}

static VopsMean *place_of(CaseDice *self, guint id)
{
    g_array_set_size(self->classes, MAX(self->classes->len, id + 1));
    return &g_array_index(self->classes, VopsMean, id);
}

static VopsMean mean_of(const CaseDice *self, guint id)
{
    return id < self->classes->len ? g_array_index(self->classes, VopsMean, id) : (VopsMean){0};
}

static gboolean add(gpointer state, const VopsTotals *totals, const VopsPair *pair,
                    G_GNUC_UNUSED const VopsPair *given, G_GNUC_UNUSED GError **error)
{
    CaseDice *self = state;
    const GArray *counts = pair->frame_counts;
    if (!vops_pair_ends_frame(pair))
        return TRUE;
    vops_mean_add(&self->all, vops_scores_of(counts).mean_dice);
    vops_mean_add(&self->foreground,
                  vops_scores_without(counts, vops_rules_background(&totals->rules)).mean_dice);
    for (guint i = 0; i < counts->len; i++) {
        const VopsClassCount count = vops_counts_at(counts, (int)i);
        vops_mean_add(place_of(self, count.id), vops_dice(count));
    }
    return TRUE;
}

static void summarize(gconstpointer state, const VopsTotals *totals, VopsSummary *summary)
{
    const CaseDice *self = state;
    const VopsFigure figure = {"case_dice", "case Dice"};
    vops_summary_add_headline(summary, figure, vops_mean_value(self->all));
    if (vops_rules_background(&totals->rules) >= 0)
        vops_summary_add_headline(summary,
                                  (VopsFigure){"foreground_case_dice", "foreground case Dice"},
                                  vops_mean_value(self->foreground));
    if (!summary->wants_details)
        return;
    double *means = vops_summary_add_class_column(summary, figure, totals->counts.classes);
    for (int id = 0; id < totals->counts.classes; id++)
        means[id] = vops_mean_value(mean_of(self, id));
}

static void write_counts(gconstpointer state, GString *out)
{
    const CaseDice *self = state;
    vops_mean_write(self->all, out, "case_dice_sum");
    vops_mean_write(self->foreground, out, "foreground_case_dice_sum");
}

static void write_class(gconstpointer state, int id, GString *out)
{
    vops_mean_write(mean_of(state, id), out, "case_dice_sum");
}

static void read_counts(gpointer state, const VopsTotals *totals, VopsReportReader *reader,
                        VopsJson *root)
{
    CaseDice *self = state;
    self->all = vops_mean_read(reader, root, "case_dice_sum");
    self->foreground = vops_mean_read(reader, root, "foreground_case_dice_sum");
    for (int id = 0; id < totals->counts.classes; id++)
        *place_of(self, id) = vops_mean_read(
            reader, vops_json_item(vops_json_member(root, "classes"), id), "case_dice_sum");
}

static gboolean merge(gpointer state, gconstpointer other, G_GNUC_UNUSED GError **error)
{
    CaseDice *self = state;
    const CaseDice *part = other;
    vops_mean_merge(&self->all, part->all);
    vops_mean_merge(&self->foreground, part->foreground);
    for (guint id = 0; id < part->classes->len; id++)
        vops_mean_merge(place_of(self, id), mean_of(part, id));
    return TRUE;
}

static const VopsScoreOption options[] = {
    {"case-dice", NULL,
     "Also report the mean Dice of the cases. A case is one frame or one volume.",
     VOPS_OPTION_FLAG},
    {0},
};

const VopsScore vops_case_dice_score = {
    .title = "the mean Dice of the cases",
    .options = options,
    .is_on = is_on,
    .takes_tiles = TRUE,
    .reads_only_counts = TRUE,
    .state_size = sizeof(CaseDice),
    .init = init,
    .clear = clear,
    .add = add,
    .summarize = summarize,
    .write = write_counts,
    .write_class = write_class,
    .read = read_counts,
    .merge = merge,
};
