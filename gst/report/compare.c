/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "report/compare.h"

#include <math.h>

#include "report/read.h"
#include "scores/bootstrap.h"
#include "scores/score.h"
#include "scores/task.h"
#include "util/error.h"

enum {
    A,
    B,
    LISTED_FRAMES = 10,
    FEWEST_RESAMPLES = 40, /* with fewer, 2.5% of them is less than one */
};

static const VopsSample *sample_at(const VopsTotals *totals, guint index)
{
    return &g_array_index(totals->samples, VopsSample, index);
}

static char *title_of(const char *name, guint64 frame)
{
    return name ? g_strdup(name) : g_strdup_printf("%" G_GUINT64_FORMAT, frame);
}

/* Checking that the truth is the same. Each find_ function gives a difference in words, or NULL. */

/* To pair its files, one run may have dropped a word from the names that the other has kept. */
static gboolean names_agree(const char *a, const char *b)
{
    if (!a || !b)
        return TRUE;
    const char *longer = strlen(a) > strlen(b) ? a : b, *shorter = longer == a ? b : a;
    const char *at = strstr(longer, shorter);
    return at && (at == longer || !g_ascii_isdigit(at[-1])) &&
           !g_ascii_isalnum(at[strlen(shorter)]);
}

static char *find_count_difference(const VopsSample *a, const VopsSample *b, guint64 frame)
{
    g_autoptr(GArray) first = vops_counts_new(), second = vops_counts_new();
    /* One step of growth is much faster than one for each class. */
    g_array_set_size(first, a->counts->len);
    g_array_set_size(second, b->counts->len);
    vops_counts_add(first, a->counts, 1);
    vops_counts_add(second, b->counts, 1);
    for (int id = 0; id < (int)MAX(first->len, second->len); id++) {
        const guint64 in_a = vops_counts_at(first, id).truth,
                      in_b = vops_counts_at(second, id).truth;
        if (in_a == in_b)
            continue;
        g_autofree char *title = title_of(a->name, frame);
        return g_strdup_printf(
            "frame %s has %" G_GUINT64_FORMAT
            " true pixels of class %d in the first and %" G_GUINT64_FORMAT
            " in the second. Score both with the same truth, map and ignore index",
            title, in_a, id, in_b);
    }
    return NULL;
}

static char *find_truth_difference(const VopsTotals *a, const VopsTotals *b)
{
    if (a->frames != b->frames)
        return g_strdup_printf("the first has %" G_GUINT64_FORMAT
                               " frames and the second %" G_GUINT64_FORMAT
                               ". Score both on the same files, and merge any shards first",
                               a->frames, b->frames);
    for (int id = 0; id < MIN(a->counts.classes, b->counts.classes); id++) {
        const char *first = vops_classes_name(a->classes, id),
                   *second = vops_classes_name(b->classes, id);
        if (first && second && !g_str_equal(first, second))
            return g_strdup_printf("class %d is \"%s\" in the first and \"%s\" in the second", id,
                                   first, second);
    }
    char *found = NULL;
    guint64 frame = 0;
    for (guint i = 0; i < MAX(a->samples->len, b->samples->len) && !found; i++) {
        if (a->samples->len != b->samples->len ||
            sample_at(a, i)->frames != sample_at(b, i)->frames)
            return g_strdup("the two reports group their frames into different blocks. Run both "
                            "with the same shards");
        const VopsSample *first = sample_at(a, i), *second = sample_at(b, i);
        if (!names_agree(first->name, second->name))
            return g_strdup_printf("the first has the frame %s where the second has %s",
                                   first->name, second->name);
        found = find_count_difference(first, second, frame);
        frame += first->frames;
    }
    return found;
}

/* The tables. */

/* A score that depends on an option is compared only if both runs had the same options. */
static void add_scores(VopsSummary *details, VopsTotals *const totals[2], VopsUnit unit,
                       const VopsScoreTable *layout)
{
    const gboolean options_differ =
        vops_score_options_difference(&totals[A]->rules.options, &totals[B]->rules.options) != NULL;
    g_autoptr(VopsSummary) of_a =
        options_differ ? vops_summary_new(FALSE) : vops_totals_summarize(totals[A], FALSE);
    g_autoptr(VopsSummary) of_b = vops_totals_summarize(totals[B], FALSE);
    g_autoptr(GArray) lines_a = vops_totals_headlines(totals[A], of_a);
    g_autoptr(GArray) lines_b = vops_totals_headlines(totals[B], of_b);
    VopsScoreTable *table = NULL;
    for (guint i = 0; i < lines_a->len; i++) {
        const VopsHeadline *a = &g_array_index(lines_a, VopsHeadline, i);
        for (guint j = 0; j < lines_b->len && a->figure.unit == unit; j++) {
            const VopsHeadline *b = &g_array_index(lines_b, VopsHeadline, j);
            if (!g_str_equal(a->figure.key, b->figure.key))
                continue;
            if (!table)
                table = vops_summary_add_table(details, layout);
            vops_score_table_add_row(table, a->figure.key,
                                     (double[]){a->value, b->value, b->value - a->value});
        }
    }
}

static void add_all_scores(VopsSummary *details, VopsTotals *const totals[2])
{
    static const VopsFigure shares[] = {{"a", "A"}, {"b", "B"}, {"difference", "B - A"}, {0}};
    static const VopsFigure amounts[] = {{"a", "A", VOPS_AMOUNT},
                                         {"b", "B", VOPS_AMOUNT},
                                         {"difference", "B - A", VOPS_AMOUNT},
                                         {0}};
    add_scores(details, totals, VOPS_SHARE,
               &(VopsScoreTable){"scores", "Scores", "Higher is better.", "score", shares});
    add_scores(
        details, totals, VOPS_AMOUNT,
        &(VopsScoreTable){"distances", "Distances", "Lower is better.", "distance", amounts});
    static const VopsFigure counts[] = {{"a", "A", VOPS_COUNT}, {"b", "B", VOPS_COUNT}, {0}};
    add_scores(details, totals, VOPS_COUNT,
               &(VopsScoreTable){"left_out", "Cases that the distances leave out",
                                 "The distances compare fairly only if these are equal.",
                                 "cases left out", counts});
}

static double iou_of(const VopsTotals *totals, int id)
{
    return id < totals->counts.classes ? vops_iou(vops_totals_class(totals, id)) : NAN;
}

static void add_classes(VopsSummary *details, VopsTotals *const totals[2])
{
    static const VopsFigure columns[] = {
        {"id", "id", VOPS_COUNT},
        {"iou_a", "IoU of A"},
        {"iou_b", "IoU of B"},
        {"iou_difference", "B - A"},
        {0},
    };
    VopsScoreTable *table = vops_summary_add_table(
        details,
        &(VopsScoreTable){"classes", "Classes", "Click a column to sort by it.", "class", columns});
    for (int id = 0; id < MAX(totals[A]->counts.classes, totals[B]->counts.classes); id++) {
        const double a = iou_of(totals[A], id), b = iou_of(totals[B], id);
        const int named = vops_classes_name(totals[A]->classes, id) ? A : B;
        g_autofree char *title = vops_classes_title(totals[named]->classes, id);
        if (!isnan(a) || !isnan(b))
            vops_score_table_add_row(table, title, (double[]){id, a, b, b - a});
    }
}

typedef struct Change {
    const char *name; /* may be NULL */
    guint64 frame;
    double a, b;
} Change;

static int by_largest_change(gconstpointer one, gconstpointer other)
{
    const Change *first = one, *second = other;
    const double sizes[] = {fabs(first->b - first->a), fabs(second->b - second->a)};
    return (sizes[0] < sizes[1]) - (sizes[0] > sizes[1]);
}

/* Lists the frames whose change has that sign, and gives how many there are in all. */
static guint add_frames(VopsSummary *details, VopsTotals *const totals[2], int sign,
                        const char *key, const char *title)
{
    static const VopsFigure columns[] = {
        {"frame", "number", VOPS_COUNT},
        {"miou_a", "mIoU of A"},
        {"miou_b", "mIoU of B"},
        {"miou_difference", "B - A"},
        {0},
    };
    g_autoptr(GArray) changes = g_array_new(FALSE, FALSE, sizeof(Change));
    guint64 frame = 0;
    for (guint i = 0; i < totals[A]->samples->len; i++) {
        const VopsSample *a = sample_at(totals[A], i), *b = sample_at(totals[B], i);
        const Change change = {a->name ? a->name : b->name, frame, vops_miou_of(a->counts),
                               vops_miou_of(b->counts)};
        if (sign * (change.b - change.a) > 0)
            g_array_append_val(changes, change);
        frame += a->frames;
    }
    g_array_sort(changes, by_largest_change);
    VopsScoreTable *table = vops_summary_add_table(
        details, &(VopsScoreTable){key, title, "By their own mIoU.",
                                   sign > 0 ? "gained most" : "lost most", columns});
    for (guint i = 0; i < MIN(changes->len, LISTED_FRAMES); i++) {
        const Change *change = &g_array_index(changes, Change, i);
        g_autofree char *name = title_of(change->name, change->frame);
        vops_score_table_add_row(
            table, name,
            (double[]){(double)change->frame, change->a, change->b, change->b - change->a});
    }
    return changes->len;
}

static VopsComparison *compare(char *const paths[2], VopsTotals *const totals[2], int resamples,
                               int seed)
{
    VopsComparison *comparison = g_new(VopsComparison, 1);
    *comparison = (VopsComparison){
        .paths = {g_strdup(paths[A]), g_strdup(paths[B])},
        .frames = totals[A]->frames,
        .mious = {vops_totals_scores(totals[A]).miou, vops_totals_scores(totals[B]).miou},
        .resamples = resamples,
        .seed = seed,
        .has_own_score = vops_task_of(&totals[A]->rules) != VOPS_TASK_SEMANTIC,
        .differing_option =
            vops_score_options_difference(&totals[A]->rules.options, &totals[B]->rules.options),
        .details = vops_summary_new(TRUE),
    };
    vops_bootstrap_miou(totals[B]->samples, totals[A]->samples, resamples, seed, &comparison->low,
                        &comparison->high);
    add_classes(comparison->details, totals);
    comparison->gained =
        add_frames(comparison->details, totals, 1, "gained_frames", "Frames that gained most");
    comparison->lost =
        add_frames(comparison->details, totals, -1, "lost_frames", "Frames that lost most");
    add_all_scores(comparison->details, totals);
    return comparison;
}

static VopsTotals *load_complete(const char *path, const VopsTextOptions *options, GError **error)
{
    g_autoptr(VopsTotals) totals = vops_report_load(path, options, error);
    return totals && vops_report_check_complete(totals, path, error) ? g_steal_pointer(&totals)
                                                                     : NULL;
}

VopsComparison *vops_compare_reports(char *const paths[2], const VopsTextOptions *options,
                                     int resamples, int seed, GError **error)
{
    g_autoptr(VopsTotals) a = load_complete(paths[A], options, error);
    g_autoptr(VopsTotals) b = a ? load_complete(paths[B], options, error) : NULL;
    if (!b)
        return NULL;
    g_autofree char *difference = find_truth_difference(a, b);
    if (!difference)
        return compare(paths, (VopsTotals *[]){a, b}, resamples, seed);
    (void)VOPS_FILE_FAIL(error, "%s and %s are not on the same truth: %s", paths[A], paths[B],
                         difference);
    return NULL;
}

void vops_comparison_free(VopsComparison *comparison)
{
    g_free(comparison->paths[A]);
    g_free(comparison->paths[B]);
    vops_summary_free(comparison->details);
    g_free(comparison);
}

const char *vops_comparison_verdict(const VopsComparison *comparison)
{
    if (isnan(comparison->low))
        return "There is no interval, so it is not known whether the difference is chance.";
    if (comparison->resamples < FEWEST_RESAMPLES)
        return "There are too few resamples for the interval to show whether either is better.";
    if (comparison->low > 0)
        return "B is better in mIoU: the whole interval lies above 0.";
    if (comparison->high < 0)
        return "A is better in mIoU: the whole interval lies below 0.";
    return "The interval holds 0, so these frames do not show that either is better in mIoU.";
}
