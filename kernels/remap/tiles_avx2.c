/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Remapping in tiles, on the warp's samplers. One pass over a tile's part of the map turns its
 * floats into positions, and finds its footprint, the box around all its taps. Then:
 *
 * - if the footprint is all in the constant border, the tile is filled;
 * - if it is all in the source, the source is sampled in place;
 * - if it lies across an edge, it is first copied, through the border, into a patch;
 * - if it is too large for that, each pixel's window is copied by itself. */
#include "remap/plan.h"
#include "warp/tile_avx2.h"

enum {
    /* A longer footprint would not fit 32-bit positions. */
    LONGEST_SPAN = 1 << (31 - VOPS_WARP_FRACTION_BITS),
    FARTHEST_PIXEL = 1 << 30,
    PATCH_BYTES = 128 << 10,
    MAP_PIXEL_BYTES = 2 * sizeof(float),
};

typedef struct Scratch {
    Points points; /* its column terms are whole positions, which wrap around in 32 bits */
    Points scattered;
    Lookahead lookahead;
    uint8_t patch[];
} Scratch;

/* The least and the greatest of rounded positions, with x and y in turns. */
typedef struct Bounds {
    __m256i low, high;
} Bounds;

static size_t patch_capacity(int pixel_bytes)
{
    /* Whatever the size of a pixel, the windows of one group fit. */
    return vops_max(PATCH_BYTES, GROUP * VOPS_WARP_MOST_TAPS * VOPS_WARP_MOST_TAPS * pixel_bytes);
}

static size_t scratch_bytes(int pixel_bytes)
{
    return sizeof(Scratch) + patch_capacity(pixel_bytes) + VOPS_WARP_MOST_TAPS * LANE_BYTES +
           (size_t)overread_pixels(pixel_bytes) * pixel_bytes;
}

VOPS_INLINE Bounds no_bounds(void)
{
    return (Bounds){_mm256_set1_epi32(INT32_MAX), _mm256_set1_epi32(INT32_MIN)};
}

/* The low 32 bits of four pixels' positions. The whole part is taken out first, since it would
 * overflow. NaN and values past the range of an int give INT32_MIN, which shows in the bounds. */
VOPS_INLINE __m256 convert(__m256i floats, bool blends, Bounds *bounds)
{
    const __m256 given = _mm256_castsi256_ps(floats);
    const __m256i whole = _mm256_cvtps_epi32(given);
    bounds->low = _mm256_min_epi32(bounds->low, whole);
    bounds->high = _mm256_max_epi32(bounds->high, whole);
    __m256i positions = _mm256_slli_epi32(whole, VOPS_WARP_FRACTION_BITS);
    if (blends) {
        const __m256 rest = _mm256_sub_ps(given, _mm256_cvtepi32_ps(whole));
        positions = _mm256_add_epi32(
            positions, _mm256_cvtps_epi32(_mm256_mul_ps(rest, _mm256_set1_ps(VOPS_WARP_ONE))));
    }
    return _mm256_castsi256_ps(positions);
}

VOPS_INLINE void locate_group(const float *from, bool blends, ColumnTerms *terms, Bounds *bounds)
{
    const __m256 first = convert(vops_load_lanes(from, from + 8), blends, bounds);
    const __m256 second = convert(vops_load_lanes(from + 4, from + 12), blends, bounds);
    _mm256_store_ps((float *)terms->x, _mm256_shuffle_ps(first, second, _MM_SHUFFLE(2, 0, 2, 0)));
    _mm256_store_ps((float *)terms->y, _mm256_shuffle_ps(first, second, _MM_SHUFFLE(3, 1, 3, 1)));
}

VOPS_INLINE Bounds locate_tile(const VopsRemapItem *item, VopsRect rect, bool blends,
                               Points *points)
{
    Bounds bounds = no_bounds();
    const int whole_groups = rect.width / GROUP, rest = rect.width % GROUP;
    for (int y = 0; y < rect.height; y++) {
        const float *from = vops_remap_row(item, rect.y + y) + 2 * rect.x;
        ColumnTerms *terms = points->columns[y];
        for (int i = 0; i < whole_groups; i++, from += 2 * GROUP) {
            vops_prefetch(from, rect.width * MAP_PIXEL_BYTES); /* for the next tile */
            locate_group(from, blends, terms++, &bounds);
        }
        if (rest) {
            /* The padding repeats the last pixel, and so stays inside the footprint. */
            float padded[2 * GROUP];
            for (int i = 0; i < GROUP; i++)
                memcpy(padded + 2 * i, from + 2 * vops_min(i, rest - 1), MAP_PIXEL_BYTES);
            locate_group(padded, blends, terms, &bounds);
        }
    }
    return bounds;
}

static VopsWarpSpan make_span(const VopsWarpPlane *plane, int low, int high, int length)
{
    const VopsWarpSpan unbounded = {.count = INT32_MAX};
    if (low <= -FARTHEST_PIXEL || high >= FARTHEST_PIXEL)
        return unbounded;
    /* A position that was rounded up has its window one pixel earlier. */
    const int taps = plane->map->taps, first = low - vops_remap_taps_before(taps) - (taps > 1);
    const int end = high - vops_remap_taps_before(taps) + taps;
    if (plane->border == VOPS_BORDER_CONSTANT && (end <= 0 || first >= length))
        return (VopsWarpSpan){.constant = true};
    return (int64_t)end - first <= LONGEST_SPAN ? (VopsWarpSpan){first, end - first, 1} : unbounded;
}

static VopsWarpFootprint find_footprint(const VopsWarpPlane *plane, Bounds bounds)
{
    __m128i low =
        _mm_min_epi32(_mm256_castsi256_si128(bounds.low), _mm256_extracti128_si256(bounds.low, 1));
    __m128i high = _mm_max_epi32(_mm256_castsi256_si128(bounds.high),
                                 _mm256_extracti128_si256(bounds.high, 1));
    low = _mm_min_epi32(low, _mm_unpackhi_epi64(low, low));
    high = _mm_max_epi32(high, _mm_unpackhi_epi64(high, high));
    return (VopsWarpFootprint){
        make_span(plane, _mm_cvtsi128_si32(low), _mm_cvtsi128_si32(high), plane->src.width),
        make_span(plane, _mm_extract_epi32(low, 1), _mm_extract_epi32(high, 1), plane->src.height)};
}

/* The footprint of a tile's four corners, which is near enough for prefetching. */
static VopsWarpFootprint guess_footprint(const VopsRemapItem *item, VopsRect rect)
{
    float corners[8];
    for (int i = 0; i < 4; i++)
        memcpy(corners + 2 * i,
               vops_remap_row(item, rect.y + i / 2 * (rect.height - 1)) +
                   2 * (rect.x + i % 2 * (rect.width - 1)),
               MAP_PIXEL_BYTES);
    Bounds bounds = no_bounds();
    convert(vops_load256(corners), false, &bounds);
    const VopsWarpFootprint footprint = find_footprint(&item->first, bounds);
    const bool is_bounded = footprint.x.count <= LONGEST_SPAN && footprint.y.count <= LONGEST_SPAN;
    return is_bounded ? footprint : (VopsWarpFootprint){0};
}

/* Makes the sums of the terms count from the footprint's first tap. */
static void count_from(const VopsWarpFootprint *footprint, int taps, Points *points)
{
    const int firsts[2] = {footprint->x.first, footprint->y.first};
    for (int axis = 0; axis < 2; axis++)
        for (int y = 0; y <= VOPS_REMAP_BAND_ROWS; y++)
            points->rows[axis][y] = (uint32_t)(-firsts[axis] - vops_remap_taps_before(taps))
                                    << VOPS_WARP_FRACTION_BITS;
}

/* The rectangle is a part of one row. Its pixels' windows are laid side by side in the patch. */
static void sample_windows(const VopsWarpPlane *plane, const float *map_row, VopsRect rect,
                           Scratch *scratch)
{
    const int taps = plane->map->taps, window_bytes = taps * plane->pixel_bytes;
    VopsPlane window = {scratch->patch, rect.width * window_bytes + LANE_BYTES, taps, taps,
                        plane->src.channels};
    Points *points = &scratch->scattered;
    memset(points->rows, 0, sizeof points->rows);
    memset(points->columns[0], 0, sizeof points->columns[0]);
    points->shared_columns = true;
    for (int i = 0; i < rect.width; i++, window.data += window_bytes) {
        const VopsWarpPosition position = vops_remap_position(map_row, rect.x + i, taps);
        vops_warp_copy_window_avx2(plane, vops_warp_first_tap(position.x),
                                   vops_warp_first_tap(position.y), window);
        ColumnTerms *terms = &points->columns[0][i / GROUP];
        terms->x[i % GROUP] = i * taps * VOPS_WARP_ONE + (position.x & (VOPS_WARP_ONE - 1));
        terms->y[i % GROUP] = position.y & (VOPS_WARP_ONE - 1);
    }
    vops_warp_sample_tile_avx2(plane,
                               (Tile){scratch->patch, window.stride, output_part(plane, rect),
                                      points, nothing_upcoming(plane)});
}

static void sample_scattered(const VopsRemapItem *item, const VopsWarpPlane *plane, VopsRect rect,
                             Scratch *scratch)
{
    const int taps = plane->map->taps, right = rect.x + rect.width;
    const int most = (int)(patch_capacity(plane->pixel_bytes) / (taps * taps * plane->pixel_bytes));
    for (int y = rect.y; y < rect.y + rect.height; y++)
        for (int x = rect.x; x < right; x += most)
            sample_windows(plane, vops_remap_row(item, y),
                           (VopsRect){x, y, vops_min(most, right - x), 1}, scratch);
}

static bool can_sample_in_place(const VopsWarpPlane *plane, VopsWarpSpan x, VopsWarpSpan y)
{
    return x.first >= 0 && y.first >= 0 &&
           x.count <= plane->src.width - x.first - overread_pixels(plane->pixel_bytes) &&
           y.count <= plane->src.height - y.first && y.count * plane->src.stride <= UINT32_MAX;
}

/* Does nothing, and says so, if the footprint is too large. */
static bool sample_whole(const VopsWarpPlane *plane, Tile tile, const VopsWarpFootprint *footprint,
                         Scratch *scratch)
{
    const VopsWarpSpan x = footprint->x, y = footprint->y;
    if (x.constant || y.constant) {
        vops_warp_copy_patch_avx2(plane, plane->src.width, plane->src.height, false, &tile.dst);
        return true;
    }
    if (x.count > LONGEST_SPAN || y.count > LONGEST_SPAN)
        return false;
    if (can_sample_in_place(plane, x, y)) {
        tile.src = vops_plane_row(&plane->src, y.first) + x.first * plane->pixel_bytes;
        tile.src_stride = plane->src.stride;
    } else if ((size_t)x.count * y.count * plane->pixel_bytes <=
               patch_capacity(plane->pixel_bytes)) {
        const VopsPlane patch = {scratch->patch, x.count * plane->pixel_bytes, x.count, y.count,
                                 plane->src.channels};
        vops_warp_copy_patch_avx2(plane, x.first, y.first, false, &patch);
        tile.src = patch.data;
        tile.src_stride = patch.stride;
    } else {
        return false;
    }
    vops_warp_sample_tile_avx2(plane, tile);
    return true;
}

/* next is empty for the last tile of a band. */
static void remap_tile(const VopsRemapItem *item, VopsRect rect, VopsRect next, Scratch *scratch)
{
    if (item->first.shortcuts & VOPS_WARP_TABLES && vops_remap_try_blocks_avx512(item, rect))
        return;
    const int taps = item->first.map->taps;
    Points *points = &scratch->points;
    const VopsWarpFootprint footprint =
        find_footprint(&item->first, taps > 1 ? locate_tile(item, rect, true, points)
                                              : locate_tile(item, rect, false, points));
    count_from(&footprint, taps, points);
    const VopsWarpFootprint coming =
        next.width > 0 ? guess_footprint(item, next) : (VopsWarpFootprint){0};
    for (int index = 0; index < item->planes; index++) {
        const VopsWarpPlane plane = vops_remap_plane(item, index);
        const Tile tile = {
            .dst = output_part(&plane, rect),
            .points = points,
            .upcoming =
                vops_warp_find_upcoming_avx2(&plane, rect, next, &coming, &scratch->lookahead),
        };
        if (!sample_whole(&plane, tile, &footprint, scratch))
            sample_scattered(item, &plane, rect, scratch);
    }
}

static void remap_band(const VopsRemapItem *item, int y0, int y1, void *memory)
{
    Scratch *scratch = memory;
    scratch->points.shared_columns = false;
    const int width = item->map.width, step = tile_width(item->first.pixel_bytes);
    for (int x = 0; x < width; x += step)
        remap_tile(item, (VopsRect){x, y0, vops_min(step, width - x), y1 - y0},
                   (VopsRect){x + step, y0, vops_clamp(width - x - step, 0, step), y1 - y0},
                   scratch);
}

static bool is_cubic_colour(const void *job)
{
    return vops_warp_cubic_avx512.base.suits(job);
}

const VopsRemapEngine vops_remap_tiles_avx2 = {
    {"remap/tiles-avx2", VOPS_CPU_AVX2}, 0.3, remap_band, scratch_bytes};

/* These two have the same walk, and hand its tiles to wider samplers. */

const VopsRemapEngine vops_remap_blocks_avx512 = {
    .base = {"remap/blocks-avx512", VOPS_CPU_AVX512, vops_remap_suits_blocks_avx512},
    .nanos_per_tap = 0.15,
    .remap = remap_band,
    .scratch_bytes = scratch_bytes,
    .shortcuts = VOPS_WARP_TABLES,
};

const VopsRemapEngine vops_remap_cubic_avx512 = {
    .base = {"remap/cubic-avx512", VOPS_CPU_AVX512, is_cubic_colour},
    .nanos_per_tap = 0.2,
    .remap = remap_band,
    .scratch_bytes = scratch_bytes,
    .shortcuts = VOPS_WARP_CUBIC,
};
