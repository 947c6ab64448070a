/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reducing a frame on the GPU to the counts of the pairs that it holds, in one launch.
 *
 * The blocks add into a grid on the device, whose first row and column stand for the ignore index,
 * and list each cell that they are the first to touch. The last block to finish empties the listed
 * cells, so the grid is never cleared or searched. It writes them as pairs straight into pinned
 * host memory, so nothing is copied, and the host can read them whenever it needs them. */
#pragma once

#include "confmat/totals.h"
#include "cuda/runtime.h"

enum {
    VOPS_CONFMAT_THREADS = 256,
    VOPS_CONFMAT_PIECE = 16, /* samples that a thread takes at a time */
};

/* What a frame's count found. All zeros is where it starts. */
typedef struct VopsConfmatSummary {
    unsigned long long first_bad; /* the complement of the first bad sample's number, or 0 */
    unsigned n_pairs;
    unsigned side_needed; /* 0 unless the grid was too small, and the counts are no good */
    unsigned long long finished_blocks;
} VopsConfmatSummary;

typedef struct VopsConfmatArgs {
    VopsImage truth, pred;
    size_t row_length; /* rows with no gaps between them count as one */
    int rows;          /* in a plane */
    size_t pieces;
    VopsConfmatParams params;
    int limit;
    int side; /* of the grid */
    unsigned long long *cells;
    unsigned *touched;
    VopsConfmatSummary *summary;
    VopsConfmatSummary *result; /* followed by the pairs, as far as there is room */
    unsigned room;
} VopsConfmatArgs;

/* Zero is one that has not run yet. */
typedef struct VopsConfmatCuda {
    const VopsCudaKernel *kernel;
    VopsCudaBuffer grid, touched;
    int side;
    bool is_clean; /* the grid and the summary are all zeros */
    size_t room;   /* for so many pairs in a frame's result */
} VopsConfmatCuda;

VopsStatus vops_confmat_cuda_init(VopsConfmatCuda *cuda, VopsContext *context,
                                  const VopsConfmatTotals *totals);
void vops_confmat_cuda_free(VopsConfmatCuda *cuda, VopsContext *context);

/* A frame on its way through the GPU. */
typedef struct VopsConfmatCudaFrame {
    const VopsImage *truth, *pred;
    VopsCudaMailbox *result;
} VopsConfmatCudaFrame;

/* Queues the frame's count. */
VopsStatus vops_confmat_cuda_start(VopsConfmatCuda *cuda, VopsContext *context,
                                   const VopsConfmatTotals *totals, VopsConfmatCudaFrame frame);

/* Waits for the count. Then it records the frame in the totals, and gives SIZE_MAX; or it records
 * nothing, and gives the number of the first sample whose labels break the rules. */
VopsStatus vops_confmat_cuda_finish(VopsConfmatCuda *cuda, VopsContext *context,
                                    VopsConfmatTotals *totals, VopsConfmatCudaFrame frame,
                                    size_t *first_bad);
