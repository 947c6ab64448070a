/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Direct and separable convolution on the GPU.
 *
 * A row counts as a run of samples whatever its channels, and neighbouring threads take
 * neighbouring samples, so global accesses coalesce and shared ones never conflict. Each thread
 * keeps a column of sums in registers: a value read from shared memory feeds up to 8 of them. */
#include "conv/samples.cuh"
#include "cuda/fours.cuh"

constexpr int ROWS = CONV_CUDA_ROWS, TALL_ROWS = CONV_CUDA_TALL_ROWS;
constexpr int PITCH = CONV_CUDA_PITCH, MOST_TAPS = 8;

template <int COUNT> struct Sums {
    float rows[COUNT];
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

/* The source that a tile needs for a part. x and width count samples. In shared memory its rows
 * start skew floats in, so that four samples that are aligned in the source are aligned there. */
struct Window {
    int x, y, width, height, skew;
};

VOPS_DEVICE_INLINE Window find_window(const ConvCudaImages &images, const Tile &tile,
                                      const Part &part)
{
    const int x = tile.x + (images.left + part.column) * images.step;
    return {x, tile.y + images.top + part.row, tile.width + (part.columns - 1) * images.step,
            tile.height + part.rows - 1, x & 3};
}

/* Shares columns among the block. Calls visit(column, first row, step) for the thread's share. */
template <typename Visit> VOPS_DEVICE_INLINE void share_columns(int columns, Visit visit)
{
    if (columns <= 0)
        return;
    const unsigned threads = blockDim.x * blockDim.y, self = threadIdx.y * blockDim.x + threadIdx.x;
    const unsigned across = min(unsigned(columns), threads);
    const int step = threads / across, first = self / across;
#pragma unroll 1
    for (int column = self % across; column < columns && first < step; column += across)
        visit(column, first, step);
}

/* Stages the source's samples from begin to below end, which are multiples of four. */
VOPS_DEVICE_INLINE void stage_fours(const ConvCudaImages &images, const Plane &plane,
                                    const Window &window, int begin, int end)
{
    const float neutral = images.neutral;
    share_columns((end - begin) / 4, [&](int column, int first, int step) {
        const int x = begin + 4 * column;
        auto *to = vops_shared<Four<float>>() + (x - window.x + window.skew) / 4U;
        with_type(images.src.shape.type, [&](auto sample) {
            using T = decltype(sample);
            read_rows<5>(
                images, {plane.src + x * sizeof(T)}, window.y, first, window.height, step,
                Four<float>{{neutral, neutral, neutral, neutral}},
                [](const uint8_t *from) {
                    return vops_load_four(reinterpret_cast<const T *>(from));
                },
                [&](int y, const Four<float> &four) { to[y * (PITCH / 4)] = four; });
        });
    });
}

/* Stages the window's samples on either side of those, through the border. */
VOPS_DEVICE_INLINE void stage_singles(const ConvCudaImages &images, const Plane &plane,
                                      const Window &window, int begin, int end)
{
    const int before = vops_clamp(begin - window.x, 0, window.width);
    const int between = vops_clamp(end - window.x, before, window.width) - before;
    share_columns(window.width - between, [&](int column, int first, int step) {
        const int x = column < before ? column : column + between;
        const int channel = vops_modulo(window.x + x, images.step);
        float *to = vops_shared<float>() + window.skew + x;
        read_column(images,
                    find_column(images, plane, (window.x + x - channel) / images.step, channel),
                    window.y, first, window.height, step,
                    [&](int y, float sample) { to[y * PITCH] = sample; });
    });
}

VOPS_DEVICE_INLINE bool can_load_fours(const ConvCudaImages &images, const Plane &plane)
{
    const int bytes = 4 * sample_bytes(images.src);
    return images.step == vops_plane_channels(&images.src.shape) &&
           vops_is_aligned(plane.src, bytes) && (images.src.row_stride & (bytes - 1)) == 0;
}

/* Puts the window in shared memory, with a barrier before and after. */
VOPS_DEVICE_INLINE void stage_window(const ConvCudaImages &images, const Plane &plane,
                                     const Window &window)
{
    const int samples = can_load_fours(images, plane) ? images.src.shape.width * images.step : 0;
    const int begin = max(window.x & ~3, 0), end = min(window.x + window.width + 3, samples) & ~3;
    __syncthreads();
    stage_fours(images, plane, window, begin, end);
    stage_singles(images, plane, window, begin, end);
    __syncthreads();
}

/* The thread's first sample in shared memory. */
VOPS_DEVICE_INLINE float *own_corner(int skew)
{
    return vops_shared<float>() + threadIdx.y * ROWS * PITCH + skew + threadIdx.x;
}

/* Adds TAPS rows of some columns of the kernel, which lie weight_step apart. */
template <int TAPS, int COUNT>
VOPS_DEVICE_INLINE void add_taps(Sums<COUNT> &sums, const float *window, int step,
                                 const float *weights, int weight_step, int columns)
{
#pragma unroll 1
    for (int i = 0; i < columns; i++, window += step, weights += weight_step) {
        float taps[TAPS];
#pragma unroll
        for (int j = 0; j < TAPS; j++)
            taps[j] = __ldg(weights + j);
#pragma unroll
        for (int y = 0; y < COUNT + TAPS - 1; y++) {
            const float sample = window[y * PITCH];
#pragma unroll
            for (int j = 0; j < TAPS; j++)
                if (y - j >= 0 && y - j < COUNT)
                    sums.rows[y - j] = fmaf(taps[j], sample, sums.rows[y - j]);
        }
    }
}

/* The same for 1 to TAPS rows. Padding with zeros instead would spread NaNs beyond their windows.
 */
template <int TAPS = MOST_TAPS, int COUNT>
VOPS_DEVICE_INLINE void add_some_taps(Sums<COUNT> &sums, const float *window, int step,
                                      const float *weights, int weight_step, int columns, int rows)
{
    if (rows >= TAPS)
        add_taps<TAPS>(sums, window, step, weights, weight_step, columns);
    else if constexpr (TAPS > 1)
        add_some_taps<TAPS - 1>(sums, window, step, weights, weight_step, columns, rows);
}

template <int COUNT>
VOPS_DEVICE_INLINE void add_part(Sums<COUNT> &sums, const ConvCudaSlide &args, const float *window,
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
VOPS_DEVICE_INLINE void carry(Sums<ROWS> &totals, Sums<ROWS> &recent)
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

/* A kernel of one part needs no totals, which leaves registers for a taller column. */
VOPS_DEVICE_INLINE Sums<TALL_ROWS> sum_one_part(const ConvCudaSlide &args, const Tile &tile)
{
    const Part part = {0, args.images.kernel_width, 0, args.images.kernel_height};
    const Window window = find_window(args.images, tile, part);
    stage_window(args.images, tile.plane, window);
    Sums<TALL_ROWS> sums = {};
    if (int(threadIdx.x) < tile.width)
        add_part(sums, args, own_corner(window.skew), part);
    return sums;
}

VOPS_DEVICE_INLINE Sums<ROWS> sum_parts(const ConvCudaSlide &args, const Tile &tile)
{
    Sums<ROWS> totals = {}, recent = {};
    for (int column = 0; column < args.images.kernel_width; column += args.part_columns)
        for (int row = 0; row < args.images.kernel_height; row += CONV_CUDA_PART_ROWS) {
            const Part part = find_part(args, column, row);
            const Window window = find_window(args.images, tile, part);
            if (column + row > 0)
                carry(totals, recent);
            stage_window(args.images, tile.plane, window);
            if (int(threadIdx.x) < tile.width)
                add_part(recent, args, own_corner(window.skew), part);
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
    Sums<ROWS> sums[2] = {};
    int width = 0;
    for (int row = 0; row < args.images.kernel_height; row += CONV_CUDA_PART_ROWS) {
        const Part part = find_part(args, column, row);
        const Window window = find_window(args.images, tile, part);
        stage_window(args.images, tile.plane, window);
        width = window.width;
#pragma unroll
        for (int k = 0; k < 2; k++)
            if (int(threadIdx.x + k * blockDim.x) < width)
                add_part(sums[k], args, own_corner(window.skew) + k * blockDim.x,
                         {0, 1, row, part.rows});
    }
    __syncthreads();
#pragma unroll
    for (int k = 0; k < 2; k++)
#pragma unroll
        for (int y = 0; y < ROWS; y++)
            if (int(threadIdx.x + k * blockDim.x) < width)
                own_corner(0)[y * PITCH + k * blockDim.x] = sums[k].rows[y];
    __syncthreads();
}

VOPS_DEVICE_INLINE Sums<ROWS> sum_in_two_passes(const ConvCudaSlide &args, const Tile &tile)
{
    Sums<ROWS> sums = {};
    const float *row = args.weights + args.images.kernel_height;
    for (int column = 0; column < args.images.kernel_width; column += args.part_columns) {
        stage_column_sums(args, tile, column);
        if (int(threadIdx.x) < tile.width)
            add_taps<1>(sums, own_corner(0), args.images.step, row + column, 1,
                        find_part(args, column, 0).columns);
    }
    return sums;
}

template <int COUNT>
VOPS_DEVICE_INLINE void write_sums(const ConvCudaImages &images, const Tile &tile,
                                   const Sums<COUNT> &sums)
{
    const int sample = tile.x + threadIdx.x, top = tile.y + threadIdx.y * COUNT;
    const int rows = min(images.dst.shape.height - top, COUNT);
    /* An image with alpha has four channels, so its step is 4 or 1. */
    const bool is_alpha = tile.plane.channel + (sample & (images.step - 1)) == images.alpha;
    write_column(images, tile.plane, sample, top, 1, is_alpha ? 0 : images.offset, [&](auto write) {
        if (is_alpha) {
#pragma unroll 1
            for (int y = 0; y < rows; y++)
                write(read_alpha(images, tile.plane, sample / images.step, top + y));
        } else if (rows == COUNT) {
#pragma unroll
            for (int y = 0; y < COUNT; y++)
                write(sums.rows[y]);
        } else {
#pragma unroll
            for (int y = 0; y < COUNT; y++)
                if (y < rows)
                    write(sums.rows[y]);
        }
    });
}

template <int COUNT, Sums<COUNT> sum(const ConvCudaSlide &, const Tile &)>
VOPS_DEVICE_INLINE void filter_tiles(const ConvCudaSlide &args)
{
    const ConvCudaImages &images = args.images;
    const int rows = blockDim.y * COUNT, x = blockIdx.x * blockDim.x, y = blockIdx.y * rows;
    for (int plane = blockIdx.z; plane < images.planes; plane += gridDim.z) {
        const Tile tile = {find_plane(images, plane), x, y,
                           min(int(blockDim.x), images.dst.shape.width * images.step - x),
                           min(rows, images.dst.shape.height - y)};
        const Sums<COUNT> sums = sum(args, tile);
        if (int(threadIdx.x) < tile.width)
            write_sums(images, tile, sums);
    }
}

constexpr int THREADS = CONV_CUDA_THREADS;

VOPS_KERNEL_FOR(conv_slide_whole, CONV_CUDA_TILE_SAMPLES, 5, ConvCudaSlide,
                filter_tiles<TALL_ROWS, sum_one_part>)
VOPS_KERNEL_FOR(conv_slide_parts, THREADS, 2, ConvCudaSlide, filter_tiles<ROWS, sum_parts>)
VOPS_KERNEL_FOR(conv_slide_separable, THREADS, 2, ConvCudaSlide,
                filter_tiles<ROWS, sum_in_two_passes>)
