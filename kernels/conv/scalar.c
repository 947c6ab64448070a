/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The inner loops in plain C: the definition of what the SIMD ones do. */
#include "conv/dsp.h"

static void load(const ConvCopy *copy)
{
    for (int y = 0; y < copy->rows; y++) {
        float *to = conv_row(copy->to, y);
        for (int x = 0; x < copy->count; x++)
            to[x] = (float)vops_load_sample(conv_row(copy->from, y), copy->type, x);
    }
}

static void store(const ConvCopy *copy)
{
    for (int y = 0; y < copy->rows; y++) {
        const float *from = conv_row(copy->from, y);
        for (int x = 0; x < copy->count; x++)
            vops_store_sample(conv_row(copy->to, y), copy->type, x, from[x] + copy->offset,
                              copy->top);
    }
}

static void split(float *planes, ptrdiff_t plane_pitch, const float *pixels, int channels,
                  int count)
{
    for (int c = 0; c < channels; c++)
        for (int x = 0; x < count; x++)
            planes[c * plane_pitch + x] = pixels[x * channels + c];
}

static void merge(float *pixels, const float *planes, ptrdiff_t plane_pitch, int channels,
                  int count)
{
    for (int c = 0; c < channels; c++)
        for (int x = 0; x < count; x++)
            pixels[x * channels + c] = planes[c * plane_pitch + x];
}

static double window_sum(const ConvSlide *slide, int x, int y)
{
    const ConvWeight *weight = slide->taps.weights;
    double sum = slide->offset;
    for (int i = 0; i < slide->taps.width; i++)
        for (int j = 0; j < slide->taps.height; j++, weight++) {
            const float *from = conv_row(slide->from, y + j);
            sum += (double)weight->real * from[x + i * slide->step];
        }
    return sum;
}

static void slide_floats(const ConvSlide *slide)
{
    for (int y = 0; y < slide->rows; y++) {
        float *to = conv_row(slide->to, y);
        for (int x = 0; x < slide->count; x++) {
            const float start = slide->output == CONV_ADD_FLOATS ? to[x] : 0;
            to[x] = (float)(start + window_sum(slide, x, y));
        }
    }
}

static void init(ConvDsp *dsp)
{
    *dsp = (ConvDsp){
        .costs = {.byte = 0.5, .shuffle = 1, .tap = 1, .fft_level = 0.2},
        .load = load,
        .store = store,
        .split = split,
        .merge = merge,
        .slide = slide_floats,
        .fft_lanes = 4,
        .transform = vops_conv_transform_portable,
    };
}

const VopsConvEngine vops_conv_scalar = {{"conv/scalar", 0}, init};
