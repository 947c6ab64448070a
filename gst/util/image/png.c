/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* PNG, through libpng. Gamma and colour profiles are not applied. */
#include <png.h>
#include <string.h>

#include "util/error.h"
#include "util/image/png_rows.h"
#include "util/image/readers.h"

typedef struct Reading {
    const guint8 *next, *end;
    VopsPicture *header; /* NULL when the pixels are read */
    guint8 *pixels;
    gsize stride;
    GError **error;
} Reading;

static void on_error(png_structp reader, const char *message)
{
    const Reading *reading = png_get_error_ptr(reader);
    (void)VOPS_FILE_FAIL(reading->error, "the PNG is damaged: %s", message);
    png_longjmp(reader, 1);
}

static void on_warning(G_GNUC_UNUSED png_structp reader, G_GNUC_UNUSED const char *message)
{
}

static void on_read(png_structp reader, png_bytep to, size_t count)
{
    Reading *reading = png_get_io_ptr(reader);
    if (count > (size_t)(reading->end - reading->next))
        png_error(reader, "it is cut short");
    memcpy(to, reading->next, count);
    reading->next += count;
}

static void read_rows(png_structp reader, png_infop info, const Reading *reading)
{
    png_set_packing(reader);
    /* A wrong checksum or too much data means that the ids cannot be trusted. */
    png_set_benign_errors(reader, 0);
    png_set_check_for_invalid_index(reader, 0);
    const int passes = png_set_interlace_handling(reader);
    png_read_update_info(reader, info);
    for (int pass = 0; pass < passes; pass++)
        for (guint y = 0; y < png_get_image_height(reader, info); y++)
            png_read_row(reader, reading->pixels + y * reading->stride, NULL);
    /* Newer versions of libpng would let a damaged end marker pass. */
    png_set_crc_action(reader, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
    png_read_end(reader, NULL);
}

static void describe(png_structp reader, png_infop info, VopsPicture *png)
{
    const int colour_type = png_get_color_type(reader, info);
    png->width = (int)png_get_image_width(reader, info);
    png->height = (int)png_get_image_height(reader, info);
    png->channels = png_get_channels(reader, info);
    png->depth = png_get_bit_depth(reader, info);
    png->has_alpha = (colour_type & PNG_COLOR_MASK_ALPHA) != 0;
    png->is_interlaced = png_get_interlace_type(reader, info) != PNG_INTERLACE_NONE;
    if (colour_type != PNG_COLOR_TYPE_PALETTE)
        return;
    png_colorp colours;
    png_bytep alphas;
    int count = 0, alpha_count = 0;
    png_get_PLTE(reader, info, &colours, &count);
    png_get_tRNS(reader, info, &alphas, &alpha_count, NULL);
    for (int i = 0; i < count; i++)
        vops_picture_add_colour(png, colours[i].red, colours[i].green, colours[i].blue,
                                i < alpha_count ? alphas[i] : G_MAXUINT8);
}

static gboolean read_guarded(png_structp reader, png_infop info, Reading *reading)
{
    if (setjmp(png_jmpbuf(reader)))
        return FALSE;
    png_set_read_fn(reader, reading, on_read);
    png_set_user_limits(reader, G_MAXINT, G_MAXINT);
    /* Profiles and texts are of no use here, and may inflate to any size. */
    png_set_keep_unknown_chunks(reader, PNG_HANDLE_CHUNK_NEVER, NULL, -1);
    png_read_info(reader, info);
    if (reading->header)
        describe(reader, info, reading->header);
    else
        read_rows(reader, info, reading);
    return TRUE;
}

static gboolean read_with_libpng(Reading *reading)
{
    png_structp reader =
        png_create_read_struct(PNG_LIBPNG_VER_STRING, reading, on_error, on_warning);
    png_infop info = png_create_info_struct(reader);
    const gboolean done = info ? read_guarded(reader, info, reading)
                               : VOPS_FILE_FAIL(reading->error, "libpng cannot be started");
    png_destroy_read_struct(&reader, &info, NULL);
    return done;
}

static gboolean read_header(VopsPicture *png, GError **error)
{
    Reading reading = {png->file, png->file + png->size, png, .error = error};
    return read_with_libpng(&reading) &&
           vops_picture_check_size(png, VOPS_BEST_DEFLATE_RATIO, error);
}

static gboolean decode(const VopsPicture *png, guint8 *pixels, gsize stride, GByteArray *scratch,
                       GError **error)
{
    Reading reading = {png->file, png->file + png->size, NULL, pixels, stride, error};
    if (!vops_png_decode_fast(png, pixels, stride, scratch) && !read_with_libpng(&reading))
        return FALSE;
    const int samples = png->width * png->channels;
    for (int y = 0; y < png->height && png->depth == 16; y++) {
        guint16 *row = (guint16 *)(pixels + y * stride);
        for (int x = 0; x < samples; x++)
            row[x] = GUINT16_FROM_BE(row[x]);
    }
    return TRUE;
}

const VopsPictureReader vops_png_reader = {read_header, decode};
