/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "util/readfile.h"

#include <errno.h>
#include <glib/gstdio.h>
#include <string.h>

#include "util/error.h"
#include "util/image/npy.h"

#define PNG_END "IEND\xae\x42\x60\x82"

enum {
    HEAD_BYTES = 32,
    LARGE_FILE_BYTES = 1 << 20,
    JPEG_MARKER = 0xff,
    JPEG_FIRST_SEGMENT = 0xc0,
    JPEG_FIRST_RESTART = 0xd0,
    JPEG_END = 0xd9,
};

static const struct {
    const char *title, *media_type;
    const char *extensions[5];
} kinds[] = {
    [VOPS_FILE_PNG] = {"PNG", "image/png", {".png"}},
    [VOPS_FILE_JPEG] = {"JPEG", "image/jpeg", {".jpg", ".jpeg", ".jpe", ".jfif"}},
    [VOPS_FILE_TIFF] = {"TIFF", "image/tiff", {".tif", ".tiff", ".btf"}},
    [VOPS_FILE_GIF] = {"GIF", "image/gif", {".gif"}},
    [VOPS_FILE_BMP] = {"BMP", "image/bmp", {".bmp"}},
    [VOPS_FILE_WEBP] = {"WebP", "image/webp", {".webp"}},
    [VOPS_FILE_NPY] = {".npy", NULL, {".npy"}},
    [VOPS_FILE_NPZ] = {".npz", NULL, {".npz"}},
    [VOPS_FILE_NIFTI] = {"NIfTI", VOPS_NIFTI_CAPS, {".nii", ".nii.gz"}},
};

const char *vops_file_kind_title(VopsFileKind kind)
{
    return kinds[kind].title;
}

const char *vops_file_kind_media_type(VopsFileKind kind)
{
    return kinds[kind].media_type;
}

const char *vops_file_extension(const char *path)
{
    static const char packed_volume[] = ".nii.gz";
    const char *end = path + MAX(strlen(path), strlen(packed_volume)) - strlen(packed_volume);
    return g_ascii_strcasecmp(end, packed_volume) == 0 ? end : strrchr(path, '.');
}

VopsFileKind vops_file_kind_by_name(const char *path)
{
    const char *extension = vops_file_extension(path);
    for (VopsFileKind kind = 0; extension && kind < G_N_ELEMENTS(kinds); kind++)
        for (const char *const *known = kinds[kind].extensions; *known; known++)
            if (g_ascii_strcasecmp(extension, *known) == 0)
                return kind;
    return VOPS_FILE_OTHER;
}

/* A question mark in the signature stands for any byte. */
static gboolean starts_with(const guint8 *file, gsize size, const char *signature, gsize length)
{
    for (gsize i = 0; i < length; i++)
        if (i == size || (signature[i] != '?' && file[i] != (guint8)signature[i]))
            return FALSE;
    return TRUE;
}

VopsFileKind vops_file_kind_by_content(const guint8 *file, gsize size)
{
#define BYTES(text) (text), sizeof(text) - 1
    static const struct {
        VopsFileKind kind;
        const char *bytes;
        gsize length;
    } signatures[] = {
        {VOPS_FILE_PNG, BYTES(VOPS_PNG_SIGNATURE)},
        {VOPS_FILE_JPEG, BYTES("\xff\xd8\xff")},
        {VOPS_FILE_TIFF, BYTES("II*\0")},
        {VOPS_FILE_TIFF, BYTES("MM\0*")},
        {VOPS_FILE_TIFF, BYTES("II+\0")},
        {VOPS_FILE_TIFF, BYTES("MM\0+")},
        {VOPS_FILE_GIF, BYTES("GIF8?a")},
        {VOPS_FILE_BMP, BYTES("BM?????????????\0\0\0")},
        {VOPS_FILE_WEBP, BYTES("RIFF????WEBP")},
        {VOPS_FILE_NPY, BYTES(VOPS_NPY_SIGNATURE)},
        {VOPS_FILE_NPZ, BYTES("PK\3\4")},
        {VOPS_FILE_NPZ, BYTES("PK\5\6")},
        /* A NIfTI header begins with its size, which is 348 or 540 in either byte order. */
        {VOPS_FILE_NIFTI, BYTES("\x5c\1\0\0")},
        {VOPS_FILE_NIFTI, BYTES("\0\0\1\x5c")},
        {VOPS_FILE_NIFTI, BYTES("\x1c\2\0\0")},
        {VOPS_FILE_NIFTI, BYTES("\0\0\2\x1c")},
        {VOPS_FILE_NIFTI, BYTES(VOPS_GZIP_SIGNATURE)},
    };
#undef BYTES
    for (gsize i = 0; i < G_N_ELEMENTS(signatures); i++)
        if (starts_with(file, size, signatures[i].bytes, signatures[i].length))
            return signatures[i].kind;
    return VOPS_FILE_OTHER;
}

/* Why a file that starts so is not worth loading, or NULL. */
static const char *find_fault(const guint8 *head, gsize size)
{
    static const char png_head[] = VOPS_PNG_SIGNATURE "????IHDR";
    const VopsFileKind kind = vops_file_kind_by_content(head, size);
    if (kind == VOPS_FILE_OTHER)
        return size == 0 ? "it is empty" : "it is not a " VOPS_FILE_KINDS " file";
    if (kind == VOPS_FILE_PNG && size == HEAD_BYTES &&
        !starts_with(head, size, png_head, strlen(png_head)))
        return "the PNG is damaged: it does not start with an IHDR chunk";
    return NULL;
}

static gboolean check_head(const char *path, const guint8 *head, gsize size, GError **error)
{
    const char *fault = find_fault(head, MIN(size, HEAD_BYTES));
    return !fault || GST_VOPS_FAIL(error, STREAM, DECODE, "%s: %s", path, fault);
}

/* A file that cannot be read passes, since loading it then tells why. */
static gboolean check_before_loading(const char *path, GError **error)
{
    FILE *file = fopen(path, "rbe");
    if (!file)
        return TRUE;
    guint8 head[HEAD_BYTES];
    const gsize size = fread(head, 1, sizeof head, file);
    const gboolean passes = ferror(file) || check_head(path, head, size, error);
    fclose(file);
    return passes;
}

GBytes *vops_file_load_frame(const char *path, GError **error)
{
    GStatBuf status;
    const gboolean exists = g_stat(path, &status) == 0;
    /* A pipe or a device might never end. */
    if (!exists || !S_ISREG(status.st_mode)) {
        (void)VOPS_FILE_FAIL(error, "%s: %s", path,
                             exists ? "it is not a regular file" : g_strerror(errno));
        return NULL;
    }
    g_autofree char *contents = NULL;
    gsize size;
    if ((status.st_size >= LARGE_FILE_BYTES && !check_before_loading(path, error)) ||
        !g_file_get_contents(path, &contents, &size, error) ||
        !check_head(path, (const guint8 *)contents, size, error))
        return NULL;
    return g_bytes_new_take(g_steal_pointer(&contents), size);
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
    const VopsFileKind kind = vops_file_kind_by_content(file, size);
    if (kind != VOPS_FILE_PNG)
        return kind != VOPS_FILE_JPEG || jpeg_is_whole(file, size);
    const gsize end_bytes = strlen(PNG_END);
    return memcmp(file + size - end_bytes, PNG_END, end_bytes) == 0 ||
           memmem(file, size, PNG_END, end_bytes);
}
