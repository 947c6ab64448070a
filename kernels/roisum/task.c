/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What both methods share, and the direct method. */
#include "roisum/task.h"

#include <string.h>

enum {
    ALIGNMENT = 64
};

typedef struct Arena {
    uint8_t *base;
    size_t used;
} Arena;

static void *take(Arena *arena, size_t count, size_t size)
{
    void *piece = arena->base ? arena->base + arena->used : NULL;
    arena->used += vops_round_up(count * size, ALIGNMENT);
    return piece;
}

size_t vops_task_lay_out(VopsSumTask *task, const VopsSumSchedule *schedule, void *scratch)
{
    const size_t columns = vops_task_columns(task, task->band) + VOPS_TABLE_SLACK;
    const size_t channels = vops_task_total_lanes(task), lane = vops_lane_size(task->lanes);
    const size_t boxes = schedule->sweeps ? task->n_boxes : 0, total = vops_task_total_size(task);
    const bool floats = task->type == VOPS_F32;
    Arena arena = {scratch, 0};
    VopsTaskMemory *memory = &task->memory;
    take(&arena, VOPS_TABLE_MARGIN, 1);
    memory->columns = take(&arena, columns, lane);
    memory->prefix = take(&arena, columns + channels + VOPS_TABLE_SLACK, lane);
    memory->magnitudes = take(&arena, floats ? columns : 0, sizeof(float));
    memory->centres = take(&arena, floats && task->variances ? columns : 0, sizeof(double));
    memory->box_totals = take(&arena, 2, total);
    memory->sum_scales = take(&arena, channels + VOPS_TABLE_SLACK, sizeof(double));
    memory->band_means = take(&arena, channels, sizeof(double));
    memory->square_scales = take(&arena, channels, sizeof(double));
    memory->sums = take(&arena, boxes, total);
    memory->squares = take(&arena, task->variances ? boxes : 0, total);
    memory->edges = take(&arena, 2 * boxes + VOPS_SPARE_EDGES, sizeof(VopsEdge));
    memory->row_ends =
        take(&arena, schedule->sweeps ? task->plane.height + 2 : 0, sizeof(unsigned));
    memory->band_boxes =
        take(&arena, schedule->bands > 1 ? task->n_boxes : 0, sizeof(VopsSumBounds));
    return arena.used;
}

VopsTable vops_task_table(const VopsSumTask *task, VopsSumBounds part, bool squares)
{
    const VopsPlane *plane = &task->plane;
    const size_t pixel_size = plane->channels * vops_sample_size(task->type);
    const VopsTable table = {
        .form = task->form,
        .type = task->type,
        .lanes = task->lanes,
        .squares = squares,
        .width = part.x1 - part.x0,
        .channels = vops_task_table_channels(task),
        .planes = task->planes,
        .origin = vops_plane_row(plane, part.y0) + part.x0 * pixel_size,
        .row_stride = plane->stride,
        .plane_stride = task->plane_stride,
        .readable = plane->width - part.x0,
        .columns = task->memory.columns,
        .prefix = task->memory.prefix,
    };
    memset((uint8_t *)table.columns - VOPS_TABLE_MARGIN, 0,
           VOPS_TABLE_MARGIN + vops_task_columns(task, part) * vops_lane_size(table.lanes));
    return table;
}

VopsSumStore vops_task_store(const VopsSumTask *task, int first, const void *totals)
{
    return (VopsSumStore){.lanes = task->lanes,
                          .channels = vops_task_channels(task),
                          .total_lanes = vops_task_total_lanes(task),
                          .totals = totals,
                          .sums = task->sums + (size_t)first * task->result_stride,
                          .stride = task->result_stride,
                          .boxes = task->boxes + first,
                          .scales = task->memory.sum_scales};
}

bool vops_task_narrow(const VopsSumTask *task, VopsSumBounds part, VopsSumTask *narrow)
{
    if (task->type != VOPS_U8 || !task->variances || task->planes > 1 ||
        vops_bounds_area(part) > VOPS_MAX_NARROW_AREA)
        return false;
    *narrow = *task;
    narrow->lanes = VOPS_LANES_U32;
    narrow->variances = NULL;
    return true;
}

void vops_task_widen_totals(const VopsSumTask *task, int count, const uint32_t *from, uint64_t *to)
{
    const size_t lanes = (size_t)count * vops_task_total_lanes(task);
    for (size_t i = 0; i < lanes; i++)
        to[i] = from[i];
}

void vops_task_store_integers(const VopsSumTask *task, int first, int count, const void *sums,
                              const void *squares)
{
    const VopsSumStore store = vops_task_store(task, first, sums);
    task->engine->store_sums(&store, 0, count);
    if (task->variances)
        task->engine->store_variances(&store, squares,
                                      task->variances + (size_t)first * task->result_stride, count);
}

void vops_task_read_whole_width(const VopsSumTask *task, const VopsTable *table, void *totals)
{
    const VopsEdge edges[1 + VOPS_SPARE_EDGES] = {{.x1 = table->width}};
    task->engine->read_edges(table, edges, 1, totals);
}

static void total_box(const VopsSumTask *task, const VopsTable *table, VopsSumBounds box,
                      void *totals)
{
    task->engine->add_rows(table, (VopsSumBounds){0, 0, box.x1 - box.x0, box.y1 - box.y0});
    task->engine->scan(table);
    vops_task_read_whole_width(task, table, totals);
}

void vops_task_centre(const VopsSumTask *task, VopsTable *table)
{
    double *centres = task->memory.centres;
    for (int i = table->channels; i < table->width * table->channels; i++)
        centres[i] = centres[i - table->channels];
    table->centres = centres;
}

/* Squares are taken about the mean, so a flat box gives exactly 0. */
static const double *find_means(const VopsSumTask *task, const double *sums, int area)
{
    for (int i = 0; i < vops_task_table_channels(task); i++)
        task->memory.centres[i] = sums[i] / area;
    return task->memory.centres;
}

static void store_floats(const VopsSumTask *task, int index, const double *sums,
                         const double *squares, int area)
{
    const size_t at = (size_t)index * task->result_stride;
    for (int channel = 0; channel < vops_task_channels(task); channel++) {
        task->sums[at + channel] = sums[channel];
        if (task->variances)
            task->variances[at + channel] = area ? squares[channel] / area : 0;
    }
}

/* By way of spare, which holds zeros before and after. */
static void total_narrowly(const VopsSumTask *narrow, VopsSumBounds box, uint64_t *sums,
                           void *spare)
{
    const VopsTable table = vops_task_table(narrow, box, false);
    total_box(narrow, &table, box, spare);
    vops_task_widen_totals(narrow, 1, spare, sums);
    memset(spare, 0, vops_task_total_size(narrow));
}

/* The box must have an area, and the totals must be zeros. */
static void total_by_tables(const VopsSumTask *task, VopsSumBounds box, void *sums, void *squares)
{
    VopsSumTask narrow;
    if (vops_task_narrow(task, box, &narrow)) {
        total_narrowly(&narrow, box, sums, squares);
    } else {
        const VopsTable table = vops_task_table(task, box, false);
        total_box(task, &table, box, sums);
    }
    if (!task->variances)
        return;
    VopsTable table = vops_task_table(task, box, true);
    if (task->type == VOPS_F32) {
        find_means(task, sums, vops_bounds_area(box));
        vops_task_centre(task, &table);
    }
    total_box(task, &table, box, squares);
}

static void total_without_tables(const VopsSumTask *task, VopsSumBounds box, void *sums,
                                 void *squares)
{
    const VopsRoiSumEngine *engine = task->engine;
    if (task->type != VOPS_F32) {
        engine->total_integers(&task->plane, task->type, box, sums,
                               task->variances ? squares : NULL);
        return;
    }
    engine->total_floats(&task->plane, box, NULL, sums);
    if (task->variances)
        engine->total_floats(&task->plane, box, find_means(task, sums, vops_bounds_area(box)),
                             squares);
}

void vops_task_sum_box(const VopsSumTask *task, int index)
{
    const VopsSumBounds box = task->boxes[index];
    if (task->engine->sum_bytes && task->lanes == VOPS_LANES_U32 && task->plane.channels <= 4) {
        task->engine->sum_bytes(&task->plane, box,
                                task->sums + (size_t)index * task->result_stride);
        return;
    }
    const int area = vops_bounds_area(box);
    void *sums = task->memory.box_totals, *squares = (uint8_t *)sums + vops_task_total_size(task);
    if (area && task->engine->total_integers && task->planes == 1 && task->plane.channels <= 4) {
        total_without_tables(task, box, sums, squares);
    } else {
        memset(sums, 0, 2 * vops_task_total_size(task));
        if (area)
            total_by_tables(task, box, sums, squares);
    }
    if (task->type == VOPS_F32)
        store_floats(task, index, sums, squares, area);
    else
        vops_task_store_integers(task, index, 1, sums, squares);
}
