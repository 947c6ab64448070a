/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A bad prediction disagrees with the truth under any numbering. So a mistake is named only if
 * undoing it makes several classes agree, and raises the score many times. */
#include "scores/advice_numbering.h"

enum {
    NOT_COUNTED = -1,
};

/* Each gives the id that the prediction has for a true one. */

static int train_id(int label_id)
{
    const int id = vops_cityscapes_train_id(label_id);
    return id == VOPS_USUAL_IGNORE_INDEX ? NOT_COUNTED : id;
}

static int label_id(int train)
{
    for (int id = 0; id < VOPS_CITYSCAPES_LABEL_IDS; id++)
        if (train_id(id) == train)
            return id;
    return VOPS_MAX_CLASSES;
}

static int one_less(int id)
{
    return id - 1;
}

static int one_more(int id)
{
    return id + 1;
}

static const struct Mistake {
    int (*partner_of)(int truth);
    VopsSide side; /* that lacks the map */
    const char *map, *symptom;
} mistakes[] = {
    {train_id, VOPS_TRUTH, "cityscapes",
     "the truth has Cityscapes label ids, and the pred train ids"},
    {label_id, VOPS_PRED, "cityscapes",
     "the pred has Cityscapes label ids, and the truth train ids"},
    {one_less, VOPS_TRUTH, "reduce-zero", "the truth's ids are one above the pred's"},
    {one_more, VOPS_PRED, "reduce-zero", "the pred's ids are one above the truth's"},
};

static guint64 cell(const VopsConfmatCounts *counts, int truth, int pred)
{
    return counts->matrix[truth * counts->stride + pred];
}

static double overlap(const VopsConfmatCounts *counts, int truth, int pred)
{
    return vops_iou((VopsClassCount){truth, cell(counts, truth, pred), counts->total.truth[truth],
                                     counts->total.pred[pred]});
}

static gboolean explains(const struct Mistake *mistake, const VopsConfmatCounts *counts)
{
    guint64 pixels = 0, hits = 0, hits_now = 0;
    int agreeing = 0;
    for (int truth = 0; truth < counts->classes; truth++) {
        const int pred = mistake->partner_of(truth);
        if (pred == NOT_COUNTED)
            continue;
        pixels += counts->total.truth[truth];
        hits_now += counts->total.hits[truth];
        if (pred < counts->classes) {
            hits += cell(counts, truth, pred);
            agreeing += overlap(counts, truth, pred) > 0.3;
        }
    }
    const double accuracy = vops_ratio(hits, pixels);
    return hits_now < hits / 4 &&
           (agreeing >= 3 ? accuracy > 0.3 : agreeing == 2 && accuracy > 0.9);
}

static char *describe(const struct Mistake *mistake, const VopsTotals *totals)
{
    const VopsSide side = mistake->side;
    GString *text = g_string_new(NULL);
    g_string_printf(text, "the score is low, probably because %s: set labeldec map=%s on the %s",
                    mistake->symptom, mistake->map, vops_side_name(side));
    if (g_strcmp0(totals->decodings[!side].map, mistake->map) == 0)
        g_string_append_printf(text, " too, or give the %s no map", vops_side_name(!side));
    if (totals->rules.classes == 0 && g_str_equal(mistake->map, "cityscapes"))
        g_string_append(text, ", and dataset=cityscapes");
    return g_string_free(text, FALSE);
}

/* The id that covers a class, if each of the two occurs on its own side only. */
static int find_stand_in(const VopsConfmatCounts *counts, int truth)
{
    if (!counts->total.truth[truth] || counts->total.pred[truth])
        return NOT_COUNTED;
    for (int pred = 0; pred < counts->classes; pred++)
        if (!counts->total.truth[pred] && overlap(counts, truth, pred) > 0.5)
            return pred;
    return NOT_COUNTED;
}

static char *explain_foreign_ids(const VopsConfmatCounts *counts)
{
    int found = 0, truth = 0, pred = 0;
    for (int id = counts->classes - 1; id >= 0; id--) {
        /* 0 is the background in most numberings. */
        if (id > 0 && overlap(counts, id, id) > 0.3)
            return NULL;
        const int stand_in = find_stand_in(counts, id);
        if (stand_in != NOT_COUNTED) {
            found++;
            truth = id;
            pred = stand_in;
        }
    }
    return found < 3 ? NULL
                     : g_strdup_printf("the two sides seem to number their classes differently "
                                       "(the truth's %d is the pred's %d, and so on): give "
                                       "labeldec a map, and do not turn palette masks into grey",
                                       truth, pred);
}

char *vops_advice_for_other_numbering(const VopsTotals *totals)
{
    for (gsize i = 0; i < G_N_ELEMENTS(mistakes); i++)
        if (explains(&mistakes[i], &totals->counts))
            return describe(&mistakes[i], totals);
    return explain_foreign_ids(&totals->counts);
}
