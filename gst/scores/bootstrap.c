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

/* So many resamples are summed side by side, which fills the CPU's vectors. */
enum {
    ROUNDS = 16,
    LANES = 4,
    VECTORS = ROUNDS / LANES,
};

typedef double Lanes __attribute__((vector_size(LANES * sizeof(double))));

/* What IoU needs of a class. Sums of doubles are exact up to 2^53 pixels. */
typedef struct Overlap {
    double hits, either;
} Overlap;

typedef struct Sums {
    Lanes hits[VECTORS], either[VECTORS];
} Sums;

/* How often each round has drawn a sample. */
typedef struct Draws {
    int times[ROUNDS];
} Draws;

/* The samples' counts in flat arrays, which are read many times. */
typedef struct Packed {
    GArray *overlaps, *ids; /* of one sample after another */
    guint *ends;            /* of each sample in those */
    guint samples, classes;
    Sums *sums; /* by id */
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
    packed.sums = g_aligned_alloc(packed.classes, sizeof(Sums), sizeof(Sums));
    return packed;
}

static void clear_packed(Packed *packed)
{
    g_array_unref(packed->overlaps);
    g_array_unref(packed->ids);
    g_free(packed->ends);
    g_aligned_free(packed->sums);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Packed, clear_packed)

static inline void add_up(const Packed *packed, const Draws *draws, Sums *restrict sums)
{
    const Overlap *overlaps = (const Overlap *)packed->overlaps->data;
    const int *ids = (const int *)packed->ids->data;
    for (guint sample = 0, at = 0; sample < packed->samples; sample++) {
        Lanes times[VECTORS];
        for (int round = 0; round < ROUNDS; round++)
            times[round / LANES][round % LANES] = draws[sample].times[round];
        for (const guint end = packed->ends[sample]; at < end; at++) {
            Sums *sum = &sums[ids[at]];
            const Overlap overlap = overlaps[at];
            for (int i = 0; i < VECTORS; i++) {
                sum->hits[i] += times[i] * overlap.hits;
                sum->either[i] += times[i] * overlap.either;
            }
        }
    }
}

#ifdef __x86_64__
__attribute__((flatten, target("avx2"))) static void add_up_avx2(const Packed *packed,
                                                                 const Draws *draws, Sums *sums)
{
    add_up(packed, draws, sums);
}
#endif

static void find_mious(const Packed *packed, const Draws *draws, double mious[ROUNDS])
{
    Sums *sums = memset(packed->sums, 0, packed->classes * sizeof *sums);
#ifdef __x86_64__
    (__builtin_cpu_supports("avx2") ? add_up_avx2 : add_up)(packed, draws, sums);
#else
    add_up(packed, draws, sums);
#endif
    for (int round = 0; round < ROUNDS; round++) {
        double iou = 0, present = 0;
        for (const Sums *sum = sums; sum < sums + packed->classes; sum++) {
            const double either = sum->either[round / LANES][round % LANES];
            iou += either > 0 ? sum->hits[round / LANES][round % LANES] / either : 0;
            present += either > 0;
        }
        mious[round] = iou / present;
    }
}

/* Draws the samples that g_rand_int_range would, so a seed keeps its interval. That function is
 * slower, because it works out the limit of fair numbers anew for each draw. */
static void draw(GRand *random, Draws *draws, guint samples, int rounds)
{
    const guint32 last_fair = G_MAXUINT32 - (guint32)((G_GUINT64_CONSTANT(1) << 32) % samples);
    memset(draws, 0, samples * sizeof *draws);
    for (int round = 0; round < rounds; round++) {
        for (guint drawn = 0; drawn < samples;) {
            const guint32 number = g_rand_int(random);
            if (number <= last_fair) {
                draws[number % samples].times[round]++;
                drawn++;
            }
        }
    }
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see what g_auto frees. */
void vops_bootstrap_miou(const GArray *samples, const GArray *baseline, int resamples, int seed,
                         double *low, double *high)
{
    g_autoptr(GRand) random = g_rand_new_with_seed(seed);
    g_autoptr(GArray) scores = g_array_new(FALSE, FALSE, sizeof(double));
    g_auto(Packed) own = pack(samples), other = pack(baseline);
    g_autofree Draws *draws = g_new(Draws, samples->len);
    for (int done = 0; done < resamples && samples->len > 1; done += ROUNDS) {
        const int rounds = MIN(ROUNDS, resamples - done);
        double mious[ROUNDS], baseline_mious[ROUNDS] = {0};
        draw(random, draws, samples->len, rounds);
        find_mious(&own, draws, mious);
        if (baseline)
            find_mious(&other, draws, baseline_mious);
        for (int round = 0; round < rounds; round++) {
            const double score = mious[round] - baseline_mious[round];
            if (!isnan(score))
                g_array_append_val(scores, score);
        }
    }
    g_array_sort(scores, by_value);
    *low = scores->len ? quantile(scores, 0.025) : NAN;
    *high = scores->len ? quantile(scores, 0.975) : NAN;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
