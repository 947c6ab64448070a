/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The choice of a byte filter, and the weights of the separable ones. */
#include "conv/bytes_fit.h"

enum {
    /* Up to these sizes the simpler filter is the faster one. */
    MAX_TAPS_BEFORE_SYMMETRIC = 9,
    MAX_SIDES_BEFORE_BOX = 12,
    MAX_SIDES_BEFORE_WIDE_BOX = 40,
    /* With fewer samples in a row, starting each row costs more than a small kernel saves. */
    MIN_LONG_ROW = 640,
};

/* The share of a kernel's magnitude that is left out at its ends, where the bound allows that. */
#define NEGLIGIBLE_TAILS 5e-4

/* Rounds factor * weights to multiples of unit, from the ends inwards, and leaves out as much of
 * the ends as weighs less than tails. Each weight takes over what the one before lost, so that
 * their sum is kept. A kernel that is not symmetric shows in the errors, which count products as
 * rounding. */
static Errors mirror(ConvMirrored *made, const double *weights, int size, double factor,
                     double unit, double tails)
{
    Errors errors = {0};
    made->size = size;
    made->first = 0;
    for (int i = 0, j = size - 1; i <= j; i++, j--) {
        const double share = i == j ? factor / 2 : factor;
        const double low = share * weights[i], high = share * weights[j];
        double whole =
            fmin(fmax(rint((low + high + errors.lost) / 2 / unit), -INT16_MAX), INT16_MAX);
        if (i == made->first && i + 1 < j && errors.missed + fabs(low) + fabs(high) < tails) {
            made->first++;
            whole = 0;
        }
        made->weights[i] = twice((long)whole);
        note_weight(&errors, low, whole * unit);
        note_weight(&errors, high, whole * unit);
        errors.rounding += whole != 0;
    }
    return errors;
}

/* The pass across has weights of magnitude 1. It multiplies sums of two samples that have one bit
 * less than CONV_FIXED_BITS, and gives centred samples with all of those bits. */
static bool fit_symmetric(ConvBytes *bytes, const ConvKernel *kernel, double tails)
{
    ConvSymmetric *made = &bytes->symmetric;
    const double magnitude = kernel->magnitude, level = 1 << CONV_FIXED_BITS;
    if (kernel->width > CONV_MAX_SYMMETRIC_SIDE || kernel->height > CONV_MAX_SYMMETRIC_SIDE)
        return false;
    double peak = 0, row_sum = 0, column_sum = 0;
    for (int y = 0; y < kernel->height; y++) {
        const double share = 2 * y + 1 == kernel->height ? 0.5 : 1;
        peak = fmax(peak, fabs(kernel->column[y]) * magnitude * share);
        column_sum += kernel->column[y] * magnitude;
    }
    for (int x = 0; x < kernel->width; x++)
        row_sum += kernel->row[x] / magnitude;
    const int bits = total_bits(kernel, peak / level);
    if (bits < 0)
        return false;
    const Errors across =
        mirror(&made->across, kernel->row, kernel->width, 1 / magnitude, 0.5 / Q15, tails);
    const Errors down = mirror(&made->down, kernel->column, kernel->height, magnitude,
                               ldexp(level / Q15, -bits), tails);
    made->start = (int16_t)lrint(-MID_GREY * level * (row_sum - across.lost));
    const double across_rounding = (across.rounding + 1) * 0.5 / level;
    /* The pass down adds two of those samples, each of which must thus stay under 128 levels. */
    if (MID_GREY * across.missed + across_rounding >= 128 - MID_GREY)
        return false;
    const double gain = magnitude + down.missed;
    const Errors errors = {
        .missed = gain * across.missed + down.missed,
        .lost = (column_sum - down.lost) * across.lost + row_sum * down.lost,
        .squares = pow(gain * sqrt(across.squares) + sqrt(down.squares), 2),
        .rounding = gain * across_rounding + down.rounding * ldexp(0.5, -bits),
    };
    return accept(bytes, CONV_BYTES_SYMMETRIC, kernel, bits, errors);
}

/* The columns' sums are exact, and are centred on 128. They are rounded only in a box of more than
 * 255 samples, because the largest Q15 factor leaves a number under 2^14 as it is. */
static bool fit_box(ConvBytes *bytes, const ConvKernel *kernel)
{
    const int area = kernel->width * kernel->height;
    if (kernel->width > CONV_MAX_BOX_SIDE || kernel->height > CONV_MAX_BOX_SIDE ||
        bytes->step > CONV_MAX_BOX_CHANNELS)
        return false;
    const int shrink = vops_min(INT16_MAX, (int)(Q15 * UINT8_MAX / area));
    const bool exact = shrink == INT16_MAX && kernel->height < 128;
    const double kept = exact ? 1 : shrink / Q15;
    const double unit = copysign(kernel->magnitude / area, kernel->weights[0]) / kept;
    const int bits = total_bits(kernel, fabs(unit));
    if (bits < 0)
        return false;
    const long scale = lrint(ldexp(unit * Q15, bits));
    const double weight = ldexp((double)scale / Q15, -bits) * kept;
    Errors errors = {
        .rounding = (exact ? 0 : 0.5 * kernel->width * fabs(weight) / kept) + ldexp(0.5, -bits),
        .shift = (MID_GREY - 128) * weight * area,
    };
    for (int i = 0; i < area; i++)
        note_weight(&errors, kernel->weights[i], weight);
    bytes->box = (ConvBox){kernel->width, kernel->height, (int16_t)shrink, (int16_t)scale};
    return accept(bytes, CONV_BYTES_BOX, kernel, bits, errors);
}

/* The sums are exact, so the only errors are the four roundings of single precision. */
static bool fit_wide_box(ConvBytes *bytes, const ConvKernel *kernel)
{
    const int area = kernel->width * kernel->height;
    const double weight = copysign(kernel->magnitude / area, kernel->weights[0]);
    Errors errors = {.rounding = ldexp(UINT8_MAX * kernel->magnitude + fabs(kernel->offset), -22)};
    for (int i = 0; i < area; i++)
        note_weight(&errors, kernel->weights[i], weight);
    if (bytes->step > CONV_MAX_WIDE_BOX_CHANNELS || !is_accurate(kernel, errors))
        return false;
    bytes->filter = CONV_BYTES_WIDE_BOX;
    bytes->wide_box = (ConvWideBox){kernel->width, (float)weight,
                                    (float)(kernel->offset + MID_GREY * errors.lost + 0.5)};
    return true;
}

static void fit_filter(ConvBytes *bytes, const ConvKernel *kernel, bool direct, bool separable)
{
    const int sides = kernel->width + kernel->height;
    const bool tiny = kernel->width * kernel->height <= MAX_TAPS_BEFORE_SYMMETRIC;
    if (direct && tiny &&
        (vops_conv_fit_factored(bytes, kernel) || vops_conv_fit_pairs(bytes, kernel)))
        return;
    if (separable && sides > MAX_SIDES_BEFORE_BOX && fit_box(bytes, kernel))
        return;
    if (separable && sides > MAX_SIDES_BEFORE_WIDE_BOX && fit_wide_box(bytes, kernel))
        return;
    if (separable &&
        (fit_symmetric(bytes, kernel, NEGLIGIBLE_TAILS) || fit_symmetric(bytes, kernel, 0)))
        return;
    if (direct && !tiny)
        vops_conv_fit_pairs(bytes, kernel);
}

void vops_conv_bytes_fit(ConvBytes *bytes, const ConvKernel *kernel, VopsConvMethod method,
                         int width, int step, bool has_quads)
{
    *bytes = (ConvBytes){.step = step};
    const bool long_rows = width * step >= MIN_LONG_ROW;
    if (!long_rows && kernel->width + kernel->height <= MAX_SIDES_BEFORE_BOX)
        return;
    const bool direct = long_rows && (method == VOPS_CONV_AUTO || method == VOPS_CONV_DIRECT);
    const bool separable = kernel->row && kernel->magnitude > 1e-12 &&
                           (method == VOPS_CONV_AUTO || method == VOPS_CONV_SEPARABLE);
    fit_filter(bytes, kernel, direct, separable);
    if (has_quads && direct &&
        (bytes->filter == CONV_BYTES_NONE || bytes->filter == CONV_BYTES_PAIRS))
        vops_conv_fit_quads(bytes, kernel);
}
