/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "confmat/tally.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "core/context.h"
#include "core/status.h"

enum {
    MAX_GRID_SIDE = 2049,
    MAX_GRID_COPIES = 8,
    HALF_CELL = 1 << 15,

    COPIED_CELLS = 8192,  /* copies are made while they take no more than half of a small L1 */
    CELLS_PER_SAMPLE = 4, /* reading so many cells costs less than sending a sample to the cache */
    SPARE_CELLS = 8,      /* past the last, for wide loads */
};

static int largest_side(const VopsConfmatTotals *totals)
{
    return vops_min(totals->limit + 1, MAX_GRID_SIDE);
}

VopsStatus vops_tally_create(VopsTally **tally, VopsConfmatTotals *totals, pthread_mutex_t *lock,
                             bool may_have_spaces)
{
    const int side = largest_side(totals);
    VopsTally *made = vops_alloc(1, sizeof *made);
    /* As with the matrix, only the part that is used takes memory. */
    uint16_t *cells = calloc(vops_max(side * side, COPIED_CELLS) + SPARE_CELLS, sizeof *cells);
    VopsTallyTable *table = calloc(1, sizeof *table);
    if (!made || !cells || !table) {
        free(made);
        free(cells);
        free(table);
        return VOPS_FAIL(VOPS_ERROR_MEMORY, "out of memory for a thread's counts");
    }
    made->grid = (VopsTallyGrid){.cells = cells, .may_have_spaces = may_have_spaces};
    for (int i = 0; i < VOPS_TALLY_CACHE; i++)
        made->cache[i].pair = VOPS_TALLY_FREE;
    made->table = table;
    made->totals = totals;
    made->lock = lock;
    *tally = made;
    return VOPS_OK;
}

void vops_tally_destroy(VopsTally *tally)
{
    if (!tally)
        return;
    free(tally->grid.cells);
    free(tally->table);
    free(tally);
}

void vops_tally_begin(VopsTally *tally, double samples)
{
    tally->grid.max_side = (int)fmin(sqrt(CELLS_PER_SAMPLE * samples), largest_side(tally->totals));
    tally->noisy_spans = 0;
    tally->has_large_labels = false;
}

static void drain_queue(VopsTally *tally)
{
    pthread_mutex_lock(tally->lock);
    vops_totals_record(tally->totals, tally->queue, tally->n_queued);
    pthread_mutex_unlock(tally->lock);
    tally->n_queued = 0;
}

static void enqueue(VopsTally *tally, VopsPairCount pair)
{
    tally->queue[tally->n_queued++] = pair;
    if (tally->n_queued == VOPS_TALLY_QUEUE)
        drain_queue(tally);
}

static void evict(VopsTally *tally, VopsTallySlot *slot)
{
    enqueue(tally, (VopsPairCount){(int32_t)(slot->pair >> 32), (int32_t)slot->pair, slot->count});
    slot->pair = VOPS_TALLY_FREE;
    slot->count = 0;
}

void vops_tally_replace(VopsTally *tally, VopsTallySlot *slot, uint64_t pair)
{
    if (slot->count)
        evict(tally, slot);
    else
        tally->used[tally->n_used++] = (uint16_t)(slot - tally->cache);
    slot->pair = pair;
}

/* In pieces that compilers make vectors of. The cells past the last are empty. */
static void close_spaces(uint16_t *cells, size_t count)
{
    uint16_t piece[16];
    for (size_t i = 0; i < count; i += 16) {
        for (size_t k = 0; k < 16; k++)
            piece[k] = cells[2 * (i + k)];
        memcpy(cells + i, piece, sizeof piece);
    }
}

static void drain_grid(VopsTally *tally)
{
    VopsTallyGrid *grid = &tally->grid;
    const size_t square = (size_t)grid->side * grid->side;
    const size_t count = grid->copies * square;
    if (grid->spacing == 2)
        close_spaces(grid->cells, count);
    pthread_mutex_lock(tally->lock);
    for (int copy = 0; copy < grid->copies; copy++)
        vops_totals_record_grid(tally->totals, grid->cells + copy * square, grid->side);
    pthread_mutex_unlock(tally->lock);
    memset(grid->cells, 0, grid->spacing * count * sizeof *grid->cells);
    grid->side = grid->copies = 0;
}

bool vops_tally_widen_grid(VopsTally *tally, int label)
{
    VopsTallyGrid *grid = &tally->grid;
    if (label + 2 > grid->max_side)
        return false;
    /* By a quarter at least, so that labels that creep up do not drain the grid again and again. */
    const int side = vops_clamp(grid->side + grid->side / 4, label + 2, grid->max_side);
    drain_grid(tally);
    grid->side = side;
    grid->room = UINT16_MAX;
    grid->spacing = grid->may_have_spaces && side <= VOPS_TALLY_SPACED_SIDE ? 2 : 1;
    grid->copies = MAX_GRID_COPIES;
    while (grid->copies > 1 && grid->spacing * grid->copies * side * side > COPIED_CELLS)
        grid->copies /= 2;
    return true;
}

void vops_tally_carry(VopsTally *tally, uint32_t cell, int count)
{
    const int side = tally->grid.side, place = (int)cell / tally->grid.spacing % (side * side);
    enqueue(tally, vops_grid_pair(&tally->totals->params, place / side, place % side, count));
}

/* Many at a time, so that no vector waits for the one before it. */
static uint16_t bits_in_any(const uint16_t *cells, int count)
{
    uint16_t places[64] = {0}, bits = 0;
    int i = 0;
    for (; i + 64 <= count; i += 64)
        for (int k = 0; k < 64; k++)
            places[k] |= cells[i + k];
    for (; i < count; i++)
        bits |= cells[i];
    for (int k = 0; k < 64; k++)
        bits |= places[k];
    return bits;
}

/* Carries what cells have past half their range, and gives a bound on what is left in any. */
static int relieve_cells(VopsTally *tally, int count)
{
    uint16_t *cells = tally->grid.cells;
    const uint16_t bits = bits_in_any(cells, count);
    for (int i = 0; bits >= HALF_CELL && i < count; i++) {
        if (cells[i] >= HALF_CELL) {
            cells[i] -= HALF_CELL;
            vops_tally_carry(tally, i, HALF_CELL);
        }
    }
    return bits % HALF_CELL;
}

void vops_tally_make_room(VopsTally *tally, int samples)
{
    VopsTallyGrid *grid = &tally->grid;
    const int cells = grid->spacing * grid->copies * grid->side * grid->side;
    const int needed = samples / grid->copies;

    if (grid->room < needed)
        grid->room = UINT16_MAX - relieve_cells(tally, cells);
    grid->room -= needed;
}

static void drain_table(VopsTally *tally)
{
    VopsTallyTable *table = tally->table;
    for (int i = 0; i < table->n_used; i++) {
        const uint32_t cell = table->used[i];
        enqueue(tally,
                (VopsPairCount){(int32_t)(cell / VOPS_TALLY_TABLE_PITCH),
                                (int32_t)(cell % VOPS_TALLY_TABLE_PITCH), table->cells[cell]});
        table->cells[cell] = 0;
    }
    table->n_used = 0;
}

void vops_tally_drain(VopsTally *tally)
{
    drain_table(tally);
    for (int i = 0; i < tally->n_used; i++)
        evict(tally, &tally->cache[tally->used[i]]);
    tally->n_used = 0;
    drain_queue(tally);
    drain_grid(tally);
}
