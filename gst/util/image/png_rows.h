/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A shortcut for the usual PNG files, which decodes masks several times as fast as libpng does. */
#pragma once

#include <stdlib.h>

#include "util/image/picture.h"

/* Leaves 16-bit samples in the file's byte order. Declines, by giving FALSE, whatever is unusual or
 * damaged: libpng then decodes the file, or says what is wrong with it. */
gboolean vops_png_decode_fast(const VopsPicture *png, guint8 *pixels, gsize stride,
                              GByteArray *scratch);

/* The rest are its steps, which png_masks.c shares. */

enum {
    VOPS_PNG_SPARE_ROWS = 3, /* one of zeros, and two for the pixels of a mask */
    VOPS_PNG_SLACK = 64,     /* bytes that may be read past the last row */
};

/* The filters, as the first byte of a row numbers them. */
enum {
    VOPS_PNG_NONE,
    VOPS_PNG_SUB,
    VOPS_PNG_UP,
    VOPS_PNG_AVERAGE,
    VOPS_PNG_PAETH,
};

typedef struct VopsPngRow {
    const guint8 *in, *above, *zeros;
    guint8 *out;
    gsize bytes, step; /* of the row, and of a pixel */
} VopsPngRow;

/* Gives the filtered rows, or NULL to decline. The scratch begins with the spare rows, cleared. */
const guint8 *vops_png_inflate_rows(const VopsPicture *png, GByteArray *scratch);

/* Gives FALSE if there is no such filter. */
gboolean vops_png_undo_filter(int filter, VopsPngRow row);

static inline int vops_png_paeth(int left, int up, int corner)
{
    const int from_left = abs(up - corner), from_up = abs(left - corner);
    const int from_corner = abs(left + up - 2 * corner);
    return from_left <= MIN(from_up, from_corner) ? left : from_up <= from_corner ? up : corner;
}

/* The output is seldom in the cache, and each row is read again as soon as it has been written. */
static inline __attribute__((always_inline)) void
vops_png_prefetch_ahead(const guint8 *row, gsize stride, gsize bytes, int rows_left)
{
    const int rows_ahead = 4, cache_line = 64;
    for (gsize at = 0; at < bytes && rows_left > rows_ahead; at += cache_line)
        __builtin_prefetch(row + rows_ahead * stride + at, 1);
}
