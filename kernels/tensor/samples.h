/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reading a picture's samples and writing a tensor's, on the host and in CUDA kernels. */
#pragma once

#include <string.h>
#include <visionops/tensor.h>

#include "core/image.h"

/* One component of the picture. */
typedef struct VopsTensorInput {
    const uint8_t *data; /* the start of its plane */
    ptrdiff_t stride;
    int width, height;
    int channels, channel; /* how many are interleaved, and which of them this is */
    VopsSampleType type;
    int shift; /* the unused low bits of each sample */
} VopsTensorInput;

/* One item of the output, or a part of it. The steps are in bytes. */
typedef struct VopsTensorOutput {
    uint8_t *data;
    ptrdiff_t row_step, pixel_step, channel_step;
    VopsTensorType type;
} VopsTensorOutput;

/* x and y count on the component's own grid. */
VOPS_INLINE bool vops_tensor_is_inside(const VopsTensorInput *input, int x, int y)
{
    return x >= 0 && x < input->width && y >= 0 && y < input->height;
}

VOPS_INLINE float vops_tensor_load(const VopsTensorInput *input, int x, int y)
{
    const uint8_t *row = input->data + y * input->stride;
    const int index = x * input->channels + input->channel;
    if (input->type == VOPS_F32)
        return ((const float *)row)[index];
    return (float)(input->type == VOPS_U8 ? row[index]
                                          : ((const uint16_t *)row)[index] >> input->shift);
}

/* The bits of the nearest float16. A tie goes to the even one. */
VOPS_INLINE uint16_t vops_half_bits(float value)
{
    uint32_t bits;
    memcpy(&bits, &value, sizeof bits);
    const uint32_t sign = bits >> 16 & 0x8000, size = bits & 0x7fffffff;
    const int exponent = (int)(size >> 23) - 127;
    if (exponent > 15)
        return (uint16_t)(sign | (size > 0x7f800000 ? 0x7e00 : 0x7c00));
    if (exponent < -25)
        return (uint16_t)sign;
    /* Below 2^-14 the exponent stays, and the fraction loses bits instead. */
    const int kept_exponent = vops_max(exponent, -14), dropped = 13 + kept_exponent - exponent;
    const uint32_t fraction = (size & 0x7fffff) | 0x800000;
    const uint32_t bias = (1U << (dropped - 1)) - 1 + (fraction >> dropped & 1);
    return (uint16_t)(sign |
                      (((uint32_t)(kept_exponent + 14) << 10) + ((fraction + bias) >> dropped)));
}

VOPS_INLINE uint8_t *vops_tensor_address(const VopsTensorOutput *output, int x, int y, int channel)
{
    return output->data + y * output->row_step + x * output->pixel_step +
           channel * output->channel_step;
}

/* For uint8 the value lies in 0..255. */
VOPS_INLINE void vops_tensor_store(const VopsTensorOutput *output, int x, int y, int channel,
                                   float value)
{
    uint8_t *address = vops_tensor_address(output, x, y, channel);
    if (output->type == VOPS_TENSOR_FLOAT32)
        *(float *)address = value;
    else if (output->type == VOPS_TENSOR_FLOAT16)
        *(uint16_t *)address = vops_half_bits(value);
    else
        *address = (uint8_t)(value + 0.5F);
}

/* An item of a resolved image. */
VOPS_INLINE VopsTensorOutput vops_tensor_output(const VopsImage *image, int item,
                                                VopsTensorType type)
{
    const ptrdiff_t size = vops_type_size(image->shape.type);
    const VopsTensorOutput output = {
        (uint8_t *)image->data + item * image->item_stride,
        image->row_stride,
        size * vops_plane_channels(&image->shape),
        image->shape.layout == VOPS_PLANAR ? image->channel_stride : size,
        type,
    };
    return output;
}
