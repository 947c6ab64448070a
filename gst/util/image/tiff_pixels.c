/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Puts a TIFF's strips or tiles together. Both are called blocks here. */
#include <string.h>

#include "util/error.h"
#include "util/image/npy.h"
#include "util/image/readers.h"
#include "util/image/tiff.h"

typedef struct Assembly {
    VopsTiff *tiff;
    const VopsPicture *picture;
    guint8 *pixels;
    gsize stride;
    int planes;    /* 1 where the channels are interleaved */
    guint8 *block; /* as libtiff gives it */
    gsize block_stride;
    guint8 *row; /* a row of one plane, with the picture's type of sample */
} Assembly;

/* The first sample has the highest bits of the first byte. */
static void unpack_bits(const guint8 *from, int bits, int count, guint8 *to)
{
    guint32 pending = 0;
    for (int i = 0, pending_bits = 0; i < count; i++) {
        for (; pending_bits < bits; pending_bits += 8)
            pending = pending << 8 | *from++;
        pending_bits -= bits;
        const guint sample = pending >> pending_bits & ((1u << bits) - 1);
        if (bits < 8)
            to[i] = sample;
        else
            ((guint16 *)to)[i] = sample;
    }
}

static gboolean convert_samples(const Assembly *assembly, const guint8 *from, int count, guint8 *to,
                                GError **error)
{
    const VopsTiff *tiff = assembly->tiff;
    if (assembly->picture->sample >= VOPS_PICTURE_INT32) {
        const char kind = tiff->sample_format == SAMPLEFORMAT_IEEEFP ? 'f'
                          : tiff->sample_format == SAMPLEFORMAT_INT  ? 'i'
                                                                     : 'u';
        const VopsNpy array = {
            {kind, tiff->bits / 8}, .sides = {1, 1, 1, count}, .count = count, .data = from};
        return vops_npy_convert(&array, (VopsNpyType){kind == 'f' ? 'f' : 'i', 4}, to, error);
    }
    if (tiff->bits % 8 == 0)
        memcpy(to, from, (gsize)count * tiff->bits / 8);
    else
        unpack_bits(from, tiff->bits, count, to);
    return TRUE;
}

static gboolean place_row(const Assembly *assembly, const guint8 *from, int width, int plane,
                          guint8 *to, GError **error)
{
    if (assembly->planes == 1)
        return convert_samples(assembly, from, width * assembly->picture->channels, to, error);
    if (!convert_samples(assembly, from, width, assembly->row, error))
        return FALSE;
    const gsize pixel_bytes = vops_picture_pixel_bytes(assembly->picture);
    const gsize bytes = pixel_bytes / assembly->planes;
    for (int x = 0; x < width; x++)
        for (gsize i = 0; i < bytes; i++)
            to[x * pixel_bytes + plane * bytes + i] = assembly->row[x * bytes + i];
    return TRUE;
}

static gboolean place_block(const Assembly *assembly, guint32 left, guint32 top, int plane,
                            GError **error)
{
    const VopsTiff *tiff = assembly->tiff;
    TIFF *handle = tiff->handle;
    const VopsPicture *picture = assembly->picture;
    const guint32 first_x = MAX(left, (guint32)picture->left),
                  first_y = MAX(top, (guint32)picture->top);
    const guint32 end_x = MIN(left + tiff->block_width, (guint32)(picture->left + picture->width));
    const guint32 end_y = MIN(top + tiff->block_height, (guint32)(picture->top + picture->height));
    const tmsize_t read = TIFFIsTiled(handle)
                              ? TIFFReadTile(handle, assembly->block, left, top, 0, plane)
                              : TIFFReadEncodedStrip(handle, TIFFComputeStrip(handle, top, plane),
                                                     assembly->block, -1);
    if (read < (tmsize_t)((end_y - top) * assembly->block_stride) || *tiff->fault)
        return vops_tiff_fail(tiff, error);
    const guint8 *from = assembly->block + (gsize)(first_x - left) *
                                               (tiff->samples / assembly->planes) * tiff->bits / 8;
    guint8 *to = assembly->pixels + (first_x - picture->left) * vops_picture_pixel_bytes(picture);
    for (guint32 y = first_y; y < end_y; y++)
        if (!place_row(assembly, from + (y - top) * assembly->block_stride, (int)(end_x - first_x),
                       plane, to + (y - picture->top) * assembly->stride, error))
            return FALSE;
    return TRUE;
}

static void invert(const VopsPicture *picture, guint8 *pixels, gsize stride)
{
    for (int y = 0; y < picture->height; y++)
        for (int x = 0; x < picture->width; x++)
            pixels[y * stride + (gsize)x * picture->channels] ^= (1 << picture->depth) - 1;
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see what g_autofree frees. */
static gboolean read_samples(VopsTiff *tiff, const VopsPicture *picture, guint8 *pixels,
                             gsize stride, GError **error)
{
    const int planes = tiff->planar_config == PLANARCONFIG_SEPARATE ? tiff->samples : 1;
    const gsize block_stride =
        ((gsize)tiff->block_width * (tiff->samples / planes) * tiff->bits + 7) / 8;
    const tmsize_t block_bytes =
        TIFFIsTiled(tiff->handle) ? TIFFTileSize(tiff->handle) : TIFFStripSize(tiff->handle);
    if ((gsize)block_bytes != block_stride * tiff->block_height)
        return vops_tiff_fail(tiff, error);
    g_autofree guint8 *block = vops_picture_allocate(tiff->block_height, block_stride, error);
    if (!block)
        return FALSE;
    g_autofree guint8 *row = g_malloc_n(tiff->block_width, sizeof(gint32));
    const Assembly assembly = {tiff, picture, pixels, stride, planes, block, block_stride, row};
    const guint32 first_left = picture->left - picture->left % tiff->block_width;
    const guint32 first_top = picture->top - picture->top % tiff->block_height;
    const guint32 right = picture->left + picture->width, bottom = picture->top + picture->height;
    for (int plane = 0; plane < planes; plane++)
        for (guint32 top = first_top; top < bottom; top += tiff->block_height)
            for (guint32 left = first_left; left < right; left += tiff->block_width)
                if (!place_block(&assembly, left, top, plane, error))
                    return FALSE;
    if (vops_tiff_is_inverted(tiff))
        invert(picture, pixels, stride);
    return TRUE;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */

/* For YCbCr, CMYK and Lab. Asking for the file's own orientation keeps the rows as they are. */
static gboolean read_converted(VopsTiff *tiff, guint8 *pixels, gsize stride, GError **error)
{
    g_autofree guint32 *raster =
        vops_picture_allocate((gsize)tiff->width * tiff->height, sizeof *raster, error);
    if (!raster)
        return FALSE;
    if (!TIFFReadRGBAImageOriented(tiff->handle, tiff->width, tiff->height, raster,
                                   tiff->orientation, TRUE) ||
        *tiff->fault)
        return vops_tiff_fail(tiff, error);
    const guint32 *from = raster;
    for (guint32 y = 0; y < tiff->height; y++) {
        guint8 *to = pixels + y * stride;
        for (guint32 x = 0; x < tiff->width; x++, from++) {
            *to++ = TIFFGetR(*from);
            *to++ = TIFFGetG(*from);
            *to++ = TIFFGetB(*from);
        }
    }
    return TRUE;
}

gboolean vops_tiff_read_pixels(VopsTiff *tiff, const VopsPicture *picture, guint8 *pixels,
                               gsize stride, GError **error)
{
    return tiff->needs_colour_conversion ? read_converted(tiff, pixels, stride, error)
                                         : read_samples(tiff, picture, pixels, stride, error);
}
