/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "scores/bootstrap.h"

#include <math.h>

#include "scores/totals.h"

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

/* What IoU needs of a class. Every CPU multiplies two doubles at once, and their sums are exact up
 * to 2^53 pixels. */
typedef double Overlap __attribute__((vector_size(2 * sizeof(double)), aligned(sizeof(double))));

enum {
    HITS,
    EITHER,
};

/* The samples' counts in flat arrays, which are read a thousand times. */
typedef struct Packed {
    GArray *overlaps, *ids; /* of one sample after another */
    guint *ends;            /* of each sample in those */
    guint samples, classes;
    Overlap *sums; /* by id */
} Packed;

/* samples may be NULL. */
static Packed pack(const GArray *samples)
{
    Packed packed = {g_array_new(FALSE, FALSE, sizeof(Overlap)),
                     g_array_new(FALSE, FALSE, sizeof(int)), .samples = samples ? samples->len : 0,
                     .classes = 1};
    packed.ends = g_new(guint, packed.samples);
    for (guint i = 0; i < packed.samples; i++) {
        const GArray *counts = g_array_index(samples, VopsSample, i).counts;
        for (guint at = 0; at < counts->len; at++) {
            const VopsClassCount count = vops_counts_at(counts, (int)at);
            const Overlap overlap = {(double)count.hits,
                                     (double)(count.truth + count.pred - count.hits)};
            g_array_append_val(packed.overlaps, overlap);
            g_array_append_val(packed.ids, count.id);
            packed.classes = MAX(packed.classes, (guint)count.id + 1);
        }
        packed.ends[i] = packed.ids->len;
    }
    packed.sums = g_new0(Overlap, packed.classes);
    return packed;
}

static void clear_packed(Packed *packed)
{
    g_array_unref(packed->overlaps);
    g_array_unref(packed->ids);
    g_free(packed->ends);
    g_free(packed->sums);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Packed, clear_packed)

/* A sample that was drawn, and how often. */
typedef struct Draw {
    guint sample, times;
} Draw;

static double miou_of_draws(const Packed *packed, const Draw *draws, guint count)
{
    const Overlap *overlaps = (const Overlap *)packed->overlaps->data;
    const int *ids = (const int *)packed->ids->data;
    Overlap *restrict sums = packed->sums;
    for (const Draw *draw = draws; draw < draws + count; draw++) {
        const double times = draw->times;
        const guint end = packed->ends[draw->sample];
        for (guint at = draw->sample ? packed->ends[draw->sample - 1] : 0; at < end; at++)
            sums[ids[at]] += times * overlaps[at];
    }
    double iou = 0, present = 0;
    for (guint id = 0; id < packed->classes; id++) {
        iou += sums[id][EITHER] > 0 ? sums[id][HITS] / sums[id][EITHER] : 0;
        present += sums[id][EITHER] > 0;
        sums[id] = (Overlap){0};
    }
    return iou / present;
}

/* Lists the samples in order, which suits the cache, and gives how many were drawn. */
static guint draw(GRand *random, Draw *draws, guint samples)
{
    for (guint i = 0; i < samples; i++)
        draws[i] = (Draw){i, 0};
    for (guint i = 0; i < samples; i++)
        draws[g_rand_int_range(random, 0, (gint32)samples)].times++;
    guint count = 0;
    for (guint i = 0; i < samples; i++) {
        draws[count] = draws[i];
        count += draws[count].times > 0;
    }
    return count;
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see what g_auto frees. */
void vops_bootstrap_miou(const GArray *samples, const GArray *baseline, int resamples, int seed,
                         double *low, double *high)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GArray) scores = g_array_new(FALSE, FALSE, sizeof(double));
    g_auto(Packed) own = pack(samples), other = pack(baseline);
    g_autofree Draw *draws = g_new0(Draw, samples->len);
    for (int round = 0; round < resamples && samples->len > 1; round++) {
        const guint count = draw(random, draws, samples->len);
        const double score = miou_of_draws(&own, draws, count) -
                             (baseline ? miou_of_draws(&other, draws, count) : 0);
        if (!isnan(score))
            g_array_append_val(scores, score);
    }
    g_array_sort(scores, by_value);
    *low = scores->len ? quantile(scores, 0.025) : NAN;
    *high = scores->len ? quantile(scores, 0.975) : NAN;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
