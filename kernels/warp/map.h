/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Where an output pixel lies in the source. Every back end takes its positions from this file's
 * arithmetic, which depends on the pixel alone and is exact, so all of them pick the same taps.
 * Only perspective on a GPU comes close to it instead, as walk.cuh explains.
 *
 * A position is that of the pixel's first tap, in fixed point: the whole part is the tap's index,
 * and the fraction sets the weights. */
#pragma once

#include <math.h>
#include <visionops/matrix.h>

#include "core/arith.h"

enum {
    VOPS_WARP_MOST_TAPS = 4,
    /* A position is then off by a sixteenth of a 16-bit level at most, and positions less than
     * 4096 pixels apart can still be told apart by their low 32 bits. */
    VOPS_WARP_FRACTION_BITS = 20,
    VOPS_WARP_ONE = 1 << VOPS_WARP_FRACTION_BITS,
    /* Steps are finer than positions, since they are multiplied by up to VOPS_MAX_SIDE. */
    VOPS_WARP_GUARD_BITS = 16,
};

/* Positions stop here, 2^30 pixels out, so that indices fit an int. */
#define VOPS_WARP_FARTHEST 1125899906842624.0

/* One source coordinate of an affine map, with the guard bits. */
typedef struct VopsWarpAxis {
    int64_t per_column, per_row, origin;
} VopsWarpAxis;

typedef struct VopsWarpMap {
    int taps;          /* along each axis: 1, 2 or 4 */
    bool projective;   /* also set for an affine map that reaches too far for the axes */
    VopsWarpAxis x, y; /* unless projective */
    VopsMatrix matrix; /* from an output pixel's index to its position */
} VopsWarpMap;

typedef struct VopsWarpPosition {
    int64_t x, y;
} VopsWarpPosition;

/* matrix goes from the source to an output of the given size. Where every output pixel falls on a
 * source pixel, the map has one tap whatever was asked for. */
VopsStatus vops_warp_map_init(VopsWarpMap *map, const VopsMatrix *matrix, int taps, int width,
                              int height);

/* An affine position is the sum of these two terms. Each is rounded by itself, so that a table of
 * the first serves every row. */
VOPS_INLINE int64_t vops_warp_column_term(const VopsWarpAxis *axis, int x)
{
    return (axis->per_column * x) >> VOPS_WARP_GUARD_BITS;
}

VOPS_INLINE int64_t vops_warp_row_term(const VopsWarpAxis *axis, int y)
{
    return (axis->per_row * y + axis->origin) >> VOPS_WARP_GUARD_BITS;
}

/* Fused by name, so that no compiler has a choice. */
VOPS_INLINE double vops_warp_homogeneous(const VopsWarpMap *map, int axis, int x, int y)
{
    const double *row = map->matrix.m[axis];
    return fma(row[0], (double)x, fma(row[1], (double)y, row[2]));
}

/* On the horizon the value is infinite or NaN. */
VOPS_INLINE int64_t vops_warp_round_position(double value)
{
    const double above = value > -VOPS_WARP_FARTHEST ? value : -VOPS_WARP_FARTHEST;
    return llrint(above < VOPS_WARP_FARTHEST ? above : VOPS_WARP_FARTHEST);
}

VOPS_INLINE VopsWarpPosition vops_warp_position(const VopsWarpMap *map, int x, int y)
{
    VopsWarpPosition position;
    if (map->projective) {
        const double scale = 1 / vops_warp_homogeneous(map, 2, x, y);
        position.x = vops_warp_round_position(vops_warp_homogeneous(map, 0, x, y) * scale);
        position.y = vops_warp_round_position(vops_warp_homogeneous(map, 1, x, y) * scale);
    } else {
        position.x = vops_warp_column_term(&map->x, x) + vops_warp_row_term(&map->x, y);
        position.y = vops_warp_column_term(&map->y, x) + vops_warp_row_term(&map->y, y);
    }
    return position;
}

VOPS_INLINE int vops_warp_first_tap(int64_t position)
{
    return (int)(position >> VOPS_WARP_FRACTION_BITS);
}

/* The weights of the taps along one axis. The cubic is Keys' with a = -0.75, in a factored form
 * that loses nothing to cancellation. */
VOPS_INLINE void vops_warp_weights(int64_t position, int taps, float *weights)
{
    const float t = (float)(int)(position & (VOPS_WARP_ONE - 1)) * (1.0f / VOPS_WARP_ONE);
    const float s = 1 - t;
    if (taps == 2) {
        weights[0] = s;
        weights[1] = t;
        return;
    }
    const float both = s * t;
    weights[0] = -0.75f * both * s;
    weights[1] = s + both * (1 - 1.25f * t);
    weights[2] = t + both * (1 - 1.25f * s);
    weights[3] = -0.75f * both * t;
}
