/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Picture files of every format, with their samples as they are stored: no gamma, no scaling of
 * small depths, and no palette applied. colours.h turns those samples into what a viewer shows. */
#pragma once

#include <glib.h>

#include "util/readfile.h"

#define VOPS_PALETTE_COLOURS 256

/* How a decoded sample lies in memory, in the CPU's byte order. Only TIFF has the last two. */
typedef enum VopsPictureSample {
    VOPS_PICTURE_UINT8,
    VOPS_PICTURE_UINT16,
    VOPS_PICTURE_INT32,
    VOPS_PICTURE_FLOAT32,
} VopsPictureSample;

typedef struct VopsPicture {
    VopsFileKind kind;
    const guint8 *file; /* borrowed */
    gsize size;

    int width, height; /* after any turn */
    int channels;      /* interleaved: grey or a palette index, or RGB; then alpha or other bands */
    int depth;         /* bits in a stored sample */
    VopsPictureSample sample;
    gboolean has_alpha; /* in the second of two channels, or the fourth of four */
    gboolean is_premultiplied, is_interlaced, is_lossy;
    int orientation; /* the turn that decoding applies, as EXIF numbers it */

    int colours;                             /* in the palette; 0 if there is none */
    guint8 palette[VOPS_PALETTE_COLOURS][4]; /* RGBA */

    const char *doubt; /* why the samples may not be the ids that were meant; usually NULL */

    /* For a piece of a large map: the open file, and where in it the piece begins. */
    struct VopsTiff *map;
    int left, top;
} VopsPicture;

/* Whether a picture is turned by its EXIF orientation. A TIFF always is, as in Pillow and OpenCV.
 */
typedef enum VopsExifUse {
    VOPS_EXIF_IGNORE,
    VOPS_EXIF_APPLY,
} VopsExifUse;

/* Reads the header. It enforces the limits on a frame, and refuses a file that holds several
 * pictures or is too small for the size that it claims. The file must outlive the picture. */
gboolean vops_picture_open(VopsPicture *picture, const guint8 *file, gsize size, VopsExifUse exif,
                           GError **error);

gsize vops_picture_pixel_bytes(const VopsPicture *picture);
gsize vops_picture_row_bytes(const VopsPicture *picture);

/* scratch grows as needed, and is best kept for the next picture. */
gboolean vops_picture_decode(const VopsPicture *picture, guint8 *pixels, gsize stride,
                             GByteArray *scratch, GError **error);

/* The same into new memory for g_free, with no padding between the rows. NULL on failure. */
guint8 *vops_picture_decode_new(const VopsPicture *picture, GByteArray *scratch, GError **error);

/* Whether there is a palette, and all its colours are greys. */
gboolean vops_picture_has_grey_palette(const VopsPicture *picture);
