/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A two-dimensional transform made for convolving real tiles, and its tables.
 *
 * A tile is a polynomial in X and Y, and filtering it is a product modulo X^width - 1 and
 * Y^height + 1: what wraps round spoils only the overlap, whatever its sign. Because the tile is
 * real, the factor Y^(height/2) - i alone holds all of it. So the top half of the rows serves as
 * the real part and the bottom half as the imaginary part, in place and with no untangling.
 *
 * A pass of radix r splits each block, a remainder modulo Z^n - c, into its r remainders modulo
 * Z^(n/r) - w, where w^r = c. The twiddles of a block are thus constants, every step is the same
 * for neighbouring floats, and the spectrum stays in whatever order the passes leave it. */
#pragma once

#include "conv/dsp.h"

enum {
    CONV_FFT_MAX_PASSES = 8,
    CONV_FFT_WIDTH_UNIT = 32, /* four vectors of eight */
    CONV_FFT_HEIGHT_UNIT = 8,
    /* The vectors of twiddles for four vectors of a row: two halvings or a radix 4, and then
     * a radix 4; complex. */
    CONV_FFT_LEAF_TWIDDLES = 2 * (3 + 3),
};

typedef struct ConvFftPass {
    int radix;       /* 2 to 5 */
    int blocks;      /* that it splits */
    int span;        /* the length of each part, in rows or in vectors */
    float *twiddles; /* w, w^2 ... w^(radix - 1) for each block, as real and imaginary parts */
} ConvFftPass;

typedef struct ConvFftAxis {
    int count;
    ConvFftPass passes[CONV_FFT_MAX_PASSES];
} ConvFftAxis;

struct ConvFft {
    int width, height;
    ptrdiff_t pitch;      /* in floats */
    ConvFftAxis down;     /* to single rows */
    ConvFftAxis across;   /* to single vectors */
    float *leaf_twiddles; /* for the levels within a vector */
    float *spectrum;      /* of the kernel, divided by the number of points */
};

/* An odd number of cache lines, so that the rows of a butterfly fall in different sets. */
VOPS_INLINE int vops_conv_fft_pitch(int width)
{
    return width + 16;
}

/* The radices for a length, and their count: 0 if the length is not one that is worth using. */
int vops_conv_fft_radices(int length, int radices[CONV_FFT_MAX_PASSES]);

/* The passes for a remainder modulo Z^length - exp(2 pi i turns). Give a zeroed axis, and free it
 * even if this fails. */
VopsStatus vops_conv_fft_axis_init(ConvFftAxis *axis, int length, double turns);
void vops_conv_fft_axis_free(ConvFftAxis *axis);

/* Everything but the spectrum's values, for a size that is set. Free it even if this fails. */
VopsStatus vops_conv_fft_tables_init(ConvFft *fft, int lanes);
void vops_conv_fft_tables_free(ConvFft *fft);
