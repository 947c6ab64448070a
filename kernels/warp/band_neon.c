/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Warping with NEON. A band is cut into strips, which keeps a slanted source in the cache. Each row
 * of a strip is first located, and then sampled. */
#include "warp/strip_neon.h"

enum {
    MOST_TAPS = VOPS_WARP_MOST_TAPS,
    PATCH_ROW_BYTES = MOST_TAPS * sizeof(float32x4_t),
};

/* Bit for bit as vops_warp_position, for the pixels x and x + 1. */
VOPS_INLINE void project_two(const VopsWarpMap *map, int x, int y, int64x2_t positions[2])
{
    const float64x2_t columns = {x, x + 1}, farthest = vdupq_n_f64(VOPS_WARP_FARTHEST);
    float64x2_t terms[3];
    for (int axis = 0; axis < 3; axis++) {
        const double *row = map->matrix.m[axis];
        terms[axis] = vfmaq_n_f64(vdupq_n_f64(fma(row[1], y, row[2])), columns, row[0]);
    }
    const float64x2_t scale = vdupq_n_f64(1) / terms[2];
    /* This maximum takes the number if the other is NaN. */
    for (int axis = 0; axis < 2; axis++)
        positions[axis] =
            vcvtnq_s64_f64(vminq_f64(vmaxnmq_f64(terms[axis] * scale, -farthest), farthest));
}

static void locate_row(const VopsWarpMap *map, int y, Strip *strip)
{
    const int64x2_t row_terms[2] = {vdupq_n_s64(vops_warp_row_term(&map->x, y)),
                                    vdupq_n_s64(vops_warp_row_term(&map->y, y))};
    for (int i = 0; i < strip->count; i += 2) {
        int64x2_t positions[2];
        if (map->projective)
            project_two(map, strip->x + i, y, positions);
        else
            for (int axis = 0; axis < 2; axis++)
                positions[axis] =
                    vaddq_s64(vld1q_s64(strip->column_terms[axis] + i), row_terms[axis]);
        store_two_positions(strip, i, positions);
    }
}

VOPS_INLINE bool is_inside(const VopsPlane *src, int left, int top, int taps)
{
    return left >= 0 && top >= 0 && left <= src->width - taps && top <= src->height - taps;
}

VOPS_INLINE void copy_pixels(const VopsWarpPlane *plane, const Strip *strip, uint8_t *out,
                             int bytes)
{
    for (int i = 0; i < strip->count; i++, out += bytes)
        memcpy(out, vops_warp_source_pixel(plane, strip->first[0][i], strip->first[1][i]), bytes);
}

static void copy_row(const VopsWarpPlane *plane, const Strip *strip, uint8_t *out)
{
    if (plane->pixel_bytes == 1)
        copy_pixels(plane, strip, out, 1);
    else if (plane->pixel_bytes == 2)
        copy_pixels(plane, strip, out, 2);
    else if (plane->pixel_bytes == 3)
        copy_pixels(plane, strip, out, 3);
    else if (plane->pixel_bytes == 4)
        copy_pixels(plane, strip, out, 4);
    else
        copy_pixels(plane, strip, out, plane->pixel_bytes);
}

/* What a loop over pixels is compiled for. */
typedef struct Kind {
    VopsSampleType type;
    int taps;
    int channels; /* 1 to 4, of those in a pixel */
} Kind;

/* Gathers some bytes of each pixel of a window that meets the border. */
static void fill_patch(const VopsWarpPlane *plane, int left, int top, int taps, int offset,
                       int bytes, uint8_t *patch)
{
    for (int j = 0; j < taps; j++)
        for (int i = 0; i < taps; i++)
            memcpy(patch + j * PATCH_ROW_BYTES + i * bytes,
                   vops_warp_source_pixel(plane, left + i, top + j) + offset, bytes);
}

/* The channels of pixel i from this one on. A grey pixel has its taps side by side instead, and is
 * the sum of the lanes. */
VOPS_INLINE float32x4_t blend(const VopsWarpPlane *plane, const Strip *strip, int i, int channel,
                              Kind kind, bool grey)
{
    const int left = strip->first[0][i], top = strip->first[1][i];
    const int size = vops_type_size(kind.type);
    uint8_t patch[MOST_TAPS * PATCH_ROW_BYTES];
    const uint8_t *from = patch;
    ptrdiff_t stride = PATCH_ROW_BYTES, step = kind.channels * size;
    if (is_inside(&plane->src, left, top, kind.taps)) {
        stride = plane->src.stride;
        step = plane->pixel_bytes;
        from = vops_plane_row(&plane->src, top) + left * step + channel * size;
    } else {
        fill_patch(plane, left, top, kind.taps, channel * size, (int)step, patch);
    }
    float across[MOST_TAPS] = {0}, down[MOST_TAPS];
    vops_warp_weights(strip->low[0][i], kind.taps, across);
    vops_warp_weights(strip->low[1][i], kind.taps, down);
    float32x4_t sum = vdupq_n_f32(0);
    for (int j = 0; j < kind.taps; j++, from += stride) {
        float32x4_t row = vdupq_n_f32(0);
        if (grey)
            row = vops_load_samples(from, kind.type, 0, kind.taps) *
                  (float32x4_t){across[0], across[1], across[2], across[3]};
        for (int k = 0; !grey && k < kind.taps; k++)
            row = vfmaq_n_f32(row, vops_load_samples(from + k * step, kind.type, 0, kind.channels),
                              across[k]);
        sum = vfmaq_n_f32(sum, row, down[j]);
    }
    return sum;
}

VOPS_INLINE void blend_grey(const VopsWarpPlane *plane, const Strip *strip, uint8_t *out, Kind kind)
{
    float sums[STRIP];
    for (int i = 0; i < strip->count; i++)
        sums[i] = vaddvq_f32(blend(plane, strip, i, 0, kind, true));
    vops_store_row(out, kind.type, sums, strip->count, 0, plane->top);
}

VOPS_INLINE void blend_channels(const VopsWarpPlane *plane, const Strip *strip, uint8_t *out,
                                int channel, Kind kind)
{
    for (int i = 0; i < strip->count; i++, out += plane->pixel_bytes)
        vops_store_samples(out, kind.type, channel, blend(plane, strip, i, channel, kind, false),
                           plane->top, kind.channels);
}

VOPS_INLINE void blend_as(const VopsWarpPlane *plane, const Strip *strip, uint8_t *out,
                          VopsSampleType type, int taps)
{
    const int channels = plane->src.channels;
    if (channels == 1)
        blend_grey(plane, strip, out, (Kind){type, taps, 1});
    else if (channels == 2)
        blend_channels(plane, strip, out, 0, (Kind){type, taps, 2});
    else if (channels == 3)
        blend_channels(plane, strip, out, 0, (Kind){type, taps, 3});
    else /* The last four step back to end with the pixel. */
        for (int c = 0; c < channels; c += 4)
            blend_channels(plane, strip, out, vops_min(c, channels - 4), (Kind){type, taps, 4});
}

VOPS_INLINE void blend_by_type(const VopsWarpPlane *plane, const Strip *strip, uint8_t *out,
                               int taps)
{
    if (plane->type == VOPS_U8)
        blend_as(plane, strip, out, VOPS_U8, taps);
    else if (plane->type == VOPS_U16)
        blend_as(plane, strip, out, VOPS_U16, taps);
    else
        blend_as(plane, strip, out, VOPS_F32, taps);
}

void vops_warp_sample_strip_neon(const VopsWarpPlane *plane, const Strip *strip, int y)
{
    uint8_t *out = vops_plane_row(&plane->dst, y) + (ptrdiff_t)strip->x * plane->pixel_bytes;
    if (plane->map->taps == 1)
        copy_row(plane, strip, out);
    else if (plane->map->taps == 2)
        blend_by_type(plane, strip, out, 2);
    else
        blend_by_type(plane, strip, out, 4);
}

static void warp_band(const VopsWarpPlane *plane, int y0, int y1, void *scratch)
{
    (void)scratch;
    const VopsWarpMap *map = plane->map;
    Strip strip = {0};
    for (; strip.x < plane->dst.width; strip.x += STRIP) {
        strip.count = vops_min(STRIP, plane->dst.width - strip.x);
        for (int i = 0; i < strip.count; i++) {
            strip.column_terms[0][i] = vops_warp_column_term(&map->x, strip.x + i);
            strip.column_terms[1][i] = vops_warp_column_term(&map->y, strip.x + i);
        }
        for (int y = y0; y < y1; y++) {
            locate_row(map, y, &strip);
            vops_warp_sample_strip_neon(plane, &strip, y);
        }
    }
}

static const VopsWarpBands BANDS = {.nanos_per_tap = 1, .most_bands = 1, .warp = warp_band};

const VopsWarpEngine vops_warp_neon = {{"warp/neon", VOPS_CPU_NEON}, &BANDS};
