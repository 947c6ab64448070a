/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Rules classes out for each cell of the logits, with one cell in each lane of a vector.
 *
 * A class that is below one rival at all four corners of a cell is below it in every blend of
 * them. Rounding could still make the two equal, and then the earlier class would win. So a class
 * must be below the rival by a margin that is larger than the rounding of a blend. */
#pragma once

#include "labels/vectors.h"

typedef uint32_t Bits __attribute__((vector_size(sizeof(Lanes))));

/* A blend rounds four times, each time by at most 2^-24 of its terms. The second margin covers
 * terms that are too small for that bound. */
static const float RELATIVE_MARGIN = 0x1p-19F, ABSOLUTE_MARGIN = 1e-30F;

/* A lower logit may blend to minus infinity. A weight of zero turns that into NaN, which wins. */
static const float LOWEST_SAFE_LOGIT = -1e37F;

typedef struct Rivals {
    Bits channels;
    Bits are_safe; /* all ones if no logit of the cell is too low */
} Rivals;

/* The rival is the class whose lowest corner is the highest. Any class would be correct, so the
 * channel's number can take the place of the last bits of the value. */
VOPS_INLINE Rivals choose_rivals(const float *upper, const float *lower, int pitch, int channels)
{
    const uint32_t number_bits = UINT32_MAX >> __builtin_clz(channels);
    Lanes best = lanes_splat(LOWEST_SAFE_LOGIT), lowest = lanes_splat(0);
    Bits number = {0};
    for (int c = 0; c < channels; c++, upper += pitch, lower += pitch, number += 1) {
        const Lanes least =
            lanes_min(lanes_min(load_logits(upper, false), load_logits(upper + 1, false)),
                      lanes_min(load_logits(lower, false), load_logits(lower + 1, false)));
        lowest = lanes_min(least, lowest);
        best = lanes_max((Lanes)(((Bits)least & ~number_bits) | number), best);
    }
    const Bits numbers = (Bits)best & number_bits;
    return (Rivals){numbers & (Bits)(numbers < (uint32_t)channels),
                    (Bits)(lowest > LOWEST_SAFE_LOGIT)};
}

/* What a class must be below at one corner of each cell. Nothing is below the limit of a rival
 * that is not finite. */
VOPS_INLINE Lanes limit_at(const float *corners, int pitch, Bits rivals)
{
    Lanes values = lanes_splat(0);
    for (int i = 0; i < LANES; i++)
        values[i] = corners[(ptrdiff_t)rivals[i] * pitch + i];
    return values - (lanes_max(values, -values) * RELATIVE_MARGIN + ABSOLUTE_MARGIN);
}

VOPS_INLINE Bits both_below(const float *row, const Lanes limits[2])
{
    return (Bits)(load_logits(row, false) < limits[0]) &
           (Bits)(load_logits(row + 1, false) < limits[1]);
}

static void rule_out(const float *upper, const float *lower, int pitch, int channels, int cells,
                     uint32_t *losers)
{
    for (int x = 0; x < cells; x += LANES) {
        const float *above = upper + x, *below = lower + x;
        const Rivals rivals = choose_rivals(above, below, pitch, channels);
        const Lanes limits[4] = {
            limit_at(above, pitch, rivals.channels), limit_at(above + 1, pitch, rivals.channels),
            limit_at(below, pitch, rivals.channels), limit_at(below + 1, pitch, rivals.channels)};
        for (int first = 0; first < channels; first += 32) {
            Bits lost = {0}, bit = rivals.are_safe & 1;
            for (int c = first; c < vops_min(first + 32, channels); c++, bit += bit) {
                lost |= both_below(above, limits) & both_below(below, limits + 2) & bit;
                above += pitch;
                below += pitch;
            }
            memcpy(losers + (ptrdiff_t)(first / 32) * pitch + x, &lost, sizeof lost);
        }
    }
}
