/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Targets for arrays and picture files. */
#include <libdeflate.h>

#include "fuzz.h"
#include "util/image/colours.h"
#include "util/image/exif.h"
#include "util/image/nifti.h"
#include "util/image/npy.h"
#include "util/image/npz.h"
#include "util/image/png_masks.h"
#include "util/readfile.h"

enum {
    CHUNK_OVERHEAD = 12,
    MOST_DECODED_BYTES = 1 << 20,
};

static void fuzz_npy(const Input *input)
{
    GError *error = NULL;
    VopsNpy npy;
    if (!accepted(vops_npy_parse_volumes(&npy, input->bytes, input->size, &error), &error))
        return;
    const VopsNpyType types[] = {npy.type, {'u', 2}, {'i', 4}, {'f', 4}, {'f', 8}};
    for (gsize i = 0; i < G_N_ELEMENTS(types); i++) {
        g_autofree void *out = g_malloc_n(npy.count, types[i].size);
        accepted(vops_npy_convert(&npy, types[i], out, &error), &error);
    }
}

static void fuzz_npz(const Input *input)
{
    GError *error = NULL;
    g_autoptr(GBytes) array = vops_npz_unpack(input->bytes, input->size, &error);
    if (accepted(array != NULL, &error))
        fuzz_npy(&(Input){g_bytes_get_data(array, NULL), g_bytes_get_size(array)});
}

static void fuzz_nifti(const Input *input)
{
    GError *error = NULL;
    VopsNifti volume;
    g_autoptr(GByteArray) scratch = g_byte_array_new();
    if (vops_file_kind_by_content(input->bytes, input->size) != VOPS_FILE_NIFTI ||
        !accepted(vops_nifti_open(&volume, input->bytes, input->size, scratch, &error), &error))
        return;
    VopsShape shape = volume.shape;
    shape.batch = 1;
    g_autofree void *samples = g_malloc(vops_shape_bytes(&shape));
    const VopsImage ids = vops_image_resolve(&(VopsImage){samples, shape});
    for (int slice = 0; slice < volume.shape.batch; slice++)
        accepted(vops_nifti_read_slice(&volume, slice, &ids, &error), &error);
}

/* Decoding twice, over different contents, shows a pixel that the reader leaves unwritten. */
static void fuzz_picture(const Input *input)
{
    GError *error = NULL;
    VopsPicture picture;
    if (!accepted(vops_picture_open(&picture, input->bytes, input->size, VOPS_EXIF_APPLY, &error),
                  &error))
        return;
    const gsize stride = vops_picture_row_bytes(&picture), bytes = stride * picture.height;
    if (bytes > MOST_DECODED_BYTES)
        return;
    g_autofree guint8 *first = g_malloc0(bytes), *second = memset(g_malloc(bytes), 0xff, bytes);
    g_autoptr(GByteArray) scratch = g_byte_array_new();
    if (!accepted(vops_picture_decode(&picture, first, stride, scratch, &error), &error))
        return;
    g_assert_true(vops_picture_decode(&picture, second, stride, scratch, NULL));
    g_assert_cmpmem(first, bytes, second, bytes);
    if (!vops_picture_is_viewable(&picture))
        return;
    const VopsPixelFormat formats[] = {vops_picture_pixel_format(&picture), VOPS_PIXELS_GREY8};
    for (gsize i = 0; i < G_N_ELEMENTS(formats); i++) {
        const gsize row_bytes = picture.width * vops_pixel_format_bytes(formats[i]);
        g_autofree guint8 *shown = g_malloc_n(picture.height, row_bytes);
        g_assert_true(
            vops_picture_decode_as(&picture, formats[i], shown, row_bytes, scratch, NULL));
    }
}

static void fuzz_end_marker(const Input *input)
{
    if (vops_file_kind_by_content(input->bytes, input->size) != VOPS_FILE_OTHER)
        vops_file_is_whole(input->bytes, input->size);
    vops_exif_orientation(input->bytes, input->size);
}

/* If the shortcut to ids takes a picture, each id must stand for the pixel's colour. */
static void check_ids(const VopsPicture *png, const guint8 *pixels)
{
    const gsize count = (gsize)png->width * png->height;
    if (png->channels != 3 || png->depth != 8)
        return;
    VopsLabelColor colors[G_MAXUINT8 + 1] = {0};
    int known = 1;
    g_autofree guint8 *want = g_malloc(count), *got = g_malloc(count);
    for (gsize i = 0; i < count; i++, pixels += 3) {
        const guint32 rgb = pixels[0] << 16 | pixels[1] << 8 | pixels[2];
        int id = 0;
        while (id < known && colors[id].rgb != rgb)
            id++;
        if (id == G_N_ELEMENTS(colors))
            return;
        colors[id] = (VopsLabelColor){rgb, id};
        known = MAX(known, id + 1);
        want[i] = (guint8)id;
    }
    g_autoptr(GByteArray) scratch = g_byte_array_new();
    if (vops_png_colors_to_ids(png, colors, known, got, png->width, scratch))
        g_assert_cmpmem(got, count, want, count);
}

static void check_mapped_samples(VopsPicture png, const guint8 *pixels)
{
    const gsize count = (gsize)png.width * png.height;
    guint16 table[G_MAXUINT8 + 1];
    for (int sample = 0; sample <= G_MAXUINT8; sample++)
        table[sample] = (guint8)(7 * sample + 1);
    g_autofree guint8 *got = g_malloc(count);
    g_autoptr(GByteArray) scratch = g_byte_array_new();
    if (vops_png_samples_to_ids(&png, table, got, png.width, scratch))
        for (gsize i = 0; i < count; i++)
            g_assert_cmpint(got[i], ==, table[pixels[i]]);
}

/* Where both decode a file, the shortcut must give libpng's pixels. Gives whether libpng did. */
static gboolean decode_both_ways(const guint8 *file, gsize size, gboolean *is_decoded)
{
    GError *error = NULL;
    VopsPicture png;
    *is_decoded = FALSE;
    if (!accepted(vops_picture_open(&png, file, size, VOPS_EXIF_IGNORE, &error), &error))
        return FALSE;
    const gsize stride = vops_picture_row_bytes(&png), bytes = stride * png.height;
    if (bytes > MOST_DECODED_BYTES)
        return FALSE;
    g_autofree guint8 *got = g_malloc0(bytes), *want = g_malloc0(bytes);
    g_autoptr(GByteArray) scratch = g_byte_array_new();
    *is_decoded = accepted(vops_picture_decode(&png, got, stride, scratch, &error), &error);
    if (*is_decoded) {
        check_ids(&png, got);
        check_mapped_samples(png, got);
    }
    png.is_interlaced = TRUE; /* makes the shortcut decline; libpng goes by the file */
    if (!accepted(vops_picture_decode(&png, want, stride, scratch, &error), &error))
        return FALSE;
    g_assert_cmpmem(got, bytes, want, bytes);
    return TRUE;
}

static void write_be32(guint8 *to, guint32 value)
{
    memcpy(to, &(guint32){GUINT32_TO_BE(value)}, sizeof value);
}

/* Or else hardly any mutation would get past them. */
static void repair_checksums(guint8 *file, gsize size)
{
    for (gsize at = strlen(VOPS_PNG_SIGNATURE); at + CHUNK_OVERHEAD <= size;) {
        guint32 stored;
        memcpy(&stored, file + at, sizeof stored);
        const gsize length = GUINT32_FROM_BE(stored);
        if (length > size - at - CHUNK_OVERHEAD)
            return;
        write_be32(file + at + 8 + length, libdeflate_crc32(0, file + at + 4, length + 4));
        at += length + CHUNK_OVERHEAD;
    }
}

static void fuzz_png(const Input *input)
{
    if (input->size == 0)
        return;
    g_autofree guint8 *file = g_memdup2(input->bytes, input->size);
    repair_checksums(file, input->size);
    gboolean is_decoded;
    decode_both_ways(file, input->size, &is_decoded);
}

static void append_chunk(GByteArray *file, const char *type, const guint8 *body, guint length)
{
    guint8 number[4];
    write_be32(number, length);
    g_byte_array_append(file, number, sizeof number);
    g_byte_array_append(file, (const guint8 *)type, 4);
    g_byte_array_append(file, body, length);
    g_byte_array_append(file, number, sizeof number); /* the checksum's place */
}

/* For the row filters, which compression hides from the fuzzer. The input is a width, a kind of
 * pixel and the filtered rows, and a sound PNG is made around them. */
static void fuzz_png_rows(const Input *input)
{
    static const struct {
        guint8 colour_type, channels;
    } kinds[] = {{0, 1}, {4, 2}, {2, 3}, {6, 4}};
    static struct libdeflate_compressor *deflater;
    if (input->size < 2)
        return;
    const guint8 width = input->bytes[0] % 64 + 1, kind = input->bytes[1] % G_N_ELEMENTS(kinds);
    const guint8 depth = input->bytes[1] & 4 ? 16 : 8;
    const gsize row_bytes = 1 + width * kinds[kind].channels * depth / 8;
    const guint8 height = MIN((input->size - 2) / row_bytes, G_MAXUINT8);
    if (!deflater)
        deflater = libdeflate_alloc_compressor(0);
    const gsize room = libdeflate_zlib_compress_bound(deflater, input->size);
    g_autofree guint8 *packed = g_malloc(room);
    const guint8 header[13] = {[3] = width, [7] = height, depth, kinds[kind].colour_type};

    g_autoptr(GByteArray) file = g_byte_array_new();
    g_byte_array_append(file, (const guint8 *)VOPS_PNG_SIGNATURE, strlen(VOPS_PNG_SIGNATURE));
    append_chunk(file, "IHDR", header, sizeof header);
    append_chunk(
        file, "IDAT", packed,
        libdeflate_zlib_compress(deflater, input->bytes + 2, height * row_bytes, packed, room));
    append_chunk(file, "IEND", header, 0);
    repair_checksums(file->data, file->len);
    gboolean is_decoded;
    const gboolean is_sound = decode_both_ways(file->data, file->len, &is_decoded);
    g_assert_cmpint(is_decoded, ==, is_sound);
}

const Target binary_targets[] = {
    {"npy", fuzz_npy},
    {"npz", fuzz_npz},
    {"nifti", fuzz_nifti},
    /* Each of these has the seeds of one format. */
    {"bmp", fuzz_picture},
    {"gif", fuzz_picture},
    {"jpeg", fuzz_picture},
    {"tiff", fuzz_picture},
    {"webp", fuzz_picture},
    {"end-marker", fuzz_end_marker},
    {"png", fuzz_png},
    {"png-rows", fuzz_png_rows},
    {0},
};
