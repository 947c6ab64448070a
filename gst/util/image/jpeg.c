/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* JPEG, through libjpeg with its default settings, which are also Pillow's. */
#include <setjmp.h>
#include <stdio.h>

/* jerror.h needs the types of jpeglib.h. */
#include <jpeglib.h>

#include <jerror.h>

#include "util/error.h"
#include "util/image/encode.h"
#include "util/image/readers.h"

enum {
    BEST_RATIO = 4096, /* at least one bit for each block of 8x8, with subsampled colour */
    MOST_SCANS = 500,  /* encoders write about ten; thousands would take minutes */
    CMYK_BYTES = 4,
};

typedef struct Failure {
    struct jpeg_error_mgr manager;
    jmp_buf way_out;
    char message[JMSG_LENGTH_MAX];
} Failure;

static void on_error(j_common_ptr codec)
{
    Failure *failure = (Failure *)codec->err;
    codec->err->format_message(codec, failure->message);
    longjmp(failure->way_out, 1);
}

/* With these warnings libjpeg makes up the pixels that it cannot read. The others do no harm. */
static void on_message(j_common_ptr codec, int level)
{
    const int code = codec->err->msg_code;
    if (level < 0 && (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER ||
                      code == JWRN_HUFF_BAD_CODE || code == JWRN_MUST_RESYNC))
        on_error(codec);
}

static void on_progress(j_common_ptr codec)
{
    Failure *failure = (Failure *)codec->err;
    if (((j_decompress_ptr)codec)->input_scan_number <= MOST_SCANS)
        return;
    g_snprintf(failure->message, sizeof failure->message, "it has more than %d scans", MOST_SCANS);
    longjmp(failure->way_out, 1);
}

static struct jpeg_error_mgr *catch_failures(Failure *failure)
{
    jpeg_std_error(&failure->manager);
    failure->manager.error_exit = on_error;
    failure->manager.emit_message = on_message;
    return &failure->manager;
}

/* Reading. */

typedef struct Reading {
    Failure failure;
    struct jpeg_decompress_struct codec;
    struct jpeg_progress_mgr progress;
} Reading;

/* The inks are stored inverted, as Photoshop writes them. */
static void cmyk_to_rgb(const guint8 *cmyk, guint8 *rgb, guint width)
{
    for (guint x = 0; x < width; x++, cmyk += CMYK_BYTES)
        for (int c = 0; c < 3; c++)
            *rgb++ = (cmyk[c] * cmyk[3] + G_MAXUINT8 / 2) / G_MAXUINT8;
}

static void read_rows(j_decompress_ptr codec, guint8 *pixels, gsize stride, GByteArray *scratch)
{
    const gboolean is_cmyk = codec->out_color_space == JCS_CMYK;
    if (is_cmyk)
        g_byte_array_set_size(scratch, codec->image_width * CMYK_BYTES);
    jpeg_start_decompress(codec);
    while (codec->output_scanline < codec->output_height) {
        guint8 *row = pixels + codec->output_scanline * stride;
        jpeg_read_scanlines(codec, is_cmyk ? &scratch->data : &row, 1);
        if (is_cmyk)
            cmyk_to_rgb(scratch->data, row, codec->output_width);
    }
}

/* Without pixels it reads only the header. The caller destroys the codec. */
static gboolean read_guarded(Reading *reading, const VopsPicture *jpeg, guint8 *pixels,
                             gsize stride, GByteArray *scratch, GError **error)
{
    reading->codec.err = catch_failures(&reading->failure);
    if (setjmp(reading->failure.way_out))
        return VOPS_FILE_FAIL(error, "the JPEG cannot be decoded: %s", reading->failure.message);
    jpeg_create_decompress(&reading->codec);
    reading->progress.progress_monitor = on_progress;
    reading->codec.progress = &reading->progress;
    jpeg_mem_src(&reading->codec, jpeg->file, jpeg->size);
    jpeg_read_header(&reading->codec, TRUE);
    if (pixels)
        read_rows(&reading->codec, pixels, stride, scratch);
    return TRUE;
}

static gboolean read_header(VopsPicture *jpeg, GError **error)
{
    Reading reading = {0};
    const gboolean is_read = read_guarded(&reading, jpeg, NULL, 0, NULL, error);
    const struct jpeg_decompress_struct header = reading.codec;
    jpeg_destroy_decompress(&reading.codec);
    if (!is_read)
        return FALSE;
    if (header.out_color_space == JCS_UNKNOWN)
        return VOPS_FILE_FAIL(error, "the JPEG has %d channels, and is not grey, colour or CMYK",
                              header.num_components);
    jpeg->width = (int)header.image_width;
    jpeg->height = (int)header.image_height;
    jpeg->channels = header.out_color_space == JCS_GRAYSCALE ? 1 : 3;
    jpeg->depth = 8;
    jpeg->is_lossy = TRUE;
    return vops_picture_check_size(jpeg, BEST_RATIO, error);
}

static gboolean decode(const VopsPicture *jpeg, guint8 *pixels, gsize stride, GByteArray *scratch,
                       GError **error)
{
    Reading reading = {0};
    const gboolean is_read = read_guarded(&reading, jpeg, pixels, stride, scratch, error);
    jpeg_destroy_decompress(&reading.codec);
    return is_read;
}

const VopsPictureReader vops_jpeg_reader = {read_header, decode};

/* Writing. */

typedef struct Writing {
    Failure failure;
    struct jpeg_compress_struct codec;
    unsigned char *file;
    unsigned long size;
} Writing;

static gboolean write_guarded(Writing *writing, const VopsPixels *pixels, int quality,
                              GError **error)
{
    const j_compress_ptr codec = &writing->codec;
    codec->err = catch_failures(&writing->failure);
    if (setjmp(writing->failure.way_out))
        return GST_VOPS_FAIL(error, STREAM, ENCODE, "the JPEG cannot be encoded: %s",
                             writing->failure.message);
    jpeg_create_compress(codec);
    jpeg_mem_dest(codec, &writing->file, &writing->size);
    codec->image_width = pixels->width;
    codec->image_height = pixels->height;
    codec->input_components = (int)vops_pixel_format_bytes(pixels->format);
    codec->in_color_space = pixels->format == VOPS_PIXELS_RGB ? JCS_RGB : JCS_GRAYSCALE;
    jpeg_set_defaults(codec);
    jpeg_set_quality(codec, quality, TRUE);
    jpeg_start_compress(codec, TRUE);
    for (int y = 0; y < pixels->height; y++)
        jpeg_write_scanlines(codec, &(JSAMPROW){(guint8 *)pixels->data + y * pixels->stride}, 1);
    jpeg_finish_compress(codec);
    return TRUE;
}

GBytes *vops_jpeg_encode(const VopsPixels *pixels, int quality, GError **error)
{
    Writing writing = {0};
    const gboolean is_written = write_guarded(&writing, pixels, quality, error);
    /* Only this tells where the file's memory is by now. */
    if (!is_written && writing.codec.dest)
        writing.codec.dest->term_destination(&writing.codec);
    jpeg_destroy_compress(&writing.codec);
    if (is_written)
        return g_bytes_new_with_free_func(writing.file, writing.size, free, writing.file);
    free(writing.file);
    return NULL;
}
