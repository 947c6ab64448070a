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
    const int per_item = images.planes_per_item;
    const int item = per_item == 1 ? index : index / per_item, output = index - item * per_item;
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

/* Calls take(i, value) for the rows top + i, where i goes from first to below end in steps.
 * load(address) reads a value, and the constant border has the value neutral. */
template <int BATCH, typename Value, typename Load, typename Take>
VOPS_DEVICE_INLINE void read_rows(const ConvCudaImages &images, Column column, int top, int first,
                                  int end, int step, Value neutral, Load load, Take take)
{
    const int height = images.src.shape.height;
    const int batches_end = column.top ? min(end, height - top) - (BATCH - 1) * step : 0;
    const ptrdiff_t stride = images.src.row_stride, jump = step * stride;
    const auto read_one = [&](int i) {
        const int row = vops_border_index(images.border, top + i, height);
        take(i, column.top && row >= 0 ? load(column.top + row * stride) : neutral);
    };
#pragma unroll 1
    for (int i = first; i < end; i += step) {
        /* Inside the source, several loads are in flight before the first is used. */
        if (top + i >= 0 && i < batches_end) {
            const uint8_t *from = column.top + (top + i) * stride;
#pragma unroll 1
            do {
                Value batch[BATCH];
#pragma unroll
                for (int k = 0; k < BATCH; k++, from += jump)
                    batch[k] = load(from);
#pragma unroll
                for (int k = 0; k < BATCH; k++, i += step)
                    take(i, batch[k]);
            } while (i < batches_end);
        }
        if (i < end)
            read_one(i);
    }
}

/* The same for single samples, as floats. */
template <typename Take>
VOPS_DEVICE_INLINE void read_column(const ConvCudaImages &images, Column column, int top, int first,
                                    int end, int step, Take take)
{
    with_type(images.src.shape.type, [&](auto sample) {
        const auto load = [](const uint8_t *from) {
            return float(__ldg(reinterpret_cast<const decltype(sample) *>(from)));
        };
        read_rows<8>(images, column, top, first, end, step, images.neutral, load, take);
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

/* Calls fill(write). Each write(value) adds the offset, and stores the next output of a column,
 * which starts at the given sample of row y and goes down in steps. */
template <typename Fill>
VOPS_DEVICE_INLINE void write_column(const ConvCudaImages &images, const Plane &plane, int sample,
                                     int y, int step, float offset, Fill fill)
{
    const ptrdiff_t stride = images.dst.row_stride;
    const unsigned top = vops_shape_top(&images.dst.shape);
    with_type(images.dst.shape.type, [&](auto type) {
        using T = decltype(type);
        uint8_t *next = plane.dst + y * stride + sample * sizeof(T);
        fill([&](float value) {
            if constexpr (sizeof(T) == sizeof(float))
                *reinterpret_cast<T *>(next) = value + offset;
            else
                *reinterpret_cast<T *>(next) =
                    T(min(__float2uint_rz(value + (offset + 0.5F)), top));
            next += step * stride;
        });
    });
}
