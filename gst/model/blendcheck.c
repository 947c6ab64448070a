/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A row is read as runs of one id. Blending leaves thin runs whose ids depend on their neighbours'
 * as numbers. A noisy prediction has thin runs too, but of any id. */
#include "model/blendcheck.h"

#include <stdlib.h>

#include "model/idimage.h"

enum {
    MOST_ROWS = 128,
    THIN = 3, /* pixels */
    NEAR = 8, /* ids */
    BINS = 256,
    WHITE = 255,
    LEAST_CHANGES = 100,
};

/* The tables go by the low byte of an id. */
typedef struct Runs {
    int changes;
    int seen[BINS];
    /* Of the thin runs: */
    int ramps[BINS];    /* between a lower and a higher id */
    int turns;          /* above or below both of two different ids */
    int off_by_1[BINS]; /* from a neighbour */
    int near[BINS];     /* to a neighbour */
    int near_white;
} Runs;

static void note_thin(Runs *runs, int before, int id, int after)
{
    const gboolean is_ramp = (before < id) == (id < after);
    const int distance = MIN(abs(id - before), abs(id - after));
    runs->ramps[id % BINS] += is_ramp;
    runs->turns += !is_ramp && before != after;
    runs->off_by_1[id % BINS] += distance == 1;
    runs->near[id % BINS] += distance <= NEAR;
    runs->near_white += distance <= NEAR && id < WHITE && id >= WHITE - 2 * NEAR;
}

static void read_row(Runs *runs, const VopsImage *ids, int y)
{
    int before = -1, id = vops_id_at(ids, 0, y), start = 0;
    runs->seen[id % BINS] = TRUE;
    for (int x = 0; (x = vops_id_run_end(ids, x, y)) < ids->shape.width;) {
        const int next = vops_id_at(ids, x, y);
        if (before >= 0 && x - start <= THIN)
            note_thin(runs, before, id, next);
        runs->changes++;
        runs->seen[next % BINS] = TRUE;
        before = id;
        id = next;
        start = x;
    }
}

static int count_used(const int bins[BINS])
{
    int used = 0;
    for (int i = 0; i < BINS; i++)
        used += bins[i] > 0;
    return used;
}

static int by_size(const void *a, const void *b)
{
    return *(const int *)a - *(const int *)b;
}

/* Sorts the bins. Two classes that a model cannot tell apart may have close ids, so the fullest
 * bins prove nothing. */
static int sum_but_fullest(int bins[BINS], int left_out)
{
    if (left_out > 0)
        qsort(bins, BINS, sizeof *bins, by_size);
    int sum = 0;
    for (int i = 0; i < BINS - left_out; i++)
        sum += bins[i];
    return sum;
}

gboolean vops_ids_look_blended(const VopsImage *ids)
{
    Runs runs = {0};
    const int step = (ids->shape.height + MOST_ROWS - 1) / MOST_ROWS;
    for (int y = 0; y < ids->shape.height; y += step)
        read_row(&runs, ids, y);
    if (runs.changes < LEAST_CHANGES)
        return FALSE;
    const double changes = runs.changes;
    const int distinct = count_used(runs.seen), ramps = sum_but_fullest(runs.ramps, 0);
    /* Noise makes two turns for each ramp, and a thin class of its own is only one id. */
    const gboolean is_smooth =
        ramps > 0.2 * changes && ramps > runs.turns && count_used(runs.ramps) >= 4;
    /* JPEG rings around each edge. Even noise of so many ids reaches at most 0.25, 0.35 and 0.01.
     */
    const gboolean rings = (distinct >= 12 && sum_but_fullest(runs.off_by_1, 2) > 0.3 * changes) ||
                           (distinct >= 48 && sum_but_fullest(runs.near, 16) > 0.4 * changes) ||
                           (runs.seen[WHITE] && runs.near_white > 0.03 * changes + 10);
    return is_smooth || rings;
}
