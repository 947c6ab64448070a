/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "util/image/colours.h"

#include <string.h>

enum {
    RED,
    GREEN,
    BLUE,
    ALPHA,
    RGBA_BYTES,
};

gsize vops_pixel_format_bytes(VopsPixelFormat format)
{
    static const gsize bytes[] = {[VOPS_PIXELS_GREY8] = 1,
                                  [VOPS_PIXELS_GREY16] = 2,
                                  [VOPS_PIXELS_RGB] = 3,
                                  [VOPS_PIXELS_RGBA] = 4};
    return bytes[format];
}

gboolean vops_picture_is_viewable(const VopsPicture *picture)
{
    const int colour_channels = picture->channels - picture->has_alpha;
    return picture->sample <= VOPS_PICTURE_UINT16 && (colour_channels == 1 || colour_channels == 3);
}

static gboolean has_transparent_colour(const VopsPicture *picture)
{
    for (int i = 0; i < picture->colours; i++)
        if (picture->palette[i][ALPHA] != G_MAXUINT8)
            return TRUE;
    return FALSE;
}

VopsPixelFormat vops_picture_pixel_format(const VopsPicture *picture)
{
    if (picture->has_alpha || has_transparent_colour(picture))
        return VOPS_PIXELS_RGBA;
    if (picture->channels > 1 || (picture->colours > 0 && !vops_picture_has_grey_palette(picture)))
        return VOPS_PIXELS_RGB;
    return picture->sample == VOPS_PICTURE_UINT16 ? VOPS_PIXELS_GREY16 : VOPS_PIXELS_GREY8;
}

static inline int sample_at(const VopsPicture *picture, const guint8 *row, int index)
{
    if (picture->depth > 8)
        return ((const guint16 *)row)[index] >> (picture->depth - 8);
    return picture->depth == 8 ? row[index] : row[index] * G_MAXUINT8 / ((1 << picture->depth) - 1);
}

static void expand_row(const VopsPicture *picture, const guint8 *row, guint8 *rgba)
{
    static const guint8 beyond_palette[RGBA_BYTES] = {0, 0, 0, G_MAXUINT8};
    const int channels = picture->channels, step = channels >= 3;
    for (int x = 0, at = 0; x < picture->width; x++, at += channels, rgba += RGBA_BYTES) {
        if (picture->colours > 0) {
            memcpy(rgba, row[at] < picture->colours ? picture->palette[row[at]] : beyond_palette,
                   RGBA_BYTES);
        } else {
            for (int c = RED; c <= BLUE; c++)
                rgba[c] = sample_at(picture, row, at + c * step);
            rgba[ALPHA] = G_MAXUINT8;
        }
        if (picture->has_alpha)
            rgba[ALPHA] = sample_at(picture, row, at + channels - 1);
        for (int c = RED; picture->is_premultiplied && rgba[ALPHA] && c <= BLUE; c++)
            rgba[c] = MIN(rgba[c] * G_MAXUINT8 / rgba[ALPHA], G_MAXUINT8);
    }
}

/* ITU-R BT.601, in the fixed point that gives Pillow's values. */
static inline guint8 luma(const guint8 *rgb)
{
    return (rgb[RED] * 19595 + rgb[GREEN] * 38470 + rgb[BLUE] * 7471 + 0x8000) >> 16;
}

static void store_row(const guint8 *rgba, int width, VopsPixelFormat format, guint8 *row)
{
    if (format == VOPS_PIXELS_RGBA)
        memcpy(row, rgba, (gsize)width * RGBA_BYTES);
    else if (format == VOPS_PIXELS_RGB)
        for (int x = 0; x < width; x++)
            memcpy(row + 3 * x, rgba + RGBA_BYTES * x, 3);
    else
        for (int x = 0; x < width; x++)
            row[x] = luma(rgba + RGBA_BYTES * x);
}

static gboolean is_stored_as(const VopsPicture *picture, VopsPixelFormat format)
{
    return format == VOPS_PIXELS_GREY16 ||
           (picture->depth == 8 && picture->colours == 0 && !picture->is_premultiplied &&
            vops_picture_pixel_bytes(picture) == vops_pixel_format_bytes(format));
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see what g_autofree frees. */
gboolean vops_picture_decode_as(const VopsPicture *picture, VopsPixelFormat format, guint8 *pixels,
                                gsize stride, GByteArray *scratch, GError **error)
{
    if (is_stored_as(picture, format))
        return vops_picture_decode(picture, pixels, stride, scratch, error);
    g_autofree guint8 *stored = vops_picture_decode_new(picture, scratch, error);
    g_autofree guint8 *rgba = g_malloc_n(picture->width, RGBA_BYTES);
    for (int y = 0; stored && y < picture->height; y++) {
        expand_row(picture, stored + y * vops_picture_row_bytes(picture), rgba);
        store_row(rgba, picture->width, format, pixels + y * stride);
    }
    return stored != NULL;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
