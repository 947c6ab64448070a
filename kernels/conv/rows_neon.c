/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Rows of samples into and out of scratch, with NEON. */
#include "conv/channels.h"
#include "conv/dsp.h"
#include "core/neon.h"

static void load(const ConvCopy *copy)
{
    for (int y = 0; y < copy->rows; y++)
        vops_load_row(conv_row(copy->to, y), conv_row(copy->from, y), copy->type, copy->count);
}

static void store(const ConvCopy *copy)
{
    for (int y = 0; y < copy->rows; y++)
        vops_store_row(conv_row(copy->to, y), copy->type, conv_row(copy->from, y), copy->count,
                       copy->offset, copy->top);
}

VOPS_INLINE void widen_to_fixed(int16_t *to, const uint8_t *from, int count)
{
    const uint8x8_t bytes = vget_low_u8(vops_load_bytes(from, count));
    vops_store_bytes(to, (uint8x16_t)vshll_n_u8(bytes, CONV_FIXED_BITS), 2 * count);
}

static void load_fixed(const ConvCopy *copy)
{
    const int whole = copy->count & ~7, rest = copy->count & 7;
    for (int y = 0; y < copy->rows; y++) {
        const uint8_t *from = conv_row(copy->from, y);
        int16_t *to = conv_row(copy->to, y);
        for (int x = 0; x < whole; x += 8)
            widen_to_fixed(to + x, from + x, 8);
        widen_to_fixed(to + whole, from + whole, rest);
    }
}

static void init(ConvDsp *dsp)
{
    *dsp = (ConvDsp){
        /* Not measured: those of AVX2, with arithmetic on vectors of half the width. */
        .costs = {.byte = 0.12, .shuffle = 0.3, .tap = 0.05, .fixed_tap = 0.031, .fft_level = 0.17},
        .load = load,
        .load_fixed = load_fixed,
        .store = store,
        .split = split,
        .merge = merge,
        .slide = vops_conv_slide_neon,
        .fft_lanes = 4,
        .transform = vops_conv_transform_neon,
    };
}

const VopsConvEngine vops_conv_neon = {{"conv/neon", VOPS_CPU_NEON}, init};
