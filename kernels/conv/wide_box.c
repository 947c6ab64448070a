/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The walk of a box that is too large for sums of 16 bits.
 *
 * A 32-bit sum for each column of the source moves down the plane, straight from the source's rows.
 * The border is added to that one row of sums, so nothing is copied or kept for the box's height.
 */
#include <string.h>

#include "conv/border.h"
#include "conv/bytes.h"
#include "conv/tile.h"

/* The columns that the sums have room for: those of the source, and those of the window. */
typedef struct Columns {
    int first, count;
} Columns;

static Columns find_columns(const VopsConv *plan)
{
    const VopsRect window = vops_conv_window(plan, (VopsRect){0, 0, plan->dst.width, 1});
    const int first = vops_min(window.x, 0);
    return (Columns){first, vops_max(window.x + window.width, plan->src.width) - first};
}

/* A row has spare room before and after it. */
static size_t row_pitch(const VopsConv *plan)
{
    const size_t samples = (size_t)find_columns(plan).count * plan->bytes.step;
    return vops_round_up(samples, CONV_ROW_SLACK) + 2 * CONV_ROW_SLACK;
}

/* The sums, their prefixes, and two rows of bytes: one of zeros, and one of the constant border. */
size_t vops_conv_wide_box_scratch_bytes(const VopsConv *plan)
{
    return row_pitch(plan) * (2 * sizeof(uint32_t) + 2);
}

/* Fills the columns from begin to end of the whole output's window, which lie outside the source.
 */
static void add_border(const VopsConv *plan, uint32_t *sums, int begin, int end)
{
    const int step = plan->bytes.step, count = end - begin;
    const int *columns = plan->columns + begin;
    uint32_t *to = sums + (plan->kernel.left + begin) * step;
    if (plan->border == VOPS_BORDER_CONSTANT)
        for (int x = 0; x < count * step; x++)
            to[x] = (uint32_t)plan->neutral * plan->kernel.height;
    else if (step == 1)
        conv_copy_columns(to, sums, columns, count, plan->border, sizeof *sums);
    else if (step == 2)
        conv_copy_columns(to, sums, columns, count, plan->border, 2 * sizeof *sums);
    else if (step == 3)
        conv_copy_columns(to, sums, columns, count, plan->border, 3 * sizeof *sums);
    else
        conv_copy_columns(to, sums, columns, count, plan->border, 4 * sizeof *sums);
}

static const uint8_t *source_row(const ConvTile *tile, int y, const uint8_t *constant)
{
    const int row = vops_border_index(tile->plan->border, y, tile->src.height);
    return row < 0 ? constant : vops_plane_row(&tile->src, row);
}

void vops_conv_filter_wide_box(const ConvTile *tile, void *scratch)
{
    const VopsConv *plan = tile->plan;
    const ConvByteLoops *loops = plan->engine->bytes;
    const VopsRect window = vops_conv_window(plan, tile->rect);
    const int left = tile->rect.x, step = tile->channels, samples = tile->src.width * step;
    const int begin = vops_clamp(-window.x, 0, window.width);
    const int end = vops_clamp(tile->src.width - window.x, begin, window.width);
    const size_t pitch = row_pitch(plan);
    uint32_t *rows = memset(scratch, 0, vops_conv_wide_box_scratch_bytes(plan));
    /* The source's column 0 starts on a cache line. */
    uint32_t *sums = rows + vops_round_up(-find_columns(plan).first * step, CONV_ROW_SLACK);
    uint32_t *prefixes = rows + pitch + CONV_ROW_SLACK;
    uint8_t *zeros = (uint8_t *)(rows + 2 * pitch), *constant = zeros + pitch;
    memset(constant, (int)plan->neutral, samples);
    for (int y = 0; y < window.height; y++) {
        const int top = y + 1 - plan->kernel.height; /* of the box that ends in this row */
        loops->move_sums(sums, source_row(tile, window.y + y, constant),
                         top > 0 ? source_row(tile, window.y + top - 1, constant) : zeros, samples);
        if (top < 0)
            continue;
        add_border(plan, sums, left, left + begin);
        add_border(plan, sums, left + end, left + window.width);
        loops->wide_box(&plan->bytes, vops_plane_row(&tile->dst, tile->rect.y + top) + left * step,
                        sums + window.x * step, prefixes, tile->rect.width * step);
        vops_conv_copy_alpha(tile, top, 1);
    }
}
