/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Launches the confusion matrix's kernels, and brings their pairs to the totals. */
#include "confmat/confmat_cuda.h"

#include <math.h>

#include "core/image.h"
#include "core/status.h"

enum {
    FIRST_SIDE = 257,          /* the grid grows only when labels need it to */
    LARGEST_SHARED_SIDE = 160, /* 100 KB, so that two blocks fit a recent multiprocessor */
    BLOCKS_PER_MULTIPROCESSOR = 2,
    SPARE_PAIRS = 64,
};

VopsStatus vops_confmat_cuda_init(VopsConfmatCuda *cuda, VopsContext *context)
{
    VOPS_TRY(vops_cuda_kernel(context, &cuda->count, "confmat_count"));
    return vops_cuda_kernel(context, &cuda->gather, "confmat_gather");
}

void vops_confmat_cuda_free(VopsConfmatCuda *cuda, VopsContext *context)
{
    vops_cuda_free(context, &cuda->grid);
    vops_cuda_free(context, &cuda->touched);
    vops_cuda_free(context, &cuda->result);
    vops_scratch_free(&cuda->host_result);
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

/* The two summaries lie before the grid's cells. */
static VopsStatus attach_memory(VopsConfmatCuda *cuda, VopsContext *context, VopsConfmatArgs *args)
{
    const size_t cells = (size_t)cuda->side * cuda->side;
    const size_t grid_size = 2 * sizeof(VopsConfmatSummary) + cells * sizeof *args->cells;
    const size_t most_pairs = smaller(cells, args->pieces * VOPS_CONFMAT_PIECE);
    VOPS_TRY(vops_cuda_reserve(context, &cuda->grid, grid_size));
    VOPS_TRY(vops_cuda_reserve(context, &cuda->touched, most_pairs * sizeof *args->touched));
    VOPS_TRY(vops_cuda_reserve(context, &cuda->result, result_size(most_pairs)));
    if (!cuda->clean)
        VOPS_TRY(vops_cuda_memset(context, cuda->grid.data, 0, grid_size));
    VopsConfmatSummary *summaries = cuda->grid.data;
    args->summary = summaries + cuda->turn;
    args->next_summary = summaries + !cuda->turn;
    args->cells = (unsigned long long *)(summaries + 2);
    args->touched = cuda->touched.data;
    args->result = cuda->result.data;
    args->side = cuda->side;
    return VOPS_OK;
}

static VopsStatus launch(VopsConfmatCuda *cuda, VopsContext *context, VopsConfmatArgs *args)
{
    VOPS_TRY(attach_memory(cuda, context, args));
    const VopsCudaLimits limits = vops_cuda_limits(context);
    const int fitting = (int)sqrt((double)limits.shared_bytes / sizeof(unsigned));
    args->shared_side = vops_min(args->side, vops_min(fitting, LARGEST_SHARED_SIDE));

    /* No block may count 2^32 samples, as its own cells have 32 bits. */
    const size_t rounds = vops_round_up(args->pieces, VOPS_CONFMAT_THREADS) / VOPS_CONFMAT_THREADS;
    const int blocks =
        (int)(smaller(rounds, (size_t)BLOCKS_PER_MULTIPROCESSOR * limits.multiprocessors) +
              (args->pieces * VOPS_CONFMAT_PIECE >> 31));
    const VopsCudaLaunch count = {
        {blocks}, {VOPS_CONFMAT_THREADS}, sizeof(unsigned) * args->shared_side * args->shared_side};
    const int gatherers = vops_min((int)(cuda->n_pairs / VOPS_CONFMAT_THREADS) + 2, blocks);
    const VopsCudaLaunch gather = {{gatherers}, {VOPS_CONFMAT_THREADS}};

    cuda->clean = false;
    VOPS_TRY(vops_cuda_launch(context, cuda->count, &count, args));
    VOPS_TRY(vops_cuda_launch(context, cuda->gather, &gather, args));
    cuda->turn = !cuda->turn;
    cuda->clean = true;
    return VOPS_OK;
}

static VopsStatus download_pairs(VopsConfmatCuda *cuda, VopsContext *context, size_t pairs)
{
    const size_t size = smaller(result_size(pairs), cuda->result.size);
    if (size > cuda->host_result.size)
        VOPS_TRY(vops_scratch_reserve(&cuda->host_result, 2 * size));
    return vops_cuda_download(context, cuda->host_result.data, cuda->result.data, size);
}

/* A frame has about as many pairs as the last, so one wait for the device is mostly enough. */
static VopsStatus download(VopsConfmatCuda *cuda, VopsContext *context)
{
    const size_t guess = cuda->n_pairs + cuda->n_pairs / 4 + SPARE_PAIRS;
    VOPS_TRY(download_pairs(cuda, context, guess));
    cuda->n_pairs = ((const VopsConfmatSummary *)cuda->host_result.data)->n_pairs;
    return cuda->n_pairs > guess ? download_pairs(cuda, context, cuda->n_pairs) : VOPS_OK;
}

VopsStatus vops_confmat_cuda_count(VopsConfmatCuda *cuda, VopsContext *context,
                                   VopsConfmatTotals *totals, const VopsImage *truth,
                                   const VopsImage *pred, size_t *first_bad)
{
    VopsConfmatArgs args = describe_frame(totals, truth, pred);
    const VopsConfmatSummary *summary;
    int side = FIRST_SIDE;
    do {
        if (cuda->side < vops_min(side, totals->limit + 1)) {
            cuda->side = vops_min(side, totals->limit + 1);
            cuda->clean = false;
        }
        VOPS_TRY(launch(cuda, context, &args));
        VOPS_TRY(download(cuda, context));
        summary = cuda->host_result.data;
        side = (int)(summary->side_needed + summary->side_needed / 2);
    } while (!summary->first_bad && (int)summary->side_needed > cuda->side);

    *first_bad = ~summary->first_bad;
    if (!summary->first_bad)
        vops_totals_record(totals, (const VopsPairCount *)(summary + 1), summary->n_pairs);
    return VOPS_OK;
}
