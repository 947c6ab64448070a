#include "scores/totals.h"

#include <math.h>

#define NO_MAP "none"

enum {
    /* Named frames are files, whose names tell when reports overlap; the rest may never end. */
    MOST_NAMED_SAMPLES = 1 << 17,
    MOST_UNNAMED_SAMPLES = 1 << 11,
};

/* The parts of a tally's storage, after the matrix. */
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

static void clear_worst(gpointer item)
{
    VopsWorstFrame *frame = item;
    g_free(frame->name);
    for (int i = 0; i < VOPS_PICTURES; i++)
        cairo_surface_destroy(frame->pictures[i]);
}

VopsTally *vops_tally_new(const VopsRules *rules, VopsClasses *classes)
{
    VopsTally *tally = g_new(VopsTally, 1);
    *tally = (VopsTally){
        .rules = *rules,
        .decodings = {{g_strdup(NO_MAP)}, {g_strdup(NO_MAP)}},
        .classes = vops_classes_ref(classes),
        .samples = g_array_new(FALSE, TRUE, sizeof(VopsSample)),
        .block = 1,
        .worst = g_array_new(FALSE, TRUE, sizeof(VopsWorstFrame)),
        .boundary = vops_counts_new(),
    };
    g_array_set_clear_func(tally->samples, clear_sample);
    g_array_set_clear_func(tally->worst, clear_worst);
    return tally;
}

void vops_tally_free(VopsTally *tally)
{
    vops_classes_unref(tally->classes);
    g_free(tally->decodings[VOPS_PRED].map);
    g_free(tally->decodings[VOPS_TRUTH].map);
    g_free(tally->storage);
    g_array_unref(tally->samples);
    g_array_unref(tally->worst);
    g_array_unref(tally->boundary);
    g_free(tally);
}

void vops_tally_set_decoding(VopsTally *tally, VopsSide side, const char *map, double threshold)
{
    g_free(tally->decodings[side].map);
    tally->decodings[side] = (VopsDecoding){g_strdup(map ? map : NO_MAP), threshold};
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

GArray *vops_tally_present(const VopsTally *tally, guint most)
{
    GArray *present = vops_counts_present(&tally->counts.total, tally->counts.classes);
    if (present->len > most) {
        g_array_sort(present, by_most_truth);
        g_array_sort(g_array_set_size(present, most), by_id);
    }
    return present;
}

VopsClassCount vops_tally_class(const VopsTally *tally, int id)
{
    const VopsConfmatMargins *total = &tally->counts.total;
    return (VopsClassCount){id, total->hits[id], total->truth[id], total->pred[id]};
}

VopsScores vops_tally_scores(const VopsTally *tally)
{
    g_autoptr(GArray) present = vops_tally_present(tally, VOPS_MAX_CLASSES);
    return vops_scores_of(present);
}

static void absorb(VopsSample *sample, const GArray *counts, guint64 frames)
{
    g_autoptr(GArray) sum = vops_counts_new();
    vops_counts_add(sum, sample->counts, 1);
    vops_counts_add(sum, counts, 1);
    g_array_unref(sample->counts);
    sample->counts = vops_counts_new();
    for (guint id = 0; id < sum->len; id++) {
        const VopsClassCount count = vops_counts_at(sum, (int)id);
        if (count.truth || count.pred)
            g_array_append_val(sample->counts, count);
    }
    sample->frames += frames;
}

static void join_neighbours(VopsTally *tally)
{
    VopsSample *samples = (VopsSample *)tally->samples->data;
    const guint pairs = tally->samples->len / 2;
    for (guint i = 0; i < pairs; i++) {
        VopsSample joined = samples[2 * i];
        samples[2 * i] = (VopsSample){0};
        absorb(&joined, samples[2 * i + 1].counts, samples[2 * i + 1].frames);
        clear_sample(&samples[2 * i + 1]);
        samples[i] = joined;
    }
    g_array_set_size(tally->samples, pairs);
    tally->block *= 2;
}

void vops_tally_add_sample(VopsTally *tally, const char *name, GArray *counts)
{
    GArray *samples = tally->samples;
    const guint last = samples->len - 1;
    if (samples->len > 0 && g_array_index(samples, VopsSample, last).frames < tally->block) {
        absorb(&g_array_index(samples, VopsSample, last), counts, 1);
        return;
    }
    if (samples->len % 2 == 0 && samples->len >= (name ? MOST_NAMED_SAMPLES : MOST_UNNAMED_SAMPLES))
        join_neighbours(tally);
    g_array_append_vals(samples, &(VopsSample){g_strdup(name), 1, g_array_ref(counts)}, 1);
}

/* Ties go by name, so that merged shards list the same frames as one run. */
static gboolean is_worse(const VopsWorstFrame *a, const VopsWorstFrame *b)
{
    if (a->miou != b->miou)
        return a->miou < b->miou;
    return a->name && b->name && vops_name_compare(a->name, b->name) < 0;
}

VopsWorstFrame *vops_tally_rank_frame(VopsTally *tally, const VopsWorstFrame *frame)
{
    GArray *worst = tally->worst;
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

static guint64 *margin(const VopsTally *tally, int which)
{
    return tally->storage + (tally->counts.stride + which) * tally->counts.stride;
}

void vops_tally_grow(VopsTally *tally, int classes)
{
    const VopsConfmatCounts old = tally->counts;
    guint64 *old_storage = tally->storage;
    if (old_storage && classes <= old.classes)
        return;
    tally->storage = g_new0(guint64, (gsize)classes * (classes + MARGINS) + 1);
    tally->counts = (VopsConfmatCounts){classes, tally->storage, classes};
    tally->counts.missed = margin(tally, MISSED);
    tally->counts.total =
        (VopsConfmatMargins){margin(tally, HITS), margin(tally, TRUTH), margin(tally, PRED)};
    vops_tally_count_all(tally, &old);
    g_free(old_storage);
}

void vops_tally_count(VopsTally *tally, int truth, int pred, guint64 pixels)
{
    margin(tally, TRUTH)[truth] += pixels;
    if (pred < 0) {
        margin(tally, MISSED)[truth] += pixels;
        return;
    }
    tally->storage[truth * tally->counts.stride + pred] += pixels;
    margin(tally, PRED)[pred] += pixels;
    if (pred == truth)
        margin(tally, HITS)[truth] += pixels;
}

void vops_tally_count_all(VopsTally *tally, const VopsConfmatCounts *counts)
{
    tally->counts.total.ignored += counts->total.ignored;
    for (int truth = 0; truth < counts->classes; truth++) {
        vops_tally_count(tally, truth, -1, counts->missed[truth]);
        for (int pred = 0; pred < counts->classes; pred++)
            vops_tally_count(tally, truth, pred, counts->matrix[truth * counts->stride + pred]);
    }
}

static int by_value(gconstpointer a, gconstpointer b)
{
    const double first = *(const double *)a, second = *(const double *)b;
    return (first > second) - (first < second);
}

/* Between the two nearest values, as NumPy's is by default. */
static double quantile(const GArray *sorted, double share)
{
    const double *values = (const double *)sorted->data, place = share * (sorted->len - 1);
    const guint below = (guint)place, above = MIN(below + 1, sorted->len - 1);
    return values[below] + (place - below) * (values[above] - values[below]);
}

gboolean vops_tally_interval(const VopsTally *tally, double *low, double *high)
{
    const GArray *samples = tally->samples;
    g_autoptr(GRand) random = g_rand_new_with_seed(tally->rules.seed);
    g_autoptr(GArray) scores = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GArray) drawn = vops_counts_new();
    for (int round = 0; round < tally->rules.resamples && samples->len > 1; round++) {
        g_array_set_size(drawn, 0);
        for (guint i = 0; i < samples->len; i++) {
            const int pick = g_rand_int_range(random, 0, (gint32)samples->len);
            vops_counts_add(drawn, g_array_index(samples, VopsSample, pick).counts, 1);
        }
        const double miou = vops_miou_of(drawn);
        if (!isnan(miou))
            g_array_append_val(scores, miou);
    }
    if (scores->len == 0)
        return FALSE;
    g_array_sort(scores, by_value);
    *low = quantile(scores, 0.025);
    *high = quantile(scores, 0.975);
    return TRUE;
}

GPtrArray *vops_tally_categories(const VopsTally *tally, GArray **counts)
{
    const VopsConfmatCounts *all = &tally->counts;
    GPtrArray *names = g_ptr_array_new();
    *counts = vops_counts_new();
    for (int id = 0; id < all->classes; id++) {
        const char *name = vops_classes_category(tally->classes, id);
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
            if (g_strcmp0(name, vops_classes_category(tally->classes, pred)) == 0)
                count->hits += all->matrix[id * all->stride + pred];
    }
    return names;
}

double vops_tally_consistency(const VopsTally *tally)
{
    return tally->consistency_sum / (double)tally->consistency_windows;
}

void vops_tally_headlines(const VopsTally *tally, VopsHeadline headlines[VOPS_MOST_HEADLINES])
{
    const VopsScores scores = vops_tally_scores(tally);
    g_autoptr(GArray) counts = NULL;
    g_autoptr(GPtrArray) categories = vops_tally_categories(tally, &counts);
    *headlines++ = (VopsHeadline){"mIoU", scores.miou};
    if (categories->len > 0)
        *headlines++ = (VopsHeadline){"category mIoU", vops_miou_of(counts)};
    if (tally->rules.boundary_ratio > 0)
        *headlines++ = (VopsHeadline){"boundary mIoU", vops_miou_of(tally->boundary)};
    if (tally->rules.consistency_frames > 0)
        *headlines++ = (VopsHeadline){"mVC", vops_tally_consistency(tally)};
    *headlines++ = (VopsHeadline){"pixel accuracy", scores.pixel_accuracy};
    *headlines++ = (VopsHeadline){"mean accuracy", scores.mean_accuracy};
    *headlines++ = (VopsHeadline){"mean Dice", scores.mean_dice};
    *headlines++ = (VopsHeadline){"weighted IoU", scores.fw_iou};
    *headlines++ = (VopsHeadline){"kappa", scores.kappa};
    *headlines = (VopsHeadline){0};
}
