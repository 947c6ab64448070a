/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Writes PNG files through libpng, with no gamma or colour profile. */
#include <png.h>

#include "util/error.h"
#include "util/image/encode.h"

enum {
    COMPRESSION_LEVEL = 3, /* the last of zlib's fast levels */
};

static void on_error(png_structp writer, const char *message)
{
    GST_VOPS_SET_ERROR(png_get_error_ptr(writer), STREAM, ENCODE, "the PNG cannot be encoded: %s",
                       message);
    png_longjmp(writer, 1);
}

static void on_write(png_structp writer, png_bytep bytes, size_t count)
{
    g_string_append_len(png_get_io_ptr(writer), (const char *)bytes, (gssize)count);
}

static void on_flush(G_GNUC_UNUSED png_structp writer)
{
}

static void set_palette(png_structp writer, png_infop info, const guint32 *palette)
{
    png_color colours[VOPS_PALETTE_COLOURS];
    for (int i = 0; i < VOPS_PALETTE_COLOURS; i++)
        colours[i] = (png_color){palette[i] >> 16, palette[i] >> 8, palette[i]};
    png_set_PLTE(writer, info, colours, VOPS_PALETTE_COLOURS);
}

static gboolean write_guarded(png_structp writer, png_infop info, const VopsPixels *pixels,
                              const guint32 *palette)
{
    static const int colour_types[] = {[VOPS_PIXELS_GREY8] = PNG_COLOR_TYPE_GRAY,
                                       [VOPS_PIXELS_GREY16] = PNG_COLOR_TYPE_GRAY,
                                       [VOPS_PIXELS_RGB] = PNG_COLOR_TYPE_RGB,
                                       [VOPS_PIXELS_RGBA] = PNG_COLOR_TYPE_RGBA};
    if (setjmp(png_jmpbuf(writer)))
        return FALSE;
    png_set_compression_level(writer, COMPRESSION_LEVEL);
    png_set_IHDR(writer, info, pixels->width, pixels->height,
                 pixels->format == VOPS_PIXELS_GREY16 ? 16 : 8,
                 palette ? PNG_COLOR_TYPE_PALETTE : colour_types[pixels->format],
                 PNG_INTERLACE_NONE, PNG_COMPRESSION_TYPE_DEFAULT, PNG_FILTER_TYPE_DEFAULT);
    if (palette)
        set_palette(writer, info, palette);
    png_write_info(writer, info);
    if (G_BYTE_ORDER == G_LITTLE_ENDIAN)
        png_set_swap(writer);
    for (int y = 0; y < pixels->height; y++)
        png_write_row(writer, pixels->data + y * pixels->stride);
    png_write_end(writer, NULL);
    return TRUE;
}

GBytes *vops_png_encode(const VopsPixels *pixels, const guint32 *palette, GError **error)
{
    g_autoptr(GString) file = g_string_new(NULL);
    png_structp writer = png_create_write_struct(PNG_LIBPNG_VER_STRING, error, on_error, NULL);
    png_infop info = png_create_info_struct(writer);
    png_set_write_fn(writer, file, on_write, on_flush);
    const gboolean is_written =
        info ? write_guarded(writer, info, pixels, palette)
             : GST_VOPS_FAIL(error, STREAM, ENCODE, "libpng cannot be started");
    png_destroy_write_struct(&writer, &info);
    return is_written ? g_string_free_to_bytes(g_steal_pointer(&file)) : NULL;
}
