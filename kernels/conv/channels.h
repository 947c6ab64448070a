/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The split and merge of a ConvDsp, compiled for the CPU of the file that includes them. */
#pragma once

#include <string.h>

#include "conv/dsp.h"

/* With a constant channel count, the compiler turns these loops into shuffles. */
VOPS_INLINE void move_channels(float *restrict to, const float *restrict from, ptrdiff_t pitch,
                               int channels, int count, bool splitting)
{
#pragma GCC ivdep
    for (ptrdiff_t x = 0; x < count; x++)
        for (int c = 0; c < channels; c++) {
            const ptrdiff_t planar = c * pitch + x, packed = x * channels + c;
            to[splitting ? planar : packed] = from[splitting ? packed : planar];
        }
}

VOPS_INLINE void move_by_channels(float *to, const float *from, ptrdiff_t pitch, int channels,
                                  int count, bool splitting)
{
    if (channels == 1)
        memcpy(to, from, count * sizeof *to);
    else if (channels == 2)
        move_channels(to, from, pitch, 2, count, splitting);
    else if (channels == 3)
        move_channels(to, from, pitch, 3, count, splitting);
    else
        move_channels(to, from, pitch, 4, count, splitting);
}

static void split(float *planes, ptrdiff_t pitch, const float *pixels, int channels, int count)
{
    move_by_channels(planes, pixels, pitch, channels, count, true);
}

static void merge(float *pixels, const float *planes, ptrdiff_t pitch, int channels, int count)
{
    move_by_channels(pixels, planes, pitch, channels, count, false);
}
