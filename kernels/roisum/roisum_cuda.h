/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Region sums on the GPU.
 *
 * The direct method gives a block a unit: one box on one tile of a plane's channels. Few large
 * units are cut into slices of rows, which are then merged in a fixed order. The integral method
 * scans rows and then columns into a table, and a thread looks up each result. Float units that the
 * table cannot vouch for are listed, and summed directly. Nothing is added by atomics, so a
 * result's bits are the same on every run. */
#pragma once

#include "cuda/runtime.h"
#include "roisum/schedule.h"

enum {
    VOPS_ROISUM_THREADS = 256,
    VOPS_ROISUM_TILE = 32,         /* channels at most */
    VOPS_ROISUM_SEGMENTS = 32,     /* at most: threads that share a column of the table */
    VOPS_ROISUM_MOMENTS_SIZE = 24, /* of what a slice leaves for each result */
};

typedef struct VopsRoiSumArgs {
    VopsImage src;
    const VopsSumBounds *boxes;
    int n_boxes;
    double *sums, *variances;
    int first_plane, planes; /* those in hand */
    int tile, tiles;         /* of a plane's channels */

    int slices;
    void *partials; /* [result][slice] */

    VopsSumBounds bounds;
    /* [sums, squares][plane][y][x][channel], with one more row and column than the bounds have. */
    void *table;
    size_t table_row, table_plane; /* in lanes */
    int segments, segment_rows;
    /* Only with a table of floats. */
    unsigned *is_doubtful; /* for each unit */
    unsigned long long *n_doubtful, *doubtful;
} VopsRoiSumArgs;

/* Zero is one that has not run yet. */
typedef struct VopsRoiSumCuda {
    const VopsCudaKernel *direct;
    VopsCudaBuffer boxes, results, work, doubts;
} VopsRoiSumCuda;

VopsStatus vops_roisum_cuda_init(VopsRoiSumCuda *cuda, VopsContext *context, VopsSampleType type);
void vops_roisum_cuda_free(VopsRoiSumCuda *cuda, VopsContext *context);

/* Some box must have an area. */
VopsStatus vops_roisum_cuda_run(VopsRoiSumCuda *cuda, VopsContext *context, const VopsImage *src,
                                const VopsSumRequest *request, double *sums, double *variances);
