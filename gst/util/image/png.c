#include "util/image/png.h"

#include <png.h>
#include <string.h>
#include <visionops/image.h>

#include "util/error.h"
#include "util/image/png_masks.h"

enum {
    BEST_DEFLATE_RATIO = 1032,
};

typedef struct Reading {
    const guint8 *next, *end;
    VopsPng header;
    guint8 *pixels; /* NULL = the header alone */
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
        for (int y = 0; y < reading->header.height; y++)
            png_read_row(reader, reading->pixels + y * reading->stride, NULL);
    /* Newer versions of libpng would let a damaged end marker pass. */
    png_set_crc_action(reader, PNG_CRC_ERROR_QUIT, PNG_CRC_ERROR_QUIT);
    png_read_end(reader, NULL);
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
    reading->header = (VopsPng){
        .width = (int)png_get_image_width(reader, info),
        .height = (int)png_get_image_height(reader, info),
        .channels = png_get_channels(reader, info),
        .depth = png_get_bit_depth(reader, info),
        .has_palette = png_get_color_type(reader, info) == PNG_COLOR_TYPE_PALETTE,
        .is_interlaced = png_get_interlace_type(reader, info) != PNG_INTERLACE_NONE,
    };
    if (reading->pixels)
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

gboolean vops_png_read_header(VopsPng *png, const guint8 *file, gsize size, GError **error)
{
    Reading reading = {file, file + size, .error = error};
    if (!read_with_libpng(&reading))
        return FALSE;
    *png = reading.header;
    if (vops_shape_check(&(VopsShape){.width = png->width, .height = png->height}) != VOPS_OK)
        return VOPS_FILE_FAIL(error, "%s", vops_last_error());
    const gsize stored_bytes = (gsize)png->width * png->height * png->channels * png->depth / 8;
    return stored_bytes / BEST_DEFLATE_RATIO <= size ||
           VOPS_FILE_FAIL(error, "the PNG is damaged: %zu bytes cannot hold %dx%d pixels", size,
                          png->width, png->height);
}

gsize vops_png_row_bytes(const VopsPng *png)
{
    return (gsize)png->width * png->channels * (png->depth == 16 ? 2 : 1);
}

gboolean vops_png_decode(const VopsPng *png, const guint8 *file, gsize size, guint8 *pixels,
                         gsize stride, GByteArray *scratch, GError **error)
{
    Reading reading = {file, file + size, *png, pixels, stride, error};
    if (!vops_png_decode_fast(png, file, size, pixels, stride, scratch) &&
        !read_with_libpng(&reading))
        return FALSE;
    const int samples = png->width * png->channels;
    for (int y = 0; y < png->height && png->depth == 16; y++) {
        guint16 *row = (guint16 *)(pixels + y * stride);
        for (int x = 0; x < samples; x++)
            row[x] = GUINT16_FROM_BE(row[x]);
    }
    return TRUE;
}
