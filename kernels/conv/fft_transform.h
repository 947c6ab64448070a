/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The transform that fft_tables.h describes, written once for any vector of 4, 8 or 16 floats.
 *
 * Besides what fft_butterflies.h needs, the including file defines LANES and
 *   lanes_load, lanes_store    of one aligned vector
 *   lanes_load4, lanes_store4  of four: with 8 lanes, the halves of each pair change places;
 *                              with 16, their quarters are transposed
 *   lanes_transpose            of each 4x4 matrix that four vectors hold side by side
 *
 * The tile is split depth first, so that a few rows are transformed, multiplied and transformed
 * back while they are in the first-level cache. */
#pragma once

#include "conv/fft_butterflies.h"

/* Butterflies that share their twiddles: a rectangle of vectors, and its like in each other part
 * of the block. All distances are in floats. */
typedef struct Butterflies {
    float *data;
    ptrdiff_t imaginary; /* from a real part to its imaginary part */
    ptrdiff_t part;      /* from one part to the next */
    int outer_count, inner_count;
    ptrdiff_t outer_step, inner_step;
} Butterflies;

VOPS_INLINE Complex load_complex(const float *from, ptrdiff_t imaginary)
{
    return (Complex){lanes_load(from), lanes_load(from + imaginary)};
}

VOPS_INLINE void store_complex(float *to, ptrdiff_t imaginary, Complex value)
{
    lanes_store(to, value.re);
    lanes_store(to + imaginary, value.im);
}

VOPS_INLINE void run_butterflies(Butterflies at, const Complex *w, int radix, bool forward)
{
    for (int outer = 0; outer < at.outer_count; outer++) {
        float *data = at.data + outer * at.outer_step;
        for (int inner = 0; inner < at.inner_count; inner++, data += at.inner_step) {
            Complex x[MAX_RADIX];
            for (int j = 0; j < radix; j++)
                x[j] = load_complex(data + j * at.part, at.imaginary);
            (forward ? split : join)(x, w, radix);
            for (int j = 0; j < radix; j++)
                store_complex(data + j * at.part, at.imaginary, x[j]);
        }
    }
}

/* Neighbouring blocks, the first of which may have twiddles of 1. */
VOPS_INLINE void run_blocks(Butterflies at, const float *twiddles, int blocks, bool plain_first,
                            int radix, bool forward)
{
    if (plain_first)
        run_butterflies(at, NULL, radix, forward);
    float *start = at.data;
    for (int block = plain_first; block < blocks; block++) {
        const float *twiddle = twiddles + 2 * block * (radix - 1);
        Complex w[MAX_RADIX - 1];
        for (int j = 0; j < radix - 1; j++)
            w[j] = (Complex){lanes_splat(twiddle[2 * j]), lanes_splat(twiddle[2 * j + 1])};
        at.data = start + block * radix * at.part;
        run_butterflies(at, w, radix, forward);
    }
}

VOPS_INLINE void run_by_radix(const Butterflies *at, const float *twiddles, int blocks,
                              bool plain_first, int radix, bool forward)
{
    if (radix == 2)
        run_blocks(*at, twiddles, blocks, plain_first, 2, forward);
    else if (radix == 3)
        run_blocks(*at, twiddles, blocks, plain_first, 3, forward);
    else if (radix == 4)
        run_blocks(*at, twiddles, blocks, plain_first, 4, forward);
    else
        run_blocks(*at, twiddles, blocks, plain_first, 5, forward);
}

static void run_pass(const Butterflies *at, const float *twiddles, int blocks, bool plain_first,
                     int radix, bool forward)
{
    if (forward)
        run_by_radix(at, twiddles, blocks, plain_first, radix, true);
    else
        run_by_radix(at, twiddles, blocks, plain_first, radix, false);
}

VOPS_INLINE ptrdiff_t imaginary_offset(const ConvFft *fft)
{
    return fft->height / 2 * fft->pitch;
}

static void pass_down(const ConvTransform *job, const ConvFftPass *pass, int block, bool forward)
{
    const ConvFft *fft = job->fft;
    const Butterflies at = {
        .data = job->tile + block * pass->radix * pass->span * fft->pitch,
        .imaginary = imaginary_offset(fft),
        .part = pass->span * fft->pitch,
        .outer_count = pass->span,
        .outer_step = fft->pitch,
        .inner_count = vops_div_up(forward ? job->columns_in : job->columns_out, LANES),
        .inner_step = LANES,
    };
    run_pass(&at, pass->twiddles + 2 * block * (pass->radix - 1), 1, false, pass->radix, forward);
}

static void pass_across(const ConvFft *fft, const ConvFftPass *pass, float *data, int rows,
                        bool forward)
{
    const Butterflies at = {
        .data = data,
        .imaginary = imaginary_offset(fft),
        .part = pass->span * LANES,
        .outer_count = pass->span,
        .outer_step = LANES,
        .inner_count = rows,
        .inner_step = fft->pitch,
    };
    run_pass(&at, pass->twiddles, pass->blocks, true, pass->radix, forward);
}

VOPS_INLINE void transpose(Complex x[4])
{
    Lanes re[4], im[4];
    for (int j = 0; j < 4; j++) {
        re[j] = x[j].re;
        im[j] = x[j].im;
    }
    lanes_transpose(re);
    lanes_transpose(im);
    for (int j = 0; j < 4; j++)
        x[j] = (Complex){re[j], im[j]};
}

/* The levels within four vectors. Transposing them gives each lane a block of its own. */
VOPS_INLINE void split_leaf(Complex x[4], const float *data, ptrdiff_t imaginary, const Complex *w)
{
    Lanes re[4], im[4];
    lanes_load4(re, data);
    lanes_load4(im, data + imaginary);
    for (int j = 0; j < 4; j++)
        x[j] = (Complex){re[j], im[j]};
    for (int pair = 0; LANES == 8 && pair < 2; pair++)
        split(x + 2 * pair, w + pair, 2);
    if (LANES == 16)
        split(x, w, 4);
    transpose(x);
    split(x, w + 3, 4);
}

VOPS_INLINE void join_leaf(Complex x[4], float *data, ptrdiff_t imaginary, const Complex *w)
{
    join(x, w + 3, 4);
    transpose(x);
    if (LANES == 16)
        join(x, w, 4);
    for (int pair = 0; LANES == 8 && pair < 2; pair++)
        join(x + 2 * pair, w + pair, 2);
    lanes_store4(data, (Lanes[]){x[0].re, x[1].re, x[2].re, x[3].re});
    lanes_store4(data + imaginary, (Lanes[]){x[0].im, x[1].im, x[2].im, x[3].im});
}

VOPS_INLINE void run_leaves(const ConvFft *fft, float *row, float *spectrum, bool learn)
{
    const ptrdiff_t imaginary = imaginary_offset(fft);
    const Complex *w = (const Complex *)fft->leaf_twiddles;
    for (const float *end = row + fft->width; row < end; row += 4 * LANES) {
        Complex x[4];
        split_leaf(x, row, imaginary, w);
        for (int j = 0; j < 4; j++, spectrum += 2 * LANES)
            if (learn)
                store_complex(spectrum, LANES, x[j]);
            else
                x[j] = multiply(x[j], load_complex(spectrum, LANES));
        if (!learn)
            join_leaf(x, row, imaginary, w);
        w += CONV_FFT_LEAF_TWIDDLES / 2;
    }
}

static void transform_rows(const ConvTransform *job, int first, int rows)
{
    const ConvFft *fft = job->fft;
    float *data = job->tile + first * fft->pitch;
    for (int p = 0; p < fft->across.count; p++)
        pass_across(fft, &fft->across.passes[p], data, rows, true);
    for (int y = 0; y < rows; y++) {
        float *spectrum = fft->spectrum + (ptrdiff_t)(first + y) * 2 * fft->width;
        if (job->learn)
            run_leaves(fft, data + y * fft->pitch, spectrum, true);
        else
            run_leaves(fft, data + y * fft->pitch, spectrum, false);
    }
    for (int p = fft->across.count - 1; p >= 0 && !job->learn; p--)
        pass_across(fft, &fft->across.passes[p], data, rows, false);
}

/* Everything that is left to do to one block of rows, from the pass that splits it on. */
static void transform_block(const ConvTransform *job, int level, int block)
{
    const ConvFftPass *pass = &job->fft->down.passes[level];
    pass_down(job, pass, block, true);
    if (pass->span == 1)
        transform_rows(job, block * pass->radix, pass->radix);
    else
        for (int part = 0; part < pass->radix; part++)
            transform_block(job, level + 1, block * pass->radix + part);
    if (!job->learn)
        pass_down(job, pass, block, false);
}
