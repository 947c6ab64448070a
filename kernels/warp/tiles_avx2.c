/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Cuts a band into tiles, and gives a sampler each one in the cheapest form. That depends on the
 * tile's footprint, the box around all its taps:
 *
 * - all in the constant border: the tile is filled;
 * - all in the source, or in one of its copies in the border: the source is sampled in place;
 * - across an edge: the footprint is first copied, through the border, into a patch;
 * - too large for that: the tile is halved, and at last each pixel's window is copied by itself. */
#include "warp/tile_avx2.h"

enum {
    /* A longer footprint would not fit 32-bit positions. */
    LONGEST_SPAN = 1 << (31 - VOPS_WARP_FRACTION_BITS),
    LEAST_TILE_PIXELS = 2 * GROUP,
    PATCH_BYTES = 128 << 10,
    /* Halving an edge's tile frees about a third of it from the patch. That pays for a patch of so
     * many bytes, if it also has this many pixels for each of the tile's. */
    COSTLY_PATCH_BYTES = 8 << 10,
    SPARSE_PATCH_PIXELS = 6,
};

typedef struct Scratch {
    Points points;
    Lookahead lookahead;
    uint8_t patch[];
} Scratch;

typedef struct Band {
    const VopsWarpPlane *plane;
    Scratch *scratch;
    Upcoming upcoming;
} Band;

static size_t patch_capacity(int pixel_bytes)
{
    /* Whatever the size of a pixel, the windows of the least tile fit. */
    const int windows = LEAST_TILE_PIXELS * VOPS_WARP_MOST_TAPS * VOPS_WARP_MOST_TAPS;
    return vops_max(PATCH_BYTES, windows * pixel_bytes);
}

/* Tables may read further past a patch than this, but their patches are far from full. */
static size_t scratch_bytes(int pixel_bytes)
{
    return sizeof(Scratch) + patch_capacity(pixel_bytes) + VOPS_WARP_MOST_TAPS * LANE_BYTES +
           (size_t)overread_pixels(pixel_bytes) * pixel_bytes;
}

static void fill(const VopsWarpPlane *plane, VopsRect rect)
{
    const VopsPlane part = output_part(plane, rect);
    vops_warp_copy_patch_avx2(plane, plane->src.width, plane->src.height, false, &part);
}

static Tile make_tile(const Band *band, VopsRect rect, const uint8_t *src, ptrdiff_t stride)
{
    return (Tile){src, stride, output_part(band->plane, rect), &band->scratch->points,
                  band->upcoming};
}

void vops_warp_sample_tile_avx2(const VopsWarpPlane *plane, Tile tile)
{
    Points *points = tile.points;
    for (int i = 0; i * GROUP < tile.dst.width; i++)
        place_windows(&points->windows[i], &points->columns[0][i],
                      _mm256_set1_epi32((int32_t)points->rows[0][0]),
                      _mm256_set1_epi32((int32_t)points->rows[1][0]), plane->pixel_bytes,
                      tile.src_stride, true);
    if (plane->map->taps == 1)
        vops_warp_copy_pixels_avx2(plane, tile);
    else if (plane->shortcuts & VOPS_WARP_CUBIC && tile.dst.width % WIDE_STRIP == 0)
        vops_warp_blend_cubic_avx512(tile);
    else if (plane->type == VOPS_U8)
        vops_warp_blend_bytes_avx2(plane, tile);
    else
        vops_warp_blend_floats_avx2(plane, tile);
}

/* 1 or -1 for a step of one whole pixel, else 0. */
static int unit_step(int64_t step)
{
    const int64_t whole = (int64_t)VOPS_WARP_ONE << VOPS_WARP_GUARD_BITS;
    return (step == whole) - (step == -whole);
}

bool vops_warp_is_transposition(const void *job)
{
    const VopsWarpPlane *plane = job;
    const VopsWarpMap *map = plane->map;
    return plane->pixel_bytes <= 4 && map->taps == 1 && !map->projective &&
           map->x.per_column == 0 && map->y.per_row == 0 && unit_step(map->x.per_row) &&
           unit_step(map->y.per_column);
}

static bool is_in_wide_tables(const VopsWarpPlane *plane, VopsRect rect)
{
    return plane->shortcuts & VOPS_WARP_TABLES && rect.width % WIDE_STRIP == 0 &&
           rect.height % wide_block_side(plane->pixel_bytes) == 0;
}

/* src is where the footprint starts. */
static void sample_tile(const Band *band, VopsRect rect, const VopsWarpFootprint *footprint,
                        const uint8_t *src, ptrdiff_t stride)
{
    const VopsWarpMap *map = band->plane->map;
    const int pixel_bytes = band->plane->pixel_bytes;
    if (band->plane->shortcuts & VOPS_WARP_TRANSPOSE && (rect.width | rect.height) % GROUP == 0 &&
        footprint->x.sign) {
        const ptrdiff_t column_step = unit_step(map->y.per_column) * footprint->y.sign * stride;
        const int row_step = unit_step(map->x.per_row) * footprint->x.sign;
        src += column_step < 0 ? (1 - rect.width) * column_step : 0;
        src += row_step < 0 ? (rect.height - 1) * pixel_bytes : 0;
        vops_warp_transpose_tile_avx2(make_tile(band, rect, src, column_step), row_step,
                                      pixel_bytes);
        return;
    }
    vops_warp_locate_avx2(map, rect, footprint, &band->scratch->points);
    if (is_in_wide_tables(band->plane, rect))
        vops_warp_sample_tables_avx512(band->plane, make_tile(band, rect, src, stride));
    else if (vops_warp_is_in_blocks_avx2(band->plane, rect))
        vops_warp_sample_blocks_avx2(band->plane, make_tile(band, rect, src, stride));
    else if (vops_warp_is_in_quads_avx2(band->plane, rect))
        vops_warp_sample_quads_avx2(make_tile(band, rect, src, stride));
    else
        vops_warp_sample_tile_avx2(band->plane, make_tile(band, rect, src, stride));
}

static bool can_sample_in_place(const VopsWarpPlane *plane, VopsRect rect, VopsWarpSpan x,
                                VopsWarpSpan y)
{
    const int pixel_bytes = plane->pixel_bytes, taps = plane->map->taps;
    int below = 0, beside = overread_pixels(pixel_bytes);
    if (is_in_wide_tables(plane, rect)) {
        below = wide_table_side(pixel_bytes) - taps;
        beside = vops_div_up(wide_table_pitch(pixel_bytes), pixel_bytes) - taps;
    } else if (vops_warp_is_in_blocks_avx2(plane, rect)) {
        below = TABLE_SIDE - taps;
        beside = LANE_BYTES - taps;
    } else if (vops_warp_is_in_quads_avx2(plane, rect)) {
        below = QUAD;
        beside = vops_div_up(LANE_BYTES, pixel_bytes) - taps;
    }
    return x.first >= 0 && x.first + x.count + beside <= plane->src.width && y.first >= 0 &&
           y.first + y.count + below <= plane->src.height &&
           y.count * plane->src.stride <= UINT32_MAX;
}

static bool patch_pays(const VopsWarpPlane *plane, VopsRect rect, VopsWarpSpan x, VopsWarpSpan y)
{
    const size_t pixels = (size_t)x.count * y.count, bytes = pixels * plane->pixel_bytes;
    const bool sparse = pixels > (size_t)SPARSE_PATCH_PIXELS * rect.width * rect.height;
    return bytes <= (sparse ? COSTLY_PATCH_BYTES : patch_capacity(plane->pixel_bytes));
}

/* Does nothing, and says so, if the footprint is too large. */
static bool warp_whole_tile(const Band *band, VopsRect rect, const VopsWarpFootprint *footprint)
{
    const VopsWarpPlane *plane = band->plane;
    const VopsWarpSpan x = footprint->x, y = footprint->y;
    const bool fits = x.count <= LONGEST_SPAN && y.count <= LONGEST_SPAN;
    if (x.constant || y.constant) {
        fill(plane, rect);
    } else if (fits && can_sample_in_place(plane, rect, x, y)) {
        const uint8_t *src = vops_plane_row(&plane->src, y.first) + x.first * plane->pixel_bytes;
        sample_tile(band, rect, footprint, src, plane->src.stride);
    } else if (fits && patch_pays(plane, rect, x, y)) {
        const VopsPlane patch = {band->scratch->patch, x.count * plane->pixel_bytes, x.count,
                                 y.count, plane->src.channels};
        vops_warp_copy_patch_avx2(plane, x.first, y.first, false, &patch);
        sample_tile(band, rect, footprint, patch.data, patch.stride);
    } else {
        return false;
    }
    return true;
}

/* A border that repeats the source may put edges all over a tile, so that halving cannot help. */
static int least_tile_pixels(const VopsWarpPlane *plane)
{
    if (plane->border == VOPS_BORDER_CONSTANT || plane->border == VOPS_BORDER_REPLICATE)
        return LEAST_TILE_PIXELS;
    const int taps = plane->map->taps;
    return vops_clamp(PATCH_BYTES / (taps * taps * plane->pixel_bytes), LEAST_TILE_PIXELS,
                      MOST_SCATTERED_PIXELS);
}

static void warp_tile(const Band *band, VopsRect rect, const VopsWarpFootprint *footprint)
{
    if (warp_whole_tile(band, rect, footprint))
        return;
    if (rect.width * rect.height <= least_tile_pixels(band->plane)) {
        uint8_t *patch = band->scratch->patch;
        const ptrdiff_t stride =
            vops_warp_copy_scattered_windows_avx2(band->plane, rect, patch, &band->scratch->points);
        vops_warp_sample_tile_avx2(band->plane, make_tile(band, rect, patch, stride));
        return;
    }
    VopsRect halves[2] = {rect, rect};
    if (rect.width > vops_max(rect.height, GROUP)) {
        halves[0].width = (int)vops_round_up(rect.width / 2, GROUP);
        halves[1].x += halves[0].width;
        halves[1].width -= halves[0].width;
    } else {
        halves[0].height /= 2;
        halves[1].y += halves[0].height;
        halves[1].height -= halves[0].height;
    }
    /* The halves would each fetch the same. */
    const Band quiet = {band->plane, band->scratch, nothing_upcoming(band->plane)};
    for (int i = 0; i < 2; i++) {
        const VopsWarpFootprint smaller = vops_warp_footprint(band->plane, halves[i]);
        warp_tile(&quiet, halves[i], &smaller);
    }
}

/* The tiles of a band, down and then across, so that the source that they share is still in the
 * cache. */
typedef struct Walk {
    const VopsWarpPlane *plane;
    VopsRect band;
    int x, row;                         /* of the tile to come */
    int unfilled[VOPS_WARP_MOST_BANDS]; /* where each row's run of constant tiles starts */
} Walk;

static VopsRect part_of_row(const Walk *walk, int row, int left, int right)
{
    const int top = row * TILE_HEIGHT;
    return (VopsRect){left, walk->band.y + top, vops_min(right, walk->band.width) - left,
                      vops_min(walk->band.height - top, TILE_HEIGHT)};
}

static void fill_run(const Walk *walk, int row, int end)
{
    const VopsRect run = part_of_row(walk, row, walk->unfilled[row], end);
    if (run.width > 0)
        fill(walk->plane, run);
}

/* Gives the next tile that reads the source, or an empty one. Those that it passes are filled
 * together, since memory takes long rows much faster than short ones. */
static VopsRect next_tile(Walk *walk, VopsWarpFootprint *footprint)
{
    const int width = tile_width(walk->plane->pixel_bytes);
    const int rows = vops_div_up(walk->band.height, TILE_HEIGHT);
    for (; walk->x < walk->band.width; walk->x += width, walk->row = 0) {
        while (walk->row < rows) {
            const int row = walk->row++;
            const VopsRect tile = part_of_row(walk, row, walk->x, walk->x + width);
            *footprint = vops_warp_footprint(walk->plane, tile);
            if (footprint->x.constant || footprint->y.constant)
                continue;
            fill_run(walk, row, tile.x);
            walk->unfilled[row] = tile.x + tile.width;
            return tile;
        }
    }
    for (int row = 0; row < rows; row++)
        fill_run(walk, row, walk->band.width);
    *footprint = (VopsWarpFootprint){0};
    return (VopsRect){0};
}

static void warp_tiles(const VopsWarpPlane *plane, int y0, int y1, void *memory)
{
    Scratch *scratch = memory;
    /* These may be another map's. */
    scratch->points.shared_columns = false;
    scratch->lookahead.outline_sign = 0;

    Walk walk = {plane, {0, y0, plane->dst.width, y1 - y0}};
    VopsWarpFootprint footprints[2];
    VopsRect tile = next_tile(&walk, &footprints[0]);
    for (int turn = 0; tile.width > 0; turn ^= 1) {
        const VopsRect next = next_tile(&walk, &footprints[turn ^ 1]);
        const Band band = {plane, scratch,
                           vops_warp_find_upcoming_avx2(plane, tile, next, &footprints[turn ^ 1],
                                                        &scratch->lookahead)};
        warp_tile(&band, tile, &footprints[turn]);
        tile = next;
    }
}

static bool keeps_rows(const void *job)
{
    const VopsWarpMap *map = ((const VopsWarpPlane *)job)->map;
    return map->taps == 1 && !map->projective && map->x.per_row == 0 && map->y.per_column == 0 &&
           unit_step(map->x.per_column) && unit_step(map->y.per_row);
}

/* After a shift or a flip the band is itself a patch, at most mirrored or upside down. */
static void copy_band(const VopsWarpPlane *plane, int y0, int y1, void *scratch)
{
    (void)scratch;
    const VopsRect rect = {0, y0, plane->dst.width, y1 - y0};
    const bool mirrored = plane->map->x.per_column < 0, flipped = plane->map->y.per_row < 0;
    const VopsWarpPosition start = vops_warp_position(plane->map, mirrored ? rect.width - 1 : 0,
                                                      flipped ? rect.y + rect.height - 1 : rect.y);
    const VopsPlane part =
        flipped ? upside_down(output_part(plane, rect)) : output_part(plane, rect);
    vops_warp_copy_patch_avx2(plane, vops_warp_first_tap(start.x), vops_warp_first_tap(start.y),
                              mirrored, &part);
}

const VopsWarpBands vops_warp_tiled_bands = {0.25, VOPS_WARP_MOST_BANDS, warp_tiles, scratch_bytes};
static const VopsWarpBands COPIED_BANDS = {0.25, VOPS_WARP_MOST_BANDS, copy_band};

const VopsWarpEngine vops_warp_copy_avx2 = {
    .base = {"warp/copy-avx2", VOPS_CPU_AVX2, keeps_rows},
    .bands = &COPIED_BANDS,
};

const VopsWarpEngine vops_warp_transpose_avx2 = {
    .base = {"warp/transpose-avx2", VOPS_CPU_AVX2, vops_warp_is_transposition},
    .bands = &vops_warp_tiled_bands,
    .shortcut = VOPS_WARP_TRANSPOSE,
};

const VopsWarpEngine vops_warp_tiles_avx2 = {
    .base = {"warp/tiles-avx2", VOPS_CPU_AVX2},
    .bands = &vops_warp_tiled_bands,
};
