/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Boxes, and the arithmetic that turns their totals into results, on the host and in CUDA. */
#pragma once

#include <math.h>
#include <stdbool.h>

#include "core/arith.h"

/* Half of what is promised, to leave room for what the bounds on errors overlook. */
#define VOPS_SUM_ACCURACY 0.5e-6

/* Clipped and half-open. An empty box is all zeros. */
typedef struct VopsSumBounds {
    uint16_t x0, y0, x1, y1;
} VopsSumBounds;

VOPS_INLINE int vops_bounds_area(VopsSumBounds box)
{
    return (box.x1 - box.x0) * (box.y1 - box.y0);
}

VOPS_INLINE VopsSumBounds vops_bounds_union(VopsSumBounds a, VopsSumBounds b)
{
    const VopsSumBounds both = {(uint16_t)vops_min(a.x0, b.x0), (uint16_t)vops_min(a.y0, b.y0),
                                (uint16_t)vops_max(a.x1, b.x1), (uint16_t)vops_max(a.y1, b.y1)};
    return both;
}

/* The squares are moved, in exact integers, to the whole number nearest to the mean. What is then
 * subtracted in floating point is at most half of them, so nothing cancels. */
VOPS_INLINE double vops_integer_variance(uint64_t sum, uint64_t squares, int area)
{
    if (area == 0)
        return 0;
    const uint64_t centre = (uint64_t)(int64_t)((double)(int64_t)sum / area + 0.5);
    const uint64_t rest = sum - centre * area;
    const double spread = (double)(int64_t)(squares - centre * (sum + rest));
    const double offset = (double)(int64_t)rest;
    return (spread - offset * offset / area) / area;
}

/* A bound on what rounding does to a box's total in a table of doubles, as a part of the sum of all
 * magnitudes in the table. Errors made above the box or to its left are in both terms of a
 * difference, so only the additions along its sides count. */
VOPS_INLINE double vops_table_error(VopsSumBounds box)
{
    return (box.y1 - box.y0 + box.x1 - box.x0 + 8) * 0x1p-52;
}

/* Not if either is NaN, or the error is infinite. */
VOPS_INLINE bool vops_is_accurate(double value, double error)
{
    return fabs(value) * VOPS_SUM_ACCURACY - error >= 0;
}

/* A total that was read from a table, with a bound on its error. */
typedef struct VopsReading {
    double total, error;
} VopsReading;

/* The variance, or NaN if the readings cannot promise it. The squares were taken about a centre
 * that is a float, so its product with the area is exact. */
VOPS_INLINE double vops_table_variance(VopsReading sum, VopsReading squares, double centre,
                                       int area)
{
    const double offsets = sum.total - centre * area, shift = offsets / area;
    const double spread = squares.total - shift * offsets;
    /* However wrong the sum is, the square of the true one is bounded by the squares. */
    const double second_order = fmin(sum.error * sum.error / area, squares.total + squares.error);
    const double error = squares.error + 3 * fabs(shift) * sum.error + second_order;
    return vops_is_accurate(spread, error) ? spread / area : NAN;
}
