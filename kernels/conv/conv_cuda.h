/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the convolution kernels take, and the host code that launches them. */
#pragma once

#include <visionops/conv.h>

#include "conv/fft_tables.h"
#include "cuda/runtime.h"

/* The direct and separable kernels. A thread makes one sample in each of several rows. The kernel
 * is taken in parts, small enough that a block's window for one of them fits in shared memory. */
enum {
    CONV_CUDA_THREADS = 256,
    CONV_CUDA_ROWS = 16,
    CONV_CUDA_TALL_ROWS = 40, /* where the direct method takes the kernel as one part */
    CONV_CUDA_TILE_SAMPLES = 128,
    CONV_CUDA_HALO_SAMPLES = 64, /* at most, and no more than the block is wide */
    /* The four more let a window start anywhere within an aligned load. */
    CONV_CUDA_PITCH = CONV_CUDA_TILE_SAMPLES + CONV_CUDA_HALO_SAMPLES + 4,
    CONV_CUDA_PART_ROWS = 25,
};

typedef struct ConvCudaImages {
    VopsImage src, dst;
    const int *sources; /* or NULL */
    int step;           /* the interleaved channels that a block takes together: all, or 1 */
    int planes;         /* of that many channels, in the whole output */
    int planes_per_item;
    int kernel_width, kernel_height, left, top;
    int alpha, anchor_x, anchor_y;
    VopsBorder border;
    float neutral, offset;
} ConvCudaImages;

typedef struct ConvCudaSlide {
    ConvCudaImages images;
    const float *weights; /* column by column; or the column, and then the row */
    int part_columns;
} ConvCudaSlide;

/* The passes along one axis. A block holds several lines of it in shared memory. */
typedef struct ConvCudaAxis {
    int length, lines;
    int count;
    struct {
        int radix, span;
        int twiddles; /* the index of the first float */
    } passes[CONV_FFT_MAX_PASSES];
} ConvCudaAxis;

/* The FFT's three kernels go down the columns, along the rows and back, and up the columns. Their
 * blocks' x counts groups of lines, and y the tiles. */
typedef struct ConvCudaFft {
    ConvCudaImages images;
    ConvCudaAxis down, across;
    const float *twiddles;
    const float *spectrum; /* as the portable transform leaves it */
    const float *weights;  /* row by row, for wild samples */
    float *tiles;          /* complex, between the kernels */
    /* For float images, else NULL. For each tile, a word that is set if it has a wild sample, and
     * then a bit for each sample. */
    uint32_t *wild;
    float wild_limit;
    int tiles_across, tiles_down;
    int64_t first_tile;
} ConvCudaFft;

VOPS_INLINE int conv_cuda_wild_words(const ConvCudaFft *fft)
{
    return 1 + 2 * fft->down.length * fft->across.length / 32;
}

typedef struct ConvCuda ConvCuda;

/* Estimates for an H100, from counts of instructions. */
double vops_conv_cuda_slide_nanos(const VopsConv *plan, bool separable);
double vops_conv_cuda_fft_nanos(const VopsConv *plan, int width, int height);

/* Uploads the tables of the plan's method. */
VopsStatus vops_conv_cuda_create(VopsConv *plan);
void vops_conv_cuda_destroy(VopsConv *plan);
VopsStatus vops_conv_cuda_run(const VopsConv *plan, const VopsImage *src, const VopsImage *dst);
