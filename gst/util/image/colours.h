/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Pictures as a viewer shows them: with the palette applied, and small depths scaled to 8 bits. */
#pragma once

#include "util/image/picture.h"

typedef enum VopsPixelFormat {
    VOPS_PIXELS_GREY8,
    VOPS_PIXELS_GREY16, /* in the CPU's byte order */
    VOPS_PIXELS_RGB,
    VOPS_PIXELS_RGBA,
} VopsPixelFormat;

gsize vops_pixel_format_bytes(VopsPixelFormat format);

/* Whether the picture is grey or RGB of up to 16 bits, with or without alpha. Floats, signed
 * samples and other numbers of bands have no such look. */
gboolean vops_picture_is_viewable(const VopsPicture *picture);

/* The format that loses the least of a viewable picture. */
VopsPixelFormat vops_picture_pixel_format(const VopsPicture *picture);

/* Decodes a viewable picture. It converts as Pillow does, except that 16-bit grey keeps its high
 * byte. Only a picture whose own format is VOPS_PIXELS_GREY16 can be decoded to that. */
gboolean vops_picture_decode_as(const VopsPicture *picture, VopsPixelFormat format, guint8 *pixels,
                                gsize stride, GByteArray *scratch, GError **error);
