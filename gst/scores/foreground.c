/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* mIoU and mean Dice without the background. They follow from the matrix alone. */
#include "scores/score.h"

static gboolean is_on(const VopsRules *rules)
{
    return vops_rules_background(rules) >= 0;
}

static void summarize(G_GNUC_UNUSED gconstpointer state, const VopsTotals *totals,
                      VopsSummary *summary)
{
    g_autoptr(GArray) present = vops_totals_present(totals, VOPS_MAX_CLASSES);
    const VopsScores scores = vops_scores_without(present, vops_rules_background(&totals->rules));
    vops_summary_add_headline(summary, (VopsFigure){"foreground_miou", "foreground mIoU"},
                              scores.miou);
    vops_summary_add_headline(summary, (VopsFigure){"foreground_dice", "foreground Dice"},
                              scores.mean_dice);
}

static char *advise(G_GNUC_UNUSED gconstpointer state, const VopsTotals *totals)
{
    const int id = vops_rules_background(&totals->rules);
    if (totals->frames == 0 || id == totals->rules.ignore_index ||
        (id < totals->counts.classes && vops_totals_class(totals, id).truth > 0))
        return NULL;
    return g_strdup_printf("the truth has no pixel of class %d, which is said to be the "
                           "background; check background=%d",
                           id, id);
}

const VopsScore vops_foreground_score = {
    .title = "the means without the background",
    .is_on = is_on,
    .takes_tiles = TRUE,
    .reads_only_counts = TRUE,
    .summarize = summarize,
    .advise = advise,
};
