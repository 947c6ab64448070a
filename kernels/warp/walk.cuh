/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a thread finds its pixels' positions as it walks down a column of a tile.
 *
 * An affine map takes one addition for each step, and gives the CPU's very positions.
 *
 * A perspective map is defined in fp64, which most GPUs do slowly. So only its tangent at the
 * tile's centre is worked out in fp64. At an offset d from the centre the position is
 *
 *     centre + J d - J d * e / (1 + e),   where e = growth . d
 *
 * The first two terms are an affine map. The third is the bend, and is so small that fp32 is good
 * enough for it. A tile close to the horizon bends too much, and takes fp64 for each pixel. */
#pragma once

#include "cuda/kernel.cuh"

#include "warp/warp_cuda.h"

constexpr int HALF_TILE = VOPS_WARP_TILE_SIDE / 2;

struct Tangent {
    VopsWarpAxis x, y;       /* from the tile's centre */
    float2 slope_x, slope_y; /* the rows of J */
    float2 growth;
    int error; /* no position is further than this from the CPU's */
    bool is_usable;
};

/* Rounding changes a bend by less than this part of the largest in its tile. */
constexpr float BEND_ERROR = 0x1p-19F;

/* The largest bend, in the units of positions, whose error stays well under a level. */
template <typename T, int TAPS>
constexpr float MOST_BEND = (TAPS == 1 || sizeof(T) == 1 ? 128 : 4) * VOPS_WARP_ONE;

VOPS_DEVICE_INLINE float reach_in_tile(float2 per_pixel)
{
    return HALF_TILE * (fabsf(per_pixel.x) + fabsf(per_pixel.y));
}

/* Gives false if the axis lies too far out for fixed point, or is no number. */
VOPS_DEVICE_INLINE bool find_tangent_axis(const VopsWarpMap &map, int axis, int x, int y,
                                          double scale, VopsWarpAxis &line, float2 &slope)
{
    constexpr double GUARD = 1 << VOPS_WARP_GUARD_BITS;
    const double centre = vops_warp_homogeneous(&map, axis, x, y) * scale;
    const double across = fma(-centre, map.matrix.m[2][0], map.matrix.m[axis][0]) * scale;
    const double down = fma(-centre, map.matrix.m[2][1], map.matrix.m[axis][1]) * scale;
    line = {__double2ll_rn(across * GUARD), __double2ll_rn(down * GUARD),
            __double2ll_rn((centre + 0.5) * GUARD)};
    slope = make_float2(float(across), float(down));
    return fabs(centre) < 0x1p40 && reach_in_tile(slope) < 0x1p34F;
}

/* (x, y) is the tile's centre. */
VOPS_DEVICE_INLINE void find_tangent(const VopsWarpMap &map, int x, int y, float most_bend,
                                     Tangent &tangent)
{
    const double scale = 1 / vops_warp_homogeneous(&map, 2, x, y);
    const bool x_is_near = find_tangent_axis(map, 0, x, y, scale, tangent.x, tangent.slope_x);
    const bool y_is_near = find_tangent_axis(map, 1, x, y, scale, tangent.y, tangent.slope_y);
    tangent.growth =
        make_float2(float(map.matrix.m[2][0] * scale), float(map.matrix.m[2][1] * scale));
    const float growth = reach_in_tile(tangent.growth);
    const float bend =
        growth * fmaxf(reach_in_tile(tangent.slope_x), reach_in_tile(tangent.slope_y));
    tangent.error = 3 + __float2int_rz(fminf(bend, most_bend) * BEND_ERROR);
    tangent.is_usable = x_is_near && y_is_near && growth <= 0.25F && bend <= most_bend;
}

/* One source coordinate, with the guard bits. It may wrap after the last row. */
struct WalkAxis {
    uint64_t here, step;
};

struct Walk {
    WalkAxis x, y;
};

VOPS_DEVICE_INLINE WalkAxis start_axis(const VopsWarpAxis &axis, int x, int y, int rows)
{
    const uint64_t guard_mask = (1 << VOPS_WARP_GUARD_BITS) - 1, per_row = axis.per_row;
    return {(uint64_t(axis.per_column) * x & ~guard_mask) + per_row * y + axis.origin,
            per_row * rows};
}

/* The walk starts at output pixel (x, y), and each step goes down so many rows. */
VOPS_DEVICE_INLINE Walk start_walk(const VopsWarpMap &map, const Tangent &tangent, int x, int y,
                                   int rows)
{
    if (!map.projective)
        return {start_axis(map.x, x, y, rows), start_axis(map.y, x, y, rows)};
    const int dx = x % VOPS_WARP_TILE_SIDE - HALF_TILE, dy = y % VOPS_WARP_TILE_SIDE - HALF_TILE;
    return {start_axis(tangent.x, dx, dy, rows), start_axis(tangent.y, dx, dy, rows)};
}

VOPS_DEVICE_INLINE int64_t take_step(WalkAxis &axis)
{
    const int64_t position = int64_t(axis.here) >> VOPS_WARP_GUARD_BITS;
    axis.here += axis.step;
    return position;
}

VOPS_DEVICE_INLINE bool is_near_a_tie(int64_t position, int error)
{
    return ((unsigned(position) + error) & (VOPS_WARP_ONE - 1)) < 2U * error;
}

/* Gives the position of output pixel (x, y), where the walk stands, and steps on. */
template <int TAPS>
VOPS_DEVICE_INLINE VopsWarpPosition next_position(const VopsWarpMap &map, const Tangent &tangent,
                                                  Walk &walk, unsigned x, unsigned y)
{
    VopsWarpPosition position = {take_step(walk.x), take_step(walk.y)};
    if (!map.projective)
        return position;
    if (!tangent.is_usable)
        return vops_warp_position(&map, x, y);
    const float dx = int(x % VOPS_WARP_TILE_SIDE) - HALF_TILE;
    const float dy = int(y % VOPS_WARP_TILE_SIDE) - HALF_TILE;
    const auto at_offset = [&](float2 per_pixel) {
        return fmaf(per_pixel.y, dy, per_pixel.x * dx);
    };
    const float growth = at_offset(tangent.growth), share = __fdividef(growth, 1 + growth);
    position.x -= __float2int_rn(at_offset(tangent.slope_x) * share);
    position.y -= __float2int_rn(at_offset(tangent.slope_y) * share);
    /* Nearest sampling must pick the same pixel as the CPU does. */
    const bool is_in_doubt = TAPS == 1 && (is_near_a_tie(position.x, tangent.error) ||
                                           is_near_a_tie(position.y, tangent.error));
    return is_in_doubt ? vops_warp_position(&map, x, y) : position;
}
