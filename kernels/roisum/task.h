/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One thread's piece of a run: some boxes, in one band of rows, on one group of planes. */
#pragma once

#include "roisum/schedule.h"

/* A task's part of a worker's scratch. */
typedef struct VopsTaskMemory {
    void *columns, *prefix;
    float *magnitudes;
    double *centres;
    void *box_totals;      /* of one box */
    double *band_means;    /* for each channel, what a sweep takes its squares about */
    double *sum_scales;    /* for each channel, the magnitude of all that a sweep added */
    double *square_scales; /* the same for the squares */
    void *sums, *squares;  /* the totals of every box */
    VopsEdge *edges;       /* sorted by their row */
    unsigned *row_ends;    /* where each row's edges end */
    VopsSumBounds *band_boxes;
} VopsTaskMemory;

typedef struct VopsSumTask {
    const VopsRoiSumEngine *engine;
    VopsSampleType type;
    VopsLanes lanes;
    VopsTableForm form;
    VopsPlane plane; /* the first of the group */
    int planes;
    ptrdiff_t plane_stride;
    VopsSumBounds band;         /* as wide as all boxes together */
    const VopsSumBounds *boxes; /* within the band */
    int n_boxes;
    double *sums, *variances; /* of the first box and the group's first channel */
    int result_stride;        /* between two boxes */
    VopsTaskMemory memory;
} VopsSumTask;

VOPS_INLINE int vops_task_channels(const VopsSumTask *task)
{
    return task->plane.channels * task->planes;
}

/* The same as a table has them, where planes come in fours. */
VOPS_INLINE int vops_task_table_channels(const VopsSumTask *task)
{
    return task->planes > 1 ? (int)vops_round_up(task->planes, 4) : task->plane.channels;
}

VOPS_INLINE int vops_task_total_lanes(const VopsSumTask *task)
{
    return vops_total_lanes(vops_task_table_channels(task));
}

/* The bytes of one box's totals. */
VOPS_INLINE size_t vops_task_total_size(const VopsSumTask *task)
{
    return vops_task_total_lanes(task) * vops_lane_size(task->lanes);
}

/* The lanes of a table's columns over a part of the planes, in whole vectors. */
VOPS_INLINE size_t vops_task_columns(const VopsSumTask *task, VopsSumBounds part)
{
    const size_t pitch = vops_quad_pitch(part.x1 - part.x0, task->plane.channels);
    if (task->form == VOPS_FORM_SCANNED_QUADS)
        return 4 * pitch;
    /* Twice that in 32-bit lanes, and for the two halves of the squares of words. */
    const bool twice = task->lanes == VOPS_LANES_U32 || (task->type == VOPS_U16 && task->variances);
    if (task->form == VOPS_FORM_STRIDED_QUADS)
        return (twice ? 2 : 1) * VOPS_STRIDED_PITCHES * pitch;
    const size_t width = vops_round_up(part.x1 - part.x0, task->planes > 1 ? 8 : 1);
    return vops_round_up(width * vops_task_table_channels(task), VOPS_TABLE_SLACK);
}

/* Lays the memory out in scratch, which may be NULL, for tasks no larger than this one. Gives the
 * bytes that it takes. */
size_t vops_task_lay_out(VopsSumTask *task, const VopsSumSchedule *schedule, void *scratch);

/* A table with no rows yet over a part of the task's planes. */
VopsTable vops_task_table(const VopsSumTask *task, VopsSumBounds part, bool squares);

/* Reads one edge across the whole of a scanned table. */
void vops_task_read_whole_width(const VopsSumTask *task, const VopsTable *table, void *totals);

/* Gives every column of the table the centres that have been written for the first. */
void vops_task_centre(const VopsSumTask *task, VopsTable *table);

/* How the totals of the boxes from first on become their sums. */
VopsSumStore vops_task_store(const VopsSumTask *task, int first, const void *totals);

/* Squares of bytes need 64-bit lanes, but their sums over this part may not. If so, gives true and
 * a task for the sums alone, in the same memory. */
bool vops_task_narrow(const VopsSumTask *task, VopsSumBounds part, VopsSumTask *narrow);

/* Brings so many boxes' totals from 32-bit lanes to 64. */
void vops_task_widen_totals(const VopsSumTask *task, int count, const uint32_t *from, uint64_t *to);

/* Writes the results of the boxes from first on, from their integer totals. */
void vops_task_store_integers(const VopsSumTask *task, int first, int count, const void *sums,
                              const void *squares);

/* The direct method, on one box. */
void vops_task_sum_box(const VopsSumTask *task, int index);

/* The integral method. The sorted edges serve every group of planes. */
void vops_task_sort_edges(const VopsSumTask *task);
void vops_task_sweep(const VopsSumTask *task);
