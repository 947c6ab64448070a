/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One thread's counts of the open frame, on their way to the totals.
 *
 * Runs of one pair go into a table if the labels are bytes, and else into a small cache. Samples
 * that change too often for runs go into a grid that is as large as the labels seen. None of the
 * three depends on the number of classes. */
#pragma once

#include <pthread.h>

#include "confmat/totals.h"
#include "core/engine.h"

enum {
    VOPS_TALLY_CACHE_BITS = 10,
    VOPS_TALLY_CACHE = 1 << VOPS_TALLY_CACHE_BITS,
    VOPS_TALLY_QUEUE = 1024,
    VOPS_TALLY_SMALL_SIDE = 256,  /* of a grid whose cells are numbered in 16 bits */
    VOPS_TALLY_SPACED_SIDE = 64,  /* of a grid that may have spaces */
    VOPS_TALLY_SPAN = 4096,       /* the most samples in one VopsLabelSpan */
    VOPS_TALLY_SHORTEST_RUNS = 8, /* shorter ones, on average, cost more than their samples do */
    VOPS_TALLY_NOISY_SPANS = 15,  /* noise is expected to go on for so many spans */
    /* An odd number of cache lines, so that a column does not fall into one set of the cache. */
    VOPS_TALLY_TABLE_PITCH = 256 + 8,
};

typedef struct VopsLabelSpan {
    const uint8_t *truth, *pred;
    VopsSampleType truth_type, pred_type;
    int length;
} VopsLabelSpan;

/* The pair of a free slot, whose count is 0. No sample of any type is INT32_MAX. */
#define VOPS_TALLY_FREE ((uint64_t)INT32_MAX)

typedef struct VopsTallySlot {
    uint64_t pair, count;
} VopsTallySlot;

/* Some copies of the square that vops_totals_record_grid takes. Neighbouring samples use different
 * copies, as adding to one cell again and again is slow. */
typedef struct VopsTallyGrid {
    uint16_t *cells;
    int side, copies;
    /* 2 if an empty cell follows each, so that it can be added to as 32 aligned bits; else 1. */
    int spacing;
    bool may_have_spaces;
    int room;     /* every cell can take so many more */
    int max_side; /* for this frame */
} VopsTallyGrid;

/* A count for each pair of bytes. Only the cells that are listed as used are above 0. */
typedef struct VopsTallyTable {
    uint64_t cells[256 * VOPS_TALLY_TABLE_PITCH];
    uint32_t used[256 * 256];
    int n_used;
} VopsTallyTable;

typedef struct VopsTally {
    _Alignas(64) uint8_t bytes[2][VOPS_TALLY_SPAN]; /* the labels of a wide span, if they fit */
    bool has_large_labels;                          /* some of this frame did not */
    VopsTallyTable *table;
    VopsTallySlot cache[VOPS_TALLY_CACHE];
    uint16_t used[VOPS_TALLY_CACHE];
    int n_used;
    VopsPairCount queue[VOPS_TALLY_QUEUE];
    int n_queued;
    VopsTallyGrid grid;
    int noisy_spans; /* so many more spans are taken for noise without a look at their runs */
    VopsConfmatTotals *totals;
    pthread_mutex_t *lock; /* of the totals */
} VopsTally;

VopsStatus vops_tally_create(VopsTally **tally, VopsConfmatTotals *totals, pthread_mutex_t *lock,
                             bool may_have_spaces);
void vops_tally_destroy(VopsTally *tally);

/* Starts a frame, of which this tally will see about so many samples. */
void vops_tally_begin(VopsTally *tally, double samples);

/* Hands all counts to the totals. */
void vops_tally_drain(VopsTally *tally);

/* Gives the slot to a new pair. */
void vops_tally_replace(VopsTally *tally, VopsTallySlot *slot, uint64_t pair);

VOPS_INLINE void vops_tally_add(VopsTally *tally, int32_t truth, int32_t pred, int count)
{
    const uint64_t pair = (uint64_t)(uint32_t)truth << 32 | (uint32_t)pred;
    /* Fibonacci hashing: the top bits of the product with 2^64 over the golden ratio. */
    VopsTallySlot *slot = &tally->cache[pair * 0x9E3779B97F4A7C15 >> (64 - VOPS_TALLY_CACHE_BITS)];
    if (__builtin_expect(slot->pair != pair, 0))
        vops_tally_replace(tally, slot, pair);
    slot->count += count;
}

/* Counts a span by its runs. The places are those of the last sample of each run. */
VOPS_INLINE void vops_tally_add_runs(VopsTally *tally, VopsLabelSpan span, const uint16_t *places,
                                     ptrdiff_t runs)
{
    VopsTallyTable *table = tally->table;
    ptrdiff_t before = -1;
#pragma GCC unroll 4
    for (ptrdiff_t i = 0; i < runs; i++) {
        const ptrdiff_t last = places[i];
        if (span.truth_type == VOPS_U8 && span.pred_type == VOPS_U8) {
            const size_t cell = (size_t)span.truth[last] * VOPS_TALLY_TABLE_PITCH + span.pred[last];
            if (__builtin_expect(table->cells[cell] == 0, 0))
                table->used[table->n_used++] = (uint32_t)cell;
            table->cells[cell] += last - before;
        } else {
            vops_tally_add(tally, vops_load_label(span.truth, span.truth_type, last),
                           vops_load_label(span.pred, span.pred_type, last), (int)(last - before));
        }
        before = last;
    }
}

/* Whether the next span is to be taken for noise without a look at its runs. */
VOPS_INLINE bool vops_tally_expects_noise(VopsTally *tally)
{
    const bool expects = tally->noisy_spans > 0;
    tally->noisy_spans -= expects;
    return expects;
}

/* Whether a span with so many run ends is best counted by its runs. */
VOPS_INLINE bool vops_tally_judge_runs(VopsTally *tally, int ends, int length)
{
    /* Real maps have noisy patches too, and only true noise is worth not looking again. */
    tally->noisy_spans = ends * 3 > length ? VOPS_TALLY_NOISY_SPANS : 0;
    return ends * VOPS_TALLY_SHORTEST_RUNS <= length;
}

/* Makes the grid large enough for this label. False if it is no class, or the frame is too small
 * to pay for such a grid. */
bool vops_tally_widen_grid(VopsTally *tally, int label);

/* Makes sure that no cell of a small grid overflows if so many samples are added, spread evenly
 * over the copies. */
void vops_tally_make_room(VopsTally *tally, int samples);

/* Takes over a count that has been taken out of this cell of the grid. */
void vops_tally_carry(VopsTally *tally, uint32_t cell, int count);

/* Makes it a span of bytes if it can, and says whether it is one. */
bool vops_tally_narrow_avx2(VopsTally *tally, VopsLabelSpan *span);

void vops_tally_count(VopsTally *tally, const VopsLabelSpan *span);
void vops_tally_count_avx2(VopsTally *tally, const VopsLabelSpan *span);
void vops_tally_count_noise_avx2(VopsTally *tally, const VopsLabelSpan *span);

typedef struct VopsConfmatEngine {
    VopsEngine base;
    void (*count)(VopsTally *tally, const VopsLabelSpan *span);
    /* Makes it a span of bytes for count_bytes if it can, and says whether it did. May be NULL. */
    bool (*narrow)(VopsTally *tally, VopsLabelSpan *span);
    void (*count_bytes)(VopsTally *tally, const VopsLabelSpan *span);
    VopsAddCells *add_cells;
    bool takes_spaced_grids;
} VopsConfmatEngine;

extern const VopsEngine *const vops_confmat_engines[];
extern const VopsConfmatEngine vops_confmat_scalar, vops_confmat_avx2, vops_confmat_avx512,
    vops_confmat_neon;
