/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Tinting a picture with the colours of a mask's ids, and outlining the area of each id. */
#pragma once

#include <visionops/context.h>

#define VOPS_TINT_MAX_OUTLINE 255

typedef struct VopsTintParams {
    size_t size; /* sizeof(VopsTintParams) */
    /* For each of the ids from 0 to count - 1, one value for each channel of the plane. A negative
     * value leaves that channel as it is. Higher ids are not tinted. */
    const int32_t *colors;
    int count;
    /* From 0 to 1. They are rounded to 255ths. */
    double opacity, outline_opacity;
    /* A pixel is on an outline if there is another id within this many pixels in its row, or
     * exactly this many rows above or below it. The mask's edges are repeated. With 0, there are no
     * outlines. */
    int outline_width;
    /* Each is 1 or 2, and 0 means 1. A sample of the plane takes the colour of the first pixel that
     * it covers. */
    int subsampling_x, subsampling_y;
    /* The number of unused low bits in a VOPS_U16 sample, which is 6 for P010. The colours are
     * given without them. */
    int unused_bits;
} VopsTintParams;

/* Blends the colours into one plane of a picture, in place. The ids are one channel of VOPS_U8 or
 * VOPS_U16. The plane has up to four interleaved channels of either type, and its size is that of
 * the ids divided by the subsampling, rounded up. Neither is a batch.
 *
 * A sample becomes sample * (1 - opacity) + colour * opacity, rounded. One that is not tinted
 * keeps its bits. The operation needs no plan, and runs only on the CPU. */
VOPS_API VopsStatus vops_tint(VopsContext *context, const VopsTintParams *params,
                              const VopsImage *ids, const VopsImage *plane);
