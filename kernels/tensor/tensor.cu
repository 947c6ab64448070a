/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A picture to a tensor on the GPU, with a thread for each sample of either pass. */
#include "cuda/kernel.cuh"

#include "tensor/tensor_cuda.h"

constexpr int ALPHA = 3;

VOPS_DEVICE_INLINE float sample_or_fill(const VopsTensorArgs &args, int component, int x, int y)
{
    const VopsTensorInput *input = &args.inputs[component];
    return vops_tensor_is_inside(input, x, y) ? vops_tensor_load(input, x, y)
                                              : args.colours.fill[component];
}

VOPS_DEVICE_INLINE float *columns_of(const VopsTensorArgs &args, int component, int y)
{
    return args.columns + (size_t(component) * args.to.height + y) * args.x[0].count;
}

VOPS_DEVICE_INLINE void filter_down(const VopsTensorArgs &args)
{
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    const int component = blockIdx.z;
    if (x >= args.x[component].count || y >= args.y[component].out)
        return;
    const VopsTensorAxisArgs &axis = args.y[component];
    const VopsResizeWindow window = axis.windows[y];
    const int column = args.x[component].first + x, top = axis.first + window.start;
    float sum = 0;
    for (int k = 0; k < window.count; k++) {
        float sample = sample_or_fill(args, component, column, top + k);
        if (args.premultiplies && component != ALPHA)
            sample *= sample_or_fill(args, ALPHA, column, top + k);
        sum = fmaf(axis.weights[size_t(y) * axis.taps + k], sample, sum);
    }
    columns_of(args, component, y)[x] = sum;
}

VOPS_DEVICE_INLINE float filter_across(const VopsTensorArgs &args, int component, int x, int y)
{
    const VopsTensorAxisArgs &axis = args.x[component];
    const VopsResizeWindow window = axis.windows[x];
    const float *columns = columns_of(args, component, y) + window.start;
    float sum = 0;
    for (int k = 0; k < window.count; k++)
        sum = fmaf(axis.weights[size_t(x) * axis.taps + k], columns[k], sum);
    return sum;
}

VOPS_DEVICE_INLINE float convert(const VopsTensorFloatColours &colours, const float (&pixel)[3],
                                 int channel)
{
    float value = colours.offsets[channel];
#pragma unroll
    for (int k = 0; k < 3; k++)
        if (colours.matrix[channel][k] != 0)
            value = fmaf(colours.matrix[channel][k], pixel[k], value);
    return colours.clamps ? fminf(fmaxf(value, colours.lows[channel]), colours.highs[channel])
                          : value;
}

VOPS_DEVICE_INLINE void write_tensor(const VopsTensorArgs &args)
{
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= args.width || y >= args.height)
        return;
    const int inner_x = x - args.to.x, inner_y = y - args.to.y;
    const bool is_inside =
        inner_x >= 0 && inner_x < args.to.width && inner_y >= 0 && inner_y < args.to.height;
    float scale = 1;
    if (is_inside && args.premultiplies) {
        const float alpha = fminf(filter_across(args, ALPHA, inner_x, inner_y), args.colours.top);
        scale = alpha < 0.5F ? 0 : 1 / alpha;
    }
    float pixel[3] = {};
#pragma unroll
    for (int k = 0; k < 3; k++)
        if (is_inside && k < args.components)
            pixel[k] = scale * filter_across(args, k, inner_x, inner_y);
    for (int channel = 0; channel < args.channels; channel++)
        vops_tensor_store(&args.output, x, y, channel,
                          is_inside ? convert(args.colours, pixel, channel)
                                    : args.colours.fill_channels[channel]);
}

VOPS_KERNEL(tensor_down, VOPS_TENSOR_THREADS, VopsTensorArgs, filter_down)
VOPS_KERNEL(tensor_across, VOPS_TENSOR_THREADS, VopsTensorArgs, write_tensor)
