/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "conv/tile.h"

#include <limits.h>
#include <string.h>

#include "core/parallel.h"
#include "core/status.h"

enum {
    SCATTER_PIXELS = 256
};

typedef struct Run {
    const VopsConv *plan;
    const VopsImage *src, *dst;
    VopsRect part;            /* of the output */
    int groups, across, down; /* of tiles in a plane */
} Run;

VopsRect vops_conv_window(const VopsConv *plan, VopsRect part)
{
    const ConvKernel *kernel = &plan->kernel;
    return (VopsRect){part.x + kernel->left, part.y + kernel->top, part.width + kernel->width - 1,
                      part.height + kernel->height - 1};
}

/* Converts whole rows if the tile has all the channels of the image's side. Otherwise each pixel
 * counts as a row, with the given bytes from one to the next. */
static void copy_pixels(void (*convert)(const ConvCopy *), ConvCopy copy, int pixels, bool whole,
                        ptrdiff_t from_pixel, ptrdiff_t to_pixel)
{
    if (whole) {
        copy.count *= pixels;
        convert(&copy);
        return;
    }
    ConvCopy row = copy;
    row.rows = pixels;
    for (int y = 0; y < copy.rows; y++) {
        row.from = (ConvRows){conv_row(copy.from, y), from_pixel};
        row.to = (ConvRows){conv_row(copy.to, y), to_pixel};
        convert(&row);
    }
}

VOPS_INLINE void put_sample(void *row, int index, float value, bool fixed)
{
    if (fixed)
        ((int16_t *)row)[index] = (int16_t)(value * (1 << CONV_FIXED_BITS));
    else
        ((float *)row)[index] = value;
}

VOPS_INLINE void read_border_as(const ConvTile *tile, VopsRect part, ConvRows to,
                                VopsSampleType type, bool fixed)
{
    const VopsConv *plan = tile->plan;
    const int *columns = plan->columns + (part.x - plan->kernel.left);
    const int channels = tile->channels, step = tile->src.channels;
    const float neutral = plan->neutral;
    for (int y = 0; y < part.height; y++) {
        const uint8_t *from = vops_plane_row(&tile->src, part.y + y);
        void *row = conv_row(to, y);
        for (int c = 0; c < channels; c++) {
            const int channel = tile->first_channel + c;
            for (int x = 0; x < part.width; x++) {
                const float value =
                    columns[x] < 0
                        ? neutral
                        : (float)vops_load_sample(from, type, columns[x] * step + channel);
                put_sample(row, x * channels + c, value, fixed);
            }
        }
    }
}

/* Columns beside the source, in rows that it has. */
static void read_border(const ConvTile *tile, VopsRect part, ConvRows to, bool fixed)
{
    if (part.width == 0)
        return;
    if (fixed)
        read_border_as(tile, part, to, VOPS_U8, true);
    else if (tile->plan->src.type == VOPS_U8)
        read_border_as(tile, part, to, VOPS_U8, false);
    else if (tile->plan->src.type == VOPS_U16)
        read_border_as(tile, part, to, VOPS_U16, false);
    else
        read_border_as(tile, part, to, VOPS_F32, false);
}

/* Any columns, in rows that the source has. */
static void read_rows(const ConvTile *tile, VopsRect part, ConvRows to, bool fixed)
{
    const VopsConv *plan = tile->plan;
    const VopsSampleType type = plan->src.type;
    const ptrdiff_t pixel_bytes = tile->channels * (fixed ? sizeof(int16_t) : sizeof(float));
    const int begin = vops_clamp(-part.x, 0, part.width);
    const int end = vops_clamp(tile->src.width - part.x, begin, part.width);
    if (begin < end) {
        const ConvCopy copy = {
            .from = conv_plane_rows(&tile->src, type, part.x + begin, part.y, tile->first_channel),
            .to = conv_rows_at(to, 0, begin * pixel_bytes),
            .count = tile->channels,
            .rows = part.height,
            .type = type,
        };
        copy_pixels(fixed ? plan->dsp.load_fixed : plan->dsp.load, copy, end - begin,
                    tile->channels == tile->src.channels,
                    tile->src.channels * vops_sample_size(type), pixel_bytes);
    }
    read_border(tile, (VopsRect){part.x, part.y, begin, part.height}, to, fixed);
    read_border(tile, (VopsRect){part.x + end, part.y, part.width - end, part.height},
                conv_rows_at(to, 0, end * pixel_bytes), fixed);
}

void vops_conv_read(const ConvTile *tile, VopsRect window, ConvRows to, bool fixed)
{
    const int height = tile->src.height;
    for (int y = 0, rows; y < window.height; y += rows) {
        const int source_y = vops_border_index(tile->plan->border, window.y + y, height);
        const bool inside = source_y >= 0 && source_y == window.y + y;
        rows = inside ? vops_min(window.height - y, height - source_y) : 1;
        if (source_y >= 0) {
            read_rows(tile, (VopsRect){window.x, source_y, window.width, rows},
                      conv_rows_at(to, y, 0), fixed);
            continue;
        }
        const float neutral = tile->plan->neutral;
        for (int x = 0; x < window.width * tile->channels; x++)
            put_sample(conv_row(to, y), x, neutral, fixed);
    }
}

/* Sends a few pixels of one row to every plane that takes one of the tile's channels. */
static void scatter_pixels(const ConvTile *tile, int x, int y, const float *sums, int count)
{
    const VopsConv *plan = tile->plan;
    float planes[CONV_MAX_SPLIT][SCATTER_PIXELS];
    plan->dsp.split(planes[0], SCATTER_PIXELS, sums, tile->channels, count);
    const ConvRows first = conv_plane_rows(&tile->dst, VOPS_F32, x, y, 0);
    for (int plane = 0; plane < plan->dst.channels; plane++) {
        const int channel = plan->sources[plane] - tile->first_channel;
        if (channel >= 0 && channel < tile->channels)
            plan->dsp.store(&(ConvCopy){
                .from = {(uint8_t *)planes[channel], 0},
                .to = conv_rows_at(first, 0, plane * tile->plane_stride),
                .count = count,
                .rows = 1,
                .type = VOPS_F32,
                .offset = (float)plan->kernel.offset,
            });
    }
}

void vops_conv_write(const ConvTile *tile, VopsRect part, ConvRows sums)
{
    const VopsConv *plan = tile->plan;
    if (conv_scatters(plan)) {
        for (int y = 0; y < part.height; y++)
            for (int x = 0; x < part.width; x += SCATTER_PIXELS)
                scatter_pixels(tile, part.x + x, part.y + y,
                               (const float *)conv_row(sums, y) + x * tile->channels,
                               vops_min(part.width - x, SCATTER_PIXELS));
        return;
    }
    const ConvCopy copy = {
        .from = sums,
        .to = conv_plane_rows(&tile->dst, plan->dst.type, part.x, part.y, tile->first_channel),
        .count = tile->channels,
        .rows = part.height,
        .type = plan->dst.type,
        .top = vops_shape_top(&plan->dst),
        .offset = (float)plan->kernel.offset,
    };
    copy_pixels(plan->dsp.store, copy, part.width, tile->channels == tile->dst.channels,
                tile->channels * sizeof(float), tile->dst.channels * vops_sample_size(copy.type));
}

bool vops_conv_needs_channel(const VopsConv *plan, int channel)
{
    bool named = !conv_scatters(plan);
    for (int plane = 0; !named && plane < plan->dst.channels; plane++)
        named = plan->sources[plane] == channel;
    return named && channel != plan->alpha;
}

/* Takes one byte of each pixel by a mask, which compilers vectorise. */
static void blend_alpha_bytes(uint8_t *restrict to, const uint8_t *restrict from, int alpha,
                              int count)
{
    uint32_t mask = 0;
    ((uint8_t *)&mask)[alpha] = UINT8_MAX;
    for (ptrdiff_t x = 0; x < count; x++) {
        uint32_t filtered, original;
        memcpy(&filtered, to + 4 * x, 4);
        memcpy(&original, from + 4 * x, 4);
        filtered = (filtered & ~mask) | (original & mask);
        memcpy(to + 4 * x, &filtered, 4);
    }
}

/* Outputs [begin, end) of a row whose alpha samples start at to. */
static void copy_alpha_samples(const ConvTile *tile, uint8_t *to, const uint8_t *from, int begin,
                               int end)
{
    const VopsConv *plan = tile->plan;
    for (int x = begin; x < end; x++) {
        const int source_x = vops_clamp(x + plan->kernel.anchor_x, 0, tile->src.width - 1);
        const double alpha = vops_load_sample(from, plan->src.type, 4 * source_x + plan->alpha);
        vops_store_sample(to, plan->dst.type, x * tile->dst.channels, alpha, UINT16_MAX);
    }
}

static void copy_alpha_row(const ConvTile *tile, int y)
{
    const VopsConv *plan = tile->plan;
    const int shift = plan->kernel.anchor_x, alpha = plan->alpha;
    const int left = tile->rect.x, right = left + tile->rect.width;
    const uint8_t *from =
        vops_plane_row(&tile->src, vops_clamp(y + plan->kernel.anchor_y, 0, tile->src.height - 1));
    uint8_t *to = vops_plane_row(&tile->dst, y);
    if (plan->sources) {
        for (int plane = 0; plane < plan->dst.channels; plane++)
            if (plan->sources[plane] == alpha)
                copy_alpha_samples(tile, to + plane * tile->plane_stride, from, left, right);
        return;
    }
    const int begin = vops_clamp(-shift, left, right);
    const int end =
        plan->src.type == VOPS_U8 ? vops_clamp(tile->src.width - shift, begin, right) : begin;
    if (begin < end)
        blend_alpha_bytes(to + 4 * begin, from + 4 * (begin + shift), alpha, end - begin);
    to += alpha * vops_sample_size(plan->dst.type);
    copy_alpha_samples(tile, to, from, left, begin);
    copy_alpha_samples(tile, to, from, end, right);
}

void vops_conv_copy_alpha(const ConvTile *tile, int first, int rows)
{
    const int end = vops_min(first + rows, tile->rect.height);
    for (int y = first; tile->plan->alpha >= 0 && y < end; y++)
        copy_alpha_row(tile, tile->rect.y + y);
}

static ConvTile find_tile(const Run *run, int index)
{
    const VopsConv *plan = run->plan;
    const ConvTiling *tiling = &plan->tiling;
    const int group = index % run->groups, place = index / run->groups;
    const int x = place % run->across * tiling->width;
    const int y = place / run->across % run->down * tiling->height;
    const int plane = place / run->across / run->down;
    const int planes_out = plan->dst.channels;
    const int src_plane =
        plan->sources && !conv_scatters(plan)
            ? plane / planes_out * plan->src.channels + plan->sources[plane % planes_out]
            : plane;
    const int first_channel = group * tiling->channels;
    return (ConvTile){
        .plan = plan,
        .src = vops_image_plane(run->src, src_plane),
        .dst = vops_image_plane(run->dst, conv_scatters(plan) ? plane * planes_out : plane),
        .plane_stride = run->dst->channel_stride,
        .rect = {run->part.x + x, run->part.y + y, vops_min(tiling->width, run->part.width - x),
                 vops_min(tiling->height, run->part.height - y)},
        .first_channel = first_channel,
        .channels = vops_min(tiling->channels, vops_plane_channels(&plan->src) - first_channel),
    };
}

static void filter_tiles(void *arg, int begin, int end, const VopsWorker *worker)
{
    const Run *run = arg;
    for (int index = begin; index < end; index++) {
        const ConvTile tile = find_tile(run, index);
        run->plan->tiling.filter(&tile, worker->scratch);
        if (!run->plan->tiling.copies_alpha)
            vops_conv_copy_alpha(&tile, 0, tile.rect.height);
    }
}

VopsStatus vops_conv_run_tiles(const VopsConv *plan, const VopsImage *src, const VopsImage *dst,
                               VopsRect part)
{
    const ConvTiling *tiling = &plan->tiling;
    Run run = {
        .plan = plan,
        .src = src,
        .dst = dst,
        .part = part,
        .groups = vops_div_up(vops_plane_channels(&plan->src), tiling->channels),
        .across = vops_div_up(part.width, tiling->width),
        .down = vops_div_up(part.height, tiling->height),
    };
    const int planes = conv_scatters(plan) ? plan->dst.batch : vops_plane_count(&plan->dst);
    const int64_t tiles = (int64_t)planes * run.groups * run.across * run.down;
    if (tiles > INT_MAX / 2)
        return VOPS_FAIL(VOPS_ERROR_LIMIT, "a batch of %d is past the limit of 2^30 tiles",
                         plan->dst.batch);
    const VopsJob job = {
        .count = (int)tiles,
        .nanos =
            planes * tiling->nanos * part.width * part.height / plan->dst.width / plan->dst.height,
        .scratch_bytes = tiling->scratch_bytes,
        .run = filter_tiles,
        .arg = &run,
    };
    return vops_parallel_run(plan->context, &job);
}
