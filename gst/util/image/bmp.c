/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* BMP, through GdkPixbuf. That library gives only colours. So it is handed a palette picture with
 * a palette in which index N is the grey N, and the greys that come back are the indices. */
#include <gdk-pixbuf/gdk-pixbuf.h>
#include <string.h>

#include "util/error.h"
#include "util/image/bytes.h"
#include "util/image/readers.h"

/* Places in a file with Windows' header. */
enum {
    PIXELS_AT = 10,
    HEADER_AT = 14,
    WIDTH_AT = 18,
    HEIGHT_AT = 22,
    PLANES_AT = 26,
    BITS_AT = 28,
    COMPRESSION_AT = 30,
    PIXEL_BYTES_AT = 34,
    COLOURS_AT = 46,
    ALPHA_MASK_AT = 66,
};

/* Places in a file with the header of OS/2. */
enum {
    OS2_HEIGHT_AT = 20,
    OS2_BITS_AT = 24,
};

enum {
    OS2_HEADER_BYTES = 12,
    WINDOWS_HEADER_BYTES = 40,
    BEST_RUN_RATIO = 1024,
};

enum {
    COMPRESSION_NONE,
    COMPRESSION_RUNS_OF_8,
    COMPRESSION_RUNS_OF_4,
    COMPRESSION_BIT_FIELDS,
};

typedef struct Header {
    gsize size, pixels_at, pixel_bytes, colours;
    gint32 width, height; /* a negative height puts the top row first */
    guint bits, compression;
} Header;

static gboolean has_runs(const Header *header)
{
    return header->compression == COMPRESSION_RUNS_OF_8 ||
           header->compression == COMPRESSION_RUNS_OF_4;
}

static gboolean parse_header(Header *header, const guint8 *file, gsize size, GError **error)
{
    *header = (Header){vops_read_le32(file + HEADER_AT), vops_read_le32(file + PIXELS_AT)};
    if (header->pixels_at > size || HEADER_AT + header->size > header->pixels_at)
        return VOPS_FILE_FAIL(error, "the BMP's header is damaged or cut short");
    if (header->size == OS2_HEADER_BYTES) {
        header->width = vops_read_le16(file + WIDTH_AT);
        header->height = vops_read_le16(file + OS2_HEIGHT_AT);
        header->bits = vops_read_le16(file + OS2_BITS_AT);
    } else if (header->size >= WINDOWS_HEADER_BYTES) {
        header->width = (gint32)vops_read_le32(file + WIDTH_AT);
        header->height = MAX((gint32)vops_read_le32(file + HEIGHT_AT), -G_MAXINT32);
        header->bits = vops_read_le16(file + BITS_AT);
        header->compression = vops_read_le32(file + COMPRESSION_AT);
        header->pixel_bytes = vops_read_le32(file + PIXEL_BYTES_AT);
        header->colours = vops_read_le32(file + COLOURS_AT);
    }
    const guint bits = header->bits;
    return (header->compression <= COMPRESSION_BIT_FIELDS &&
            (bits == 1 || bits == 4 || bits == 8 || bits == 16 || bits == 24 || bits == 32)) ||
           VOPS_FILE_FAIL(error, "a BMP with %u bits and compression %u cannot be read", bits,
                          header->compression);
}

static void read_palette(VopsPicture *bmp, const Header *header)
{
    const gsize step = header->size == OS2_HEADER_BYTES ? 3 : 4, start = HEADER_AT + header->size;
    const gsize stated = header->colours ? header->colours : 1u << header->bits;
    for (gsize i = 0; i < MIN(stated, (header->pixels_at - start) / step); i++) {
        const guint8 *bgr = bmp->file + start + i * step;
        vops_picture_add_colour(bmp, bgr[2], bgr[1], bgr[0], G_MAXUINT8);
    }
}

/* GdkPixbuf takes a file that is cut short for one that is still arriving. */
static gboolean is_whole(const VopsPicture *bmp, const Header *header)
{
    const gsize room = bmp->size - header->pixels_at;
    if (!has_runs(header))
        return room >= ((gsize)bmp->width * header->bits + 31) / 32 * 4 * bmp->height;
    return header->pixel_bytes ? room >= header->pixel_bytes
                               : room >= 2 && memcmp(bmp->file + bmp->size - 2, "\0\1", 2) == 0;
}

static gboolean read_header(VopsPicture *bmp, GError **error)
{
    Header header;
    if (!parse_header(&header, bmp->file, bmp->size, error))
        return FALSE;
    bmp->width = header.width;
    bmp->height = ABS(header.height);
    bmp->has_alpha = header.bits == 32 && header.compression == COMPRESSION_BIT_FIELDS &&
                     HEADER_AT + header.size >= ALPHA_MASK_AT + 4 &&
                     vops_read_le32(bmp->file + ALPHA_MASK_AT) != 0;
    bmp->channels = header.bits <= 8 ? 1 : 3 + bmp->has_alpha;
    bmp->depth = (int)MIN(header.bits, 8);
    if (header.bits <= 8)
        read_palette(bmp, &header);
    return vops_picture_check_size(bmp, has_runs(&header) ? BEST_RUN_RATIO : 2, error) &&
           (is_whole(bmp, &header) || VOPS_FILE_FAIL(error, "the BMP is cut short"));
}

static gboolean write_grey_header(GdkPixbufLoader *loader, const Header *header, GError **error)
{
    guint8 head[HEADER_AT + WINDOWS_HEADER_BYTES + 4 * VOPS_PALETTE_COLOURS] = "BM";
    gsize size = HEADER_AT + WINDOWS_HEADER_BYTES;
    for (int index = 0; index < 1 << header->bits; index++, size += 4)
        memset(head + size, index, 3);
    vops_write_le32(head + PIXELS_AT, size);
    vops_write_le32(head + HEADER_AT, WINDOWS_HEADER_BYTES);
    vops_write_le32(head + WIDTH_AT, header->width);
    vops_write_le32(head + HEIGHT_AT, header->height);
    vops_write_le16(head + PLANES_AT, 1);
    vops_write_le16(head + BITS_AT, header->bits);
    vops_write_le32(head + COMPRESSION_AT, header->compression);
    return gdk_pixbuf_loader_write(loader, head, size, error);
}

static GdkPixbuf *load(const VopsPicture *bmp, const Header *header, GError **error)
{
    g_autoptr(GdkPixbufLoader) loader = gdk_pixbuf_loader_new_with_type("bmp", error);
    const gsize start = bmp->channels == 1 ? header->pixels_at : 0;
    /* A write that fails closes the loader. */
    if (!loader || (start > 0 && !write_grey_header(loader, header, error)) ||
        !gdk_pixbuf_loader_write(loader, bmp->file + start, bmp->size - start, error) ||
        !gdk_pixbuf_loader_close(loader, error))
        return NULL;
    GdkPixbuf *pixbuf = gdk_pixbuf_loader_get_pixbuf(loader);
    return pixbuf ? g_object_ref(pixbuf) : NULL;
}

static gboolean decode(const VopsPicture *bmp, guint8 *pixels, gsize stride,
                       G_GNUC_UNUSED GByteArray *scratch, GError **error)
{
    Header header;
    if (!parse_header(&header, bmp->file, bmp->size, error))
        return FALSE;
    g_autoptr(GError) cause = NULL;
    g_autoptr(GdkPixbuf) pixbuf = load(bmp, &header, &cause);
    if (!pixbuf || gdk_pixbuf_get_width(pixbuf) != bmp->width ||
        gdk_pixbuf_get_height(pixbuf) != bmp->height ||
        gdk_pixbuf_get_n_channels(pixbuf) < bmp->channels)
        return VOPS_FILE_FAIL(error, "GdkPixbuf cannot decode the BMP: %s",
                              cause ? cause->message : "its header is damaged");
    const int step = gdk_pixbuf_get_n_channels(pixbuf), channels = bmp->channels;
    for (int y = 0; y < bmp->height; y++) {
        const guint8 *from =
            gdk_pixbuf_read_pixels(pixbuf) + (gsize)y * gdk_pixbuf_get_rowstride(pixbuf);
        guint8 *to = pixels + y * stride;
        for (int x = 0; x < bmp->width; x++)
            for (int c = 0; c < channels; c++)
                to[x * channels + c] = from[x * step + c];
    }
    return TRUE;
}

const VopsPictureReader vops_bmp_reader = {read_header, decode};
