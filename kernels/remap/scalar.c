/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The definition of a remap. */
#include "remap/plan.h"

static void remap_band(const VopsRemapItem *item, int y0, int y1, void *scratch)
{
    (void)scratch;
    for (int index = 0; index < item->planes; index++) {
        const VopsWarpPlane plane = vops_remap_plane(item, index);
        for (int y = y0; y < y1; y++) {
            const float *positions = vops_remap_row(item, y);
            uint8_t *out = vops_plane_row(&plane.dst, y);
            for (int x = 0; x < plane.dst.width; x++, out += plane.pixel_bytes)
                vops_warp_sample_pixel(&plane, vops_remap_position(positions, x, plane.map->taps),
                                       out);
        }
    }
}

const VopsRemapEngine vops_remap_scalar = {{"remap/scalar", 0}, 4, remap_band};
