/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Launches the convolution kernels. */
#include "conv/conv_cuda.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "conv/plan.h"
#include "core/status.h"

enum {
    MAX_LINES = 16,
    LINES_BYTES = 48 << 10,
    /* More tiles than fit in this take turns. */
    TILES_BYTES = 64 << 20,
};

#define INSTRUCTIONS_PER_NANO 25000.0
#define LAUNCH_NANOS 2000.0

struct ConvCuda {
    const VopsCudaKernel *kernels[3];
    VopsCudaBuffer sources, weights, twiddles, spectrum, tiles, wild;
    ConvCudaFft fft;
    int tiles_at_once;
};

/* Planes that sources picks are filtered one by one, as the FFT's are. */
static int slide_step(const VopsConv *plan)
{
    return vops_plane_channels(&plan->dst);
}

static int tile_samples(const VopsConv *plan)
{
    const int samples = vops_min(plan->dst.width * slide_step(plan), CONV_CUDA_TILE_SAMPLES);
    return (int)vops_round_up(samples, VOPS_CUDA_WARP);
}

static int part_columns(const VopsConv *plan)
{
    const int halo = vops_min(tile_samples(plan), CONV_CUDA_HALO_SAMPLES);
    return vops_min(halo / slide_step(plan) + 1, plan->kernel.width);
}

/* Whether the direct method takes the whole kernel as one part. */
static bool slides_whole(const VopsConv *plan)
{
    return plan->method == VOPS_CONV_DIRECT && part_columns(plan) == plan->kernel.width &&
           plan->kernel.height <= CONV_CUDA_PART_ROWS;
}

double vops_conv_cuda_slide_nanos(const VopsConv *plan, bool separable)
{
    const int width = plan->kernel.width, height = plan->kernel.height;
    const int column_parts = vops_div_up(width, part_columns(plan));
    const double staging = 20.0 * column_parts * vops_div_up(height, CONV_CUDA_PART_ROWS);
    /* A row pass reads shared memory for each tap, at a quarter of the multipliers' rate. */
    const double taps =
        separable ? 2.0 * height * column_parts + 4 * width + 8 : 1.3 * width * height;
    const double samples =
        (double)plan->dst.width * plan->dst.height * plan->dst.channels * plan->dst.batch;
    return LAUNCH_NANOS + samples * (staging + taps) / INSTRUCTIONS_PER_NANO;
}

/* Lines lie side by side with one spare, so that both ways through them miss bank conflicts. */
static size_t lines_bytes(int length, int lines)
{
    return (size_t)length * (lines + 1) * 2 * sizeof(float);
}

static int lines_that_fit(int length)
{
    int lines = MAX_LINES;
    while (lines > 0 && lines_bytes(length, lines) > LINES_BYTES)
        lines /= 2;
    return lines;
}

static int64_t count_tiles(const VopsConv *plan, int width, int height)
{
    return (int64_t)vops_div_up(plan->dst.width, width - plan->kernel.width + 1) *
           vops_div_up(plan->dst.height, height - plan->kernel.height + 1) * plan->dst.channels *
           plan->dst.batch;
}

/* For each sample. Few lines to a block cost coalescing, and short ones leave threads idle. */
static double axis_instructions(int length)
{
    int radices[CONV_FFT_MAX_PASSES];
    const int passes = vops_conv_fft_radices(length, radices), lines = lines_that_fit(length);
    if (passes == 0 || lines == 0)
        return INFINITY;
    const int rounds = vops_div_up(passes, 2);
    return 30 + 3 * log2(length) + 10 * rounds + 100.0 / lines + 500.0 / length;
}

double vops_conv_cuda_fft_nanos(const VopsConv *plan, int width, int height)
{
    const double points = (double)count_tiles(plan, width, height) * width * height;
    return 3 * LAUNCH_NANOS + points * (axis_instructions(width) + axis_instructions(height / 2)) /
                                  INSTRUCTIONS_PER_NANO;
}

/* Appends the axis's twiddles to those before, and gives their new count. */
static int pack_axis(ConvCudaAxis *packed, const ConvFftAxis *axis, int length, float *twiddles,
                     int count)
{
    *packed = (ConvCudaAxis){length, lines_that_fit(length), axis->count, {{0}}};
    for (int p = 0; p < axis->count; p++) {
        const ConvFftPass *pass = &axis->passes[p];
        const int floats = 2 * pass->blocks * (pass->radix - 1);
        packed->passes[p].radix = pass->radix;
        packed->passes[p].span = pass->span;
        packed->passes[p].twiddles = count;
        memcpy(twiddles + count, pass->twiddles, floats * sizeof *twiddles);
        count += floats;
    }
    return count;
}

/* The GPU takes rows down to single samples, by the passes that the portable transform makes. */
static VopsStatus upload_twiddles(const VopsConv *plan, ConvCuda *cuda)
{
    const ConvFft *fft = plan->fft;
    ConvFftAxis across = {0};
    float *twiddles = vops_alloc(2 * fft->width + fft->height, sizeof *twiddles);
    VopsStatus status =
        twiddles ? vops_conv_fft_axis_init(&across, fft->width, 0) : VOPS_ERROR_MEMORY;
    if (status == VOPS_OK) {
        int count = pack_axis(&cuda->fft.down, &fft->down, fft->height / 2, twiddles, 0);
        count = pack_axis(&cuda->fft.across, &across, fft->width, twiddles, count);
        status =
            vops_cuda_store(plan->context, &cuda->twiddles, twiddles, count * sizeof *twiddles);
    }
    vops_conv_fft_axis_free(&across);
    free(twiddles);
    return status;
}

static VopsStatus prepare_for_wild_samples(const VopsConv *plan, ConvCuda *cuda)
{
    const size_t words = (size_t)cuda->tiles_at_once * conv_cuda_wild_words(&cuda->fft);
    VOPS_TRY(vops_cuda_reserve(plan->context, &cuda->wild, words * sizeof(uint32_t)));
    const int count = plan->kernel.width * plan->kernel.height;
    float *weights = vops_alloc(count, sizeof *weights);
    if (!weights)
        return VOPS_ERROR_MEMORY;
    for (int i = 0; i < count; i++)
        weights[i] = vops_conv_single(plan->kernel.weights[i]);
    const VopsStatus status =
        vops_cuda_store(plan->context, &cuda->weights, weights, count * sizeof *weights);
    free(weights);
    return status;
}

static VopsStatus create_fft(const VopsConv *plan, ConvCuda *cuda)
{
    VopsContext *context = plan->context;
    const ConvFft *fft = plan->fft;
    static const char *const names[] = {"down", "across", "up"};
    for (int i = 0; i < 3; i++)
        VOPS_TRY(vops_cuda_kernel(context, &cuda->kernels[i], "conv_fft_%s", names[i]));
    const size_t tile_bytes = (size_t)fft->width * fft->height * sizeof(float);
    const double tiles = (double)count_tiles(plan, fft->width, fft->height);
    cuda->tiles_at_once = (int)fmin(tiles, vops_min(TILES_BYTES / tile_bytes, VOPS_CUDA_MAX_GRID));
    VOPS_TRY(vops_cuda_reserve(context, &cuda->tiles, cuda->tiles_at_once * tile_bytes));
    VOPS_TRY(vops_cuda_store(context, &cuda->spectrum, fft->spectrum, tile_bytes));
    VOPS_TRY(upload_twiddles(plan, cuda));
    if (plan->src.type == VOPS_F32)
        VOPS_TRY(prepare_for_wild_samples(plan, cuda));
    cuda->fft.twiddles = cuda->twiddles.data;
    cuda->fft.spectrum = cuda->spectrum.data;
    cuda->fft.weights = cuda->weights.data;
    cuda->fft.tiles = cuda->tiles.data;
    cuda->fft.wild = cuda->wild.data;
    cuda->fft.wild_limit = vops_conv_wild_limit(&plan->kernel);
    cuda->fft.tiles_across = vops_div_up(plan->dst.width, plan->tiling.width);
    cuda->fft.tiles_down = vops_div_up(plan->dst.height, plan->tiling.height);
    return VOPS_OK;
}

VopsStatus vops_conv_cuda_create(VopsConv *plan)
{
    VopsContext *context = plan->context;
    ConvCuda *cuda = plan->cuda = vops_alloc(1, sizeof *cuda);
    if (!cuda)
        return VOPS_ERROR_MEMORY;
    if (plan->sources)
        VOPS_TRY(vops_cuda_store(context, &cuda->sources, plan->sources,
                                 plan->dst.channels * sizeof *plan->sources));
    if (plan->method == VOPS_CONV_FFT)
        return create_fft(plan, cuda);
    const ConvSlides *slides = &plan->slides;
    const int count = slides->column.height + slides->last.width * slides->last.height;
    VOPS_TRY(vops_cuda_store(context, &cuda->weights, slides->weights, count * sizeof(float)));
    const char *direct = slides_whole(plan) ? "whole" : "parts";
    return vops_cuda_kernel(context, &cuda->kernels[0], "conv_slide_%s",
                            plan->method == VOPS_CONV_DIRECT ? direct : "separable");
}

void vops_conv_cuda_destroy(VopsConv *plan)
{
    ConvCuda *cuda = plan->cuda;
    if (!cuda)
        return;
    VopsCudaBuffer *buffers[] = {&cuda->sources,  &cuda->weights, &cuda->twiddles,
                                 &cuda->spectrum, &cuda->tiles,   &cuda->wild};
    for (size_t i = 0; i < sizeof buffers / sizeof *buffers; i++)
        vops_cuda_free(plan->context, buffers[i]);
    free(cuda);
}

static VopsStatus run_slide(const VopsConv *plan, const ConvCudaImages *images)
{
    const bool is_whole = slides_whole(plan);
    const VopsCudaDim block = {tile_samples(plan),
                               !is_whole && plan->dst.height > CONV_CUDA_ROWS ? 2 : 1, 1};
    const int rows = is_whole ? CONV_CUDA_TALL_ROWS : block.y * CONV_CUDA_ROWS;
    const int window_rows = rows + vops_min(plan->kernel.height, CONV_CUDA_PART_ROWS) - 1;
    const VopsCudaLaunch launch = {
        .grid = {vops_div_up(plan->dst.width * images->step, block.x),
                 vops_div_up(plan->dst.height, rows), vops_min(images->planes, VOPS_CUDA_MAX_GRID)},
        .block = block,
        .shared_bytes = window_rows * CONV_CUDA_PITCH * sizeof(float),
    };
    const ConvCudaSlide args = {*images, plan->cuda->weights.data, part_columns(plan)};
    return vops_cuda_launch(plan->context, plan->cuda->kernels[0], &launch, &args);
}

static VopsStatus launch_lines(const VopsConv *plan, int kernel, const ConvCudaFft *args,
                               const ConvCudaAxis *axis, int lines, int tiles)
{
    /* A thread does up to 16 points of a pair of passes. */
    const int threads = (int)vops_round_up(axis->length * axis->lines / 16, VOPS_CUDA_WARP);
    const VopsCudaLaunch launch = {
        .grid = {vops_div_up(lines, axis->lines), tiles, 1},
        .block = {vops_min(threads, CONV_CUDA_THREADS), 1, 1},
        .shared_bytes = lines_bytes(axis->length, axis->lines),
    };
    return vops_cuda_launch(plan->context, plan->cuda->kernels[kernel], &launch, args);
}

static VopsStatus run_fft(const VopsConv *plan, const ConvCudaImages *images)
{
    const ConvCuda *cuda = plan->cuda;
    ConvCudaFft args = cuda->fft;
    args.images = *images;
    const int64_t all = count_tiles(plan, plan->fft->width, plan->fft->height);
    for (; args.first_tile < all; args.first_tile += cuda->tiles_at_once) {
        const int tiles = (int)fmin((double)(all - args.first_tile), cuda->tiles_at_once);
        if (args.wild)
            VOPS_TRY(vops_cuda_memset(plan->context, args.wild, 0, cuda->wild.size));
        VOPS_TRY(launch_lines(plan, 0, &args, &args.down, args.across.length, tiles));
        VOPS_TRY(launch_lines(plan, 1, &args, &args.across, args.down.length, tiles));
        VOPS_TRY(launch_lines(plan, 2, &args, &args.down, plan->tiling.width, tiles));
    }
    return VOPS_OK;
}

VopsStatus vops_conv_cuda_run(const VopsConv *plan, const VopsImage *src, const VopsImage *dst)
{
    const ConvKernel *kernel = &plan->kernel;
    const int step = plan->method == VOPS_CONV_FFT ? 1 : slide_step(plan);
    const ConvCudaImages images = {
        .src = *src,
        .dst = *dst,
        .sources = plan->cuda->sources.data,
        .step = step,
        .planes = plan->dst.batch * plan->dst.channels / step,
        .planes_per_item = plan->dst.channels / step,
        .kernel_width = kernel->width,
        .kernel_height = kernel->height,
        .left = kernel->left,
        .top = kernel->top,
        .alpha = plan->alpha,
        .anchor_x = kernel->anchor_x,
        .anchor_y = kernel->anchor_y,
        .border = plan->border,
        .neutral = plan->neutral,
        .offset = (float)kernel->offset,
    };
    return plan->method == VOPS_CONV_FFT ? run_fft(plan, &images) : run_slide(plan, &images);
}
