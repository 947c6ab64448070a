/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Moving samples without filtering them: what stands between video formats and the operations. */
#pragma once

#include <visionops/context.h>

typedef enum VopsPacked422 {
    VOPS_YUY2,
    VOPS_UYVY,
} VopsPacked422;

/* Copies between two images of one shape. */
VOPS_API VopsStatus vops_copy(VopsContext *context, const VopsImage *src, const VopsImage *dst);

/* Sets every pixel to values, one for each channel, rounded and saturated. */
VOPS_API VopsStatus vops_fill(VopsContext *context, const double *values, const VopsImage *dst);

/* Shifts VOPS_U16 samples left by bits, or right if that is negative, as P010 needs.
 * src and dst may be the same image. */
VOPS_API VopsStatus vops_shift(VopsContext *context, int bits, const VopsImage *src,
                               const VopsImage *dst);

/* Swaps the two bytes of VOPS_U16 samples. src and dst may be the same image. */
VOPS_API VopsStatus vops_swap_bytes(VopsContext *context, const VopsImage *src,
                                    const VopsImage *dst);

/* For a picture w pixels wide, all VOPS_U8 and interleaved: luma is w wide with one channel, chroma
 * is (w + 1) / 2 wide with two (U, V), and packed is (w + 1) / 2 wide with four. If w is odd,
 * merging repeats the last luma sample in the spare place. */
VOPS_API VopsStatus vops_split_422(VopsContext *context, VopsPacked422 order,
                                   const VopsImage *packed, const VopsImage *luma,
                                   const VopsImage *chroma);
VOPS_API VopsStatus vops_merge_422(VopsContext *context, VopsPacked422 order, const VopsImage *luma,
                                   const VopsImage *chroma, const VopsImage *packed);
