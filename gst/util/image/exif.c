/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "util/image/exif.h"

#include <libexif/exif-data.h>
#include <string.h>
#include <webp/demux.h>

#include "util/image/bytes.h"
#include "util/readfile.h"

#define EXIF_SIGNATURE "Exif\0"

enum {
    MARKER = 0xff,
    MARKER_EXIF = 0xe1,
    MARKER_SCAN = 0xda,
    SEGMENT_HEAD = 4,        /* a marker and a length */
    PNG_CHUNK_OVERHEAD = 12, /* length, type and checksum */
    LAST_ORIENTATION = 8,
};

/* libexif's own search for the segment gives up at a comment or a table that stands before it. */
static ExifData *read_jpeg(const guint8 *file, gsize size)
{
    for (gsize at = 2, end; at + SEGMENT_HEAD <= size && file[at] == MARKER; at = end) {
        const gsize content = at + SEGMENT_HEAD;
        end = file[at + 1] == MARKER ? at + 1 : at + 2 + (file[at + 2] << 8 | file[at + 3]);
        if (file[at + 1] == MARKER_SCAN || end > size)
            break;
        if (file[at + 1] == MARKER_EXIF && content + sizeof EXIF_SIGNATURE < end &&
            memcmp(file + content, EXIF_SIGNATURE, sizeof EXIF_SIGNATURE) == 0)
            return exif_data_new_from_data(file + content, end - content);
    }
    return NULL;
}

/* libexif needs the signature in front, which only some writers of PNG and WebP put there. */
static ExifData *read_chunk(const guint8 *chunk, gsize size)
{
    g_autoptr(GByteArray) data = g_byte_array_new();
    if (size < sizeof EXIF_SIGNATURE || memcmp(chunk, EXIF_SIGNATURE, sizeof EXIF_SIGNATURE) != 0)
        g_byte_array_append(data, (const guint8 *)EXIF_SIGNATURE, sizeof EXIF_SIGNATURE);
    g_byte_array_append(data, chunk, MIN(size, G_MAXUINT16));
    return exif_data_new_from_data(data->data, data->len);
}

/* The chunk may follow the pixels, where libpng would reach it only by decoding them. */
static ExifData *read_png(const guint8 *file, gsize size)
{
    for (gsize at = strlen(VOPS_PNG_SIGNATURE); size - at >= PNG_CHUNK_OVERHEAD;) {
        const gsize length = vops_read_be32(file + at);
        if (length > size - at - PNG_CHUNK_OVERHEAD)
            break;
        if (memcmp(file + at + 4, "eXIf", 4) == 0)
            return read_chunk(file + at + 8, length);
        at += length + PNG_CHUNK_OVERHEAD;
    }
    return NULL;
}

static ExifData *read_webp(const guint8 *file, gsize size)
{
    WebPDemuxer *chunks = WebPDemux(&(WebPData){file, size});
    WebPChunkIterator found;
    ExifData *exif = NULL;
    if (chunks && WebPDemuxGetChunk(chunks, "EXIF", 1, &found)) {
        exif = read_chunk(found.chunk.bytes, found.chunk.size);
        WebPDemuxReleaseChunkIterator(&found);
    }
    WebPDemuxDelete(chunks);
    return exif;
}

int vops_exif_orientation(const guint8 *file, gsize size)
{
    const VopsFileKind kind = vops_file_kind_by_content(file, size);
    ExifData *exif = kind == VOPS_FILE_JPEG   ? read_jpeg(file, size)
                     : kind == VOPS_FILE_PNG  ? read_png(file, size)
                     : kind == VOPS_FILE_WEBP ? read_webp(file, size)
                                              : NULL;
    if (!exif)
        return VOPS_EXIF_UPRIGHT;
    const ExifEntry *entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    const int value = entry && entry->size >= sizeof(ExifShort)
                          ? exif_get_short(entry->data, exif_data_get_byte_order(exif))
                          : VOPS_EXIF_UPRIGHT;
    exif_data_unref(exif);
    return value >= VOPS_EXIF_UPRIGHT && value <= LAST_ORIENTATION ? value : VOPS_EXIF_UPRIGHT;
}
