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
static uint32_t sum_cells(const uint16_t *cells, int count)
{
    uint32_t sum = 0;
    for (int i = 0; i < count; i++)
        sum += cells[i];
    return sum;
}

static uint32_t add_cells(uint64_t *row, uint32_t *predicted, const uint16_t *cells, int count,
                          bool undoing)
{
    const uint32_t sum = sum_cells(cells, count);
    for (int i = 0; sum > 0 && i < count; i++) {
        row[i] += undoing ? -(uint64_t)cells[i] : cells[i];
        predicted[i] += cells[i];
    }
    return sum;
}

VopsStatus vops_ledger_init(VopsLedger *ledger, const VopsConfmatParams *params)
{
    const int limit = params->classes ? params->classes : VOPS_MAX_CLASSES;
    *ledger = (VopsLedger){
        .params = *params, .limit = limit, .classes = params->classes, .add_cells = add_cells};
    /* An odd number of cache lines, so that a column does not fall into one set of the cache. */
    ledger->stride = vops_round_up(limit, COUNTS_PER_LINE) | COUNTS_PER_LINE;
    /* calloc leaves a large block to the system's zero pages. Only the cells that get counts take
     * memory, so a class set that grows has its full room from the start and never moves. */
    ledger->matrix = calloc((limit + 1) * ledger->stride, sizeof *ledger->matrix);
    if (!ledger->matrix)
        return VOPS_FAIL(VOPS_ERROR_MEMORY, "out of memory for a matrix of %d classes", limit);
    ledger->missed = ledger->matrix + limit * ledger->stride;
    VOPS_TRY(margins_init(&ledger->total, limit));
    VOPS_TRY(margins_init(&ledger->last, limit));
    return margins_init(&ledger->open, limit);
}

void vops_ledger_free(VopsLedger *ledger)
{
    free(ledger->matrix);
    margins_free(&ledger->total);
    margins_free(&ledger->last);
    margins_free(&ledger->open);
}

void vops_ledger_reset(VopsLedger *ledger)
{
    int width = 0;
    for (int i = 0; i < ledger->total.n_present; i++)
        width = vops_max(width, ledger->total.present[i] + 1);
    for (int i = 0; i < ledger->total.n_present; i++) {
        const int id = ledger->total.present[i];
        memset(ledger->matrix + id * ledger->stride, 0, width * sizeof *ledger->matrix);
        ledger->missed[id] = 0;
    }
    margins_clear(&ledger->total);
    margins_clear(&ledger->last);
    ledger->classes = ledger->params.classes;
}

/* Noise in many classes misses the cache for every pair. */
VOPS_INLINE void prefetch_cell(const VopsLedger *ledger, VopsPairCount pair)
{
    if ((uint32_t)pair.truth < (uint32_t)ledger->limit &&
        (uint32_t)pair.pred < (uint32_t)ledger->limit)
        __builtin_prefetch(ledger->matrix + pair.truth * ledger->stride + pair.pred);
}

void vops_ledger_record(VopsLedger *ledger, const VopsPairCount *pairs, size_t count)
{
    VopsMargins *open = &ledger->open;
    for (size_t i = 0; i < count; i++) {
        if (i + PREFETCHED_PAIRS < count)
            prefetch_cell(ledger, pairs[i + PREFETCHED_PAIRS]);
        const VopsPairCount pair = pairs[i];
        const uint64_t change = ledger->undoing ? -pair.count : pair.count;
        if (vops_ledger_ignores(ledger, pair.truth)) {
            open->ignored += pair.count;
        } else if (!vops_ledger_accepts(ledger, pair.truth) ||
                   !vops_ledger_accepts(ledger, pair.pred)) {
            ledger->refused = true;
        } else if (vops_ledger_ignores(ledger, pair.pred)) {
            ledger->missed[pair.truth] += change;
            margins_add(open, pair.truth, pair.count, 0);
        } else {
            ledger->matrix[pair.truth * ledger->stride + pair.pred] += change;
            margins_add(open, pair.truth, pair.count, 0);
            margins_add(open, pair.pred, 0, pair.count);
            open->hits[pair.truth] += pair.truth == pair.pred ? pair.count : 0;
        }
    }
}

void vops_ledger_record_grid(VopsLedger *ledger, const uint16_t *cells, int side)
{
    VopsMargins *open = &ledger->open;
    const int classes = side - 1;
    uint32_t predicted[VOPS_MAX_CLASSES];
    memset(predicted, 0, vops_round_up(classes, COUNTS_PER_LINE) * sizeof *predicted);
    open->ignored += sum_cells(cells, side);
    for (int truth = 0; truth < classes; truth++) {
        const uint16_t *row = cells + (truth + 1) * side + 1;
        const uint32_t support =
            row[-1] + ledger->add_cells(ledger->matrix + truth * ledger->stride, predicted, row,
                                        classes, ledger->undoing);
        if (support == 0)
            continue;
        ledger->missed[truth] += ledger->undoing ? -(uint64_t)row[-1] : row[-1];
        margins_add(open, truth, support, 0);
        open->hits[truth] += row[truth];
    }
    for (int pred = 0; pred < classes; pred++) {
        if (predicted[pred])
            margins_add(open, pred, 0, predicted[pred]);
    }
}

void vops_ledger_commit(VopsLedger *ledger)
{
    const VopsMargins frame = ledger->open;
    for (int i = 0; i < frame.n_present; i++) {
        const int id = frame.present[i];
        margins_add(&ledger->total, id, frame.truth[id], frame.pred[id]);
        ledger->total.hits[id] += frame.hits[id];
        ledger->classes = vops_max(ledger->classes, id + 1);
    }
    ledger->total.ignored += frame.ignored;
    ledger->open = ledger->last;
    ledger->last = frame;
    margins_clear(&ledger->open);
}

void vops_ledger_abandon(VopsLedger *ledger)
{
    margins_clear(&ledger->open);
    ledger->refused = ledger->undoing = false;
}
