/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The integral method, with no integral image in memory: one row of it moves down the band, and is
 * scanned only where boxes begin or end. */
#include <string.h>

#include "roisum/task.h"

enum {
    SORT_BATCH = 32
};

/* A counting sort by the rows of the image. Empty boxes land on row 0, which is never read. The
 * places of some edges are found and fetched before any is written, as each store would otherwise
 * wait for its cache line in turn. */
void vops_task_sort_edges(const VopsSumTask *task)
{
    const VopsSumBounds band = task->band, *boxes = task->boxes;
    const int count = task->n_boxes;
    unsigned *next = task->memory.row_ends;
    VopsEdge *edges = task->memory.edges;
    memset(next, 0, (band.y1 + 2) * sizeof *next);
    for (int i = 0; i < count; i++) {
        (next + 1)[boxes[i].y0]++;
        (next + 1)[boxes[i].y1]++;
    }
    for (int y = 0; y < band.y1; y++)
        next[y + 1] += next[y];
    for (int first = 0; first < count; first += SORT_BATCH) {
        VopsEdge *tops[SORT_BATCH], *bottoms[SORT_BATCH];
        const int batch = vops_min(SORT_BATCH, count - first);
        for (int i = 0; i < batch; i++) {
            tops[i] = edges + next[boxes[first + i].y0]++;
            bottoms[i] = edges + next[boxes[first + i].y1]++;
            __builtin_prefetch(tops[i]);
            __builtin_prefetch(bottoms[i]);
        }
        for (int i = 0; i < batch; i++) {
            const VopsSumBounds box = boxes[first + i];
            const uint32_t sides = (box.x0 - band.x0) | (uint32_t)(box.x1 - band.x0) << 16;
            const VopsEdge edge = {.word = (uint32_t)(first + i) | (uint64_t)sides << 32};
            tops[i]->word = edge.word;
            bottoms[i]->word = edge.word;
        }
    }
}

/* What must be added of the rows between two edges, counted from the band's corner. */
static VopsSumBounds part_to_add(const VopsSumTask *task, int y0, int y1)
{
    const VopsSumBounds band = task->band;
    if (!vops_sweep_trims(task->type, task->n_boxes, band))
        return (VopsSumBounds){0, y0, band.x1 - band.x0, y1};
    const VopsSumBounds covered =
        vops_covered_part(task->boxes, task->n_boxes, band.y0 + y0, band.y0 + y1);
    if (vops_bounds_area(covered) == 0)
        return (VopsSumBounds){0};
    return (VopsSumBounds){(covered.x0 - band.x0) / VOPS_TABLE_STEP * VOPS_TABLE_STEP, y0,
                           covered.x1 - band.x0, y1};
}

static void sweep_table(const VopsSumTask *task, const VopsTable *table, void *totals)
{
    const unsigned *ends = task->memory.row_ends + task->band.y0;
    memset(totals, 0, task->n_boxes * vops_task_total_size(task));
    /* Edges on the first row would read zeros. The last row is always reached, so that the scale of
     * a table of floats is the same for every chunk of boxes. */
    for (int y = 1, added = 0, last = task->band.y1 - task->band.y0; y <= last; y++) {
        if (ends[y] == ends[y - 1] && y < last)
            continue;
        task->engine->add_rows(table, part_to_add(task, added, y));
        added = y;
        task->engine->scan(table);
        task->engine->read_edges(table, task->memory.edges + ends[y - 1],
                                 (int)(ends[y] - ends[y - 1]), totals);
    }
}

static void read_whole_band(const VopsSumTask *task, const VopsTable *table, double *totals)
{
    memset(totals, 0, vops_task_total_size(task));
    vops_task_read_whole_width(task, table, totals);
}

static void sweep_float_sums(const VopsSumTask *task)
{
    const VopsTaskMemory *memory = &task->memory;
    VopsTable table = vops_task_table(task, task->band, false);
    table.magnitudes =
        memset(memory->magnitudes, 0, vops_task_columns(task, task->band) * sizeof(float));
    sweep_table(task, &table, memory->sums);
    read_whole_band(task, &table, memory->band_means);
    for (int channel = 0; channel < table.channels; channel++) {
        memory->band_means[channel] =
            (float)(memory->band_means[channel] / vops_bounds_area(task->band));
        memory->sum_scales[channel] = 0;
    }
    for (int x = 0; x < table.width; x++) {
        for (int channel = 0; channel < table.channels; channel++)
            memory->sum_scales[channel] += table.magnitudes[x * table.channels + channel];
    }
}

/* About the band's mean, so that neither an offset nor a flat channel puts the boxes in doubt. */
static void sweep_float_squares(const VopsSumTask *task)
{
    const VopsTaskMemory *memory = &task->memory;
    VopsTable table = vops_task_table(task, task->band, true);
    memcpy(memory->centres, memory->band_means, table.channels * sizeof *memory->centres);
    vops_task_centre(task, &table);
    sweep_table(task, &table, memory->squares);
    read_whole_band(task, &table, memory->square_scales);
}

/* False if the table's rounding may have reached one of them. */
static bool store_float_variances(const VopsSumTask *task, int index)
{
    const VopsTaskMemory *memory = &task->memory;
    const VopsSumBounds box = task->boxes[index];
    const size_t from = (size_t)index * vops_task_total_lanes(task);
    const double *sums = (double *)memory->sums + from, *squares = (double *)memory->squares + from;
    double *variances = task->variances + (size_t)index * task->result_stride;
    const double error = vops_table_error(box);
    for (int channel = 0; channel < vops_task_channels(task); channel++) {
        const VopsReading sum = {sums[channel], error * memory->sum_scales[channel]};
        const VopsReading square = {squares[channel], error * memory->square_scales[channel]};
        variances[channel] =
            vops_table_variance(sum, square, memory->band_means[channel], vops_bounds_area(box));
        if (isnan(variances[channel]))
            return false;
    }
    return true;
}

/* A box that the table cannot vouch for is summed directly. */
static void store_floats(const VopsSumTask *task)
{
    const VopsSumStore store = vops_task_store(task, 0, task->memory.sums);
    for (int first = 0, doubtful; first < task->n_boxes; first = doubtful + 1) {
        doubtful = task->engine->store_sums(&store, first, task->n_boxes);
        for (int i = first; task->variances && i < doubtful; i++) {
            if (!store_float_variances(task, i))
                vops_task_sum_box(task, i);
        }
        if (doubtful < task->n_boxes)
            vops_task_sum_box(task, doubtful);
    }
}

static void sweep_integers(const VopsSumTask *task, bool squares, void *totals)
{
    const VopsTable table = vops_task_table(task, task->band, squares);
    sweep_table(task, &table, totals);
}

void vops_task_sweep(const VopsSumTask *task)
{
    const VopsTaskMemory *memory = &task->memory;
    if (task->type == VOPS_F32) {
        sweep_float_sums(task);
        if (task->variances)
            sweep_float_squares(task);
        store_floats(task);
        return;
    }
    VopsSumTask narrow;
    if (vops_task_narrow(task, task->band, &narrow)) {
        sweep_integers(&narrow, false, memory->squares);
        vops_task_widen_totals(task, task->n_boxes, memory->squares, memory->sums);
    } else {
        sweep_integers(task, false, memory->sums);
    }
    if (task->variances)
        sweep_integers(task, true, memory->squares);
    vops_task_store_integers(task, 0, task->n_boxes, memory->sums, memory->squares);
}
