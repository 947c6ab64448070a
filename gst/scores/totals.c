/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "scores/totals.h"

#include <math.h>

#include "scores/bootstrap.h"
#include "scores/score.h"

#define NO_MAP "none"

enum {
    /* Named frames are files, whose names tell when reports overlap; the rest may never end. */
    MOST_NAMED_SAMPLES = 1 << 17,
    MOST_UNNAMED_SAMPLES = 1 << 11,
};

/* The parts of the totals' storage, after the matrix. */
enum {
    MISSED,
    HITS,
    TRUTH,
    PRED,
    MARGINS,
};

static void clear_sample(gpointer item)
{
    VopsSample *sample = item;
    g_clear_pointer(&sample->name, g_free);
    g_clear_pointer(&sample->counts, g_array_unref);
}

GArray *vops_samples_new(void)
{
    GArray *samples = g_array_new(FALSE, TRUE, sizeof(VopsSample));
    g_array_set_clear_func(samples, clear_sample);
    return samples;
}

static void clear_worst(gpointer item)
{
    VopsWorstFrame *frame = item;
    g_free(frame->name);
    if (frame->pictures)
        frame->free_pictures(frame->pictures);
}

VopsTotals *vops_totals_new(const VopsRules *rules, VopsClasses *classes)
{
    VopsTotals *totals = g_new(VopsTotals, 1);
    *totals = (VopsTotals){
        .rules = *rules,
        .decodings = {{g_strdup(NO_MAP)}, {g_strdup(NO_MAP)}},
        .classes = vops_classes_ref(classes),
        .samples = vops_samples_new(),
        .block = 1,
        .worst = g_array_new(FALSE, TRUE, sizeof(VopsWorstFrame)),
        .scores = vops_active_scores_new(rules),
        .interval = g_memdup2(&(VopsInterval){0, NAN, NAN}, sizeof(VopsInterval)),
    };
    g_array_set_clear_func(totals->worst, clear_worst);
    return totals;
}

void vops_totals_free(VopsTotals *totals)
{
    vops_classes_unref(totals->classes);
    g_free(totals->decodings[VOPS_PRED].map);
    g_free(totals->decodings[VOPS_TRUTH].map);
    vops_inputs_clear(&totals->inputs);
    g_free(totals->interval);
    g_free(totals->storage);
    g_array_unref(totals->samples);
    g_array_unref(totals->worst);
    g_array_unref(totals->scores);
    g_free(totals);
}

void vops_totals_set_decoding(VopsTotals *totals, VopsSide side, const char *map, double threshold)
{
    g_free(totals->decodings[side].map);
    totals->decodings[side] = (VopsDecoding){g_strdup(map ? map : NO_MAP), threshold};
}

static int by_most_truth(gconstpointer a, gconstpointer b)
{
    const guint64 first = ((const VopsClassCount *)a)->truth;
    const guint64 second = ((const VopsClassCount *)b)->truth;
    return (first < second) - (first > second);
}

static int by_id(gconstpointer a, gconstpointer b)
{
    return ((const VopsClassCount *)a)->id - ((const VopsClassCount *)b)->id;
}

GArray *vops_totals_present(const VopsTotals *totals, guint most)
{
    GArray *present = vops_counts_present(&totals->counts.total, totals->counts.classes);
    if (present->len > most) {
        g_array_sort(present, by_most_truth);
        g_array_sort(g_array_set_size(present, most), by_id);
    }
    return present;
}

VopsClassCount vops_totals_class(const VopsTotals *totals, int id)
{
    const VopsConfmatMargins *total = &totals->counts.total;
    return (VopsClassCount){id, total->hits[id], total->truth[id], total->pred[id]};
}

VopsScores vops_totals_scores(const VopsTotals *totals)
{
    g_autoptr(GArray) present = vops_totals_present(totals, VOPS_MAX_CLASSES);
    return vops_scores_of(present);
}

static void absorb(VopsSample *sample, const GArray *counts, guint64 frames)
{
    g_autoptr(GArray) before = sample->counts;
    sample->counts = vops_counts_sum(before, counts);
    sample->frames += frames;
}

static void join_neighbours(VopsTotals *totals)
{
    VopsSample *samples = (VopsSample *)totals->samples->data;
    const guint pairs = totals->samples->len / 2;
    for (guint i = 0; i < pairs; i++) {
        VopsSample joined = samples[2 * i];
        samples[2 * i] = (VopsSample){0};
        absorb(&joined, samples[2 * i + 1].counts, samples[2 * i + 1].frames);
        clear_sample(&samples[2 * i + 1]);
        samples[i] = joined;
    }
    g_array_set_size(totals->samples, pairs);
    totals->block *= 2;
}

void vops_totals_add_sample(VopsTotals *totals, const char *name, GArray *counts)
{
    GArray *samples = totals->samples;
    const guint last = samples->len - 1;
    if (samples->len > 0 && g_array_index(samples, VopsSample, last).frames < totals->block) {
        absorb(&g_array_index(samples, VopsSample, last), counts, 1);
        return;
    }
    if (samples->len % 2 == 0 && samples->len >= (name ? MOST_NAMED_SAMPLES : MOST_UNNAMED_SAMPLES))
        join_neighbours(totals);
    g_array_append_vals(samples, &(VopsSample){g_strdup(name), 1, g_array_ref(counts)}, 1);
}

void vops_totals_extend_sample(VopsTotals *totals, const GArray *counts)
{
    absorb(&g_array_index(totals->samples, VopsSample, totals->samples->len - 1), counts, 0);
}

/* Ties go by name, so that merged shards list the same frames as one run. */
static gboolean is_worse(const VopsWorstFrame *a, const VopsWorstFrame *b)
{
    if (a->miou != b->miou)
        return a->miou < b->miou;
    return a->name && b->name && vops_name_compare(a->name, b->name) < 0;
}

VopsWorstFrame *vops_totals_rank_frame(VopsTotals *totals, const VopsWorstFrame *frame)
{
    GArray *worst = totals->worst;
    guint place = worst->len;
    while (place > 0 && is_worse(frame, &g_array_index(worst, VopsWorstFrame, place - 1)))
        place--;
    if (isnan(frame->miou) || place == VOPS_WORST_FRAMES)
        return NULL;
    const VopsWorstFrame entry = {g_strdup(frame->name), frame->frame, frame->miou,
                                  frame->pixel_accuracy};
    g_array_insert_val(worst, place, entry);
    g_array_set_size(worst, MIN(worst->len, VOPS_WORST_FRAMES));
    return &g_array_index(worst, VopsWorstFrame, place);
}

static guint64 *margin(const VopsTotals *totals, int which)
{
    return totals->storage + (totals->counts.stride + which) * totals->counts.stride;
}

void vops_totals_grow(VopsTotals *totals, int classes)
{
    const VopsConfmatCounts old = totals->counts;
    guint64 *old_storage = totals->storage;
    if (old_storage && classes <= old.classes)
        return;
    totals->storage = g_new0(guint64, (gsize)classes * (classes + MARGINS) + 1);
    totals->counts = (VopsConfmatCounts){classes, totals->storage, classes};
    totals->counts.missed = margin(totals, MISSED);
    totals->counts.total =
        (VopsConfmatMargins){margin(totals, HITS), margin(totals, TRUTH), margin(totals, PRED)};
    vops_totals_count_all(totals, &old);
    g_free(old_storage);
}

void vops_totals_count(VopsTotals *totals, int truth, int pred, guint64 pixels)
{
    margin(totals, TRUTH)[truth] += pixels;
    if (pred < 0) {
        margin(totals, MISSED)[truth] += pixels;
        return;
    }
    totals->storage[truth * totals->counts.stride + pred] += pixels;
    margin(totals, PRED)[pred] += pixels;
    if (pred == truth)
        margin(totals, HITS)[truth] += pixels;
}

void vops_totals_count_all(VopsTotals *totals, const VopsConfmatCounts *counts)
{
    totals->counts.total.ignored += counts->total.ignored;
    for (int truth = 0; truth < counts->classes; truth++) {
        vops_totals_count(totals, truth, -1, counts->missed[truth]);
        for (int pred = 0; pred < counts->classes && counts->total.truth[truth] > 0; pred++)
            vops_totals_count(totals, truth, pred, counts->matrix[truth * counts->stride + pred]);
    }
}

gboolean vops_totals_interval(const VopsTotals *totals, double *low, double *high)
{
    VopsInterval *interval = totals->interval;
    if (interval->frames != totals->frames) {
        interval->frames = totals->frames;
        vops_bootstrap_miou(totals->samples, NULL, totals->rules.resamples, totals->rules.seed,
                            &interval->low, &interval->high);
    }
    *low = totals->interval->low;
    *high = totals->interval->high;
    return !isnan(*low);
}

GPtrArray *vops_totals_categories(const VopsTotals *totals, GArray **counts)
{
    const VopsConfmatCounts *all = &totals->counts;
    GPtrArray *names = g_ptr_array_new();
    *counts = vops_counts_new();
    for (int id = 0; id < all->classes; id++) {
        const char *name = vops_classes_category(totals->classes, id);
        guint place = names->len;
        if (!name)
            continue;
        if (!g_ptr_array_find_with_equal_func(names, name, g_str_equal, &place)) {
            g_ptr_array_add(names, (gpointer)name);
            g_array_set_size(*counts, names->len);
        }
        VopsClassCount *count = &g_array_index(*counts, VopsClassCount, place);
        count->truth += all->total.truth[id];
        count->pred += all->total.pred[id];
        for (int pred = 0; pred < all->classes; pred++)
            if (g_strcmp0(name, vops_classes_category(totals->classes, pred)) == 0)
                count->hits += all->matrix[id * all->stride + pred];
    }
    return names;
}

GArray *vops_totals_headlines(const VopsTotals *totals, const VopsSummary *summary)
{
    const VopsScores scores = vops_totals_scores(totals);
    g_autoptr(GArray) counts = NULL;
    g_autoptr(GPtrArray) categories = vops_totals_categories(totals, &counts);
    const VopsHeadline first[] = {
        {{"miou", "mIoU"}, scores.miou},
        {{"category_miou", "category mIoU"}, vops_miou_of(counts)},
    };
    const VopsHeadline last[] = {
        {{"pixel_accuracy", "pixel accuracy"}, scores.pixel_accuracy},
        {{"mean_accuracy", "mean accuracy"}, scores.mean_accuracy},
        {{"mean_dice", "mean Dice"}, scores.mean_dice},
        {{"fw_iou", "weighted IoU"}, scores.fw_iou},
        {{"kappa", "kappa"}, scores.kappa},
    };
    GArray *headlines = g_array_new(FALSE, FALSE, sizeof(VopsHeadline));
    g_array_append_vals(headlines, first, categories->len > 0 ? 2 : 1);
    g_array_append_vals(headlines, summary->headlines->data, summary->headlines->len);
    return g_array_append_vals(headlines, last, G_N_ELEMENTS(last));
}
