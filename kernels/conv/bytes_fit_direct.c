/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The 8-bit weights of the direct filters. */
#include <stdlib.h>
#include <string.h>

#include "conv/bytes_fit.h"

/* The last bit of a float is worth 1 for 2^22 on either side of this. */
#define WHOLE_FLOAT 0x1.8p23

enum {
    /* Two products are added with saturation, and all those of a group must fit 16 bits. */
    MAX_PAIR_WEIGHT = 128,
    MAX_GROUP_WEIGHT = 256,
    /* With a shorter side, most of a quad would be empty or the pairs are as fast. */
    MIN_QUADS_SIDE = 3,
    MOST_QUAD_SCALES = 256, /* that are tried */
    MOST_FACTORED_STEPS = 8,
};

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
bool vops_conv_fit_pairs(ConvBytes *bytes, const ConvKernel *kernel)
{
    return kernel->width <= CONV_MAX_PAIRS_SIDE && kernel->height <= CONV_MAX_PAIRS_SIDE &&
           (fit_groups(bytes, kernel, true) || fit_groups(bytes, kernel, false));
}

/* The sum is not centred and has no bits of fraction, so only an offset of whole units will do. */
static bool factor_with_unit(ConvBytes *bytes, const ConvKernel *kernel, const double column[3],
                             double wanted_unit)
{
    const double scale = rint(wanted_unit * Q15), unit = scale / Q15;
    double row[3], sum = 0, reach = 0;
    Errors errors = {0};
    for (int i = 0; i < 9; i++) {
        row[i % 3] = rint(kernel->weights[i % 3] / wanted_unit);
        const double whole = row[i % 3] * column[i / 3];
        note_weight(&errors, kernel->weights[i], whole * unit);
        sum += whole;
        reach += UINT8_MAX * fabs(whole);
    }
    const double offset = kernel->offset + MID_GREY * errors.lost;
    const double start = rint(offset / wanted_unit);
    errors.rounding = fabs(start * unit - offset);
    if (scale > INT16_MAX || reach + fabs(start) > INT16_MAX || errors.rounding > MAX_NOISE_ERROR ||
        !is_accurate(kernel, errors))
        return false;
    const int8_t left = (int8_t)row[0], centre = (int8_t)row[1], right = (int8_t)row[2];
    bytes->filter = CONV_BYTES_FACTORED;
    bytes->factored = (ConvFactored){
        .outer = {left, right, left, right},
        .centre = {{centre, 0, centre, 0}, {0, centre, 0, centre}},
        .is_difference = column[2] < 0,
        .middle = (int16_t)column[1],
        .weight_sum = (int16_t)sum,
        .start = (int16_t)start,
        .scale = (int16_t)scale,
    };
    return true;
}

/* The unit is tried at the first few fractions of the first weight. */
bool vops_conv_fit_factored(ConvBytes *bytes, const ConvKernel *kernel)
{
    const double *weights = kernel->weights;
    if (kernel->width != 3 || kernel->height != 3 || fabs(weights[0]) < 1 / Q15)
        return false;
    const bool is_difference = weights[6] / weights[0] < 0;
    const double column[3] = {1, is_difference ? 0 : rint(weights[3] / weights[0]),
                              is_difference ? -1 : 1};
    for (int steps = 1; steps <= MOST_FACTORED_STEPS; steps++)
        if (factor_with_unit(bytes, kernel, column, fabs(weights[0]) / steps))
            return true;
    return false;
}

/* Deals so many quads' places out to the columns, which have none yet. Each column that is not all
 * zero gets one, and each further place goes to the column with the largest weight for each of its
 * places. Gives that weight in the end, or infinity if there are too few places. */
static double deal_places(int *places, const ConvKernel *kernel, int quads)
{
    double peaks[CONV_MAX_PAIRS_SIDE] = {0}, loads[CONV_MAX_PAIRS_SIDE] = {0};
    for (int i = 0; i < kernel->width * kernel->height; i++)
        peaks[i % kernel->width] = fmax(peaks[i % kernel->width], fabs(kernel->weights[i]));
    for (int x = 0; x < kernel->width; x++)
        loads[x] = peaks[x] > 1e-12 ? INFINITY : 0;
    for (int left = 4 * quads;; left--) {
        int fullest = 0;
        for (int x = 1; x < kernel->width; x++)
            fullest = loads[x] > loads[fullest] ? x : fullest;
        if (left == 0)
            return loads[fullest];
        loads[fullest] = peaks[fullest] / ++places[fullest];
    }
}

/* Rounds the scaled weights. The unit keeps their magnitude, and so a blur keeps flat areas. */
static Errors round_at_scale(int *whole, float *unit, const ConvKernel *kernel, double scale)
{
    const int count = kernel->width * kernel->height;
    int steps = 0;
    for (int i = 0; i < count; i++) {
        whole[i] = (int)lrint(kernel->weights[i] * scale);
        steps += abs(whole[i]);
    }
    *unit = (float)(kernel->magnitude / steps);
    /* The offset is rounded up to a whole unit, and past it so that halves round up. */
    Errors errors = {.rounding = 2 * *unit};
    for (int i = 0; i < count; i++)
        note_weight(&errors, kernel->weights[i], whole[i] * (double)*unit);
    return errors;
}

static double find_best_scale(const ConvKernel *kernel, double load)
{
    const int most = (int)(INT8_MAX * kernel->magnitude / load);
    double best = 0, least = INFINITY;
    for (int i = 0; i < vops_min(most / 2, MOST_QUAD_SCALES) && least > 1e-14; i++) {
        const double scale = (most - i) / kernel->magnitude;
        int whole[CONV_MAX_PAIRS_SIDE * CONV_MAX_PAIRS_SIDE];
        float unit;
        const double squares = round_at_scale(whole, &unit, kernel, scale).squares;
        best = squares < least ? scale : best;
        least = fmin(squares, least);
    }
    return best;
}

static void place_quads(ConvQuads *quads, const ConvKernel *kernel, const int *places, int *whole,
                        int step)
{
    for (int x = 0, place = 0; x < kernel->width; x++)
        for (int left = places[x]; left > 0; left--, place++) {
            quads->columns[place / 4][place % 4] = (uint8_t)(x * step);
            for (int y = 0; y < kernel->height; y++) {
                const int share = whole[y * kernel->width + x] / left;
                quads->weights[place / 4][y][place % 4] = (int8_t)share;
                whole[y * kernel->width + x] -= share;
            }
        }
}

/* The float offset can hold only a whole number, so the start of the sum takes the rest. */
static void place_offset(ConvQuads *quads, double offset)
{
    const double unit = quads->scale, rest = offset - WHOLE_FLOAT * unit;
    quads->offset = (float)(WHOLE_FLOAT + floor(rest));
    quads->start = (float)(WHOLE_FLOAT + ceil((rest - floor(rest)) / unit + 0.25));
}

static bool fit_so_many_quads(ConvQuads *quads, const ConvKernel *kernel, int count, int step)
{
    int places[CONV_MAX_PAIRS_SIDE] = {0}, whole[CONV_MAX_PAIRS_SIDE * CONV_MAX_PAIRS_SIDE];
    const double load = deal_places(places, kernel, count);
    if (isinf(load) || load == 0)
        return false;
    float unit;
    const Errors errors = round_at_scale(whole, &unit, kernel, find_best_scale(kernel, load));
    /* Beyond these units, the start or the offset would not be an exact float. */
    if (unit < 0x1p-19 || unit > 0.25 || !is_accurate(kernel, errors))
        return false;
    *quads = (ConvQuads){count, kernel->height, .scale = unit};
    place_quads(quads, kernel, places, whole, step);
    place_offset(quads, kernel->offset + MID_GREY * errors.lost);
    return true;
}

/* One quad more than the columns need still beats the pairs. */
void vops_conv_fit_quads(ConvBytes *bytes, const ConvKernel *kernel)
{
    const bool results_fit_a_word = UINT8_MAX * kernel->magnitude + fabs(kernel->offset) < 32000;
    if (vops_min(kernel->width, kernel->height) < MIN_QUADS_SIDE ||
        vops_max(kernel->width, kernel->height) > CONV_MAX_PAIRS_SIDE ||
        bytes->step > CONV_MAX_QUADS_CHANNELS || !results_fit_a_word)
        return;
    const int most = vops_min(vops_div_up(kernel->width, 4) + 1, CONV_MAX_QUADS);
    for (int count = 1; count <= most; count++)
        if (fit_so_many_quads(&bytes->quads, kernel, count, bytes->step))
            return;
}
