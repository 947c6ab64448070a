/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "warp/footprint.h"

/* Covers the round-off by which a projective position may pass those of the tile's corners. */
#define PROJECTIVE_MARGIN 16

#define UNBOUNDED ((VopsWarpSpan){.count = INT32_MAX})

VopsWarpRun vops_warp_border_run(VopsBorder border, int index, int length, int most)
{
    if (index >= 0 && index < length)
        return (VopsWarpRun){index, 1, vops_min(length - index, most)};
    const int first = vops_border_index(border, index, length);
    if (border == VOPS_BORDER_CONSTANT || border == VOPS_BORDER_REPLICATE)
        return (VopsWarpRun){first, 0, index < 0 ? vops_min(-index, most) : most};
    if (length == 1)
        return (VopsWarpRun){0, 0, most};
    /* Where the border turns round or starts again, neither step holds, and the run is one long. */
    const int next = vops_border_index(border, index + 1, length);
    if (next == first + 1)
        return (VopsWarpRun){first, 1, vops_min(length - first, most)};
    if (next == first - 1)
        return (VopsWarpRun){first, -1, vops_min(first + 1, most)};
    return (VopsWarpRun){first, 1, 1};
}

/* The span of the positions from low to high. Taps and weights are symmetric, so mirroring the
 * positions is all that a mirrored copy needs. */
static VopsWarpSpan make_span(const VopsWarpPlane *plane, int64_t low, int64_t high, int length)
{
    const int taps = plane->map->taps, first = vops_warp_first_tap(low);
    const int64_t starts = (int64_t)vops_warp_first_tap(high) - first + 1;
    const int count = starts < INT32_MAX - taps ? (int)starts + taps - 1 : INT32_MAX;
    const int64_t origin = (int64_t)first * VOPS_WARP_ONE;
    const VopsWarpRun run = vops_warp_border_run(plane->border, first, length, count);
    if (run.count == count && run.step == 0)
        return (VopsWarpSpan){taps == 1 ? run.first : first, taps, 0, 0, run.first < 0};
    /* Only vops_warp_position stops at the farthest place, so such a span must not be used. */
    if (low <= -VOPS_WARP_FARTHEST || high >= VOPS_WARP_FARTHEST)
        return UNBOUNDED;
    if (run.count < count)
        return (VopsWarpSpan){first, count, 1, origin, false};
    if (run.step < 0)
        return (VopsWarpSpan){run.first - count + 1, count, -1, origin + starts * VOPS_WARP_ONE - 1,
                              false};
    return (VopsWarpSpan){run.first, count, 1, origin, false};
}

/* The corners bound the tile's positions, unless the horizon runs between them. */
VopsWarpFootprint vops_warp_footprint(const VopsWarpPlane *plane, VopsRect tile)
{
    const VopsWarpMap *map = plane->map;
    VopsWarpPosition low = {INT64_MAX, INT64_MAX}, high = {INT64_MIN, INT64_MIN};
    int sides = 0;
    for (int corner = 0; corner < 4; corner++) {
        const int x = tile.x + corner % 2 * (tile.width - 1);
        const int y = tile.y + corner / 2 * (tile.height - 1);
        const VopsWarpPosition position = vops_warp_position(map, x, y);
        low.x = position.x < low.x ? position.x : low.x;
        low.y = position.y < low.y ? position.y : low.y;
        high.x = position.x > high.x ? position.x : high.x;
        high.y = position.y > high.y ? position.y : high.y;
        const double depth = map->projective ? vops_warp_homogeneous(map, 2, x, y) : 1;
        sides += (depth > 0) - (depth < 0);
    }
    if (sides != 4 && sides != -4)
        return (VopsWarpFootprint){UNBOUNDED, UNBOUNDED};
    const int margin = map->projective ? PROJECTIVE_MARGIN : 0;
    return (VopsWarpFootprint){
        make_span(plane, low.x - margin, high.x + margin, plane->src.width),
        make_span(plane, low.y - margin, high.y + margin, plane->src.height)};
}
