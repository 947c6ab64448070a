/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "conv/fft_tables.h"

#include <math.h>
#include <stdlib.h>

#include "core/context.h"
#include "core/status.h"

int vops_conv_fft_radices(int length, int radices[CONV_FFT_MAX_PASSES])
{
    int count = 0;
    /* The dearest radices go first, where the rows have no twiddles. More than two never pay. */
    for (int radix = 5; radix >= 3; radix -= 2)
        for (; length % radix == 0 && count < 2; length /= radix)
            radices[count++] = radix;
    if (length < 4 || (length & (length - 1)))
        return 0;
    if (__builtin_ctz(length) % 2) {
        radices[count++] = 2;
        length /= 2;
    }
    for (; length > 1; length /= 4)
        radices[count++] = 4;
    return count;
}

/* The angle, in turns, of the constant c of a block that the first passes have made. */
static double block_turns(const ConvFftAxis *axis, int passes, int block, double whole)
{
    if (passes == 0)
        return whole;
    const int radix = axis->passes[passes - 1].radix;
    return (block_turns(axis, passes - 1, block / radix, whole) + block % radix) / radix;
}

static void put_twiddle(float *to, ptrdiff_t imaginary, double turns)
{
    to[0] = (float)cos(2 * M_PI * turns);
    to[imaginary] = (float)sin(2 * M_PI * turns);
}

VopsStatus vops_conv_fft_axis_init(ConvFftAxis *axis, int length, double turns)
{
    int radices[CONV_FFT_MAX_PASSES];
    axis->count = vops_conv_fft_radices(length, radices);
    for (int p = 0, blocks = 1; p < axis->count; blocks *= radices[p++]) {
        const int radix = radices[p];
        float *twiddle = vops_alloc((size_t)blocks * (radix - 1), 2 * sizeof *twiddle);
        if (!twiddle)
            return VOPS_ERROR_MEMORY;
        axis->passes[p] = (ConvFftPass){radix, blocks, length / blocks / radix, twiddle};
        for (int block = 0; block < blocks; block++)
            for (int j = 1; j < radix; j++, twiddle += 2)
                put_twiddle(twiddle, 1, j * block_turns(axis, p, block, turns) / radix);
    }
    return VOPS_OK;
}

void vops_conv_fft_axis_free(ConvFftAxis *axis)
{
    for (int p = 0; p < axis->count; p++)
        free(axis->passes[p].twiddles);
}

/* For four vectors a, b, c, d of a row. With eight lanes these are halved first, a beside b and c
 * beside d, which leaves the blocks a0 a1 c0 c1 b0 b1 d0 d1 for the lanes of the radix 4. With
 * sixteen they are quartered side by side, which leaves a0 a1 a2 a3 b0 ... d3. */
static void fill_leaf(const ConvFftAxis *across, int first, int lanes, float *twiddles)
{
    for (int lane = 0; lane < lanes; lane++) {
        double turns = block_turns(across, across->count, first + lane % 4, 0);
        if (lanes == 8) {
            for (int pair = 0; pair < 2; pair++)
                put_twiddle(twiddles + 2 * pair * lanes + lane, lanes,
                            block_turns(across, across->count, first + 2 * pair + lane / 4, 0) / 2);
            const int vector = first + (lane & 2) + lane / 4;
            turns = (block_turns(across, across->count, vector, 0) + lane % 2) / 2;
        } else if (lanes == 16) {
            const double whole = block_turns(across, across->count, first + lane / 4, 0);
            for (int j = 1; j < 4; j++)
                put_twiddle(twiddles + 2 * (j - 1) * lanes + lane, lanes, j * whole / 4);
            turns = (whole + lane % 4) / 4;
        }
        for (int j = 1; j < 4; j++)
            put_twiddle(twiddles + 2 * (j + 2) * lanes + lane, lanes, j * turns / 4);
    }
}

VopsStatus vops_conv_fft_tables_init(ConvFft *fft, int lanes)
{
    fft->pitch = vops_conv_fft_pitch(fft->width);
    VOPS_TRY(vops_conv_fft_axis_init(&fft->down, fft->height / 2, 0.25));
    VOPS_TRY(vops_conv_fft_axis_init(&fft->across, fft->width / lanes, 0));
    fft->leaf_twiddles = vops_alloc(fft->width / 4, CONV_FFT_LEAF_TWIDDLES * sizeof(float));
    fft->spectrum = vops_alloc((size_t)fft->width * fft->height, sizeof(float));
    if (!fft->leaf_twiddles || !fft->spectrum)
        return VOPS_ERROR_MEMORY;
    for (int first = 0; first < fft->width / lanes; first += 4)
        fill_leaf(&fft->across, first, lanes,
                  fft->leaf_twiddles + first / 4 * CONV_FFT_LEAF_TWIDDLES * lanes);
    return VOPS_OK;
}

void vops_conv_fft_tables_free(ConvFft *fft)
{
    vops_conv_fft_axis_free(&fft->down);
    vops_conv_fft_axis_free(&fft->across);
    free(fft->leaf_twiddles);
    free(fft->spectrum);
}
