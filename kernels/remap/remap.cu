/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Remapping on the GPU. Each thread finds its pixel's taps once, and then goes through the
 * channels. Neighbouring threads read neighbouring taps, which the cache serves. */
#include "cuda/kernel.cuh"

#include "remap/remap_cuda.h"

/* The taps along one axis. An index of -1 stands for the fill. */
template <int TAPS> struct Axis {
    int indices[TAPS];
    float weights[VOPS_WARP_MOST_TAPS];
};

template <int TAPS>
VOPS_DEVICE_INLINE Axis<TAPS> find_taps(int64_t position, VopsBorder border, int length)
{
    Axis<TAPS> axis = {};
#pragma unroll
    for (int i = 0; i < TAPS; i++)
        axis.indices[i] = vops_border_index(border, vops_warp_first_tap(position) + i, length);
    if (TAPS > 1)
        vops_warp_weights(position, TAPS, axis.weights);
    return axis;
}

template <typename Sample>
VOPS_DEVICE_INLINE Sample read_tap(const VopsPlane &src, const Sample *fill, int column, int row,
                                   int channel)
{
    if (column < 0 || row < 0)
        return fill[channel];
    const Sample *samples = reinterpret_cast<const Sample *>(vops_plane_row(&src, row));
    return samples[column * src.channels + channel];
}

template <typename Sample, int TAPS>
VOPS_DEVICE_INLINE Sample sample(const VopsPlane &src, const Sample *fill, const Axis<TAPS> &across,
                                 const Axis<TAPS> &down, int channel, int top)
{
    if (TAPS == 1)
        return read_tap(src, fill, across.indices[0], down.indices[0], channel);
    float sum = 0;
#pragma unroll
    for (int j = 0; j < TAPS; j++) {
        float line = 0;
#pragma unroll
        for (int i = 0; i < TAPS; i++)
            line = fmaf((float)read_tap(src, fill, across.indices[i], down.indices[j], channel),
                        across.weights[i], line);
        sum = fmaf(line, down.weights[j], sum);
    }
    return (Sample)(sizeof(Sample) == sizeof(float) ? sum : fminf(fmaxf(sum + 0.5f, 0), top));
}

template <typename Sample, int TAPS> VOPS_DEVICE_INLINE void remap(const VopsRemapArgs &args)
{
    const VopsShape &shape = args.dst.shape;
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= shape.width || y >= shape.height)
        return;
    const int per_item = vops_planes_per_item(&shape);
    for (int plane = blockIdx.z; plane < vops_plane_count(&shape); plane += gridDim.z) {
        const VopsPlane map = vops_image_plane(&args.map, plane / per_item % args.map.shape.batch);
        const VopsPlane src = vops_image_plane(&args.src, plane);
        const VopsPlane dst = vops_image_plane(&args.dst, plane);
        const VopsWarpPosition position =
            vops_remap_position(reinterpret_cast<const float *>(vops_plane_row(&map, y)), x, TAPS);
        const Axis<TAPS> across = find_taps<TAPS>(position.x, args.border, src.width);
        const Axis<TAPS> down = find_taps<TAPS>(position.y, args.border, src.height);
        const Sample *fill = reinterpret_cast<const Sample *>(args.fill) + plane % per_item;
        Sample *out = reinterpret_cast<Sample *>(vops_plane_row(&dst, y)) + x * dst.channels;
        for (int channel = 0; channel < dst.channels; channel++)
            out[channel] = sample(src, fill, across, down, channel, vops_shape_top(&shape));
    }
}

VOPS_KERNEL(remap_1_u8, VOPS_REMAP_THREADS, VopsRemapArgs, remap<uint8_t, 1>)
VOPS_KERNEL(remap_2_u8, VOPS_REMAP_THREADS, VopsRemapArgs, remap<uint8_t, 2>)
VOPS_KERNEL(remap_4_u8, VOPS_REMAP_THREADS, VopsRemapArgs, remap<uint8_t, 4>)
VOPS_KERNEL(remap_1_u16, VOPS_REMAP_THREADS, VopsRemapArgs, remap<uint16_t, 1>)
VOPS_KERNEL(remap_2_u16, VOPS_REMAP_THREADS, VopsRemapArgs, remap<uint16_t, 2>)
VOPS_KERNEL(remap_4_u16, VOPS_REMAP_THREADS, VopsRemapArgs, remap<uint16_t, 4>)
VOPS_KERNEL(remap_1_f32, VOPS_REMAP_THREADS, VopsRemapArgs, remap<float, 1>)
VOPS_KERNEL(remap_2_f32, VOPS_REMAP_THREADS, VopsRemapArgs, remap<float, 2>)
VOPS_KERNEL(remap_4_f32, VOPS_REMAP_THREADS, VopsRemapArgs, remap<float, 4>)
