#include "util/image/exif.h"

#include <libexif/exif-data.h>
#include <string.h>

#include "util/readfile.h"

#define EXIF_SIGNATURE "Exif\0"

enum {
    MARKER = 0xff,
    MARKER_EXIF = 0xe1,
    MARKER_SCAN = 0xda,
    SEGMENT_HEAD = 4, /* a marker and a length */
    LAST_ORIENTATION = 8,
};

/* libexif's own search for the segment gives up at a comment or a table that stands before it. */
static ExifData *read_exif(const guint8 *file, gsize size)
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

int vops_exif_orientation(const guint8 *file, gsize size)
{
    ExifData *exif =
        vops_file_kind_by_content(file, size) == VOPS_FILE_JPEG ? read_exif(file, size) : NULL;
    if (!exif)
        return VOPS_EXIF_UPRIGHT;
    const ExifEntry *entry = exif_content_get_entry(exif->ifd[EXIF_IFD_0], EXIF_TAG_ORIENTATION);
    const int value = entry && entry->size >= sizeof(ExifShort)
                          ? exif_get_short(entry->data, exif_data_get_byte_order(exif))
                          : VOPS_EXIF_UPRIGHT;
    exif_data_unref(exif);
    return value >= VOPS_EXIF_UPRIGHT && value <= LAST_ORIENTATION ? value : VOPS_EXIF_UPRIGHT;
}
