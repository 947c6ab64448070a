/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The samples that one row or column of a tensor reads, and their weights, as resize/axis.c defines
 * them. Positions are found in float64, once for each row and column of a tile. Weights are found
 * in float32, from their distances within the window. */
#pragma once

#include "cuda/kernel.cuh"

#include "tensor/span.h"
#include "tensor/tensor_cuda.h"

/* The weights of a longer window are not stored, but computed whenever they are needed. */
constexpr int STORED_TAPS = 36;

/* Across a row, stored weights are read in groups, which are padded with zeros. */
constexpr int GROUP = 4;

/* Its size is an odd multiple of 16 bytes, so that neighbours lie in different banks. */
struct alignas(16) Window {
    float weights[STORED_TAPS];
    int start, count;   /* in the plane, which the window may leave */
    float offset, step; /* tap k is offset + k * step from the filter's centre */
    float gain;         /* makes the weights add up to 1 */
    bool is_direct;     /* it lies inside the plane, and its weights are stored */
};
static_assert(sizeof(Window) % 32 == 16);

VOPS_DEVICE_INLINE float cubic(float x, float a)
{
    if (x < 1)
        return fmaf(fmaf(a + 2, x, -(a + 3)) * x, x, 1);
    return x < 2 ? fmaf(fmaf(x - 5, x, 8), x, -4) * a : 0;
}

/* sin(pi x) / (pi x) for x of 0 or more. The series is for the distance to a whole number. */
VOPS_DEVICE_INLINE float sinc(float x)
{
    const int whole = int(x + 0.5F);
    const float rest = x - float(whole), square = 9.8696044F * rest * rest;
    float series = 1;
#pragma unroll
    for (int n = 10; n > 0; n -= 2)
        series = fmaf(series * square, -1.0F / float(n * (n + 1)), 1);
    return whole == 0 ? series : (whole % 2 ? -series : series) * rest / x;
}

VOPS_DEVICE_INLINE float filter_at(const VopsTensorArgs &args, float distance)
{
    const float x = fabsf(distance);
    if (args.method == VOPS_RESIZE_BILINEAR)
        return fmaxf(1 - x, 0);
    if (args.method == VOPS_RESIZE_BICUBIC)
        return cubic(x, args.antialiases ? -0.5F : -0.75F);
    if (args.method == VOPS_RESIZE_LANCZOS)
        return x < 3 ? sinc(x) * sinc(x * (1.0F / 3)) : 0;
    return 1;
}

VOPS_DEVICE_INLINE float weight_of(const VopsTensorArgs &args, const Window &window, int k)
{
    if (window.count <= STORED_TAPS)
        return window.weights[k];
    return window.gain * filter_at(args, fmaf(float(k), window.step, window.offset));
}

VOPS_DEVICE_INLINE int filter_radius(VopsResizeMethod method)
{
    return method == VOPS_RESIZE_LANCZOS ? 3 : method == VOPS_RESIZE_BICUBIC ? 2 : 1;
}

/* Takes the part of [begin, end) inside the crop, or failing that the nearest sample. */
VOPS_DEVICE_INLINE void set_range(Window &window, const VopsTensorSpan &span, int begin, int end)
{
    const int start = vops_clamp(begin, 0, span.count - 1);
    window.start = span.first + start;
    window.count = vops_clamp(end, start + 1, span.count) - start;
}

VOPS_DEVICE_INLINE void weigh_one(Window &window, int sample)
{
    window.start = sample;
    window.count = 1;
    window.weights[0] = 1;
}

/* The filter keeps its width, and the crop's end samples are repeated. */
VOPS_DEVICE_INLINE void weigh_plainly(const VopsTensorArgs &args, Window &window,
                                      const VopsTensorSpan &span, double centre)
{
    const int radius = filter_radius(args.method);
    const int first = int(centre + 0.5) - radius;
    const float offset = float(first + 0.5 - centre);
    set_range(window, span, first, first + 2 * radius);
    *reinterpret_cast<float4 *>(window.weights) = make_float4(0, 0, 0, 0);
#pragma unroll 1
    for (int k = 0; k < 2 * radius; k++)
        window.weights[span.first + vops_clamp(first + k, 0, span.count - 1) - window.start] +=
            filter_at(args, offset + float(k));
}

/* The sum is compensated, because a window may have thousands of equal weights. */
VOPS_DEVICE_INLINE void normalise(const VopsTensorArgs &args, Window &window)
{
    const int count = window.count;
    float sum = 0, lost = 0;
#pragma unroll 1
    for (int k = 0; k < count; k++) {
        const float weight = filter_at(args, fmaf(float(k), window.step, window.offset));
        const float added = weight + lost, total = sum + added;
        lost = added - (total - sum);
        sum = total;
        window.weights[vops_min(k, STORED_TAPS - 1)] = weight;
    }
    window.gain = 1 / sum;
#pragma unroll 1
    for (int k = 0; k < vops_min(count, STORED_TAPS); k++)
        window.weights[k] *= window.gain;
}

/* For output i of the span. */
VOPS_DEVICE_INLINE void weigh(const VopsTensorArgs &args, Window &window,
                              const VopsTensorSpan &span, int i)
{
    constexpr double ROUND_OFF = 1e-10;
    const double origin = span.grid.origin, step = span.grid.step;
    if (args.method >= VOPS_RESIZE_NEAREST_EXACT) {
        const unsigned half = args.method == VOPS_RESIZE_NEAREST_EXACT;
        const int pixel = (2 * i + half) * unsigned(span.length) / (2 * unsigned(span.out));
        return weigh_one(window, vops_tensor_sample_covering(span.start + pixel, span.subsampling));
    }
    if (origin == 0 && step == 1 && span.count == span.out)
        return weigh_one(window, span.first + i);
    const double centre = fmin(fmax(origin + (i + 0.5) * step, 0.0), double(span.count));
    if (args.method == VOPS_RESIZE_AREA) {
        set_range(window, span, __double2int_rd(origin + i * step + ROUND_OFF),
                  __double2int_ru(origin + (i + 1) * step - ROUND_OFF));
        window.offset = window.step = 0;
    } else if (args.antialiases) {
        const double width = fmax(step, 1.0), radius = filter_radius(args.method) * width;
        set_range(window, span, int(centre - radius + 0.5), int(centre + radius + 0.5));
        window.step = 1 / float(width);
        window.offset = float(window.start - span.first + 0.5 - centre) * window.step;
    } else {
        return weigh_plainly(args, window, span, centre);
    }
    normalise(args, window);
}

/* Pads a window with zeros to a multiple of taps. At the plane's end the zeros go in front. */
VOPS_DEVICE_INLINE void make_direct(Window &window, int multiple, int plane_length)
{
    const int count = window.count, padded = (count + multiple - 1) & -multiple;
    window.is_direct = padded <= vops_min(STORED_TAPS, plane_length) && window.start >= 0 &&
                       window.start + count <= plane_length;
    if (!window.is_direct || padded == count)
        return;
    const int shift = vops_max(window.start + padded - plane_length, 0);
#pragma unroll 1
    for (int k = padded - 1; k >= (shift ? 0 : count); k--)
        window.weights[k] = k >= shift && k - shift < count ? window.weights[k - shift] : 0;
    window.start -= shift;
    window.count = padded;
}
