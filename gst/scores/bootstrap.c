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

/* sum is scratch memory. */
static double miou_of_draw(const GArray *samples, const int *times, GArray *sum)
{
    g_array_set_size(sum, 0);
    for (guint i = 0; i < samples->len; i++)
        if (times[i] > 0)
            vops_counts_add(sum, g_array_index(samples, VopsSample, i).counts, times[i]);
    return vops_miou_of(sum);
}

void vops_bootstrap_miou(const GArray *samples, const GArray *baseline, int resamples, int seed,
                         double *low, double *high)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GArray) scores = g_array_new(FALSE, FALSE, sizeof(double));
    g_autoptr(GArray) sum = vops_counts_new();
    for (int round = 0; round < resamples && samples->len > 1; round++) {
        /* Counting the draws first lets the samples be read in order, which suits the cache. */
        int *times = g_new0(int, samples->len);
        for (guint i = 0; i < samples->len; i++)
            times[g_rand_int_range(random, 0, (gint32)samples->len)]++;
        const double score =
            miou_of_draw(samples, times, sum) - (baseline ? miou_of_draw(baseline, times, sum) : 0);
        g_free(times);
        if (!isnan(score))
            g_array_append_val(scores, score);
    }
    g_array_sort(scores, by_value);
    *low = scores->len ? quantile(scores, 0.025) : NAN;
    *high = scores->len ? quantile(scores, 0.975) : NAN;
}
