/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "scores/score.h"

static void clear_active_score(gpointer item)
{
    VopsActiveScore *active = item;
    if (active->score->clear)
        active->score->clear(active->state);
    g_free(active->state);
}

GArray *vops_active_scores_new(const VopsRules *rules)
{
    GArray *scores = g_array_new(FALSE, FALSE, sizeof(VopsActiveScore));
    g_array_set_clear_func(scores, clear_active_score);
    for (const VopsScore *const *score = vops_scores; *score; score++) {
        if (!(*score)->is_on(rules))
            continue;
        const VopsActiveScore active = {*score, g_malloc0((*score)->state_size)};
        if (active.score->init)
            active.score->init(active.state);
        g_array_append_val(scores, active);
    }
    return scores;
}

const VopsScore *vops_strictest_score(const VopsRules *rules)
{
    const VopsScore *strictest = NULL;
    for (const VopsScore *const *score = vops_scores; *score; score++)
        if ((*score)->is_on(rules) &&
            (*score)->sharding > (strictest ? strictest->sharding : VOPS_SHARD_BY_FRAME))
            strictest = *score;
    return strictest;
}

VopsSummary *vops_totals_summarize(const VopsTotals *totals, gboolean wants_details)
{
    VopsSummary *summary = vops_summary_new(wants_details);
    for (guint i = 0; i < totals->scores->len; i++) {
        const VopsActiveScore active = vops_totals_score(totals, i);
        active.score->summarize(active.state, totals, summary);
    }
    return summary;
}

char *vops_totals_advise(const VopsTotals *totals)
{
    char *advice = NULL;
    for (guint i = 0; i < totals->scores->len && !advice; i++) {
        const VopsActiveScore active = vops_totals_score(totals, i);
        if (active.score->advise)
            advice = active.score->advise(active.state, totals);
    }
    return advice;
}
