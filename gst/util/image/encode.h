/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pixels to the bytes of a picture file. Each function gives NULL on failure. */
#pragma once

#include "util/image/colours.h"

typedef struct VopsPixels {
    VopsPixelFormat format;
    int width, height;
    const guint8 *data;
    gsize stride;
} VopsPixels;

/* The palette may be NULL. Otherwise it has VOPS_PALETTE_COLOURS colours as 0xRRGGBB, and the
 * pixels, which are VOPS_PIXELS_GREY8, are its indices. */
GBytes *vops_png_encode(const VopsPixels *pixels, const guint32 *palette, GError **error);

/* For VOPS_PIXELS_GREY8 and VOPS_PIXELS_RGB. The quality is from 1 to 100. */
GBytes *vops_jpeg_encode(const VopsPixels *pixels, int quality, GError **error);
