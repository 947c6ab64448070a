/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Small arithmetic that the operations share, on the host and in CUDA kernels. */
#pragma once

#include <visionops/image.h>

/* Always inlined, so that a constant argument (a sample type, a channel count) specialises it. */
#ifdef __CUDACC__
#define VOPS_INLINE static __host__ __device__ __forceinline__
#else
#define VOPS_INLINE static inline __attribute__((always_inline))
#endif

VOPS_INLINE int vops_min(int a, int b)
{
    return a < b ? a : b;
}

VOPS_INLINE int vops_max(int a, int b)
{
    return a > b ? a : b;
}

VOPS_INLINE int vops_clamp(int value, int low, int high)
{
    return vops_min(vops_max(value, low), high);
}

VOPS_INLINE int vops_div_up(int value, int divisor)
{
    return (value + divisor - 1) / divisor;
}

VOPS_INLINE size_t vops_round_up(size_t value, size_t multiple)
{
    return (value + multiple - 1) / multiple * multiple;
}

/* The remainder from 0 to period - 1, also for a negative value. */
VOPS_INLINE int vops_modulo(int value, int period)
{
    const int rest = value % period;
    return rest < 0 ? rest + period : rest;
}

/* The sample that stands at any index of a row of the given length; -1 = the constant. */
VOPS_INLINE int vops_border_index(VopsBorder border, int index, int length)
{
    if (index >= 0 && index < length)
        return index;
    switch (border) {
    case VOPS_BORDER_REPLICATE:
        return index < 0 ? 0 : length - 1;
    case VOPS_BORDER_REFLECT:
        index = vops_modulo(index, 2 * length);
        return index < length ? index : 2 * length - 1 - index;
    case VOPS_BORDER_REFLECT101:
        index = vops_modulo(index, vops_max(2 * length - 2, 1));
        return index < length ? index : 2 * length - 2 - index;
    case VOPS_BORDER_WRAP:
        return vops_modulo(index, length);
    default:
        return -1;
    }
}

/* vops_sample_size, for where the type is a constant. */
VOPS_INLINE int vops_type_size(VopsSampleType type)
{
    return type == VOPS_U8 ? 1 : type == VOPS_U16 ? 2 : 4;
}

VOPS_INLINE double vops_load_sample(const void *row, VopsSampleType type, ptrdiff_t index)
{
    if (type == VOPS_U8)
        return ((const uint8_t *)row)[index];
    if (type == VOPS_U16)
        return ((const uint16_t *)row)[index];
    return ((const float *)row)[index];
}

/* Rounds half up into 0..top. NaN gives 0. */
VOPS_INLINE int vops_saturate(double value, int top)
{
    const double raised = value + 0.5;
    return raised >= top ? top : raised > 0 ? (int)raised : 0;
}

/* top is the largest value of an integer type; floats are stored as they are. */
VOPS_INLINE void vops_store_sample(void *row, VopsSampleType type, ptrdiff_t index, double value,
                                   int top)
{
    if (type == VOPS_U8)
        ((uint8_t *)row)[index] = (uint8_t)vops_saturate(value, top);
    else if (type == VOPS_U16)
        ((uint16_t *)row)[index] = (uint16_t)vops_saturate(value, top);
    else
        ((float *)row)[index] = (float)value;
}
