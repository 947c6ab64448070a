/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Launches the confusion matrix's kernel, and brings its pairs to the totals. */
#include "confmat/confmat_cuda.h"

#include "core/image.h"
#include "core/status.h"

enum {
    /* The grid and the results grow only when a frame needs them to. It is then counted again. */
    FIRST_SIDE = 257,
    FIRST_ROOM = 4000,
    BLOCKS_PER_MULTIPROCESSOR = 4,
};

VopsStatus vops_confmat_cuda_init(VopsConfmatCuda *cuda, VopsContext *context,
                                  const VopsConfmatTotals *totals)
{
    cuda->side = vops_min(FIRST_SIDE, totals->limit + 1);
    cuda->room = FIRST_ROOM;
    return vops_cuda_kernel(context, &cuda->kernel, "confmat_count");
}

void vops_confmat_cuda_free(VopsConfmatCuda *cuda, VopsContext *context)
{
    vops_cuda_free(context, &cuda->grid);
    vops_cuda_free(context, &cuda->touched);
}

static size_t result_size(size_t pairs)
{
    return sizeof(VopsConfmatSummary) + pairs * sizeof(VopsPairCount);
}

static size_t smaller(size_t a, size_t b)
{
    return a < b ? a : b;
}

static VopsConfmatArgs describe_frame(const VopsConfmatTotals *totals, const VopsImage *truth,
                                      const VopsImage *pred)
{
    const VopsShape *shape = &truth->shape;
    const bool joined = vops_rows_join(truth) && vops_rows_join(pred);
    VopsConfmatArgs args = {.truth = *truth,
                            .pred = *pred,
                            .row_length = vops_row_samples(shape) * (joined ? shape->height : 1),
                            .rows = joined ? 1 : shape->height,
                            .params = totals->params,
                            .limit = totals->limit};
    args.pieces = vops_round_up(args.row_length, VOPS_CONFMAT_PIECE) / VOPS_CONFMAT_PIECE *
                  args.rows * vops_plane_count(shape);
    return args;
}

/* The summary lies before the grid's cells. */
static VopsStatus attach_memory(VopsConfmatCuda *cuda, VopsContext *context,
                                VopsCudaMailbox *result, VopsConfmatArgs *args)
{
    const size_t cells = (size_t)cuda->side * cuda->side;
    const size_t grid_size = sizeof(VopsConfmatSummary) + cells * sizeof *args->cells;
    VOPS_TRY(vops_cuda_reserve(context, &cuda->grid, grid_size));
    VOPS_TRY(vops_cuda_reserve(context, &cuda->touched, cells * sizeof *args->touched));
    VOPS_TRY(vops_cuda_mailbox_reserve(context, result, result_size(cuda->room)));
    if (!cuda->is_clean)
        VOPS_TRY(vops_cuda_memset(context, cuda->grid.data, 0, grid_size));
    cuda->is_clean = true;
    args->summary = cuda->grid.data;
    args->cells = (unsigned long long *)(args->summary + 1);
    args->touched = cuda->touched.data;
    args->result = result->data;
    args->room = cuda->room;
    args->side = cuda->side;
    return VOPS_OK;
}

VopsStatus vops_confmat_cuda_start(VopsConfmatCuda *cuda, VopsContext *context,
                                   const VopsConfmatTotals *totals, VopsConfmatCudaFrame frame)
{
    context->last_engine = "confmat/cuda";
    VopsConfmatArgs args = describe_frame(totals, frame.truth, frame.pred);
    VOPS_TRY(attach_memory(cuda, context, frame.result, &args));
    /* No block may count 2^32 samples, as its own counts have 32 bits. */
    const size_t rounds = vops_round_up(args.pieces, VOPS_CONFMAT_THREADS) / VOPS_CONFMAT_THREADS;
    const size_t resident =
        (size_t)BLOCKS_PER_MULTIPROCESSOR * vops_cuda_limits(context).multiprocessors;
    const int blocks = (int)(smaller(rounds, resident) + (args.pieces * VOPS_CONFMAT_PIECE >> 31));
    const VopsCudaLaunch launch = {{blocks}, {VOPS_CONFMAT_THREADS}};
    VOPS_TRY(vops_cuda_launch(context, cuda->kernel, &launch, &args));
    return vops_cuda_mailbox_post(context, frame.result);
}

/* Gives false if the frame's result is complete as it is. */
static bool grow_for(VopsConfmatCuda *cuda, const VopsConfmatTotals *totals,
                     const VopsCudaMailbox *result)
{
    const VopsConfmatSummary *summary = result->data;
    const int side = (int)summary->side_needed;
    if (side > cuda->side) {
        cuda->side = vops_min(side + side / 2, totals->limit + 1);
        cuda->is_clean = false;
    }
    if (summary->n_pairs > cuda->room)
        cuda->room = summary->n_pairs + summary->n_pairs / 2;
    return side > 0 || result_size(summary->n_pairs) > result->size;
}

VopsStatus vops_confmat_cuda_finish(VopsConfmatCuda *cuda, VopsContext *context,
                                    VopsConfmatTotals *totals, VopsConfmatCudaFrame frame,
                                    size_t *first_bad)
{
    for (;;) {
        VOPS_TRY(vops_cuda_mailbox_wait(context, frame.result));
        const VopsConfmatSummary *summary = frame.result->data;
        *first_bad = ~summary->first_bad;
        if (summary->first_bad)
            return VOPS_OK;
        if (!grow_for(cuda, totals, frame.result)) {
            vops_totals_record(totals, (const VopsPairCount *)(summary + 1), summary->n_pairs);
            return VOPS_OK;
        }
        VOPS_TRY(vops_confmat_cuda_start(cuda, context, totals, frame));
    }
}
