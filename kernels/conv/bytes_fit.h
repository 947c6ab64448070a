/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The proof that the weights of a byte filter are accurate enough.
 *
 * A filter computes the sum of rounded weight * (sample - MID_GREY), and the offset adds what the
 * true weights make of MID_GREY. A weight that is off by d thus moves a result by d * MID_GREY at
 * most. On a flat area only the sum of those differences counts. */
#pragma once

#include <math.h>

#include "conv/bytes.h"

#define MID_GREY 127.5
#define Q15 32768.0

/* The rounded weights may move the results on noise, whose samples have this standard deviation, by
 * so many levels (root mean square). Over 95% of those results then equal the definition. */
#define NOISE_DEVIATION 74
#define MAX_NOISE_ERROR 0.058

/* How far a filter may be from its kernel. */
typedef struct Errors {
    double missed;   /* the sum of |true weight - rounded weight| */
    double lost;     /* the same sum with its signs */
    double squares;  /* the sum of the squares of those differences */
    double rounding; /* of products, in levels */
    double shift;    /* a known error in levels, which the offset takes back */
} Errors;

static inline ConvWeight twice(long value)
{
    return (ConvWeight){.fixed = {(int16_t)value, (int16_t)value}};
}

static inline void note_weight(Errors *errors, double wanted, double got)
{
    errors->missed += fabs(wanted - got);
    errors->lost += wanted - got;
    errors->squares += (wanted - got) * (wanted - got);
}

/* What the offset must add to a centred total. The half makes the final shift round. */
static inline double centred_offset(const ConvKernel *kernel)
{
    double sum = 0;
    for (int i = 0; i < kernel->width * kernel->height; i++)
        sum += kernel->weights[i];
    return kernel->offset + MID_GREY * sum + 0.5;
}

/* The most bits of fraction that leave room for the totals and the offset, and with which a Q15
 * factor can turn a unit of this many levels into the totals' unit. It may be negative. */
static inline int total_bits(const ConvKernel *kernel, double unit)
{
    const double reach = fmax(MID_GREY * kernel->magnitude, fabs(centred_offset(kernel))) + 2;
    int bits = CONV_FIXED_BITS;
    while (bits >= 0 && (ldexp(reach, bits) > INT16_MAX || ldexp(unit * Q15, bits) > INT16_MAX))
        bits--;
    return bits;
}

/* Whole weights give whole results, which an error under half a level keeps exact. */
static inline double allowed_error(const ConvKernel *kernel)
{
    for (int i = 0; i < kernel->width * kernel->height; i++)
        if (kernel->weights[i] != rint(kernel->weights[i]))
            return CONV_MAX_FIXED_ERROR;
    return CONV_MAX_FLAT_ERROR;
}

static inline bool is_accurate(const ConvKernel *kernel, Errors errors)
{
    return MID_GREY * errors.missed + errors.rounding <= allowed_error(kernel) &&
           MID_GREY * fabs(errors.lost) + errors.rounding <= CONV_MAX_FLAT_ERROR &&
           NOISE_DEVIATION * sqrt(errors.squares) <= MAX_NOISE_ERROR;
}

static inline bool accept(ConvBytes *bytes, ConvByteFilter filter, const ConvKernel *kernel,
                          int bits, Errors errors)
{
    errors.rounding += ldexp(0.5, -bits);
    const double offset = rint(ldexp(centred_offset(kernel) - errors.shift, bits));
    if (!is_accurate(kernel, errors) || fabs(offset) > INT16_MAX)
        return false;
    bytes->filter = filter;
    bytes->shift = bits;
    bytes->offset = (int16_t)offset;
    return true;
}

/* In bytes_fit_direct.c. */
bool vops_conv_fit_factored(ConvBytes *bytes, const ConvKernel *kernel);
bool vops_conv_fit_pairs(ConvBytes *bytes, const ConvKernel *kernel);
void vops_conv_fit_quads(ConvBytes *bytes, const ConvKernel *kernel);
