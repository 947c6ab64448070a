/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The weights of the byte filters, and the proofs that they are accurate enough.
 *
 * A filter computes the sum of rounded weight * (sample - MID_GREY), and the offset adds what the
 * true weights make of MID_GREY. A weight that is off by d thus moves a result by d * MID_GREY at
 * most. On a flat area only the sum of those differences counts. */
#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "conv/bytes.h"

#define MID_GREY 127.5
#define Q15 32768.0

enum {
    /* Two products are added with saturation, and all those of a group must fit 16 bits. */
    MAX_PAIR_WEIGHT = 128,
    MAX_GROUP_WEIGHT = 256,
    /* Up to these sizes the simpler filter is the faster one. */
    MAX_TAPS_BEFORE_SYMMETRIC = 9,
    MAX_SIDES_BEFORE_BOX = 12,
    /* With fewer samples in a row, starting each row costs more than a small kernel saves. */
    MIN_LONG_ROW = 640,
};

/* The rounded weights may move the results on noise, whose samples have this standard deviation, by
 * so many levels (root mean square). Over 95% of those results then equal the definition. */
#define NOISE_DEVIATION 74
#define MAX_NOISE_ERROR 0.058

/* The share of a kernel's magnitude that is left out at its ends, where the bound allows that. */
#define NEGLIGIBLE_TAILS 5e-4

/* How far a filter may be from its kernel. */
typedef struct Errors {
    double missed;   /* the sum of |true weight - rounded weight| */
    double lost;     /* the same sum with its signs */
    double squares;  /* the sum of the squares of those differences */
    double rounding; /* of products, in levels */
    double shift;    /* a known error in levels, which the offset takes back */
} Errors;

static ConvWeight twice(long value)
{
    return (ConvWeight){.fixed = {(int16_t)value, (int16_t)value}};
}

static void note_weight(Errors *errors, double wanted, double got)
{
    errors->missed += fabs(wanted - got);
    errors->lost += wanted - got;
    errors->squares += (wanted - got) * (wanted - got);
}

/* What the offset must add to a centred total. The half makes the final shift round. */
static double centred_offset(const ConvKernel *kernel)
{
    double sum = 0;
    for (int i = 0; i < kernel->width * kernel->height; i++)
        sum += kernel->weights[i];
    return kernel->offset + MID_GREY * sum + 0.5;
}

/* The most bits of fraction that leave room for the totals and the offset, and with which a Q15
 * factor can turn a unit of this many levels into the totals' unit. It may be negative. */
static int total_bits(const ConvKernel *kernel, double unit)
{
    const double reach = fmax(MID_GREY * kernel->magnitude, fabs(centred_offset(kernel))) + 2;
    int bits = CONV_FIXED_BITS;
    while (bits >= 0 && (ldexp(reach, bits) > INT16_MAX || ldexp(unit * Q15, bits) > INT16_MAX))
        bits--;
    return bits;
}

/* Whole weights give whole results, which an error under half a level keeps exact. */
static double allowed_error(const ConvKernel *kernel)
{
    for (int i = 0; i < kernel->width * kernel->height; i++)
        if (kernel->weights[i] != rint(kernel->weights[i]))
            return CONV_MAX_FIXED_ERROR;
    return CONV_MAX_FLAT_ERROR;
}

static bool accept(ConvBytes *bytes, ConvByteFilter filter, const ConvKernel *kernel, int bits,
                   Errors errors)
{
    const double rounding = errors.rounding + ldexp(0.5, -bits);
    const double offset = rint(ldexp(centred_offset(kernel) - errors.shift, bits));
    if (MID_GREY * errors.missed + rounding > allowed_error(kernel) ||
        MID_GREY * fabs(errors.lost) + rounding > CONV_MAX_FLAT_ERROR ||
        NOISE_DEVIATION * sqrt(errors.squares) > MAX_NOISE_ERROR || fabs(offset) > INT16_MAX)
        return false;
    bytes->filter = filter;
    bytes->shift = bits;
    bytes->offset = (int16_t)offset;
    return true;
}

/* Weights of a group, column by column, and the whole numbers that stand for them. */
typedef struct Group {
    int count, height;
    double weights[CONV_MAX_PAIRS_SIDE * CONV_MAX_PAIRS_SIDE];
    int8_t whole[CONV_MAX_PAIRS_SIDE * CONV_MAX_PAIRS_SIDE];
    double unit, squares;
} Group;

/* Rounds the scaled weights, and keeps them if they fit the arithmetic and are the best yet. */
static void try_scale(Group *group, double scale, double magnitude)
{
    int8_t whole[CONV_MAX_PAIRS_SIDE * CONV_MAX_PAIRS_SIDE];
    int steps = 0;
    for (int i = 0; i < group->count; i++) {
        whole[i] = (int8_t)lrint(group->weights[i] * scale);
        steps += abs(whole[i]);
        if (steps > MAX_GROUP_WEIGHT ||
            (i > 0 && abs(whole[i] + whole[i - 1]) > MAX_PAIR_WEIGHT && i % group->height))
            return;
    }
    const double unit = magnitude / steps;
    double squares = 0;
    for (int i = 0; i < group->count; i++)
        squares += pow(group->weights[i] - whole[i] * unit, 2);
    if (squares < group->squares - 1e-18) {
        memcpy(group->whole, whole, group->count);
        group->unit = unit;
        group->squares = squares;
    }
}

/* Some scales happen to bring all the weights near whole numbers, so many are tried. */
static void round_group(Group *group)
{
    double peak = 0, magnitude = 0;
    for (int i = 0; i < group->count; i++) {
        peak = fmax(peak, fabs(group->weights[i]));
        magnitude += fabs(group->weights[i]);
    }
    const int most = (int)fmin(MAX_GROUP_WEIGHT, INT8_MAX * magnitude / peak);
    for (int steps = most; steps >= most / 2; steps--)
        try_scale(group, steps / magnitude, magnitude);
}

static void gather_group(Group *group, const ConvKernel *kernel, const ConvPairColumn *columns,
                         int count)
{
    *group = (Group){count * kernel->height, kernel->height, .unit = INFINITY, .squares = INFINITY};
    for (int i = 0; i < group->count; i++)
        group->weights[i] =
            kernel->weights[i % kernel->height * kernel->width + columns[i / kernel->height].x];
    round_group(group);
}

static ConvPairGroup place_group(ConvPairColumn *columns, const Group *group, int bits,
                                 Errors *errors)
{
    const long scale = lrint(ldexp(group->unit * Q15, bits));
    const double unit = ldexp((double)scale / Q15, -bits);
    int sum = 0;
    for (int i = 0; i < group->count; i++) {
        for (int row = 0; row < CONV_PAIRS_ROWS; row++) {
            const int line = i % group->height + row;
            int8_t *pair = columns[i / group->height].weights[line / 2][row];
            pair[line % 2] = pair[line % 2 + 2] = group->whole[i];
        }
        note_weight(errors, group->weights[i], group->whole[i] * unit);
        sum += group->whole[i];
    }
    const long start = lrint(-MID_GREY * sum);
    errors->rounding += ldexp(0.5, -bits);
    errors->shift += unit * (MID_GREY * sum + (double)start);
    return (ConvPairGroup){twice(start), twice(scale), (int16_t)sum};
}

static int list_columns(ConvPairColumn *columns, const ConvKernel *kernel, int step)
{
    int count = 0;
    for (int x = 0; x < kernel->width; x++) {
        bool used = false;
        for (int y = 0; y < kernel->height; y++)
            used |= fabs(kernel->weights[y * kernel->width + x]) > 1e-12;
        if (used)
            columns[count++] = (ConvPairColumn){.x = x, .offset = x * step};
    }
    return count;
}

static bool fit_groups(ConvBytes *bytes, const ConvKernel *kernel, bool one_group)
{
    ConvPairs *pairs = &bytes->pairs;
    const int columns = list_columns(pairs->columns, kernel, bytes->step);
    if (columns == 0)
        return false;
    pairs->pairs = kernel->height / 2 + 1;
    pairs->group_count = one_group ? 1 : columns;
    pairs->group_columns = one_group ? columns : 1;
    Group groups[CONV_MAX_PAIRS_SIDE];
    double unit = 0;
    for (int g = 0; g < pairs->group_count; g++) {
        gather_group(&groups[g], kernel, &pairs->columns[g], pairs->group_columns);
        unit = fmax(unit, groups[g].unit);
    }
    const int bits = total_bits(kernel, unit);
    if (bits < 0)
        return false;
    Errors errors = {0};
    for (int g = 0; g < pairs->group_count; g++)
        pairs->groups[g] = place_group(&pairs->columns[g], &groups[g], bits, &errors);
    return accept(bytes, CONV_BYTES_PAIRS, kernel, bits, errors);
}

/* One unit for the whole kernel is faster, and one for each column is more accurate. */
static bool fit_pairs(ConvBytes *bytes, const ConvKernel *kernel)
{
    return kernel->width <= CONV_MAX_PAIRS_SIDE && kernel->height <= CONV_MAX_PAIRS_SIDE &&
           (fit_groups(bytes, kernel, true) || fit_groups(bytes, kernel, false));
}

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

void vops_conv_bytes_fit(ConvBytes *bytes, const ConvKernel *kernel, VopsConvMethod method,
                         int width, int step)
{
    *bytes = (ConvBytes){.step = step};
    const bool long_rows = width * step >= MIN_LONG_ROW;
    if (!long_rows && kernel->width + kernel->height <= MAX_SIDES_BEFORE_BOX)
        return;
    const bool direct = long_rows && (method == VOPS_CONV_AUTO || method == VOPS_CONV_DIRECT);
    const bool separable = kernel->row && kernel->magnitude > 1e-12 &&
                           (method == VOPS_CONV_AUTO || method == VOPS_CONV_SEPARABLE);
    const bool tiny = kernel->width * kernel->height <= MAX_TAPS_BEFORE_SYMMETRIC;
    if (direct && tiny && fit_pairs(bytes, kernel))
        return;
    if (separable && kernel->width + kernel->height > MAX_SIDES_BEFORE_BOX &&
        fit_box(bytes, kernel))
        return;
    if (separable &&
        (fit_symmetric(bytes, kernel, NEGLIGIBLE_TAILS) || fit_symmetric(bytes, kernel, 0)))
        return;
    if (direct && !tiny)
        fit_pairs(bytes, kernel);
}
