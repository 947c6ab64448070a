/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From a map's floats to the warp's positions, which warp/map.h describes. Every back end gives
 * these very bits, so all of them pick the same taps. */
#pragma once

#include "warp/map.h"

/* The taps of a window that come before the pixel in which its position lies. */
VOPS_INLINE int vops_remap_taps_before(int taps)
{
    return (taps - 1) / 2;
}

VOPS_INLINE int64_t vops_remap_coordinate(float value, int taps)
{
    const double pixels = taps == 1 ? rint((double)value) : (double)value;
    return vops_warp_round_position(pixels * VOPS_WARP_ONE) -
           vops_remap_taps_before(taps) * VOPS_WARP_ONE;
}

VOPS_INLINE VopsWarpPosition vops_remap_position(const float *map_row, int x, int taps)
{
    const VopsWarpPosition position = {vops_remap_coordinate(map_row[2 * x], taps),
                                       vops_remap_coordinate(map_row[2 * x + 1], taps)};
    return position;
}
