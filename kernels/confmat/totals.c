/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "confmat/totals.h"

#include <stdlib.h>
#include <string.h>

#include "core/context.h"
#include "core/status.h"

enum {
    COUNTS_PER_LINE = 8,
    PREFETCHED_PAIRS = 16,
};

static VopsStatus margins_init(VopsMargins *margins, int classes)
{
    margins->hits = vops_alloc(3 * (size_t)classes, sizeof *margins->hits);
    margins->present = vops_alloc(classes, sizeof *margins->present);
    if (!margins->hits || !margins->present)
        return VOPS_ERROR_MEMORY;
    margins->truth = margins->hits + classes;
    margins->pred = margins->truth + classes;
    return VOPS_OK;
}

static void margins_free(VopsMargins *margins)
{
    free(margins->hits);
    free(margins->present);
}

static void margins_clear(VopsMargins *margins)
{
    for (int i = 0; i < margins->n_present; i++) {
        const int id = margins->present[i];
        margins->hits[id] = margins->truth[id] = margins->pred[id] = 0;
    }
    margins->n_present = 0;
    margins->ignored = 0;
}

/* One of truth and pred must be above 0. */
VOPS_INLINE void margins_add(VopsMargins *margins, int id, uint64_t truth, uint64_t pred)
{
    if ((margins->truth[id] | margins->pred[id]) == 0)
        margins->present[margins->n_present++] = id;
    margins->truth[id] += truth;
    margins->pred[id] += pred;
}

/* In 32 bits, which hold VOPS_MAX_CLASSES cells of 16. */
VopsStatus vops_totals_init(VopsConfmatTotals *totals, const VopsConfmatParams *params,
                            VopsAddCells *add_cells)
{
    const int limit = params->classes ? params->classes : VOPS_MAX_CLASSES;
    *totals = (VopsConfmatTotals){
        .params = *params, .limit = limit, .classes = params->classes, .add_cells = add_cells};
    /* An odd number of cache lines, so that a column does not fall into one set of the cache. */
    totals->stride = vops_round_up(limit, COUNTS_PER_LINE) | COUNTS_PER_LINE;
    /* calloc leaves a large block to the system's zero pages. Only the cells that get counts take
     * memory, so a class set that grows has its full room from the start and never moves. */
    totals->matrix = calloc((limit + 1) * totals->stride, sizeof *totals->matrix);
    if (!totals->matrix)
        return VOPS_FAIL(VOPS_ERROR_MEMORY, "out of memory for a matrix of %d classes", limit);
    totals->missed = totals->matrix + limit * totals->stride;
    VOPS_TRY(margins_init(&totals->total, limit));
    VOPS_TRY(margins_init(&totals->last, limit));
    return margins_init(&totals->open, limit);
}

void vops_totals_free(VopsConfmatTotals *totals)
{
    free(totals->matrix);
    margins_free(&totals->total);
    margins_free(&totals->last);
    margins_free(&totals->open);
}

void vops_totals_reset(VopsConfmatTotals *totals)
{
    int width = 0;
    for (int i = 0; i < totals->total.n_present; i++)
        width = vops_max(width, totals->total.present[i] + 1);
    for (int i = 0; i < totals->total.n_present; i++) {
        const int id = totals->total.present[i];
        memset(totals->matrix + id * totals->stride, 0, width * sizeof *totals->matrix);
        totals->missed[id] = 0;
    }
    margins_clear(&totals->total);
    margins_clear(&totals->last);
    totals->classes = totals->params.classes;
}

/* Noise in many classes misses the cache for every pair. */
VOPS_INLINE void prefetch_cell(const VopsConfmatTotals *totals, VopsPairCount pair)
{
    if ((uint32_t)pair.truth < (uint32_t)totals->limit &&
        (uint32_t)pair.pred < (uint32_t)totals->limit)
        __builtin_prefetch(totals->matrix + pair.truth * totals->stride + pair.pred);
}

void vops_totals_record(VopsConfmatTotals *totals, const VopsPairCount *pairs, size_t count)
{
    VopsMargins *open = &totals->open;
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCHED_PAIRS < count)
            prefetch_cell(totals, pairs[i + PREFETCHED_PAIRS]);
        const VopsPairCount pair = pairs[i];
        const uint64_t change = totals->undoing ? -pair.count : pair.count;
        if (vops_totals_ignores(totals, pair.truth)) {
            open->ignored += pair.count;
        } else if (!vops_totals_accepts(totals, pair.truth) ||
                   !vops_totals_accepts(totals, pair.pred)) {
            totals->refused = true;
        } else if (vops_totals_ignores(totals, pair.pred)) {
            totals->missed[pair.truth] += change;
            margins_add(open, pair.truth, pair.count, 0);
        } else {
            totals->matrix[pair.truth * totals->stride + pair.pred] += change;
            margins_add(open, pair.truth, pair.count, 0);
            margins_add(open, pair.pred, 0, pair.count);
            open->hits[pair.truth] += pair.truth == pair.pred ? pair.count : 0;
        }
    }
}

void vops_totals_record_grid(VopsConfmatTotals *totals, const uint16_t *cells, int side)
{
    VopsMargins *open = &totals->open;
    const int classes = side - 1;
    uint32_t predicted[VOPS_MAX_CLASSES];
    memset(predicted, 0, vops_round_up(classes, COUNTS_PER_LINE) * sizeof *predicted);
    open->ignored += vops_sum_cells(cells, side);
    for (int truth = 0; truth < classes; truth++) {
        const uint16_t *row = cells + (truth + 1) * side + 1;
        const uint32_t support =
            row[-1] + totals->add_cells(totals->matrix + truth * totals->stride, predicted, row,
                                        classes, totals->undoing);
        if (support == 0)
            continue;
        totals->missed[truth] += totals->undoing ? -(uint64_t)row[-1] : row[-1];
        margins_add(open, truth, support, 0);
        open->hits[truth] += row[truth];
    }
    for (int pred = 0; pred < classes; pred++) {
        if (predicted[pred])
            margins_add(open, pred, 0, predicted[pred]);
    }
}

void vops_totals_commit(VopsConfmatTotals *totals)
{
    const VopsMargins frame = totals->open;
    for (int i = 0; i < frame.n_present; i++) {
        const int id = frame.present[i];
        margins_add(&totals->total, id, frame.truth[id], frame.pred[id]);
        totals->total.hits[id] += frame.hits[id];
        totals->classes = vops_max(totals->classes, id + 1);
    }
    totals->total.ignored += frame.ignored;
    totals->open = totals->last;
    totals->last = frame;
    margins_clear(&totals->open);
}

void vops_totals_abandon(VopsConfmatTotals *totals)
{
    margins_clear(&totals->open);
    totals->refused = totals->undoing = false;
}
