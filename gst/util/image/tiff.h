/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What tiff.c, which reads the header, shares with tiff_pixels.c and largemap.c. */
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

/* Opens the path, or if that is NULL, the file and size that the struct has been given. The rest of
 * the struct must be zero. */
gboolean vops_tiff_open(VopsTiff *tiff, const char *path, GError **error);
void vops_tiff_clear(VopsTiff *tiff);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VopsTiff, vops_tiff_clear)

/* Describes the picture as it is stored, without checking its size. */
gboolean vops_tiff_describe(const VopsTiff *tiff, VopsPicture *picture, GError **error);

/* Leaves libtiff at the last directory. */
gboolean vops_tiff_check_single_page(VopsTiff *tiff, GError **error);

/* Sets the error from the fault, and gives FALSE. */
gboolean vops_tiff_fail(const VopsTiff *tiff, GError **error);

/* Reads the part of the file that the picture covers. */
gboolean vops_tiff_read_pixels(VopsTiff *tiff, const VopsPicture *picture, guint8 *pixels,
                               gsize stride, GError **error);

/* Pillow and OpenCV turn such samples over, so that 0 is black. */
static inline gboolean vops_tiff_is_inverted(const VopsTiff *tiff)
{
    return tiff->photometric == PHOTOMETRIC_MINISWHITE && tiff->bits <= 8 &&
           tiff->sample_format == SAMPLEFORMAT_UINT;
}
