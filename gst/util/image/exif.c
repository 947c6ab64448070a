#include "util/image/exif.h"

#include <string.h>

#include "util/readfile.h"

#define EXIF_SIGNATURE "Exif\0"

enum {
    MARKER = 0xff,
    MARKER_EXIF = 0xe1,
    MARKER_SCAN = 0xda,
    SEGMENT_HEAD = 4, /* a marker and a length */

    DIRECTORY_POINTER = 4,
    ENTRY_SIZE = 12,
    ENTRY_VALUE = 8,
    TAG_ORIENTATION = 0x112,
    LAST_ORIENTATION = 8,
};

/* In the byte order that the TIFF data begins by naming; 0 past its end. */
static guint32 number_at(const guint8 *tiff, gsize size, guint64 at, int bytes)
{
    guint32 number = 0;
    for (int i = 0; i < bytes && at + bytes <= size; i++)
        number = number << 8 | tiff[at + (tiff[0] == 'M' ? i : bytes - 1 - i)];
    return number;
}

static int orientation_in(const guint8 *tiff, gsize size)
{
    const guint64 directory = number_at(tiff, size, DIRECTORY_POINTER, 4);
    const guint64 n_entries = number_at(tiff, size, directory, 2);
    for (guint64 i = 0; i < n_entries; i++) {
        const guint64 entry = directory + 2 + i * ENTRY_SIZE;
        const guint32 value = number_at(tiff, size, entry + ENTRY_VALUE, 2);
        if (number_at(tiff, size, entry, 2) == TAG_ORIENTATION && value >= VOPS_EXIF_UPRIGHT &&
            value <= LAST_ORIENTATION)
            return (int)value;
    }
    return VOPS_EXIF_UPRIGHT;
}

int vops_exif_orientation(const guint8 *file, gsize size)
{
    if (vops_file_kind_by_content(file, size) != VOPS_FILE_JPEG)
        return VOPS_EXIF_UPRIGHT;
    for (gsize at = 2, end; at + SEGMENT_HEAD <= size && file[at] == MARKER; at = end) {
        const gsize tiff = at + SEGMENT_HEAD + sizeof EXIF_SIGNATURE;
        end = file[at + 1] == MARKER ? at + 1 : at + 2 + (file[at + 2] << 8 | file[at + 3]);
        if (file[at + 1] == MARKER_SCAN || end > size)
            break;
        if (file[at + 1] == MARKER_EXIF && tiff < end &&
            memcmp(file + at + SEGMENT_HEAD, EXIF_SIGNATURE, sizeof EXIF_SIGNATURE) == 0)
            return orientation_in(file + tiff, end - tiff);
    }
    return VOPS_EXIF_UPRIGHT;
}
