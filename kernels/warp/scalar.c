/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The definition of a warp. */
#include <string.h>

#include "warp/plan.h"

VOPS_INLINE void blend_pixel(const VopsWarpPlane *plane, VopsWarpPosition position, int taps,
                             uint8_t *out)
{
    float across[VOPS_WARP_MOST_TAPS], down[VOPS_WARP_MOST_TAPS];
    vops_warp_weights(position.x, taps, across);
    vops_warp_weights(position.y, taps, down);

    const int left = vops_warp_first_tap(position.x), top = vops_warp_first_tap(position.y);
    const uint8_t *window[VOPS_WARP_MOST_TAPS][VOPS_WARP_MOST_TAPS];
    for (int j = 0; j < taps; j++)
        for (int i = 0; i < taps; i++)
            window[j][i] = vops_warp_source_pixel(plane, left + i, top + j);

    for (int c = 0; c < plane->src.channels; c++) {
        double sum = 0;
        for (int j = 0; j < taps; j++)
            for (int i = 0; i < taps; i++)
                sum += vops_load_sample(window[j][i], plane->type, c) * across[i] * down[j];
        vops_store_sample(out, plane->type, c, sum, plane->top);
    }
}

static void copy_pixel(const VopsWarpPlane *plane, VopsWarpPosition position, uint8_t *out)
{
    const int x = vops_warp_first_tap(position.x), y = vops_warp_first_tap(position.y);
    memcpy(out, vops_warp_source_pixel(plane, x, y), plane->pixel_bytes);
}

void vops_warp_sample_pixel(const VopsWarpPlane *plane, VopsWarpPosition position, uint8_t *out)
{
    if (plane->map->taps == 1)
        copy_pixel(plane, position, out);
    else if (plane->map->taps == 2)
        blend_pixel(plane, position, 2, out);
    else
        blend_pixel(plane, position, 4, out);
}

static void warp_band(const VopsWarpPlane *plane, int y0, int y1, void *scratch)
{
    (void)scratch;
    for (int y = y0; y < y1; y++) {
        uint8_t *out = vops_plane_row(&plane->dst, y);
        for (int x = 0; x < plane->dst.width; x++, out += plane->pixel_bytes)
            vops_warp_sample_pixel(plane, vops_warp_position(plane->map, x, y), out);
    }
}

static const VopsWarpBands BANDS = {.nanos_per_tap = 4, .most_bands = 1, .warp = warp_band};

const VopsWarpEngine vops_warp_scalar = {{"warp/scalar", 0}, &BANDS};
