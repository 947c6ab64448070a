/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* TIFF, BigTIFF and GeoTIFF, through libtiff. */
#include "util/image/tiff.h"

#include <string.h>

#include "util/error.h"
#include "util/image/readers.h"

enum {
    BEST_LZW_RATIO = 4096,
    BEST_OTHER_RATIO = 1 << 16, /* Zstandard and the fax codes reach about half of that */
};

/* The file in memory. */

static tmsize_t on_read(thandle_t handle, void *to, tmsize_t wanted)
{
    VopsTiff *tiff = handle;
    if (tiff->at >= tiff->size)
        return 0;
    const gsize count = MIN((gsize)wanted, tiff->size - tiff->at);
    memcpy(to, tiff->file + tiff->at, count);
    tiff->at += count;
    return (tmsize_t)count;
}

static toff_t on_seek(thandle_t handle, toff_t offset, int whence)
{
    VopsTiff *tiff = handle;
    tiff->at = offset + (whence == SEEK_CUR ? tiff->at : whence == SEEK_END ? tiff->size : 0);
    return tiff->at;
}

static toff_t on_size(thandle_t handle)
{
    return ((const VopsTiff *)handle)->size;
}

static int on_map(thandle_t handle, void **start, toff_t *size)
{
    const VopsTiff *tiff = handle;
    *start = (void *)tiff->file;
    *size = tiff->size;
    return TRUE;
}

static int on_close(G_GNUC_UNUSED thandle_t handle)
{
    return 0;
}

/* Both handlers give TRUE, which keeps libtiff from printing the message. */

G_GNUC_PRINTF(4, 0)
static int on_error(G_GNUC_UNUSED TIFF *handle, void *data, G_GNUC_UNUSED const char *module,
                    const char *format, va_list arguments)
{
    VopsTiff *tiff = data;
    if (!*tiff->fault)
        g_vsnprintf(tiff->fault, sizeof tiff->fault, format, arguments);
    return TRUE;
}

/* Most warnings are of unknown tags, such as GeoTIFF's. But a codec warns when it makes up the
 * pixels that it cannot read. */
G_GNUC_PRINTF(4, 0)
static int on_warning(TIFF *handle, void *data, const char *module, const char *format,
                      va_list arguments)
{
    if (module && (g_str_has_prefix(module, "Fax3Decode") || g_str_equal(module, "Fax4Decode") ||
                   g_str_equal(module, "PackBitsDecode") || g_str_equal(module, "JPEGLib")))
        on_error(handle, data, module, format, arguments);
    return TRUE;
}

gboolean vops_tiff_fail(const VopsTiff *tiff, GError **error)
{
    return VOPS_FILE_FAIL(error, "the TIFF cannot be decoded: %s",
                          *tiff->fault ? tiff->fault : "it is damaged or cut short");
}

void vops_tiff_clear(VopsTiff *tiff)
{
    g_clear_pointer(&tiff->handle, TIFFClose);
}

static void read_layout(VopsTiff *tiff)
{
    TIFF *handle = tiff->handle;
    TIFFGetField(handle, TIFFTAG_IMAGEWIDTH, &tiff->width);
    TIFFGetField(handle, TIFFTAG_IMAGELENGTH, &tiff->height);
    TIFFGetFieldDefaulted(handle, TIFFTAG_SAMPLESPERPIXEL, &tiff->samples);
    TIFFGetFieldDefaulted(handle, TIFFTAG_BITSPERSAMPLE, &tiff->bits);
    TIFFGetFieldDefaulted(handle, TIFFTAG_SAMPLEFORMAT, &tiff->sample_format);
    TIFFGetFieldDefaulted(handle, TIFFTAG_COMPRESSION, &tiff->compression);
    TIFFGetFieldDefaulted(handle, TIFFTAG_PLANARCONFIG, &tiff->planar_config);
    TIFFGetFieldDefaulted(handle, TIFFTAG_ORIENTATION, &tiff->orientation);
    if (!TIFFGetField(handle, TIFFTAG_PHOTOMETRIC, &tiff->photometric))
        tiff->photometric = PHOTOMETRIC_MINISBLACK;
    if (tiff->sample_format == SAMPLEFORMAT_VOID)
        tiff->sample_format = SAMPLEFORMAT_UINT;
    tiff->needs_colour_conversion = tiff->photometric > PHOTOMETRIC_PALETTE;
    if (TIFFIsTiled(handle)) {
        TIFFGetField(handle, TIFFTAG_TILEWIDTH, &tiff->block_width);
        TIFFGetField(handle, TIFFTAG_TILELENGTH, &tiff->block_height);
    } else {
        tiff->block_width = tiff->width;
        TIFFGetFieldDefaulted(handle, TIFFTAG_ROWSPERSTRIP, &tiff->block_height);
        tiff->block_height = MIN(tiff->block_height, tiff->height);
    }
}

gboolean vops_tiff_open(VopsTiff *tiff, const char *path, GError **error)
{
    TIFFOpenOptions *options = TIFFOpenOptionsAlloc();
    TIFFOpenOptionsSetErrorHandlerExtR(options, on_error, tiff);
    TIFFOpenOptionsSetWarningHandlerExtR(options, on_warning, tiff);
    /* The m keeps libtiff from mapping the file, all of which would end up in memory. Both are
     * opened for reading, so the second function, which would write, is never called. */
    tiff->handle = path ? TIFFOpenExt(path, "rm", options)
                        : TIFFClientOpenExt("the file", "r", tiff, on_read, on_read, on_seek,
                                            on_close, on_size, on_map, NULL, options);
    TIFFOpenOptionsFree(options);
    if (!tiff->handle)
        return vops_tiff_fail(tiff, error);
    /* libtiff has passed over whatever it complained of so far. */
    *tiff->fault = '\0';
    read_layout(tiff);
    return TRUE;
}

/* The header. */

static gboolean describe_samples(const VopsTiff *tiff, VopsPicture *picture, GError **error)
{
    const int bits = tiff->bits, format = tiff->sample_format;
    picture->channels = tiff->samples;
    picture->depth = bits;
    if (format == SAMPLEFORMAT_UINT && bits >= 1 && bits <= 16)
        return TRUE;
    picture->sample = format == SAMPLEFORMAT_IEEEFP ? VOPS_PICTURE_FLOAT32 : VOPS_PICTURE_INT32;
    return (format <= SAMPLEFORMAT_IEEEFP && (bits == 16 || bits == 32 || bits == 64)) ||
           (format == SAMPLEFORMAT_INT && bits == 8) ||
           VOPS_FILE_FAIL(error, "a TIFF with samples of %d bits in format %d cannot be read", bits,
                          format);
}

static void describe_alpha(const VopsTiff *tiff, VopsPicture *picture)
{
    guint16 count = 0, *kinds = NULL;
    TIFFGetField(tiff->handle, TIFFTAG_EXTRASAMPLES, &count, &kinds);
    if (count == 0 || (tiff->samples != 2 && tiff->samples != 4))
        return;
    picture->has_alpha = kinds[count - 1] != EXTRASAMPLE_UNSPECIFIED;
    picture->is_premultiplied = kinds[count - 1] == EXTRASAMPLE_ASSOCALPHA;
}

static void read_palette(const VopsTiff *tiff, VopsPicture *picture)
{
    guint16 *red, *green, *blue;
    if (tiff->photometric != PHOTOMETRIC_PALETTE || tiff->bits > 8 ||
        picture->sample != VOPS_PICTURE_UINT8 ||
        !TIFFGetField(tiff->handle, TIFFTAG_COLORMAP, &red, &green, &blue))
        return;
    for (int i = 0; i < 1 << tiff->bits; i++)
        vops_picture_add_colour(picture, red[i] >> 8, green[i] >> 8, blue[i] >> 8, G_MAXUINT8);
}

static gsize best_ratio(const VopsTiff *tiff)
{
    switch (tiff->compression) {
    case COMPRESSION_NONE:
        /* Colours may be subsampled, or have fewer bits than they get here. */
        return tiff->needs_colour_conversion ? 32 : 1;
    case COMPRESSION_LZW:
    case COMPRESSION_PACKBITS:
    case COMPRESSION_DEFLATE:
    case COMPRESSION_ADOBE_DEFLATE:
        return BEST_LZW_RATIO;
    default:
        return BEST_OTHER_RATIO;
    }
}

/* A tile may be larger than the picture, so it is checked as if it were one. */
static gboolean check_sizes(const VopsTiff *tiff, const VopsPicture *picture, GError **error)
{
    VopsPicture block = *picture;
    block.width = (int)MIN(tiff->block_width, G_MAXINT);
    block.height = (int)MIN(tiff->block_height, G_MAXINT);
    return vops_picture_check_size(picture, best_ratio(tiff), error) &&
           vops_picture_check_size(&block, best_ratio(tiff), error);
}

/* A GeoTIFF may go on with smaller copies of the picture, and with a mask of its valid pixels. */
gboolean vops_tiff_check_single_page(VopsTiff *tiff, GError **error)
{
    while (TIFFReadDirectory(tiff->handle)) {
        guint32 role = 0;
        TIFFGetField(tiff->handle, TIFFTAG_SUBFILETYPE, &role);
        if (!(role & (FILETYPE_REDUCEDIMAGE | FILETYPE_MASK)))
            return VOPS_FILE_FAIL(error, "the TIFF has several pages; save each page as a file");
    }
    return TIFFLastDirectory(tiff->handle) || vops_tiff_fail(tiff, error);
}

gboolean vops_tiff_describe(const VopsTiff *tiff, VopsPicture *picture, GError **error)
{
    if (!describe_samples(tiff, picture, error))
        return FALSE;
    guint32 slices = 1;
    TIFFGetField(tiff->handle, TIFFTAG_IMAGEDEPTH, &slices);
    if (slices > 1)
        return VOPS_FILE_FAIL(error, "the TIFF is a volume; save each slice as a file");
    picture->width = (int)MIN(tiff->width, G_MAXINT);
    picture->height = (int)MIN(tiff->height, G_MAXINT);
    picture->orientation = CLAMP(tiff->orientation, ORIENTATION_TOPLEFT, ORIENTATION_LEFTBOT);
    picture->is_lossy =
        tiff->compression == COMPRESSION_JPEG || tiff->compression == COMPRESSION_OJPEG ||
        tiff->compression == COMPRESSION_WEBP || tiff->photometric == PHOTOMETRIC_YCBCR;
    if (tiff->needs_colour_conversion) {
        picture->channels = 3;
        picture->depth = 8;
        picture->sample = VOPS_PICTURE_UINT8;
    } else {
        describe_alpha(tiff, picture);
        read_palette(tiff, picture);
    }
    if (vops_tiff_is_inverted(tiff))
        picture->doubt = "the TIFF says that 0 is white, so its values are inverted, as Pillow and "
                         "OpenCV do; tifffile and GDAL give them as they are stored";
    return TRUE;
}

static gboolean read_header(VopsPicture *picture, GError **error)
{
    g_auto(VopsTiff) tiff = {.file = picture->file, .size = picture->size};
    return vops_tiff_open(&tiff, NULL, error) && vops_tiff_describe(&tiff, picture, error) &&
           check_sizes(&tiff, picture, error) && vops_tiff_check_single_page(&tiff, error);
}

static gboolean decode(const VopsPicture *picture, guint8 *pixels, gsize stride,
                       G_GNUC_UNUSED GByteArray *scratch, GError **error)
{
    if (picture->map)
        return vops_tiff_read_pixels(picture->map, picture, pixels, stride, error);
    g_auto(VopsTiff) tiff = {.file = picture->file, .size = picture->size};
    return vops_tiff_open(&tiff, NULL, error) &&
           vops_tiff_read_pixels(&tiff, picture, pixels, stride, error);
}

const VopsPictureReader vops_tiff_reader = {read_header, decode};
