/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What tiff.c, which reads the header, shares with tiff_pixels.c. */
#pragma once

#include <tiffio.h>

#include "util/image/picture.h"

/* An open file, and the layout of its picture. */
typedef struct VopsTiff {
    TIFF *handle;
    const guint8 *file;
    gsize size, at;
    char fault[200]; /* libtiff's first complaint; empty if it has none */

    guint32 width, height;
    guint32 block_width, block_height; /* of a tile or a strip */
    guint16 samples, bits, sample_format, photometric, compression, planar_config, orientation;
    gboolean needs_colour_conversion; /* so libtiff is asked for RGBA, and not for the samples */
} VopsTiff;

/* Sets the error from the fault, and gives FALSE. */
gboolean vops_tiff_fail(const VopsTiff *tiff, GError **error);

gboolean vops_tiff_read_pixels(VopsTiff *tiff, const VopsPicture *picture, guint8 *pixels,
                               gsize stride, GError **error);

/* Pillow and OpenCV turn such samples over, so that 0 is black. */
static inline gboolean vops_tiff_is_inverted(const VopsTiff *tiff)
{
    return tiff->photometric == PHOTOMETRIC_MINISWHITE && tiff->bits <= 8 &&
           tiff->sample_format == SAMPLEFORMAT_UINT;
}
