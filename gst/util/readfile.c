#include "util/readfile.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>

#include "util/error.h"
#include "util/image/npy.h"
#include "util/image/png.h"

#define JPEG_SIGNATURE "\xff\xd8\xff"
#define PNG_END "IEND\xae\x42\x60\x82"

enum {
    JPEG_MARKER = 0xff,
    JPEG_FIRST_SEGMENT = 0xc0,
    JPEG_FIRST_RESTART = 0xd0,
    JPEG_END = 0xd9,
};

GBytes *vops_file_load(const char *path, GError **error)
{
    GStatBuf status;
    const gboolean exists = g_stat(path, &status) == 0;
    /* A pipe or a device might never end. */
    if (!exists || !S_ISREG(status.st_mode)) {
        (void)VOPS_FILE_FAIL(error, "%s: %s", path,
                             exists ? "it is not a regular file" : g_strerror(errno));
        return NULL;
    }
    char *contents;
    gsize size;
    return g_file_get_contents(path, &contents, &size, error) ? g_bytes_new_take(contents, size)
                                                              : NULL;
}

VopsFileKind vops_file_kind_by_name(const char *path)
{
    static const struct {
        const char *extension;
        VopsFileKind kind;
    } kinds[] = {{".png", VOPS_FILE_PNG},
                 {".jpg", VOPS_FILE_JPEG},
                 {".jpeg", VOPS_FILE_JPEG},
                 {".npy", VOPS_FILE_NPY}};
    const char *extension = strrchr(path, '.');
    for (gsize i = 0; extension && i < G_N_ELEMENTS(kinds); i++)
        if (g_ascii_strcasecmp(extension, kinds[i].extension) == 0)
            return kinds[i].kind;
    return VOPS_FILE_OTHER;
}

static gboolean starts_with(const guint8 *file, gsize size, const char *signature)
{
    return size >= strlen(signature) && memcmp(file, signature, strlen(signature)) == 0;
}

VopsFileKind vops_file_kind_by_content(const guint8 *file, gsize size)
{
    return starts_with(file, size, VOPS_PNG_SIGNATURE)   ? VOPS_FILE_PNG
           : starts_with(file, size, JPEG_SIGNATURE)     ? VOPS_FILE_JPEG
           : starts_with(file, size, VOPS_NPY_SIGNATURE) ? VOPS_FILE_NPY
                                                         : VOPS_FILE_OTHER;
}

/* Steps over the segments, since a thumbnail inside one has an end marker of its own. */
static gboolean jpeg_is_whole(const guint8 *file, gsize size)
{
    for (gsize at = 2; at + 1 < size;) {
        const guint8 *marker = memchr(file + at, JPEG_MARKER, size - at - 1);
        if (!marker || marker[1] == JPEG_END)
            return marker != NULL;
        at = marker - file + 1;
        const gboolean has_length = marker[1] >= JPEG_FIRST_SEGMENT && marker[1] != JPEG_MARKER &&
                                    (marker[1] < JPEG_FIRST_RESTART || marker[1] > JPEG_END);
        if (has_length && at + 2 < size)
            at += 1 + (marker[2] << 8 | marker[3]);
    }
    return FALSE;
}

gboolean vops_file_is_whole(const guint8 *file, gsize size)
{
    const gsize end_bytes = strlen(PNG_END);
    if (vops_file_kind_by_content(file, size) == VOPS_FILE_JPEG)
        return jpeg_is_whole(file, size);
    return (size >= end_bytes && starts_with(file + size - end_bytes, end_bytes, PNG_END)) ||
           memmem(file, size, PNG_END, end_bytes);
}
