/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Resizing on the GPU, with both passes fused over a tile. The first pass reads the source and
 * leaves its sums in shared memory, a chunk at a time, so that a window may have any length. The
 * second pass adds each chunk's share to sums that stay in registers.
 *
 * Number is float, or int for Pillow's arithmetic. Most 8-bit images go to resize_bytes.cu. */
#include "cuda/fours.cuh"
#include "resize/alpha.cuh"

using Args = VopsResizeArgs;

constexpr int ACROSS = VOPS_RESIZE_TILE_SAMPLES;
constexpr int DOWN = VOPS_RESIZE_THREADS / ACROSS;
constexpr int ROWS = VOPS_RESIZE_TILE_ROWS / DOWN; /* that a thread makes */
constexpr int RUN = 256; /* longer windows are summed in runs, which bounds round-off */
static_assert(VOPS_RESIZE_THREADS == 32 * VOPS_RESIZE_TILE_ROWS, "a warp filters one row down");

/* One axis of a block's tile. */
template <typename Number> struct Side {
    int first, count; /* of the outputs */
    VopsResizeWindow span;
    const VopsResizeWindow *windows;
    const Number *weights;
    int pitch;
};

/* The weights may be read after the next barrier. */
template <typename Number>
VOPS_DEVICE_INLINE Side<Number> load_side(const VopsResizeAxisArgs &axis, int index)
{
    const int first = index * axis.tile, count = vops_min(axis.out - first, axis.tile);
    const Number *weights = static_cast<const Number *>(axis.weights) + first * axis.pitch;
    if (axis.shared_offset >= 0) {
        Number *kept = vops_shared<Number>(axis.shared_offset);
        for (int i = threadIdx.x; i < count * axis.pitch; i += VOPS_RESIZE_THREADS)
            kept[i] = weights[i];
        weights = kept;
    }
    return {first, count, axis.spans[index], axis.windows + first, weights, axis.pitch};
}

/* A slice, and what this thread makes of it: one channel of one column, in ROWS rows. */
struct Slice {
    const uint8_t *src; /* the first channel of the group */
    int channels;       /* of the group that exist */
    uint8_t *dst;       /* the thread's channel, or null if it has none */
    VopsResizeChannel channel;
    int pixel, row; /* in the tile */
};

VOPS_DEVICE_INLINE Slice find_slice(const Args &args, int pixels)
{
    const int index = blockIdx.x / args.x.tiles * gridDim.z + blockIdx.z;
    const int item = vops_min(index, args.slices - 1) / args.slices_per_item;
    const int first_output = index % args.slices_per_item * args.fanout;
    const int first = args.channels[first_output].source / args.group * args.group;
    const int lane = threadIdx.x % ACROSS, output = first_output + lane % args.fanout;
    Slice slice = {};
    slice.src = args.src.data + item * args.src.item_step + first * args.src.channel_step;
    slice.channels = vops_min(args.group, args.src.channels - first);
    slice.pixel = lane / args.fanout;
    slice.row = threadIdx.x / ACROSS * ROWS;
    if (index < args.slices && slice.pixel < pixels && output < args.dst.channels) {
        slice.dst = args.dst.data + item * args.dst.item_step + output * args.dst.channel_step;
        slice.channel = args.channels[output];
        slice.channel.source -= first;
    }
    return slice;
}

/* The conversion unit is slow. An integer in the mantissa of 2^23 needs only a subtraction. */
template <typename Number, typename T> VOPS_DEVICE_INLINE Number to_number(T sample)
{
    if constexpr (IS_PILLOW<Number> || std::is_same_v<T, float>)
        return sample;
    else
        return __uint_as_float(0x4b000000U | sample) - 0x1p23F;
}

template <typename T, typename Number>
VOPS_DEVICE_INLINE void load_packed(const T *from, Number *values)
{
    const Four<T> samples = *reinterpret_cast<const Four<T> *>(from);
#pragma unroll
    for (int i = 0; i < 4; i++)
        values[i] = to_number<Number>(samples.at[i]);
}

VOPS_DEVICE_INLINE float multiply_add(float a, float b, float sum)
{
    return fmaf(a, b, sum);
}

VOPS_DEVICE_INLINE int multiply_add(int a, int b, int sum)
{
    return a * b + sum;
}

template <typename Number> VOPS_DEVICE_INLINE Number end_pass(Number sum)
{
    if constexpr (IS_PILLOW<Number>)
        return vops_clamp((sum + (1 << (VOPS_PILLOW_BITS - 1))) >> VOPS_PILLOW_BITS, 0, 255);
    else
        return sum;
}

/* Adds the taps [begin, end) to N sums. read(k, values) fetches the N values of tap k. */
template <int N, typename Number, typename Read>
VOPS_DEVICE_INLINE void add_taps(Number *sums, const Number *weights, int begin, int end, Read read)
{
#pragma unroll 1
    for (; begin < end; begin += RUN) {
        Number run[N] = {};
        const int stop = vops_min(begin + RUN, end);
#pragma unroll 4
        for (int k = begin; k < stop; k++) {
            Number values[N];
            read(k, values);
            const Number weight = weights[k];
#pragma unroll
            for (int i = 0; i < N; i++)
                run[i] = multiply_add(weight, values[i], run[i]);
        }
#pragma unroll
        for (int i = 0; i < N; i++)
            sums[i] += run[i];
    }
}

/* The same for the taps of a window that lie in the chunk which starts at from. Here read is given
 * the place in the chunk. */
template <int N, typename Number, typename Read>
VOPS_DEVICE_INLINE void add_chunk(Number *sums, const Side<Number> &side, int output, int from,
                                  int chunk, Read read)
{
    const VopsResizeWindow window = side.windows[output];
    const int offset = window.start - from;
    add_taps<N>(sums, side.weights + output * side.pitch, vops_max(-offset, 0),
                vops_min(chunk - offset, window.count),
                [&](int k, Number *values) { read(offset + k, values); });
}

/* sums has the thread's rows, and with ALPHA their alphas after them. */
template <typename T, bool ALPHA, typename Number>
VOPS_DEVICE_INLINE void store_rows(const Args &args, const Slice &slice, const Side<Number> &x,
                                   const Side<Number> &y, const Number *sums)
{
#pragma unroll
    for (int i = 0; i < ROWS; i++) {
        if (!slice.dst || slice.row + i >= y.count)
            continue;
        Number sum = end_pass(sums[i]);
        if constexpr (ALPHA)
            if (slice.channel.source != args.alpha)
                sum = unpremultiply(sum, end_pass(sums[ROWS + i]), args.top);
        const float value = clip(sum, args.top);
        uint8_t *to = slice.dst + (y.first + slice.row + i) * args.dst.row_step +
                      (x.first + slice.pixel) * args.dst.pixel_step;
        if (args.converts)
            *reinterpret_cast<float *>(to) = fmaf(value, slice.channel.gain, slice.channel.bias);
        else
            *reinterpret_cast<T *>(to) = std::is_same_v<T, float> ? value : value + 0.5F;
    }
}

/* The taps of one output row, from the first pixel of a chunk on. */
template <typename Number> struct RowTaps {
    const uint8_t *src;
    const Number *weights;
    int count;
};

/* Four samples of the source, each at its own offset, or in one load if they are PACKED. */
template <typename T, bool ALPHA, bool PACKED, typename Number>
VOPS_DEVICE_INLINE Four<Number> sum_four(const Args &args, const RowTaps<Number> &taps,
                                         const int *offsets)
{
    Four<Number> sums = {};
    const uint8_t *next = taps.src + offsets[0] * sizeof(T);
    add_taps<4>(sums.at, taps.weights, 0, taps.count, [&](int, Number *values) {
        const T *row = reinterpret_cast<const T *>(next);
        next += args.src.row_step;
        if constexpr (PACKED) {
            load_packed(row, values);
        } else {
#pragma unroll
            for (int i = 0; i < 4; i++)
                values[i] = to_number<Number>(row[offsets[i] - offsets[0]]);
        }
        if constexpr (ALPHA)
            premultiply(args, values);
    });
#pragma unroll
    for (int i = 0; i < 4; i++)
        sums.at[i] = end_pass(sums.at[i]);
    return sums;
}

/* A warp filters so many pixels of one output row down. Each lane takes four samples at a time:
 * neighbours where one load can fetch them or they are a pixel with alpha, and else a warp apart,
 * so that single loads coalesce. */
template <typename T, bool ALPHA, typename Number>
VOPS_DEVICE_INLINE void filter_row_down(const Args &args, const Slice &slice,
                                        const RowTaps<Number> &taps, int pixels, Number *line)
{
    const int lane = threadIdx.x % 32, count = pixels * args.group;
    const int pixel_samples = args.src.pixel_step / sizeof(T);
    const bool whole_pixels = pixel_samples == args.group;
    const bool packed = whole_pixels && vops_is_aligned(taps.src, sizeof(Four<T>)) &&
                        args.src.row_step % sizeof(Four<T>) == 0;
    const int spacing = packed || ALPHA ? 1 : 32;
    for (int at = spacing == 1 ? 4 * lane : lane; at < count; at += 4 * 32) {
        if (packed && at + 4 <= count) {
            *reinterpret_cast<Four<Number> *>(line + at) =
                sum_four<T, ALPHA, true>(args, taps, &at);
            continue;
        }
        int offsets[4];
#pragma unroll
        for (int i = 0; i < 4; i++) {
            const int sample = vops_min(at + i * spacing, count - 1);
            offsets[i] = whole_pixels ? sample
                                      : sample / args.group * pixel_samples +
                                            vops_min(sample % args.group, slice.channels - 1);
        }
        const Four<Number> sums = sum_four<T, ALPHA, false>(args, taps, offsets);
#pragma unroll
        for (int i = 0; i < 4; i++)
            if (at + i * spacing < count)
                line[at + i * spacing] = sums.at[i];
    }
}

template <typename T, typename Number, bool ALPHA>
VOPS_DEVICE_INLINE void down_then_across(const Args &args)
{
    constexpr int SUMS = ALPHA ? 2 * ROWS : ROWS;
    const Side<Number> x = load_side<Number>(args.x, blockIdx.x % args.x.tiles);
    const Side<Number> y = load_side<Number>(args.y, blockIdx.y);
    const int pitch = args.chunk * args.group, row = threadIdx.x / 32;
    const int end = x.span.start + x.span.count;
    Number *lines = vops_shared<Number>();
    const Slice slice = find_slice(args, x.count);
    Number sums[SUMS] = {};
    for (int from = x.span.start & ~3; from < end; from += args.chunk) {
        __syncthreads();
        if (row < y.count) {
            const VopsResizeWindow window = y.windows[row];
            const RowTaps<Number> taps = {slice.src + window.start * args.src.row_step +
                                              from * args.src.pixel_step,
                                          y.weights + row * y.pitch, window.count};
            /* Whole fours, where the source has them, keep the last lane off the slow way. */
            const int pixels = vops_min(vops_min((end + 3) & ~3, args.x.in) - from, args.chunk);
            filter_row_down<T, ALPHA>(args, slice, taps, pixels, lines + row * pitch);
        }
        __syncthreads();
        if (!slice.dst || slice.row >= y.count)
            continue;
        add_chunk<SUMS>(sums, x, slice.pixel, from, args.chunk, [&](int at, Number *values) {
#pragma unroll
            for (int i = 0; i < SUMS; i++)
                values[i] = lines[vops_min(slice.row + i % ROWS, y.count - 1) * pitch +
                                  at * args.group + (i < ROWS ? slice.channel.source : args.alpha)];
        });
    }
    store_rows<T, ALPHA>(args, slice, x, y, sums);
}

/* So many source rows from from on, filtered across. A thread keeps to one column. */
template <bool ALPHA>
VOPS_DEVICE_INLINE void filter_rows_across(const Args &args, const Slice &slice, const Side<int> &x,
                                           int from, int rows, int *lines)
{
    const int lane = threadIdx.x % ACROSS, pixel = lane / args.group, channel = lane % args.group;
    if (pixel >= x.count || channel >= slice.channels)
        return;
    const VopsResizeWindow window = x.windows[pixel];
    for (int row = threadIdx.x / ACROSS; row < rows; row += DOWN) {
        const uint8_t *src =
            slice.src + (from + row) * args.src.row_step + window.start * args.src.pixel_step;
        int sum = 0;
        add_taps<1>(&sum, x.weights + pixel * x.pitch, 0, window.count, [&](int k, int *value) {
            const uint8_t *samples = src + k * args.src.pixel_step;
            *value = samples[channel];
            if (ALPHA && channel != args.alpha)
                *value = vops_pillow_premultiply(*value, samples[args.alpha]);
        });
        lines[row * ACROSS + lane] = end_pass(sum);
    }
}

/* Pillow's usual order. */
template <bool ALPHA> VOPS_DEVICE_INLINE void across_then_down(const Args &args)
{
    const Side<int> x = load_side<int>(args.x, blockIdx.x % args.x.tiles),
                    y = load_side<int>(args.y, blockIdx.y);
    const int end = y.span.start + y.span.count;
    int *lines = vops_shared<int>();
    const Slice slice = find_slice(args, x.count);
    int sums[ALPHA ? 2 * ROWS : ROWS] = {};
    for (int from = y.span.start; from < end; from += args.chunk) {
        __syncthreads();
        filter_rows_across<ALPHA>(args, slice, x, from, vops_min(end - from, args.chunk), lines);
        __syncthreads();
#pragma unroll
        for (int i = 0; i < (ALPHA ? 2 * ROWS : ROWS); i++) {
            const int row = slice.row + i % ROWS;
            const int column =
                slice.pixel * args.group + (i < ROWS ? slice.channel.source : args.alpha);
            if (slice.dst && row < y.count)
                add_chunk<1>(sums + i, y, row, from, args.chunk,
                             [&](int at, int *value) { *value = lines[at * ACROSS + column]; });
        }
    }
    store_rows<uint8_t, ALPHA>(args, slice, x, y, sums);
}

/* The nearest methods: a thread for each sample of a plane. */
template <typename T> VOPS_DEVICE_INLINE void copy_nearest(const Args &args)
{
    const int sample = blockIdx.x * blockDim.x + threadIdx.x, pixel = sample / args.group;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (pixel >= args.x.out || y >= args.y.out)
        return;
    const int source = sample + (args.x.windows[pixel].start - pixel) * args.group;
    const uint8_t *from = args.src.data + args.y.windows[y].start * args.src.row_step;
    uint8_t *to = args.dst.data + y * args.dst.row_step;
    for (int index = blockIdx.z; index < args.slices; index += gridDim.z) {
        const int item = index / args.slices_per_item, plane = index % args.slices_per_item;
        const ptrdiff_t src_plane = item * args.src.item_step + plane * args.src.channel_step;
        const ptrdiff_t dst_plane = item * args.dst.item_step + plane * args.dst.channel_step;
        reinterpret_cast<T *>(to + dst_plane)[sample] =
            reinterpret_cast<const T *>(from + src_plane)[source];
    }
}

constexpr int THREADS = VOPS_RESIZE_THREADS;

VOPS_KERNEL_FOR(resize_down_u8, THREADS, 3, Args, down_then_across<uint8_t, float, false>)
VOPS_KERNEL_FOR(resize_down_u16, THREADS, 3, Args, down_then_across<uint16_t, float, false>)
VOPS_KERNEL_FOR(resize_down_f32, THREADS, 3, Args, down_then_across<float, float, false>)
VOPS_KERNEL_FOR(resize_down_pillow, THREADS, 3, Args, down_then_across<uint8_t, int, false>)
VOPS_KERNEL_FOR(resize_down_u8_alpha, THREADS, 2, Args, down_then_across<uint8_t, float, true>)
VOPS_KERNEL_FOR(resize_down_u16_alpha, THREADS, 2, Args, down_then_across<uint16_t, float, true>)
VOPS_KERNEL_FOR(resize_down_f32_alpha, THREADS, 2, Args, down_then_across<float, float, true>)
VOPS_KERNEL_FOR(resize_down_pillow_alpha, THREADS, 2, Args, down_then_across<uint8_t, int, true>)
VOPS_KERNEL_FOR(resize_across_pillow, THREADS, 3, Args, across_then_down<false>)
VOPS_KERNEL_FOR(resize_across_pillow_alpha, THREADS, 2, Args, across_then_down<true>)
VOPS_KERNEL(resize_copy_u8, THREADS, Args, copy_nearest<uint8_t>)
VOPS_KERNEL(resize_copy_u16, THREADS, Args, copy_nearest<uint16_t>)
VOPS_KERNEL(resize_copy_f32, THREADS, Args, copy_nearest<uint32_t>)
