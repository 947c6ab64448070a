/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The weights of the slides, and the decision whether 16-bit fixed point is accurate enough. */
#include <math.h>

#include "conv/slide.h"

#define Q15 32768.0

typedef struct Weights {
    const double *values; /* row by row */
    int width, height;
} Weights;

/* What is known of the fixed-point samples between two passes. */
typedef struct FixedRange {
    int bits;          /* of fraction */
    double low, high;  /* in levels */
    double error;      /* the most levels by which they are off */
    double flat_error; /* the same where the image is flat */
} FixedRange;

static int column_major(const Weights *weights, int index)
{
    return index % weights->width * weights->height + index / weights->width;
}

static void make_floats(ConvWeight *made, const Weights *weights)
{
    for (int i = 0; i < weights->width * weights->height; i++)
        made[column_major(weights, i)].real = vops_conv_single(weights->values[i]);
}

/* Each weight takes over what the one before lost to rounding, so that their sum is kept. Each
 * product is rounded to the sums' bits before it is added. */
static void round_weights(ConvWeight *made, const Weights *weights, FixedRange in, FixedRange *out)
{
    const double scale = ldexp(Q15, out->bits - in.bits),
                 largest = fmax(-in.low, in.high) + in.error;
    double lost = 0;
    for (int i = 0; i < weights->width * weights->height; i++) {
        const double weight = weights->values[i];
        const int16_t fixed = (int16_t)(weight == 0 ? 0 : lrint((weight + lost) * scale));
        made[column_major(weights, i)] = (ConvWeight){.fixed = {fixed, fixed}};
        const double rounding = fixed ? ldexp(0.5, -out->bits) : 0;
        lost += weight - fixed / scale;
        out->error += rounding + fabs(weight - fixed / scale) * largest;
        out->flat_error += rounding;
    }
    out->flat_error += fabs(lost) * largest;
}

/* Gives the range of the sums, which get the most bits of fraction that leave room for them, for
 * the offset and for each weight. */
static FixedRange make_fixed(ConvWeight *made, const Weights *weights, FixedRange in, double offset)
{
    const int count = weights->width * weights->height;
    FixedRange out = {.bits = in.bits};
    double peak = 0;
    for (int i = 0; i < count; i++) {
        const double weight = weights->values[i];
        out.low += fmin(weight * in.low, weight * in.high);
        out.high += fmax(weight * in.low, weight * in.high);
        out.error += fabs(weight) * in.error;
        out.flat_error += fabs(weight) * in.flat_error;
        peak = fmax(peak, fabs(weight));
    }
    const double reach = fmax(fmax(-out.low, out.high), fabs(offset)) + CONV_MAX_FIXED_ERROR;
    while (out.bits >= 0 && (ldexp(reach, out.bits) > INT16_MAX ||
                             ldexp(peak * Q15, out.bits - in.bits) > INT16_MAX - 1))
        out.bits--;
    if (out.bits < 0) {
        out.error = INFINITY;
        return out;
    }
    round_weights(made, weights, in, &out);
    return out;
}

static bool try_fixed(ConvSlides *slides, const Weights *column, const Weights *last, double offset)
{
    FixedRange range = {.bits = CONV_FIXED_BITS, .high = UINT8_MAX};
    if (column->values)
        range = make_fixed(slides->weights, column, range, 0);
    if (range.error > CONV_MAX_FIXED_ERROR)
        return false;
    /* The half makes the final shift round. */
    range = make_fixed(slides->weights + column->height, last, range, offset + 0.5);
    const double offset_error = ldexp(0.5, -range.bits);
    if (range.error + offset_error > CONV_MAX_FIXED_ERROR ||
        range.flat_error + offset_error > CONV_MAX_FLAT_ERROR)
        return false;
    slides->shift = range.bits;
    slides->offset = (int)lround(ldexp(offset + 0.5, range.bits));
    return true;
}

VopsStatus vops_conv_make_taps(ConvSlides *slides, const VopsConv *plan, bool separable,
                               bool allow_fixed)
{
    const ConvKernel *kernel = &plan->kernel;
    const Weights column = separable ? (Weights){kernel->column, 1, kernel->height} : (Weights){0};
    const Weights last = separable ? (Weights){kernel->row, kernel->width, 1}
                                   : (Weights){kernel->weights, kernel->width, kernel->height};
    ConvWeight *weights = vops_alloc(column.height + last.width * last.height, sizeof *weights);
    *slides = (ConvSlides){.weights = weights};
    if (!weights)
        return VOPS_ERROR_MEMORY;
    slides->column = (ConvTaps){weights, column.width, column.height};
    slides->last = (ConvTaps){weights + column.height, last.width, last.height};
    slides->fixed = allow_fixed && try_fixed(slides, &column, &last, kernel->offset);
    if (!slides->fixed) {
        make_floats(weights, &column);
        make_floats(weights + column.height, &last);
    }
    return VOPS_OK;
}
