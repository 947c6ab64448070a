/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "conv/fft.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "conv/tile.h"
#include "core/status.h"

enum {
    MAX_SIDE = 4096,
    MAX_POINTS = 1 << 22,
    /* Interleaved channels are split and merged this many rows at a time. */
    PIXEL_ROWS = 4,
};

/* Scratch holds a plane for each channel, a few rows of pixels and, for floats, a spare plane. */
typedef struct Planes {
    float *first;
    ptrdiff_t size;
    ConvRows pixels;
    float *spare;
} Planes;

static size_t scratch_floats(const VopsConv *plan, int width, int height, int channels)
{
    const int spare = plan->src.type == VOPS_F32;
    return (size_t)vops_conv_fft_pitch(width) * (channels * (height + PIXEL_ROWS) + spare * height);
}

static Planes find_planes(const VopsConv *plan, float *scratch)
{
    const ConvFft *fft = plan->fft;
    const int channels = plan->tiling.channels;
    const ptrdiff_t size = fft->pitch * fft->height;
    float *pixels = scratch + channels * size;
    return (Planes){scratch,
                    size,
                    {(uint8_t *)pixels, channels * fft->pitch * sizeof(float)},
                    pixels + PIXEL_ROWS * channels * fft->pitch};
}

static ConvRows plane_rows(const ConvFft *fft, float *plane)
{
    return (ConvRows){(uint8_t *)plane, fft->pitch * sizeof(float)};
}

/* Zeroes what a window at the edge of the image leaves of a plane. */
static void clear_rest(const ConvFft *fft, float *plane, VopsRect window)
{
    for (int y = window.width < fft->width ? 0 : window.height; y < fft->height; y++) {
        const int used = y < window.height ? window.width : 0;
        memset(plane + y * fft->pitch + used, 0, (fft->width - used) * sizeof *plane);
    }
}

static void read_planes(const ConvTile *tile, VopsRect window, const Planes *planes)
{
    const VopsConv *plan = tile->plan;
    if (tile->channels == 1) {
        vops_conv_read(tile, window, plane_rows(plan->fft, planes->first), false);
        return;
    }
    for (int y = 0; y < window.height; y += PIXEL_ROWS) {
        const int rows = vops_min(window.height - y, PIXEL_ROWS);
        vops_conv_read(tile, (VopsRect){window.x, window.y + y, window.width, rows}, planes->pixels,
                       false);
        for (int row = 0; row < rows; row++)
            plan->dsp.split(planes->first + (y + row) * plan->fft->pitch, planes->size,
                            conv_row(planes->pixels, row), tile->channels, window.width);
    }
}

static void write_planes(const ConvTile *tile, const Planes *planes)
{
    const VopsConv *plan = tile->plan;
    const VopsRect rect = tile->rect;
    if (tile->channels == 1) {
        vops_conv_write(tile, rect, plane_rows(plan->fft, planes->first));
        return;
    }
    for (int y = 0; y < rect.height; y += PIXEL_ROWS) {
        const int rows = vops_min(rect.height - y, PIXEL_ROWS);
        for (int row = 0; row < rows; row++)
            plan->dsp.merge(conv_row(planes->pixels, row),
                            planes->first + (y + row) * plan->fft->pitch, planes->size,
                            tile->channels, rect.width);
        vops_conv_write(tile, (VopsRect){rect.x, rect.y + y, rect.width, rows}, planes->pixels);
    }
}

static void transform_plane(const ConvTile *tile, VopsRect window, float *plane)
{
    const VopsConv *plan = tile->plan;
    clear_rest(plan->fft, plane, window);
    plan->dsp.transform(&(ConvTransform){plan->fft, plane, window.width, tile->rect.width, false});
}

static void redo_plane(const ConvTile *tile, VopsRect window, const Planes *planes, int channel)
{
    const VopsConv *plan = tile->plan;
    ConvTile alone = *tile;
    alone.first_channel += channel;
    alone.channels = 1;
    const ConvRepair repair = {
        .kernel = &plan->kernel,
        .window = planes->spare,
        .sums = planes->first + channel * planes->size,
        .pitch = plan->fft->pitch,
        .width = tile->rect.width,
        .height = tile->rect.height,
        .column_notes = conv_row(planes->pixels, 0),
    };
    vops_conv_read(&alone, window, plane_rows(plan->fft, planes->spare), false);
    memcpy(repair.sums, repair.window, window.height * repair.pitch * sizeof(float));
    vops_conv_remove_wild(&repair);
    transform_plane(tile, window, repair.sums);
    vops_conv_add_wild(&repair);
}

static void filter_tile(const ConvTile *tile, void *scratch)
{
    const VopsConv *plan = tile->plan;
    const Planes planes = find_planes(plan, scratch);
    const VopsRect window = vops_conv_window(plan, tile->rect);
    read_planes(tile, window, &planes);
    for (int c = 0; c < tile->channels; c++) {
        if (!vops_conv_needs_channel(plan, tile->first_channel + c))
            continue;
        float *plane = planes.first + c * planes.size;
        transform_plane(tile, window, plane);
        /* Each output depends on every frequency, and each of those on every sample, so one
         * output tells whether anything went wrong. */
        if (plan->src.type == VOPS_F32 && !isfinite(plane[0]))
            redo_plane(tile, window, &planes, c);
    }
    write_planes(tile, &planes);
}

/* The cost of the passes over one axis, in levels of radix 4; 0 for a length that has none. */
static double axis_levels(int length)
{
    static const double levels[] = {[2] = 1.25, [3] = 1.9, [4] = 2, [5] = 2.7};
    int radices[CONV_FFT_MAX_PASSES];
    double sum = 0;
    for (int p = vops_conv_fft_radices(length, radices) - 1; p >= 0; p--)
        sum += levels[radices[p]];
    return sum;
}

/* What the caches add to that. Long rows outgrow the first level. A large tile outgrows the second,
 * with its spectrum and any cache lines that it shares with other groups of channels. The
 * largest are overcharged, since they also cost memory and leave threads without work. */
static double waiting_levels(int width, int height, int channels)
{
    const int planes = 1 + (channels > CONV_MAX_SPLIT ? vops_min(channels, 32) : 1);
    const double bytes = (double)width * height * sizeof(float) * planes;
    return 2 * fmax(log2(width / 384.0), 0) + fmin(6 * fmax(log2(bytes / 1.4e6), 0), 24);
}

static double estimate_nanos(const VopsConv *plan, int width, int height)
{
    if (plan->context->cuda)
        return vops_conv_cuda_fft_nanos(plan, width, height);
    const ConvCosts *costs = &plan->dsp.costs;
    const double across = axis_levels(width / plan->dsp.fft_lanes), down = axis_levels(height / 2);
    if (across == 0 || down == 0)
        return INFINITY;
    const int channels = vops_plane_channels(&plan->src);
    const double leaf = 4, per_row = 100.0 / width;
    const double levels = across + down + leaf + per_row + waiting_levels(width, height, channels);
    const int shuffles = channels == 1 ? 0 : channels <= CONV_MAX_SPLIT ? 1 : 3;
    const double moving = conv_traffic_nanos(plan) + shuffles * costs->shuffle;
    const double tiles = (double)vops_div_up(plan->dst.width, width - plan->kernel.width + 1) *
                         vops_div_up(plan->dst.height, height - plan->kernel.height + 1);
    return tiles * width * height *
           (moving * channels + levels * costs->fft_level * (channels - (plan->alpha >= 0)));
}

/* Sides of a power of two are always on offer, so none longer than the first to hold the whole
 * window can be the best. */
static int longest_side(int outputs, int taps, int unit)
{
    int side = unit;
    while (side < outputs + taps - 1 && side < MAX_SIDE)
        side *= 2;
    return side;
}

ConvTiling vops_conv_fft_tiling(const VopsConv *plan)
{
    const ConvKernel *kernel = &plan->kernel;
    const int channels = vops_min(vops_plane_channels(&plan->src), CONV_MAX_SPLIT);
    const int narrowest = vops_max(CONV_FFT_WIDTH_UNIT, 4 * plan->dsp.fft_lanes);
    const int widest = longest_side(plan->dst.width, kernel->width, narrowest);
    const int tallest = longest_side(plan->dst.height, kernel->height, CONV_FFT_HEIGHT_UNIT);
    ConvTiling best = {.channels = channels, .nanos = INFINITY, .filter = filter_tile};
    for (int height = (int)vops_round_up(kernel->height, CONV_FFT_HEIGHT_UNIT); height <= tallest;
         height += CONV_FFT_HEIGHT_UNIT) {
        if (axis_levels(height / 2) == 0)
            continue;
        for (int width = (int)vops_round_up(kernel->width, CONV_FFT_WIDTH_UNIT);
             width <= vops_min(widest, MAX_POINTS / height); width += CONV_FFT_WIDTH_UNIT) {
            const double nanos = estimate_nanos(plan, width, height);
            if (nanos >= best.nanos)
                continue;
            best.width = width - kernel->width + 1;
            best.height = height - kernel->height + 1;
            best.nanos = nanos;
            best.scratch_bytes = scratch_floats(plan, width, height, channels) * sizeof(float);
        }
    }
    return best;
}

/* Weight (i, j) multiplies X^-i Y^-j, which wraps round; in Y, with a change of sign. */
static void place_kernel(const ConvFft *fft, const ConvKernel *kernel, float *plane)
{
    const double scale = 2.0 / (fft->width * fft->height);
    for (int j = 0; j < kernel->height; j++) {
        float *row = plane + (j ? fft->height - j : 0) * fft->pitch;
        for (int i = 0; i < kernel->width; i++)
            row[i ? fft->width - i : 0] =
                (float)(kernel->weights[j * kernel->width + i] * (j ? -scale : scale));
    }
}

VopsStatus vops_conv_fft_create(VopsConv *plan)
{
    ConvFft *fft = plan->fft = vops_alloc(1, sizeof *fft);
    if (!fft)
        return VOPS_ERROR_MEMORY;
    fft->width = plan->tiling.width + plan->kernel.width - 1;
    fft->height = plan->tiling.height + plan->kernel.height - 1;
    VOPS_TRY(vops_conv_fft_tables_init(fft, plan->dsp.fft_lanes));
    float *plane = vops_alloc(fft->pitch * fft->height, sizeof *plane);
    if (!plane)
        return VOPS_ERROR_MEMORY;
    place_kernel(fft, &plan->kernel, plane);
    plan->dsp.transform(&(ConvTransform){fft, plane, fft->width, 0, true});
    free(plane);
    return VOPS_OK;
}

void vops_conv_fft_destroy(ConvFft *fft)
{
    if (fft)
        vops_conv_fft_tables_free(fft);
    free(fft);
}
