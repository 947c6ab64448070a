/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Direct and separable convolution on the GPU.
 *
 * A row counts as a run of samples whatever its channels, and neighbouring threads take
 * neighbouring samples, so global accesses coalesce and shared ones never conflict. Each thread
 * keeps a column of 16 sums in registers: a value read from shared memory feeds up to 8 of them. */
#include "conv/samples.cuh"

constexpr int ROWS = CONV_CUDA_ROWS, PITCH = CONV_CUDA_PITCH, MOST_TAPS = 8;

struct Sums {
    float rows[ROWS];
};

/* A block's outputs, in samples. */
struct Tile {
    Plane plane;
    int x, y, width, height;
};

/* Some columns and rows of the kernel. */
struct Part {
    int column, columns, row, rows;
};

/* Gives the width, in samples, of the tile's window for the part, which it puts in shared memory.
 */
VOPS_DEVICE_INLINE int stage_window(const ConvCudaImages &images, const Tile &tile,
                                    const Part &part)
{
    const int width = tile.width + (part.columns - 1) * images.step;
    __syncthreads();
    for (int x = threadIdx.x; x < width; x += blockDim.x) {
        const int pixel = (tile.x + x) / images.step, channel = tile.x + x - pixel * images.step;
        float *window = vops_shared<float>() + x;
        read_column(images,
                    find_column(images, tile.plane, pixel + images.left + part.column, channel),
                    tile.y + images.top + part.row, threadIdx.y, tile.height + part.rows - 1,
                    blockDim.y, [&](int y, float sample) { window[y * PITCH] = sample; });
    }
    __syncthreads();
    return width;
}

/* The thread's first sample in shared memory. */
VOPS_DEVICE_INLINE float *own_corner()
{
    return vops_shared<float>() + threadIdx.y * ROWS * PITCH + threadIdx.x;
}

/* Adds TAPS rows of some columns of the kernel, which lie weight_step apart. */
template <int TAPS>
VOPS_DEVICE_INLINE void add_taps(Sums &sums, const float *window, int step, const float *weights,
                                 int weight_step, int columns)
{
#pragma unroll 1
    for (int i = 0; i < columns; i++, window += step, weights += weight_step) {
        float taps[TAPS];
#pragma unroll
        for (int j = 0; j < TAPS; j++)
            taps[j] = __ldg(weights + j);
#pragma unroll
        for (int y = 0; y < ROWS + TAPS - 1; y++) {
            const float sample = window[y * PITCH];
#pragma unroll
            for (int j = 0; j < TAPS; j++)
                if (y - j >= 0 && y - j < ROWS)
                    sums.rows[y - j] = fmaf(taps[j], sample, sums.rows[y - j]);
        }
    }
}

/* The same for 1 to TAPS rows. Padding with zeros instead would spread NaNs beyond their windows.
 */
template <int TAPS = MOST_TAPS>
VOPS_DEVICE_INLINE void add_some_taps(Sums &sums, const float *window, int step,
                                      const float *weights, int weight_step, int columns, int rows)
{
    if (rows >= TAPS)
        add_taps<TAPS>(sums, window, step, weights, weight_step, columns);
    else if constexpr (TAPS > 1)
        add_some_taps<TAPS - 1>(sums, window, step, weights, weight_step, columns, rows);
}

VOPS_DEVICE_INLINE void add_part(Sums &sums, const ConvCudaSlide &args, const float *window,
                                 const Part &part)
{
    const int height = args.images.kernel_height;
    const float *weights = args.weights + part.column * height + part.row;
#pragma unroll 1
    for (int j = 0; j < part.rows; j += MOST_TAPS)
        add_some_taps(sums, window + j * PITCH, args.images.step, weights + j, height, part.columns,
                      part.rows - j);
}

/* Moves the recent sums into the totals, and leaves behind what rounding would have lost, so that
 * a million taps add up as well as a thousand. */
VOPS_DEVICE_INLINE void carry(Sums &totals, Sums &recent)
{
#pragma unroll
    for (int y = 0; y < ROWS; y++) {
        const float total = totals.rows[y] + recent.rows[y];
        const float lost = recent.rows[y] - (total - totals.rows[y]);
        recent.rows[y] = isfinite(total) ? lost : 0;
        totals.rows[y] = total;
    }
}

VOPS_DEVICE_INLINE Part find_part(const ConvCudaSlide &args, int column, int row)
{
    return {column, min(args.part_columns, args.images.kernel_width - column), row,
            min(int(CONV_CUDA_PART_ROWS), args.images.kernel_height - row)};
}

VOPS_DEVICE_INLINE Sums sum_directly(const ConvCudaSlide &args, const Tile &tile)
{
    Sums totals = {}, recent = {};
    for (int column = 0; column < args.images.kernel_width; column += args.part_columns)
        for (int row = 0; row < args.images.kernel_height; row += CONV_CUDA_PART_ROWS) {
            const Part part = find_part(args, column, row);
            if (column + row > 0)
                carry(totals, recent);
            stage_window(args.images, tile, part);
            if (int(threadIdx.x) < tile.width)
                add_part(recent, args, own_corner(), part);
        }
#pragma unroll
    for (int y = 0; y < ROWS; y++)
        totals.rows[y] += recent.rows[y];
    return totals;
}

/* Leaves in shared memory the column pass of the window for some of the kernel's columns. A thread
 * does its own column and, as the halo is no wider than the block, at most one of the halo. */
VOPS_DEVICE_INLINE void stage_column_sums(const ConvCudaSlide &args, const Tile &tile, int column)
{
    Sums sums[2] = {};
    int width = 0;
    for (int row = 0; row < args.images.kernel_height; row += CONV_CUDA_PART_ROWS) {
        const Part part = find_part(args, column, row);
        width = stage_window(args.images, tile, part);
#pragma unroll
        for (int k = 0; k < 2; k++)
            if (int(threadIdx.x + k * blockDim.x) < width)
                add_part(sums[k], args, own_corner() + k * blockDim.x, {0, 1, row, part.rows});
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < 2; k++)
#pragma unroll
        for (int y = 0; y < ROWS; y++)
            if (int(threadIdx.x + k * blockDim.x) < width)
                own_corner()[y * PITCH + k * blockDim.x] = sums[k].rows[y];
    __syncthreads();
}

VOPS_DEVICE_INLINE Sums sum_in_two_passes(const ConvCudaSlide &args, const Tile &tile)
{
    Sums sums = {};
    const float *row = args.weights + args.images.kernel_height;
    for (int column = 0; column < args.images.kernel_width; column += args.part_columns) {
        stage_column_sums(args, tile, column);
        if (int(threadIdx.x) < tile.width)
            add_taps<1>(sums, own_corner(), args.images.step, row + column, 1,
                        find_part(args, column, 0).columns);
    }
    return sums;
}

VOPS_DEVICE_INLINE void write_sums(const ConvCudaImages &images, const Tile &tile, Sums sums)
{
    const int x = (tile.x + threadIdx.x) / images.step;
    const int channel = tile.x + threadIdx.x - x * images.step;
    const int top = tile.y + threadIdx.y * ROWS;
    const bool is_alpha = tile.plane.channel + channel == images.alpha;
    const float offset = is_alpha ? 0 : images.offset;
    if (is_alpha) {
#pragma unroll
        for (int y = 0; y < ROWS; y++)
            sums.rows[y] = read_alpha(images, tile.plane, x, top + y);
    }
    write_column(images, tile.plane, x, channel, [&](auto write) {
#pragma unroll
        for (int y = 0; y < ROWS; y++)
            if (top + y < images.dst.shape.height)
                write(top + y, sums.rows[y] + offset);
    });
}

template <bool SEPARABLE> VOPS_DEVICE_INLINE void filter_tiles(const ConvCudaSlide &args)
{
    const ConvCudaImages &images = args.images;
    const int rows = blockDim.y * ROWS, x = blockIdx.x * blockDim.x, y = blockIdx.y * rows;
    for (int plane = blockIdx.z; plane < images.planes; plane += gridDim.z) {
        const Tile tile = {find_plane(images, plane), x, y,
                           min(int(blockDim.x), images.dst.shape.width * images.step - x),
                           min(rows, images.dst.shape.height - y)};
        const Sums sums = SEPARABLE ? sum_in_two_passes(args, tile) : sum_directly(args, tile);
        if (int(threadIdx.x) < tile.width)
            write_sums(images, tile, sums);
    }
}

VOPS_KERNEL_FOR(conv_slide_direct, CONV_CUDA_THREADS, 3, ConvCudaSlide, filter_tiles<false>)
VOPS_KERNEL_FOR(conv_slide_separable, CONV_CUDA_THREADS, 3, ConvCudaSlide, filter_tiles<true>)
