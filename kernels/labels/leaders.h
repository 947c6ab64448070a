/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finds the class that clearly leads at each point of the logits, for any width of vector.
 *
 * A class that is below one rival at all four corners of a cell is below it in every blend of
 * them. Rounding could still make the two equal, and then the earlier class would win. So a class
 * must be below the rival by a margin that is larger than the rounding of a blend. */
#pragma once

#include "labels/vectors.h"

enum {
    CHANNELS_AT_ONCE = 4 /* each is a stream of its own from memory */
};

/* A blend rounds four times, each time by at most 2^-24 of its terms. The second margin covers
 * terms that are too small for that bound. */
static const float RELATIVE_MARGIN = 0x1p-19F, ABSOLUTE_MARGIN = 1e-30F;

/* A lower logit may blend to minus infinity. A weight of zero turns that into NaN, which wins. */
static const float LOWEST_SAFE_LOGIT = -1e37F;

/* If no logit is above the first of these and their sum is within the second, all are safe. */
static const float HIGHEST_PLAIN_LOGIT = 1e30F, LARGEST_PLAIN_SUM = 1e36F;

/* The last bits of a logit give way to its channel's number, so that a maximum finds both. */
VOPS_INLINE uint32_t tag_bits(int channels)
{
    return UINT32_MAX >> __builtin_clz(channels);
}

VOPS_INLINE Lanes with_tag(Lanes logits, uint32_t bits, Bits channel)
{
    return (Lanes)(((Bits)logits & ~bits) | channel);
}

/* What another class must be below. Nothing is below the limit of a logit that is not finite. */
VOPS_INLINE Lanes limit_below(Lanes logits, float relative_margin)
{
    return logits - (lanes_max(logits, -logits) * relative_margin + ABSOLUTE_MARGIN);
}

typedef struct Standings {
    Lanes first, second; /* tagged */
    Lanes sum;
} Standings;

/* The last vector of a row steps back to end with it. */
VOPS_INLINE ptrdiff_t start_of_vector(int number, int width)
{
    return vops_min(number * LANES, width - LANES);
}

/* The rows of the channels are short and far apart, which the CPU's own prefetching misses. */
VOPS_INLINE void rank_channels(VopsLogitPlanes row, int first, int count, Standings *standings)
{
    const uint32_t bits = tag_bits(row.channels);
    const float *planes = row.data + first * row.pitch;
    const float *next = row.data + vops_min(first + count, row.channels - count) * row.pitch;
    for (int i = 0; i * LANES < row.width; i++) {
        Standings ranks = standings[i];
        for (int c = 0; c < count; c++) {
            const ptrdiff_t at = c * row.pitch + start_of_vector(i, row.width);
            __builtin_prefetch(next + at);
            const Lanes logits = load_logits(planes + at, false);
            const Lanes tagged = with_tag(logits, bits, (Bits){0} + (uint32_t)(first + c));
            ranks.second = lanes_max(ranks.second, lanes_min(ranks.first, tagged));
            ranks.first = lanes_max(ranks.first, tagged);
            ranks.sum += logits;
        }
        standings[i] = ranks;
    }
}

static void find_leaders(VopsLogitPlanes row, int32_t *leaders, void *scratch)
{
    Standings *standings = scratch;
    const int vectors = vops_div_up(row.width, LANES);
    const Lanes lowest = lanes_splat(LOWEST_SAFE_LOGIT);
    for (int i = 0; i < vectors; i++)
        standings[i] = (Standings){lowest, lowest, lanes_splat(0)};
    int c = 0;
    for (; c + CHANNELS_AT_ONCE <= row.channels; c += CHANNELS_AT_ONCE)
        rank_channels(row, c, CHANNELS_AT_ONCE, standings);
    if (c < row.channels)
        rank_channels(row, c, row.channels - c, standings);

    /* A tag moves a logit by less than one unit of 2^-23 for each value that it can take. */
    const uint32_t bits = tag_bits(row.channels);
    const float margin = RELATIVE_MARGIN + 4 * 0x1p-23F * (float)(bits + 1);
    for (int i = 0; i < vectors; i++) {
        const Standings ranks = standings[i];
        const Bits is_clear = (Bits)(ranks.second < limit_below(ranks.first, margin)) &
                              (Bits)(ranks.first < HIGHEST_PLAIN_LOGIT) &
                              (Bits)(lanes_max(ranks.sum, -ranks.sum) < LARGEST_PLAIN_SUM);
        const Bits found = ((Bits)ranks.first & bits) | ~is_clear;
        *(PlacedBytes *)(leaders + start_of_vector(i, row.width)) = (Bytes)found;
    }
    leaders[row.width] = leaders[row.width - 1];
}
