/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* GIF, through giflib. Its DGifSlurp would decode every frame before any size can be checked. */
#include <gif_lib.h>
#include <string.h>

#include "util/error.h"
#include "util/image/readers.h"

enum {
    BEST_RATIO = 4096,
};

typedef struct Reading {
    const guint8 *next, *end;
    GifFileType *gif;
    int status;
    int transparent; /* the index, or NO_TRANSPARENT_COLOR */
} Reading;

static void reading_clear(Reading *reading)
{
    if (reading->gif)
        DGifCloseFile(reading->gif, NULL);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Reading, reading_clear)

static int on_read(GifFileType *gif, GifByteType *to, int wanted)
{
    Reading *reading = gif->UserData;
    const int count = (int)MIN(wanted, reading->end - reading->next);
    memcpy(to, reading->next, count);
    reading->next += count;
    return count;
}

static gboolean fail(const Reading *reading, GError **error)
{
    const int status = reading->gif ? reading->gif->Error : reading->status;
    const char *reason =
        status == D_GIF_ERR_READ_FAILED ? "it is cut short" : GifErrorString(status);
    return VOPS_FILE_FAIL(error, "the GIF is damaged: %s", reason ? reason : "it has no picture");
}

static gboolean read_extension(Reading *reading)
{
    int code;
    GifByteType *block;
    GraphicsControlBlock control;
    if (!DGifGetExtension(reading->gif, &code, &block))
        return FALSE;
    if (block && code == GRAPHICS_EXT_FUNC_CODE &&
        DGifExtensionToGCB(block[0], block + 1, &control))
        reading->transparent = control.TransparentColor;
    while (block)
        if (!DGifGetExtensionNext(reading->gif, &block))
            return FALSE;
    return TRUE;
}

static gboolean find_frame(Reading *reading)
{
    GifRecordType record;
    while (DGifGetRecordType(reading->gif, &record))
        if (record != EXTENSION_RECORD_TYPE || !read_extension(reading))
            return record == IMAGE_DESC_RECORD_TYPE;
    return FALSE;
}

static gboolean open_first_frame(Reading *reading, const VopsPicture *picture, GError **error)
{
    *reading = (Reading){picture->file, picture->file + picture->size,
                         .transparent = NO_TRANSPARENT_COLOR};
    reading->gif = DGifOpen(reading, on_read, &reading->status);
    return (reading->gif && find_frame(reading) && DGifGetImageDesc(reading->gif)) ||
           fail(reading, error);
}

static gboolean check_single_frame(Reading *reading, GError **error)
{
    GifByteType *block;
    do {
        if (!DGifGetCodeNext(reading->gif, &block))
            return fail(reading, error);
    } while (block);
    return !find_frame(reading) ||
           VOPS_FILE_FAIL(error, "the GIF has several frames; save each frame as a file");
}

/* Pillow and others drop the unused greys from the palette when they save a grey picture. The ids
 * 0, 3 and 7 are then the indices 0, 1 and 2. Black and white is a binary mask either way. */
static gboolean has_renumbered_greys(const VopsPicture *picture)
{
    for (int i = 0; i < picture->colours; i++) {
        const int grey = picture->palette[i][0];
        if (grey != i && grey != 0 && grey != G_MAXUINT8)
            return vops_picture_has_grey_palette(picture);
    }
    return FALSE;
}

static gboolean read_header(VopsPicture *picture, GError **error)
{
    g_auto(Reading) reading = {0};
    if (!open_first_frame(&reading, picture, error))
        return FALSE;
    const GifImageDesc *frame = &reading.gif->Image;
    picture->width = MAX(reading.gif->SWidth, frame->Left + frame->Width);
    picture->height = MAX(reading.gif->SHeight, frame->Top + frame->Height);
    picture->channels = 1;
    picture->depth = 8;
    const ColorMapObject *map = frame->ColorMap ? frame->ColorMap : reading.gif->SColorMap;
    for (int i = 0; map && i < map->ColorCount; i++)
        vops_picture_add_colour(picture, map->Colors[i].Red, map->Colors[i].Green,
                                map->Colors[i].Blue, i == reading.transparent ? 0 : G_MAXUINT8);
    if (has_renumbered_greys(picture))
        picture->doubt =
            "the GIF's palette holds only greys, and they differ from their palette indices. The "
            "indices are read as the ids. If the greys are the ids, save the masks as PNG";
    return vops_picture_check_size(picture, BEST_RATIO, error) &&
           check_single_frame(&reading, error);
}

static gboolean read_rows(Reading *reading, guint8 *pixels, gsize stride, int first, int step)
{
    const GifImageDesc *frame = &reading->gif->Image;
    for (int y = first; y < frame->Height && frame->Width > 0; y += step)
        if (!DGifGetLine(reading->gif, pixels + (frame->Top + y) * stride + frame->Left,
                         frame->Width))
            return FALSE;
    return TRUE;
}

static gboolean decode(const VopsPicture *picture, guint8 *pixels, gsize stride,
                       G_GNUC_UNUSED GByteArray *scratch, GError **error)
{
    g_auto(Reading) reading = {0};
    if (!open_first_frame(&reading, picture, error))
        return FALSE;
    /* The frame need not cover the picture. */
    for (int y = 0; y < picture->height; y++)
        memset(pixels + y * stride, MAX(reading.transparent, 0), picture->width);
    if (!reading.gif->Image.Interlace)
        return read_rows(&reading, pixels, stride, 0, 1) || fail(&reading, error);
    return (read_rows(&reading, pixels, stride, 0, 8) &&
            read_rows(&reading, pixels, stride, 4, 8) &&
            read_rows(&reading, pixels, stride, 2, 4) &&
            read_rows(&reading, pixels, stride, 1, 2)) ||
           fail(&reading, error);
}

const VopsPictureReader vops_gif_reader = {read_header, decode};
