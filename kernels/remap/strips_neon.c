/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Remapping with NEON. Each row of a strip is located once, and then sampled in every plane. */
#include "core/neon.h"
#include "remap/plan.h"
#include "warp/strip_neon.h"

/* vops_remap_coordinate for the x and the y of one pixel. */
VOPS_INLINE int64x2_t locate_pixel(const float *position, int taps)
{
    const float64x2_t given = vcvt_f64_f32(vld1_f32(position));
    const float64x2_t scaled = vmulq_n_f64(taps == 1 ? vrndnq_f64(given) : given, VOPS_WARP_ONE);
    /* This maximum takes the number if the other is NaN. */
    const float64x2_t farthest = vdupq_n_f64(VOPS_WARP_FARTHEST);
    return vsubq_s64(vcvtnq_s64_f64(vminq_f64(vmaxnmq_f64(scaled, -farthest), farthest)),
                     vdupq_n_s64(vops_remap_taps_before(taps) * VOPS_WARP_ONE));
}

static void locate_row(const float *positions, int taps, Strip *strip)
{
    for (int i = 0; i < strip->count; i += 2) {
        const int64x2_t left = locate_pixel(positions + 2 * i, taps);
        const int64x2_t right =
            locate_pixel(positions + 2 * vops_min(i + 1, strip->count - 1), taps);
        store_two_positions(strip, i,
                            (int64x2_t[]){vzip1q_s64(left, right), vzip2q_s64(left, right)});
    }
}

static void remap_band(const VopsRemapItem *item, int y0, int y1, void *scratch)
{
    (void)scratch;
    Strip strip = {0};
    for (; strip.x < item->map.width; strip.x += STRIP) {
        strip.count = vops_min(STRIP, item->map.width - strip.x);
        for (int y = y0; y < y1; y++) {
            locate_row(vops_remap_row(item, y) + 2 * strip.x, item->first.map->taps, &strip);
            for (int index = 0; index < item->planes; index++) {
                const VopsWarpPlane plane = vops_remap_plane(item, index);
                vops_warp_sample_strip_neon(&plane, &strip, y);
            }
        }
    }
}

const VopsRemapEngine vops_remap_neon = {{"remap/neon", VOPS_CPU_NEON}, 1, remap_band};
