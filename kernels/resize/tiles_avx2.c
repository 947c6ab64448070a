/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "resize/tiles.h"

#include <math.h>

#include "core/avx2.h"

enum {
    /* Of a tile's columns. Long rows stream well, which gains more than staying in the first-level
     * cache would. Only long windows are let past the first size. */
    TILE_BYTES = 200 << 10,
    LARGEST_TILE_BYTES = 384 << 10,
    PIECE_BYTES = 6 * 1024,
    /* Columns are transposed in blocks, which may reach past the last one in use. */
    SLACK_COLUMNS = 64,
};

/* So that the rows of a piece are whole vectors. With many channels that would take too many. */
static int in_whole_vectors(const VopsResize *plan, int pixels)
{
    const int channels = plan->channels;
    return (int)vops_round_up(pixels, channels > 4 ? 1 : channels == 3 ? 32 : 32 / channels);
}

static int pixels_across_a_tile(const VopsResizeTiling *tiling, const VopsResize *plan)
{
    const double step = (double)plan->x.in / plan->x.out;
    const double pixel_bytes = step * plan->channels * tiling->column_bytes;
    const double fitting = TILE_BYTES / pixel_bytes, largest = LARGEST_TILE_BYTES / pixel_bytes;
    /* Neighbouring tiles both filter the columns that they share, so these must be few. */
    const double worthwhile = 8 * plan->x.taps / step;
    const int most = (int)fmin(fmax(fitting, worthwhile), fmax(largest, worthwhile / 4)) + 1;
    const int even = vops_div_up(plan->x.out, vops_div_up(plan->x.out, most));
    return vops_min(in_whole_vectors(plan, even), plan->x.out);
}

/* Whole units, aligned as the row is, where it has room for them. */
static VopsResizeWindow samples_of_strip(const VopsResizeTiling *tiling, const VopsResize *plan,
                                         int x)
{
    const VopsResizeWindow span =
        vops_resize_axis_span(&plan->x, x, vops_min(x + tiling->pixels, plan->x.out));
    const int row = plan->x.in * plan->channels;
    const int start = span.start * plan->channels / tiling->unit * tiling->unit;
    const int end = (span.start + span.count) * plan->channels;
    const int count = vops_min((int)vops_round_up(end - start, tiling->unit), row);
    return (VopsResizeWindow){vops_min(start, row - count), count};
}

VopsStatus vops_resize_tiling_init(VopsResizeTiling *tiling, VopsResize *plan)
{
    tiling->pixels = pixels_across_a_tile(tiling, plan);
    tiling->piece =
        in_whole_vectors(plan, vops_div_up(PIECE_BYTES, tiling->column_bytes * plan->channels));
    const int strips = vops_div_up(plan->x.out, tiling->pixels);
    tiling->strips = vops_alloc(strips, sizeof *tiling->strips);
    if (!tiling->strips)
        return VOPS_ERROR_MEMORY;
    for (int i = 0; i < strips; i++) {
        tiling->strips[i] = samples_of_strip(tiling, plan, i * tiling->pixels);
        tiling->most_samples = vops_max(tiling->most_samples, tiling->strips[i].count);
    }
    /* A window that is padded with zero weights may end past the strip. */
    const size_t columns = tiling->most_samples + plan->x.taps * plan->channels + SLACK_COLUMNS;
    const size_t results = tiling->piece * plan->channels + SLACK_COLUMNS;
    tiling->columns_bytes = vops_round_up(columns * tiling->column_bytes, 64);
    tiling->results_bytes = vops_round_up(results * tiling->column_bytes, 64);
    plan->band_rows = VOPS_TILE_ROWS;
    plan->scratch_bytes = tiling->columns_bytes + tiling->results_bytes;
    return VOPS_OK;
}

/* count is 32 or more. */
static bool bytes_are_opaque(const uint8_t *pixels, int count, int alpha)
{
    __m256i all = vops_load256(pixels + count - 32);
#pragma GCC unroll 4
    for (int i = 0; i < count - 32; i += 32)
        all = _mm256_and_si256(all, vops_load256(pixels + i));
    return _mm256_testc_si256(all, _mm256_set1_epi32((int)(0xffU << 8 * alpha)));
}

bool vops_resize_row_is_opaque(const VopsResizeTile *tile, int row)
{
    const VopsResize *plan = tile->plan;
    if (plan->src.type != VOPS_U8 || tile->samples.count < 32)
        return false;
    const VopsResizeWindow *window = plan->y.windows + tile->y + row;
    const VopsResizeWindow seen = row > 0 ? window[-1] : (VopsResizeWindow){0, 0};
    for (int y = window->start; y < window->start + window->count; y++)
        if ((y < seen.start || y >= seen.start + seen.count) &&
            !bytes_are_opaque(vops_plane_row(&tile->plane->src, y) + tile->samples.start,
                              tile->samples.count, plan->alpha))
            return false;
    return true;
}

static VopsLookahead next_band(const VopsResizeTile *tile, int looks)
{
    const VopsResize *plan = tile->plan;
    const VopsResizeWindow last = plan->y.windows[tile->y + tile->rows - 1];
    const int row_bytes = plan->x.in * plan->channels << plan->src.type;
    const bool skips_rows = plan->y.in > plan->y.out * plan->y.taps;
    return vops_lookahead(&tile->plane->src, row_bytes, last.start + last.count,
                          skips_rows ? 0 : VOPS_TILE_ROWS * plan->y.in / plan->y.out,
                          looks ? looks : row_bytes);
}

void vops_resize_tiled_rows(const VopsResize *plan, const VopsResizePlane *plane, int y0, int y1,
                            void *scratch)
{
    const VopsResizeTiling *tiling = plan->tables;
    VopsResizeTile tile = {.plan = plan, .plane = plane, .columns = scratch};
    tile.results = (uint8_t *)tile.columns + tiling->columns_bytes;
    tile.spare = (uint8_t *)tile.results + tiling->results_bytes;
    int looks = 0; /* in the band before; else there is about one for each byte of a source row */
    for (tile.y = y0; tile.y < y1; tile.y += VOPS_TILE_ROWS) {
        tile.rows = vops_min(y1 - tile.y, VOPS_TILE_ROWS);
        const VopsResizeWindow *strip = tiling->strips;
        const VopsLookahead began = tile.ahead = next_band(&tile, looks);
        for (tile.x = 0; tile.x < plan->x.out;) {
            const int end = vops_min(tile.x + tiling->pixels, plan->x.out);
            tile.samples = *strip++;
            tiling->down(&tile);
            for (; tile.x < end; tile.x += tile.pixels) {
                tile.pixels = vops_min(end - tile.x, tiling->piece);
                tiling->across(&tile);
                tiling->store(&tile);
            }
        }
        looks = began.step ? (int)((tile.ahead.next - began.next) / began.step) : 0;
    }
}
