/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How the convolution kernels reach the images. Samples are read and written a column at a time:
 * the border rule along the rows and the choice of type are then made once for many of them. */
#pragma once

#include "cuda/kernel.cuh"

#include "conv/conv_cuda.h"

/* The channels that a block works on, from the first of them on. */
struct Plane {
    const uint8_t *src;
    uint8_t *dst;
    int channel; /* in the source */
};

/* Sample x of every row. A null one lies in the constant border. */
struct Column {
    const uint8_t *top;
};

VOPS_DEVICE_INLINE int sample_bytes(const VopsImage &image)
{
    return 1 << image.shape.type;
}

VOPS_DEVICE_INLINE uint8_t *channel_start(const VopsImage &image, int item, int channel)
{
    const ptrdiff_t step =
        image.shape.layout == VOPS_PLANAR ? image.channel_stride : sample_bytes(image);
    return static_cast<uint8_t *>(image.data) + item * image.item_stride + channel * step;
}

VOPS_DEVICE_INLINE Plane find_plane(const ConvCudaImages &images, int index)
{
    const int per_item = images.dst.shape.channels / images.step;
    const int item = index / per_item, output = index % per_item;
    const int channel = images.sources ? images.sources[output] : output;
    return {channel_start(images.src, item, channel), channel_start(images.dst, item, output),
            channel};
}

VOPS_DEVICE_INLINE int sample_offset(const VopsImage &image, int x, int channel)
{
    return (x * vops_plane_channels(&image.shape) + channel) * sample_bytes(image);
}

/* x may lie outside the source. channel counts from the plane's first. */
VOPS_DEVICE_INLINE Column find_column(const ConvCudaImages &images, const Plane &plane, int x,
                                      int channel)
{
    const int inside = vops_border_index(images.border, x, images.src.shape.width);
    return {inside < 0 ? nullptr : plane.src + sample_offset(images.src, inside, channel)};
}

/* Calls visit with a sample of the type. */
template <typename Visit> VOPS_DEVICE_INLINE void with_type(VopsSampleType type, Visit visit)
{
    if (type == VOPS_U8)
        visit(uint8_t());
    else if (type == VOPS_U16)
        visit(uint16_t());
    else
        visit(float());
}

/* y may lie outside the source. */
template <typename T>
VOPS_DEVICE_INLINE float read_sample(const ConvCudaImages &images, Column column, int y)
{
    const int inside = vops_border_index(images.border, y, images.src.shape.height);
    if (!column.top || inside < 0)
        return images.neutral;
    return __ldg(reinterpret_cast<const T *>(column.top + inside * images.src.row_stride));
}

/* Calls take(i, sample) for the rows top + i, where i goes from first to below end in steps. */
template <typename Take>
VOPS_DEVICE_INLINE void read_column(const ConvCudaImages &images, Column column, int top, int first,
                                    int end, int step, Take take)
{
    with_type(images.src.shape.type, [&](auto sample) {
        using T = decltype(sample);
        if (!column.top || top < 0 || top + end > images.src.shape.height) {
#pragma unroll 1
            for (int i = first; i < end; i += step)
                take(i, read_sample<T>(images, column, top + i));
            return;
        }
        /* Several loads are in flight before the first is used. */
        constexpr int BATCH = 8;
        const ptrdiff_t stride = images.src.row_stride;
#pragma unroll 1
        for (int i = first; i < end; i += BATCH * step) {
            T batch[BATCH] = {};
            const uint8_t *from = column.top + (top + i) * stride;
#pragma unroll
            for (int k = 0; k < BATCH; k++)
                if (i + k * step < end)
                    batch[k] = __ldg(reinterpret_cast<const T *>(from + k * step * stride));
#pragma unroll
            for (int k = 0; k < BATCH; k++)
                if (i + k * step < end)
                    take(i + k * step, float(batch[k]));
        }
    });
}

/* What output (x, y) gets in a plane's alpha channel. */
VOPS_DEVICE_INLINE float read_alpha(const ConvCudaImages &images, const Plane &plane, int x, int y)
{
    const VopsImage &src = images.src;
    const int column = vops_clamp(x + images.anchor_x, 0, src.shape.width - 1);
    const uint8_t *from = plane.src + sample_offset(src, column, images.alpha - plane.channel) +
                          vops_clamp(y + images.anchor_y, 0, src.shape.height - 1) * src.row_stride;
    float alpha;
    with_type(src.shape.type, [&](auto sample) {
        alpha = __ldg(reinterpret_cast<const decltype(sample) *>(from));
    });
    return alpha;
}

/* Calls fill(write), where write(y, value) rounds and stores one output of column x. */
template <typename Fill>
VOPS_DEVICE_INLINE void write_column(const ConvCudaImages &images, const Plane &plane, int x,
                                     int channel, Fill fill)
{
    uint8_t *column = plane.dst + sample_offset(images.dst, x, channel);
    const unsigned top = vops_shape_top(&images.dst.shape);
    with_type(images.dst.shape.type, [&](auto sample) {
        using T = decltype(sample);
        fill([&](int y, float value) {
            T *to = reinterpret_cast<T *>(column + y * images.dst.row_stride);
            if constexpr (sizeof(T) == sizeof(float))
                *to = value;
            else
                *to = T(min(__float2uint_rz(value + 0.5F), top));
        });
    });
}
