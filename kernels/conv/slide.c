/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "conv/slide.h"

#include <math.h>
#include <stdlib.h>
#include <string.h>

#include "conv/tile.h"
#include "core/status.h"

enum {
    /* A float sum of more terms than this could drift by two levels of 16 bits. */
    MAX_TERMS = 1024,
    /* A float tile at least this many bytes wide is filtered where it lies, but for its edges. */
    WIDE_BYTES = 16 * CONV_BLOCK_BYTES,
    CACHE_LINE = 64,
};

static int sample_bytes(const ConvSlides *slides)
{
    return slides->fixed ? sizeof(int16_t) : sizeof(float);
}

static int block_samples(const ConvSlides *slides)
{
    return CONV_BLOCK_BYTES / sample_bytes(slides);
}

static bool sums_in_parts(const ConvSlides *slides)
{
    return !slides->fixed && slides->last.width * slides->last.height > MAX_TERMS;
}

/* Scratch holds a tile's window, the column pass's sums and the final sums, at one stride. */
static ConvRows scratch_rows(const VopsConv *plan, void *scratch, int index)
{
    const ConvRows rows = {scratch, plan->slides.stride};
    return conv_rows_at(rows, index ? index * plan->tiling.height + plan->kernel.height - 1 : 0, 0);
}

/* Slides a few of the kernel's columns at a time, and adds up the partial sums. */
static void slide_in_parts(const ConvDsp *dsp, ConvSlide slide)
{
    const ConvTaps all = slide.taps;
    const int columns = MAX_TERMS / all.height;
    for (int i = 0; i < all.width; i += columns) {
        ConvSlide part = slide;
        part.from = conv_rows_at(slide.from, 0, (ptrdiff_t)i * slide.step * sizeof(float));
        part.taps =
            (ConvTaps){all.weights + i * all.height, vops_min(columns, all.width - i), all.height};
        part.output = i == 0 ? CONV_SET_FLOATS : CONV_ADD_FLOATS;
        dsp->slide(&part);
    }
}

/* Runs the column pass of a separable kernel, and gives the rows that the row pass reads. */
static ConvRows slide_column(const VopsConv *plan, ConvSlide slide, void *scratch)
{
    slide.to = scratch_rows(plan, scratch, 1);
    slide.count += (plan->kernel.width - 1) * slide.step;
    slide.taps = plan->slides.column;
    slide.output = plan->slides.fixed ? CONV_SET_FIXED : CONV_SET_FLOATS;
    plan->dsp.slide(&slide);
    return slide.to;
}

static bool source_is_floats(const ConvTile *tile)
{
    return tile->plan->src.type == VOPS_F32 && tile->channels == tile->src.channels;
}

/* The outputs whose windows lie inside the source. It may be empty. */
static VopsRect inner_outputs(const VopsConv *plan)
{
    const ConvKernel *kernel = &plan->kernel;
    return (VopsRect){-kernel->left, -kernel->top, plan->src.width - kernel->width + 1,
                      plan->src.height - kernel->height + 1};
}

static bool is_inner(const VopsConv *plan, VopsRect part)
{
    const VopsRect inner = vops_rect_intersect(part, inner_outputs(plan));
    return inner.width == part.width && inner.height == part.height;
}

/* Ends the last slide in bytes, which reach the output by a copy if they cannot go straight. */
static void finish_fixed(const ConvTile *tile, VopsRect part, ConvSlide slide, bool straight)
{
    const VopsConv *plan = tile->plan;
    const ConvRows output = conv_plane_rows(&tile->dst, VOPS_U8, part.x, part.y, 0);
    slide.output = CONV_SET_BYTES;
    slide.offset = (float)plan->slides.offset;
    slide.shift = plan->slides.shift;
    if (straight)
        slide.to = output;
    plan->dsp.slide(&slide);
    for (int y = 0; !straight && y < part.height; y++)
        memcpy(conv_row(output, y), conv_row(slide.to, y), (size_t)part.width * tile->channels);
}

static void finish_floats(const ConvTile *tile, VopsRect part, ConvSlide slide, bool straight)
{
    const VopsConv *plan = tile->plan;
    if (straight && plan->dst.type == VOPS_F32 && !conv_scatters(plan)) {
        slide.to = conv_plane_rows(&tile->dst, VOPS_F32, part.x, part.y, 0);
        slide.offset = (float)plan->kernel.offset;
        plan->dsp.slide(&slide);
        return;
    }
    slide_in_parts(&plan->dsp, slide);
    vops_conv_write(tile, part, slide.to);
}

static void filter_part(const ConvTile *tile, VopsRect part, void *scratch)
{
    if (part.width <= 0 || part.height <= 0)
        return;
    const VopsConv *plan = tile->plan;
    const ConvSlides *slides = &plan->slides;
    ConvSlide slide = {
        .from = scratch_rows(plan, scratch, 0),
        .to = scratch_rows(plan, scratch, 2),
        .count = part.width * tile->channels,
        .rows = part.height,
        .step = tile->channels,
        .taps = slides->last,
    };
    /* Only scratch has room for a part that must be padded to whole blocks. */
    const bool straight = slide.count >= block_samples(slides) && slide.rows >= CONV_BLOCK_ROWS &&
                          tile->channels == tile->src.channels && !sums_in_parts(slides);
    if (!straight) {
        slide.count = (int)vops_round_up(slide.count, block_samples(slides));
        slide.rows = (int)vops_round_up(slide.rows, CONV_BLOCK_ROWS);
    }
    const VopsRect window = vops_conv_window(plan, part);
    slide.prefetches = straight && source_is_floats(tile) && is_inner(plan, part);
    if (slide.prefetches)
        slide.from = conv_plane_rows(&tile->src, VOPS_F32, window.x, window.y, 0);
    else
        vops_conv_read(tile, window, slide.from, slides->fixed);
    if (slides->column.height) {
        slide.from = slide_column(plan, slide, scratch);
        slide.prefetches = false;
    }
    (slides->fixed ? finish_fixed : finish_floats)(tile, part, slide, straight);
}

static void filter_tile(const ConvTile *tile, void *scratch)
{
    const VopsRect all = tile->rect;
    VopsRect inner = vops_rect_intersect(all, inner_outputs(tile->plan));
    /* A store that spans two cache lines costs two, so the inner part starts on a line. */
    const int skipped = vops_min(vops_modulo(-inner.x, CACHE_LINE / sizeof(float)), inner.width);
    inner.x += skipped;
    inner.width -= skipped;
    if (!source_is_floats(tile) || inner.height < all.height ||
        inner.width * tile->channels * sizeof(float) < WIDE_BYTES) {
        filter_part(tile, all, scratch);
        return;
    }
    const int inner_end = inner.x + inner.width;
    filter_part(tile, inner, scratch);
    filter_part(tile, (VopsRect){all.x, all.y, inner.x - all.x, all.height}, scratch);
    filter_part(tile, (VopsRect){inner_end, all.y, all.x + all.width - inner_end, all.height},
                scratch);
}

/* The size of equal pieces, none longer than the limit once that is rounded up to the multiple. */
static int even_piece(int length, int limit, int multiple)
{
    return (int)vops_round_up(vops_div_up(length, vops_div_up(length, limit)), multiple);
}

/* Tiles are wide, for the prefetcher, and just tall enough that their windows overlap little. */
static ConvTiling cut_tiles(const VopsConv *plan, const ConvSlides *slides)
{
    const ConvKernel *kernel = &plan->kernel;
    const int channels = vops_min(vops_plane_channels(&plan->src),
                                  conv_scatters(plan) ? CONV_MAX_SPLIT : CONV_MAX_CHANNELS);
    const int pixel_bytes = channels * sample_bytes(slides);
    const int rows = vops_clamp(6 * (kernel->height - 1), 12, 96);
    const int row_bytes = vops_min(8192, (256 << 10) / (rows + kernel->height));
    const int width =
        even_piece(plan->dst.width, vops_max(row_bytes / pixel_bytes, 4 * kernel->width), 1);
    const int height = even_piece(plan->dst.height, vops_max(rows, 16384 / (width * pixel_bytes)),
                                  CONV_BLOCK_ROWS);
    return (ConvTiling){.width = width, .height = height, .channels = channels};
}

static double estimate_nanos(const VopsConv *plan, const ConvSlides *slides,
                             const ConvTiling *tiling)
{
    const bool separable = slides->column.height > 0;
    if (plan->context->cuda)
        return vops_conv_cuda_slide_nanos(plan, separable);
    const ConvCosts *costs = &plan->dsp.costs;
    /* A row pass shares no loads among its outputs. */
    const double taps =
        slides->column.height + slides->last.width * slides->last.height * (separable ? 1.4 : 1);
    const int count = tiling->width * tiling->channels;
    const double padding = (double)vops_round_up(count, block_samples(slides)) / count;
    const double sums = taps * padding * (slides->fixed ? costs->fixed_tap : costs->tap);
    const double traffic = conv_traffic_nanos(plan);
    /* One pass from floats to floats works while it waits for memory. */
    const bool overlapped = plan->src.type == VOPS_F32 && !separable;
    const double nanos = overlapped ? fmax(sums + traffic / 4, traffic) : sums + traffic;
    const int channels = vops_plane_channels(&plan->src);
    const double grouping = tiling->channels < channels ? 4 * costs->shuffle : 0;
    return (nanos + grouping) * plan->dst.width * plan->dst.height * channels;
}

VopsStatus vops_conv_slides_init(ConvSlides *slides, ConvTiling *tiling, const VopsConv *plan,
                                 bool separable)
{
    const bool allow_fixed = plan->dsp.load_fixed && conv_allows_fixed(plan);
    VOPS_TRY(vops_conv_make_taps(slides, plan, separable, allow_fixed));
    *tiling = cut_tiles(plan, slides);
    const size_t window_bytes =
        (size_t)(tiling->width + plan->kernel.width - 1) * tiling->channels * sample_bytes(slides);
    /* An odd number of cache lines, so that the rows of a window fall in different sets. */
    slides->stride = vops_round_up(window_bytes + CONV_BLOCK_BYTES, CACHE_LINE) | CACHE_LINE;
    tiling->scratch_bytes = slides->stride * (3 * tiling->height + plan->kernel.height - 1);
    tiling->nanos = estimate_nanos(plan, slides, tiling);
    tiling->filter = filter_tile;
    return VOPS_OK;
}

void vops_conv_slides_free(ConvSlides *slides)
{
    free(slides->weights);
    *slides = (ConvSlides){0};
}
