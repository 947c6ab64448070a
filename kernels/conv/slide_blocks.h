/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sliding dot products over floats or 16-bit fixed point, written once for any vector.
 *
 * A block of 3 rows of sums stays in registers while the kernel is walked column by column. Going
 * down a column, each source row is loaded once and feeds all three rows of sums, so the
 * multipliers set the pace and not the unaligned loads.
 *
 * The including file defines Lanes, a vector of floats that takes C's operators, and
 *   BLOCK_BYTES   of a row of a block
 *   lanes_spread, lanes_load, lanes_store  with no alignment
 *   in_register   gives its argument, and may keep the compiler from looking through it
 *   multiply_add  in fixed point the sum may wrap on the way; the plan has made sure that its
 *                 final value fits
 *   store_bytes   of one row of a block, as CONV_SET_BYTES says */
#pragma once

#include "conv/dsp.h"

enum {
    ROWS = CONV_BLOCK_ROWS,
    VECTORS = BLOCK_BYTES / sizeof(Lanes),
};

/* Holds floats or int16_t, as "fixed" says. */
typedef struct Block {
    Lanes sums[ROWS][VECTORS];
} Block;

/* Adds source row r of a kernel's column to the rows of sums from first to last. */
VOPS_INLINE void feed(Block *block, const uint8_t *from, const ConvWeight *column, ptrdiff_t r,
                      int first, int last, int vectors, bool fixed)
{
    Lanes samples[VECTORS];
    for (int v = 0; v < vectors; v++)
        samples[v] = in_register(lanes_load(from + v * sizeof(Lanes)));
    for (int row = first; row <= last; row++) {
        const Lanes weight = lanes_spread(&column[r - row].real);
        for (int v = 0; v < vectors; v++)
            block->sums[row][v] =
                in_register(multiply_add(samples[v], weight, block->sums[row][v], fixed));
    }
}

VOPS_INLINE void feed_column(Block *block, const uint8_t *from, ptrdiff_t stride,
                             const ConvWeight *column, int height, int vectors, bool fixed)
{
    if (height == 1) {
        for (int row = 0; row < ROWS; row++)
            feed(block, from + row * stride, column, row, row, row, vectors, fixed);
        return;
    }
    feed(block, from, column, 0, 0, 0, vectors, fixed);
    feed(block, from + stride, column, 1, 0, 1, vectors, fixed);
    from += 2 * stride;
    for (ptrdiff_t r = 2; r < height; r++, from += stride)
        feed(block, from, column, r, 0, 2, vectors, fixed);
    feed(block, from, column, height, 1, 2, vectors, fixed);
    feed(block, from + stride, column, height + 1, 2, 2, vectors, fixed);
}

VOPS_INLINE void store_block(const ConvSlide *slide, const Block *block, int x, int y, int vectors,
                             bool fixed)
{
#pragma GCC unroll 3
    for (int row = 0; row < ROWS; row++) {
        uint8_t *start = conv_row(slide->to, y + row);
        if (fixed && slide->output == CONV_SET_BYTES) {
            store_bytes(start + x, block->sums[row], (int16_t)slide->offset, slide->shift);
            continue;
        }
        uint8_t *to = start + (ptrdiff_t)x * (fixed ? 2 : 4);
        for (int v = 0; v < vectors; v++) {
            Lanes sum = block->sums[row][v];
            if (!fixed && slide->output == CONV_ADD_FLOATS)
                sum += lanes_load(to + v * sizeof(Lanes));
            lanes_store(to + v * sizeof(Lanes), sum);
        }
    }
}

VOPS_INLINE void slide_block(const ConvSlide *slide, int x, int y, int height, int vectors,
                             bool fixed)
{
    const ptrdiff_t size = fixed ? sizeof(int16_t) : sizeof(float);
    const Lanes start = fixed ? (Lanes){0} : lanes_spread(&slide->offset);
    Block block;
    for (int row = 0; row < ROWS; row++)
        for (int v = 0; v < vectors; v++)
            block.sums[row][v] = start;
    const uint8_t *from = (const uint8_t *)conv_row(slide->from, y) + x * size;
    for (int row = 0; !fixed && slide->prefetches && row < ROWS; row++)
        for (int at = 0; at < vectors * (int)sizeof(Lanes); at += 64)
            conv_prefetch(from, (height + ROWS - 1 + row) * slide->from.stride + at);
    const ConvWeight *column = slide->taps.weights;
    for (int i = 0; i < slide->taps.width; i++, from += slide->step * size, column += height)
        feed_column(&block, from, slide->from.stride, column, height, vectors, fixed);
    store_block(slide, &block, x, y, vectors, fixed);
}

/* The last block of a row or a column steps back to fit, and does some outputs again. A row of
 * floats ends in a block of one vector, if that is enough. */
VOPS_INLINE void slide_blocks(ConvSlide slide, int height, bool fixed)
{
    const int samples = BLOCK_BYTES / (fixed ? sizeof(int16_t) : sizeof(float));
    const int rest = slide.count % samples, lanes = samples / VECTORS;
    const int wide = !fixed && rest <= lanes ? slide.count - rest : slide.count;
    for (int next = 0; next < slide.rows; next += ROWS) {
        const int y = vops_min(next, slide.rows - ROWS);
        for (int x = 0; x < wide; x += samples)
            slide_block(&slide, vops_min(x, slide.count - samples), y, height, VECTORS, fixed);
        if (wide < slide.count)
            slide_block(&slide, slide.count - lanes, y, height, 1, fixed);
    }
}

/* Short columns are unrolled. */
VOPS_INLINE void slide_by_height(const ConvSlide *slide, bool fixed)
{
    switch (slide->taps.height) {
    case 1:
        slide_blocks(*slide, 1, fixed);
        break;
    case 3:
        slide_blocks(*slide, 3, fixed);
        break;
    case 5:
        slide_blocks(*slide, 5, fixed);
        break;
    case 7:
        slide_blocks(*slide, 7, fixed);
        break;
    default:
        slide_blocks(*slide, slide->taps.height, fixed);
    }
}

VOPS_INLINE void slide_any(const ConvSlide *slide)
{
    if (slide->output == CONV_SET_FIXED || slide->output == CONV_SET_BYTES)
        slide_by_height(slide, true);
    else
        slide_by_height(slide, false);
}
