/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "util/image/npz.h"

#include <string.h>
#include <zip.h>

#include "util/error.h"
#include "util/image/npy.h"
#include "util/image/readers.h"

enum {
    MOST_NAMED = 5,
};

G_DEFINE_AUTOPTR_CLEANUP_FUNC(zip_t, zip_discard)
G_DEFINE_AUTOPTR_CLEANUP_FUNC(zip_file_t, zip_fclose)

static gboolean fail(const char *reason, GError **error)
{
    return VOPS_FILE_FAIL(error, "the .npz file is damaged or cut short: %s", reason);
}

static zip_t *open_archive(const guint8 *file, gsize size, GError **error)
{
    zip_error_t cause;
    zip_error_init(&cause);
    zip_source_t *source = zip_source_buffer_create(file, size, FALSE, &cause);
    zip_t *archive = source ? zip_open_from_source(source, ZIP_RDONLY, &cause) : NULL;
    if (!archive) {
        fail(zip_error_strerror(&cause), error);
        zip_source_free(source);
    }
    zip_error_fini(&cause);
    return archive;
}

static gboolean check_single_array(zip_t *archive, GError **error)
{
    const gint64 count = zip_get_num_entries(archive, 0);
    if (count == 1)
        return TRUE;
    g_autoptr(GString) names = g_string_new(NULL);
    for (int i = 0; i < MIN(count, MOST_NAMED); i++) {
        const char *name = zip_get_name(archive, i, 0);
        g_string_append_printf(names, "%s%s", i ? ", " : ": ", name ? name : "?");
    }
    return VOPS_FILE_FAIL(error, "a .npz file must hold one array, and this holds %d%s%s",
                          (int)count, names->str, count > MOST_NAMED ? " and more" : "");
}

static gboolean read_exactly(zip_file_t *entry, guint8 *to, gsize count, GError **error)
{
    const gint64 read = zip_fread(entry, to, count);
    return read == (gint64)count ||
           fail(read < 0 ? zip_file_strerror(entry) : "the array ends early", error);
}

/* libzip compares the checksum only when it meets the end. */
static gboolean check_end(zip_file_t *entry, GError **error)
{
    const gint64 read = zip_fread(entry, &(guint8){0}, 1);
    return read == 0 || fail(read < 0 ? zip_file_strerror(entry) : "the array is too long", error);
}

static GBytes *read_array(zip_file_t *entry, gsize size, GError **error)
{
    const gsize head_bytes = MIN(size, VOPS_NPY_HEAD_BYTES);
    g_autofree guint8 *head = g_malloc(head_bytes + 1);
    VopsNpy npy;
    if (!read_exactly(entry, head, head_bytes, error) ||
        !vops_npy_parse_volumes(&npy, head, size, error) || !vops_npy_check_size(&npy, error))
        return NULL;
    g_autofree guint8 *array = vops_picture_allocate(1, size, error);
    if (!array || !read_exactly(entry, array + head_bytes, size - head_bytes, error) ||
        !check_end(entry, error))
        return NULL;
    memcpy(array, head, head_bytes);
    return g_bytes_new_take(g_steal_pointer(&array), size);
}

GBytes *vops_npz_unpack(const guint8 *file, gsize size, GError **error)
{
    g_autoptr(zip_t) archive = open_archive(file, size, error);
    if (!archive || !check_single_array(archive, error))
        return NULL;
    zip_stat_t status;
    g_autoptr(zip_file_t) entry =
        zip_stat_index(archive, 0, 0, &status) == 0 ? zip_fopen_index(archive, 0, 0) : NULL;
    if (entry && status.size / VOPS_BEST_DEFLATE_RATIO <= size)
        return read_array(entry, status.size, error);
    fail(entry ? "it is too small for the size that it claims" : zip_strerror(archive), error);
    return NULL;
}
