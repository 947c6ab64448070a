/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "tensor/colour.h"

#include <math.h>
#include <string.h>

#include "core/image.h"

/* A component is (sample - zero) / scale. Luma and colours then run from 0 to 1, and chroma from
 * -0.5 to 0.5. */
typedef struct Range {
    double zero, scale;
} Range;

static Range range_of(const VopsTensorParams *params, int component, double top)
{
    if (params->colour != VOPS_TENSOR_YUV)
        return (Range){0, top};
    const double level = (top + 1) / 256;
    if (component > 0)
        return (Range){128 * level, params->yuv.full_range ? top : 224 * level};
    return params->yuv.full_range ? (Range){0, top} : (Range){16 * level, 219 * level};
}

/* The weights of the components in one of R, G and B, or in luma for a tensor of one channel. */
static void find_weights(const VopsTensorParams *params, int colour, double weights[3])
{
    const double kr = params->yuv.kr, kb = params->yuv.kb, kg = 1 - kr - kb;
    const double from_yuv[3][3] = {
        {1, 0, 2 * (1 - kr)},
        {1, -2 * (1 - kb) * kb / kg, -2 * (1 - kr) * kr / kg},
        {1, 2 * (1 - kb), 0},
    };
    static const double luma_of_rgb[3] = {0.299, 0.587, 0.114};
    const bool is_yuv = params->colour == VOPS_TENSOR_YUV, is_luma = params->channels == 1;
    for (int k = 0; k < 3; k++) {
        if (params->colour == VOPS_TENSOR_GREY || (is_yuv && is_luma))
            weights[k] = k == 0;
        else if (is_yuv)
            weights[k] = from_yuv[colour][k];
        else
            weights[k] = is_luma ? luma_of_rgb[k] : k == colour;
    }
}

/* The fill is not rounded to samples, so it comes back as the very colour that was asked for. */
static void find_fill(VopsTensorColours *colours, const VopsTensorParams *params)
{
    double fill[3];
    memcpy(fill, params->fill, sizeof fill);
    if (params->colour == VOPS_TENSOR_YUV) {
        const double red = fill[0], green = fill[1], blue = fill[2];
        const double kr = params->yuv.kr, kb = params->yuv.kb;
        fill[0] = green + kr * (red - green) + kb * (blue - green);
        fill[1] = (blue - fill[0]) / (2 * (1 - kb));
        fill[2] = (red - fill[0]) / (2 * (1 - kr));
    }
    for (int k = 0; k < 3; k++) {
        const Range range = range_of(params, k, colours->top);
        colours->fill[k] = range.zero + range.scale * fill[k];
    }
    colours->fill[3] = colours->top * (1 - params->fill_transparency);
}

static void plan_channel(VopsTensorColours *colours, const VopsTensorParams *params, int channel)
{
    const int colour = params->channels == 1 ? 0 : params->bgr ? 2 - channel : channel;
    double weights[3];
    find_weights(params, colour, weights);
    int used = 0;
    for (int k = 0; k < 3; k++) {
        if (weights[k] == 0)
            continue;
        const Range range = range_of(params, k, colours->top);
        colours->matrix[channel][k] = weights[k] / range.scale;
        colours->offsets[channel] -= weights[k] * range.zero / range.scale;
        colours->sources[channel] = k;
        used++;
    }
    colours->mixes |= used > 1;
    colours->gains[channel] = params->type == VOPS_TENSOR_UINT8 ? 255 : 1 / params->std[colour];
    colours->biases[channel] = -params->mean[colour] / params->std[colour];
}

VopsTensorColours vops_tensor_colours(const VopsTensorParams *params)
{
    const int top = vops_shape_top(&params->planes[params->components[0].plane]);
    VopsTensorColours colours = {.clamps = top > 0, .top = vops_max(top, 1)};
    for (int channel = 0; channel < 3; channel++)
        plan_channel(&colours, params, channel);
    find_fill(&colours, params);
    return colours;
}

double vops_tensor_channel(const VopsTensorColours *colours, const double components[3],
                           int channel)
{
    double value = colours->offsets[channel];
    for (int k = 0; k < 3; k++)
        if (colours->matrix[channel][k] != 0)
            value += colours->matrix[channel][k] * components[k];
    if (colours->clamps)
        value = fmin(fmax(value, 0), 1);
    return colours->gains[channel] * value + colours->biases[channel];
}

VopsTensorFloatColours vops_tensor_float_colours(const VopsTensorColours *colours)
{
    VopsTensorFloatColours floats = {
        .mixes = colours->mixes, .clamps = colours->clamps, .top = (float)colours->top};
    for (int channel = 0; channel < 3; channel++) {
        const double gain = colours->gains[channel], bias = colours->biases[channel];
        for (int k = 0; k < 3; k++)
            floats.matrix[channel][k] = (float)(gain * colours->matrix[channel][k]);
        floats.offsets[channel] = (float)(gain * colours->offsets[channel] + bias);
        floats.lows[channel] = colours->clamps ? (float)bias : -INFINITY;
        floats.highs[channel] = colours->clamps ? (float)(gain + bias) : INFINITY;
        floats.sources[channel] = colours->sources[channel];
        floats.fill_channels[channel] = (float)vops_tensor_channel(colours, colours->fill, channel);
    }
    for (int k = 0; k < 4; k++)
        floats.fill[k] = (float)colours->fill[k];
    return floats;
}
