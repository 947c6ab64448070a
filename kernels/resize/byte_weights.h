/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Filtering bytes across by shuffles, where neighbouring outputs read neighbouring samples.
 *
 * The eight outputs of a lane find two taps each in one load of 16 bytes. A weight is split into a
 * high and a low digit of one byte each, so both sums are exact, and the high one already has the
 * fraction bits of the result. */
#pragma once

#include "resize/fixed.h"
#include "resize/ring.h"

/* Two taps of a vector of outputs. */
typedef struct VopsResizeDigitPair {
    __m256i shuffle;
    __m256i digits[2]; /* high and low */
} VopsResizeDigitPair;

typedef struct VopsResizeByteWeights {
    int pairs; /* for each vector; 0 if the outputs lie too far apart */
    int low_bits;
    VopsResizeDigitPair *table;
    int (*loads)[2]; /* where in a row each pair's two lanes load from */
} VopsResizeByteWeights;

/* The most fraction bits that leave the sum of the low digits within a word, for up to 8 taps. */
static inline int vops_resize_byte_weights_bits(int taps)
{
    return VOPS_FIXED_BITS + (taps <= 2 ? 7 : taps <= 4 ? 6 : 5);
}

/* For source rows of 16 bytes or more. On failure the digits may still be freed. */
VopsStatus vops_resize_byte_weights_init(VopsResizeByteWeights *digits, const VopsResizeAxis *axis,
                                         int channels, const VopsResizeWords *words);
void vops_resize_byte_weights_free(VopsResizeByteWeights *digits);

/* As a VopsResizeRingAcross. Leaves each 32 words in the order that packing them to bytes undoes:
 * 0-7 and 16-23 in one vector, and the rest in the next. */
void vops_resize_byte_weights_across(const VopsResizeByteWeights *digits, VopsPlane src,
                                     VopsResizeWindow strip, __m256i *batch);
