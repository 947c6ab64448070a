/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reducing a frame on the GPU to the counts of the pairs that it holds.
 *
 * confmat_count adds into a grid on the device, whose first row and column stand for the ignore
 * index, and lists each cell that it is the first to touch. confmat_gather turns the listed cells
 * into pairs and empties them, so the grid is never cleared or searched. */
#pragma once

#include "confmat/totals.h"
#include "cuda/runtime.h"

enum {
    VOPS_CONFMAT_THREADS = 512,
    VOPS_CONFMAT_PIECE = 16, /* samples that a thread takes at a time */
};

/* What a frame's count found. All zeros is where it starts. */
typedef struct VopsConfmatSummary {
    unsigned long long first_bad; /* the complement of the first bad sample's number, or 0 */
    unsigned n_pairs;
    unsigned side_needed; /* if it passes the grid's, the counts are no good */
} VopsConfmatSummary;

typedef struct VopsConfmatArgs {
    VopsImage truth, pred;
    size_t row_length; /* rows with no gaps between them count as one */
    int rows;          /* in a plane */
    size_t pieces;
    VopsConfmatParams params;
    int limit;
    int side, shared_side; /* of the grid, and of its corner that a block has in shared memory */
    unsigned long long *cells;
    unsigned *touched;
    VopsConfmatSummary *summary, *next_summary;
    VopsConfmatSummary *result; /* followed by the pairs */
} VopsConfmatArgs;

/* Zero is one that has not run yet. */
typedef struct VopsConfmatCuda {
    const VopsCudaKernel *count, *gather;
    VopsCudaBuffer grid, touched, result;
    VopsScratch host_result;
    int side;
    bool clean;     /* the grid and this turn's summary are all zeros */
    unsigned turn;  /* of two summaries, one is filled while the other is cleared */
    size_t n_pairs; /* of the last frame */
} VopsConfmatCuda;

VopsStatus vops_confmat_cuda_init(VopsConfmatCuda *cuda, VopsContext *context);
void vops_confmat_cuda_free(VopsConfmatCuda *cuda, VopsContext *context);

/* Records the frame in the totals, and gives SIZE_MAX; or records nothing, and gives the number of
 * the first sample whose labels break the rules. */
VopsStatus vops_confmat_cuda_count(VopsConfmatCuda *cuda, VopsContext *context,
                                   VopsConfmatTotals *totals, const VopsImage *truth,
                                   const VopsImage *pred, size_t *first_bad);
