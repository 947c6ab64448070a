/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "util/image/picture.h"

#include <string.h>
#include <visionops/image.h>

#include "util/error.h"
#include "util/image/exif.h"
#include "util/image/readers.h"

enum {
    FIRST_TRANSPOSING_ORIENTATION = 5,
    TURN_BLOCK = 64, /* columns that are turned together, so that their rows stay in the cache */
};

static const VopsPictureReader *const readers[] = {
    [VOPS_FILE_PNG] = &vops_png_reader,   [VOPS_FILE_JPEG] = &vops_jpeg_reader,
    [VOPS_FILE_TIFF] = &vops_tiff_reader, [VOPS_FILE_GIF] = &vops_gif_reader,
    [VOPS_FILE_BMP] = &vops_bmp_reader,   [VOPS_FILE_WEBP] = &vops_webp_reader,
};

gboolean vops_picture_check_size(const VopsPicture *picture, gsize best_ratio, GError **error)
{
    const char *title = vops_file_kind_title(picture->kind);
    if (picture->width < 1 || picture->height < 1 || picture->channels < 1)
        return VOPS_FILE_FAIL(error, "the %s is damaged: it has no pixels", title);
    if (vops_shape_check(&(VopsShape){.width = picture->width,
                                      .height = picture->height,
                                      .channels = picture->channels}) != VOPS_OK)
        return VOPS_FILE_FAIL(error, "%s", vops_last_error());
    const gsize bytes =
        (gsize)picture->width * picture->height * picture->channels * picture->depth / 8;
    return best_ratio == 0 || bytes / best_ratio <= picture->size ||
           VOPS_FILE_FAIL(error, "the %s is damaged: %zu bytes cannot hold %dx%d pixels", title,
                          picture->size, picture->width, picture->height);
}

void vops_picture_add_colour(VopsPicture *picture, guint8 red, guint8 green, guint8 blue,
                             guint8 alpha)
{
    if (picture->colours < VOPS_PALETTE_COLOURS)
        memcpy(picture->palette[picture->colours++], (guint8[]){red, green, blue, alpha}, 4);
}

gboolean vops_picture_has_grey_palette(const VopsPicture *picture)
{
    for (int i = 0; i < picture->colours; i++) {
        const guint8 *colour = picture->palette[i];
        if (colour[0] != colour[1] || colour[0] != colour[2])
            return FALSE;
    }
    return picture->colours > 0;
}

void *vops_picture_allocate(gsize count, gsize size, GError **error)
{
    void *memory = g_try_malloc_n(count, size);
    if (!memory)
        GST_VOPS_SET_ERROR(error, RESOURCE, FAILED, "there is no memory for %zu times %zu bytes",
                           count, size);
    return memory;
}

static void swap_sides_if_turned(VopsPicture *picture)
{
    if (picture->orientation < FIRST_TRANSPOSING_ORIENTATION)
        return;
    const int width = picture->width;
    picture->width = picture->height;
    picture->height = width;
}

gboolean vops_picture_open(VopsPicture *picture, const guint8 *file, gsize size, VopsExifUse exif,
                           GError **error)
{
    const VopsFileKind kind = vops_file_kind_by_content(file, size);
    if (kind >= G_N_ELEMENTS(readers) || !readers[kind])
        return VOPS_FILE_FAIL(error, "it is not a PNG, JPEG, TIFF, GIF, BMP or WebP picture");
    *picture = (VopsPicture){kind, file, size, .orientation = VOPS_EXIF_UPRIGHT};
    if (exif == VOPS_EXIF_APPLY)
        picture->orientation = vops_exif_orientation(file, size);
    if (!readers[kind]->read_header(picture, error))
        return FALSE;
    if (picture->sample == VOPS_PICTURE_UINT8 && picture->depth > 8)
        picture->sample = VOPS_PICTURE_UINT16;
    swap_sides_if_turned(picture);
    return TRUE;
}

gsize vops_picture_pixel_bytes(const VopsPicture *picture)
{
    const gsize sample_bytes = picture->sample == VOPS_PICTURE_UINT8    ? 1
                               : picture->sample == VOPS_PICTURE_UINT16 ? 2
                                                                        : 4;
    return picture->channels * sample_bytes;
}

gsize vops_picture_row_bytes(const VopsPicture *picture)
{
    return picture->width * vops_picture_pixel_bytes(picture);
}

static inline void gather(guint8 *to, const guint8 *from, gssize step, int count, gsize bytes)
{
    for (int i = 0; i < count; i++)
        memcpy(to + i * bytes, from + i * step, bytes);
}

/* Each orientation is a corner of the stored picture to start from, and a step for each axis. */
static void turn(const VopsPicture *stored, const guint8 *from, const VopsPicture *upright,
                 guint8 *to, gsize stride)
{
    static const struct {
        gboolean starts_right, starts_below;
    } corners[] = {
        [2] = {1, 0}, [3] = {1, 1}, [4] = {0, 1}, [6] = {0, 1}, [7] = {1, 1}, [8] = {1, 0}};
    const gssize bytes = (gssize)vops_picture_pixel_bytes(stored);
    gssize along = bytes, down = (gssize)vops_picture_row_bytes(stored);
    if (corners[stored->orientation].starts_right) {
        from += (stored->width - 1) * along;
        along = -along;
    }
    if (corners[stored->orientation].starts_below) {
        from += (stored->height - 1) * down;
        down = -down;
    }
    const gboolean transposes = stored->orientation >= FIRST_TRANSPOSING_ORIENTATION;
    const gssize x_step = transposes ? down : along, y_step = transposes ? along : down;
    for (int x = 0; x < upright->width; x += TURN_BLOCK) {
        const int count = MIN(TURN_BLOCK, upright->width - x);
        for (int y = 0; y < upright->height; y++) {
            guint8 *out = to + y * stride + x * bytes;
            const guint8 *in = from + y * y_step + x * x_step;
            /* A constant size turns the copies of a photo's pixels into plain moves. */
            if (bytes == 3)
                gather(out, in, x_step, count, 3);
            else
                gather(out, in, x_step, count, bytes);
        }
    }
}

gboolean vops_picture_decode(const VopsPicture *picture, guint8 *pixels, gsize stride,
                             GByteArray *scratch, GError **error)
{
    const VopsPictureReader *reader = readers[picture->kind];
    if (picture->orientation == VOPS_EXIF_UPRIGHT)
        return reader->decode(picture, pixels, stride, scratch, error);
    VopsPicture stored = *picture;
    swap_sides_if_turned(&stored);
    const gsize row_bytes = vops_picture_row_bytes(&stored);
    g_autofree guint8 *rows = vops_picture_allocate(stored.height, row_bytes, error);
    if (!rows || !reader->decode(&stored, rows, row_bytes, scratch, error))
        return FALSE;
    turn(&stored, rows, picture, pixels, stride);
    return TRUE;
}

/* NOLINTBEGIN(clang-analyzer-unix.Malloc): it does not see what g_autofree frees. */
guint8 *vops_picture_decode_new(const VopsPicture *picture, GByteArray *scratch, GError **error)
{
    const gsize row_bytes = vops_picture_row_bytes(picture);
    g_autofree guint8 *pixels = vops_picture_allocate(picture->height, row_bytes, error);
    return pixels && vops_picture_decode(picture, pixels, row_bytes, scratch, error)
               ? g_steal_pointer(&pixels)
               : NULL;
}
/* NOLINTEND(clang-analyzer-unix.Malloc) */
