/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A picture to a tensor on the GPU, in one pass. A block first weighs the rows and columns of its
 * tile. Each thread then filters, converts and stores a few pixels of one column. */
#include "cuda/kernel.cuh"

#include "tensor/windows.cuh"

constexpr int ALPHA = 3;
constexpr int TILE_WIDTH = VOPS_TENSOR_TILE_WIDTH, TILE_HEIGHT = VOPS_TENSOR_TILE_HEIGHT;
constexpr int ROWS = TILE_WIDTH * TILE_HEIGHT / VOPS_TENSOR_THREADS; /* for each thread */

/* For the grid of the pixels, and for that of subsampled chroma. */
struct Windows {
    Window x[2][TILE_WIDTH], y[2][TILE_HEIGHT];
};

/* Two warps weigh the columns of the two grids, and two more weigh their rows. Where the tile shows
 * the fill, the windows are empty. */
VOPS_DEVICE_INLINE void weigh_tile(const VopsTensorArgs &args, const VopsPlacement &placement,
                                   Windows &windows, bool pads)
{
    const int thread = threadIdx.x;
    const bool is_column = thread < 2 * TILE_WIDTH;
    const int grid = is_column ? thread / TILE_WIDTH : (thread - 2 * TILE_WIDTH) / TILE_HEIGHT;
    const int place = is_column ? thread % TILE_WIDTH : thread % TILE_HEIGHT;
    const VopsRect &from = placement.from, &to = placement.to;
    const int i = is_column ? int(blockIdx.x) * TILE_WIDTH + place - to.x
                            : int(blockIdx.y) * TILE_HEIGHT + place - to.y;
    const int out = is_column ? to.width : to.height;
    Window &window = is_column ? windows.x[grid][place] : windows.y[grid][place];
    if (grid >= args.grids || to.width == 0 || to.height == 0 || i < 0 || i >= out) {
        window.start = window.count = 0;
        window.is_direct = true;
        return;
    }
    const int subsampling = is_column ? args.yuv.subsampling_x : args.yuv.subsampling_y;
    const double siting = is_column ? args.yuv.siting_x : args.yuv.siting_y;
    const VopsTensorSpan span =
        vops_tensor_span(is_column ? from.x : from.y, is_column ? from.width : from.height, out,
                         grid ? subsampling : 1, grid ? siting : 0);
    weigh(args, window, span, i);
    const VopsTensorInput &input = args.inputs[grid];
    make_direct(window, is_column && pads ? GROUP : 1, is_column ? input.width : input.height);
}

/* Read as a float, the bits of a small integer are that integer times 2^-149. The GPU multiplies
 * such floats at full speed, while it converts integers at a fraction of it. The weights across are
 * raised by 2^100, so that no sum loses digits, and the result by the remaining 2^49. */
template <typename Sample> VOPS_DEVICE_INLINE float load_tiny(const Sample *sample, int shift)
{
    const unsigned bits = __ldg(sample);
    return __uint_as_float(sizeof(Sample) == 1 ? bits : bits >> shift);
}

template <typename Sample, int CHANNELS>
VOPS_DEVICE_INLINE float add_group(const VopsTensorInput &input, const uint8_t *column,
                                   const float (&weights)[GROUP], const Window &y, float sum)
{
    const uint8_t *row = column + y.start * input.stride;
    const float *end = y.weights + y.count;
#pragma unroll 1
    for (const float *down = y.weights; down != end; down++, row += input.stride) {
        const Sample *samples = reinterpret_cast<const Sample *>(row);
        float across = weights[0] * load_tiny(samples, input.shift);
#pragma unroll
        for (int i = 1; i < GROUP; i++)
            across = fmaf(weights[i], load_tiny(samples + i * CHANNELS, input.shift), across);
        sum = fmaf(*down, across, sum);
    }
    return sum;
}

template <typename Sample, int CHANNELS>
VOPS_DEVICE_INLINE void filter_interleaved(const VopsTensorInput &input, const Window &x,
                                           const Window *y, float (&sums)[ROWS])
{
    const uint8_t *column = input.data + (x.start * CHANNELS + input.channel) * sizeof(Sample);
    const int taps = x.count;
#pragma unroll 1
    for (int k = 0; k < taps; k += GROUP, column += GROUP * CHANNELS * sizeof(Sample)) {
        const float4 group = *reinterpret_cast<const float4 *>(x.weights + k);
        const float weights[] = {group.x * 0x1p100F, group.y * 0x1p100F, group.z * 0x1p100F,
                                 group.w * 0x1p100F};
#pragma unroll
        for (int i = 0; i < ROWS; i++)
            sums[i] = add_group<Sample, CHANNELS>(input, column, weights, y[i], sums[i]);
    }
#pragma unroll
    for (int i = 0; i < ROWS; i++)
        sums[i] *= 0x1p49F;
}

/* For integer samples and direct windows. A constant step makes each load one instruction. */
template <typename Sample>
VOPS_DEVICE_INLINE void filter_directly(const VopsTensorInput &input, const Window &x,
                                        const Window *y, float (&sums)[ROWS])
{
    if (input.channels == 1)
        filter_interleaved<Sample, 1>(input, x, y, sums);
    else if (input.channels == 2)
        filter_interleaved<Sample, 2>(input, x, y, sums);
    else if (input.channels == 3)
        filter_interleaved<Sample, 3>(input, x, y, sums);
    else
        filter_interleaved<Sample, 4>(input, x, y, sums);
}

VOPS_DEVICE_INLINE float sample_or_fill(const VopsTensorArgs &args, int component, int x, int y)
{
    const VopsTensorInput *input = &args.inputs[component];
    return vops_tensor_is_inside(input, x, y) ? vops_tensor_load(input, x, y)
                                              : args.colours.fill[component];
}

/* A sum that carries its rounding errors along, because a window may have thousands of taps. */
struct LongSum {
    float sum, lost;
};

VOPS_DEVICE_INLINE void add_to(LongSum &sum, float term)
{
    const float added = term + sum.lost, total = sum.sum + added;
    sum = {total, fabsf(total) < INFINITY ? added - (total - sum.sum) : 0};
}

/* For any window and sample type. */
VOPS_DEVICE_INLINE float filter_generally(const VopsTensorArgs &args, int component,
                                          bool premultiplies, const Window &x, const Window &y)
{
    LongSum down = {};
#pragma unroll 1
    for (int j = 0; j < y.count; j++) {
        LongSum across = {};
#pragma unroll 1
        for (int k = 0; k < x.count; k++) {
            float sample = sample_or_fill(args, component, x.start + k, y.start + j);
            if (premultiplies && component != ALPHA)
                sample *= sample_or_fill(args, ALPHA, x.start + k, y.start + j);
            add_to(across, weight_of(args, x, k) * sample);
        }
        add_to(down, weight_of(args, y, j) * across.sum);
    }
    return down.sum;
}

/* A thread's pixels, by component and row. */
typedef float Pixels[3][ROWS];

/* Alpha comes first. The results are placed by comparisons, so that the pixels stay in registers.
 */
VOPS_DEVICE_INLINE void filter_pixels_generally(const VopsTensorArgs &args, const Windows &windows,
                                                bool premultiplies, int column, int top,
                                                Pixels &pixels)
{
#pragma unroll 1
    for (int row = 0; row < ROWS; row++) {
        float scale = 1;
#pragma unroll 1
        for (int k = premultiplies ? ALPHA : vops_min(args.components, 3) - 1; k >= 0; k--) {
            const int grid = k > 0 && args.grids > 1;
            const float value =
                scale * filter_generally(args, k, premultiplies, windows.x[grid][column],
                                         windows.y[grid][top + row]);
            if (k == ALPHA)
                scale = value < 0.5F ? 0 : 1 / fminf(value, args.colours.top);
#pragma unroll
            for (int i = 0; i < 3 * ROWS; i++)
                pixels[i / ROWS][i % ROWS] =
                    i / ROWS == k && i % ROWS == row ? value : pixels[i / ROWS][i % ROWS];
        }
    }
}

VOPS_DEVICE_INLINE bool are_direct(const Windows &windows, int column, int top)
{
    bool all = windows.x[0][column].is_direct & windows.x[1][column].is_direct;
#pragma unroll
    for (int i = 0; i < ROWS; i++)
        all &= windows.y[0][top + i].is_direct & windows.y[1][top + i].is_direct;
    return all;
}

template <typename Sample>
VOPS_DEVICE_INLINE void filter_pixels(const VopsTensorArgs &args, const Windows &windows,
                                      int column, int top, Pixels &pixels)
{
    const bool premultiplies =
        args.has_alpha && vops_tensor_blends(args.method, &args.placements[blockIdx.z]);
    if constexpr (sizeof(Sample) < sizeof(float)) {
        if (!premultiplies && are_direct(windows, column, top)) {
#pragma unroll
            for (int k = 0; k < 3; k++) {
                const int grid = k ? args.grids - 1 : 0;
                if (k < args.components)
                    filter_directly<Sample>(args.inputs[k], windows.x[grid][column],
                                            &windows.y[grid][top], pixels[k]);
            }
            return;
        }
    }
    filter_pixels_generally(args, windows, premultiplies, column, top, pixels);
}

/* A float source may hold NaN, which must not pass through a weight of 0 or a clamp. */
template <typename Sample>
VOPS_DEVICE_INLINE float convert(const VopsTensorFloatColours &colours, const Pixels &pixels,
                                 int row, int channel)
{
    constexpr bool IS_INTEGER = sizeof(Sample) < sizeof(float);
    float value = colours.offsets[channel];
#pragma unroll
    for (int k = 0; k < 3; k++)
        if (IS_INTEGER || colours.matrix[channel][k] != 0)
            value = fmaf(colours.matrix[channel][k], pixels[k][row], value);
    return IS_INTEGER ? fminf(fmaxf(value, colours.lows[channel]), colours.highs[channel]) : value;
}

template <typename Sample, VopsTensorType TYPE>
VOPS_DEVICE_INLINE void store_pixels(const VopsTensorArgs &args, const Windows &windows, int column,
                                     int top, const Pixels &pixels)
{
    const int x = blockIdx.x * TILE_WIDTH + column, y = blockIdx.y * TILE_HEIGHT + top;
    VopsTensorOutput output = args.output;
    output.data = vops_tensor_address(&output, x, y, 0) + blockIdx.z * args.item_step;
    output.type = TYPE;
#pragma unroll
    for (int row = 0; row < ROWS; row++, output.data += output.row_step) {
        const bool is_fill =
            (windows.x[0][column].count == 0) | (windows.y[0][top + row].count == 0);
#pragma unroll
        for (int channel = 0; channel < 3; channel++) {
            const float value = convert<Sample>(args.colours, pixels, row, channel);
            if (y + row < args.height && channel < args.channels)
                vops_tensor_store(&output, 0, 0, channel,
                                  is_fill ? args.colours.fill_channels[channel] : value);
        }
    }
}

template <typename Sample> VOPS_DEVICE_INLINE void make_tile(const VopsTensorArgs &args)
{
    __shared__ Windows windows;
    if (threadIdx.x < 2 * (TILE_WIDTH + TILE_HEIGHT))
        weigh_tile(args, args.placements[blockIdx.z], windows, sizeof(Sample) < sizeof(float));
    __syncthreads();

    const int column = threadIdx.x % TILE_WIDTH, top = threadIdx.x / TILE_WIDTH * ROWS;
    if (int(blockIdx.x) * TILE_WIDTH + column >= args.width)
        return;
    Pixels pixels = {};
    filter_pixels<Sample>(args, windows, column, top, pixels);
    if (args.output.type == VOPS_TENSOR_FLOAT32)
        store_pixels<Sample, VOPS_TENSOR_FLOAT32>(args, windows, column, top, pixels);
    else if (args.output.type == VOPS_TENSOR_FLOAT16)
        store_pixels<Sample, VOPS_TENSOR_FLOAT16>(args, windows, column, top, pixels);
    else
        store_pixels<Sample, VOPS_TENSOR_UINT8>(args, windows, column, top, pixels);
}

VOPS_KERNEL(tensor_u8, VOPS_TENSOR_THREADS, VopsTensorArgs, make_tile<uint8_t>)
VOPS_KERNEL(tensor_u16, VOPS_TENSOR_THREADS, VopsTensorArgs, make_tile<uint16_t>)
VOPS_KERNEL(tensor_f32, VOPS_TENSOR_THREADS, VopsTensorArgs, make_tile<float>)
