/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Copies, fills and repacks samples without filtering them. These functions bring video formats
 * into a form that the other operations take, and back. */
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

/* Splits packed 4:2:2 video into luma and chroma. All three images are interleaved VOPS_U8. For a
 * picture that is w pixels wide, luma is w wide and has one channel. chroma is (w + 1) / 2 wide and
 * has the channels U and V. packed is (w + 1) / 2 wide and has four channels. */
VOPS_API VopsStatus vops_split_422(VopsContext *context, VopsPacked422 order,
                                   const VopsImage *packed, const VopsImage *luma,
                                   const VopsImage *chroma);

/* Packs luma and chroma into 4:2:2 video. The images are as for vops_split_422. If the width is
 * odd, the last luma sample is repeated in the spare place. */
VOPS_API VopsStatus vops_merge_422(VopsContext *context, VopsPacked422 order, const VopsImage *luma,
                                   const VopsImage *chroma, const VopsImage *packed);
