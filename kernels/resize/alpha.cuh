/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How the resize kernels weigh colours by alpha. Number is float, or int for Pillow's arithmetic.
 */
#pragma once

#include "cuda/kernel.cuh"

#include <type_traits>

#include "resize/alpha.h"
#include "resize/resize_cuda.h"

template <typename Number> constexpr bool IS_PILLOW = std::is_same_v<Number, int>;

template <typename Number>
VOPS_DEVICE_INLINE void premultiply(const VopsResizeArgs &args, Number *pixel)
{
    const Number alpha = args.alpha == 0 ? pixel[0] : pixel[3];
#pragma unroll
    for (int c = 0; c < 4; c++) {
        Number product;
        if constexpr (IS_PILLOW<Number>)
            product = vops_pillow_premultiply(pixel[c], alpha);
        else
            product = pixel[c] * (alpha * (1.0F / vops_max(args.top, 1)));
        pixel[c] = c == args.alpha ? alpha : product;
    }
}

/* top is 0 for floats, which have no range. */
VOPS_DEVICE_INLINE float clip(float value, int top)
{
    return top ? fminf(fmaxf(value, 0), top) : value;
}

VOPS_DEVICE_INLINE int unpremultiply(int value, int alpha, int)
{
    return vops_pillow_unpremultiply(value, alpha);
}

VOPS_DEVICE_INLINE float unpremultiply(float value, float alpha, int top)
{
    const bool clear = top ? alpha < 0.5F : alpha <= 0;
    return clear ? 0 : value * vops_max(top, 1) / clip(alpha, top);
}
