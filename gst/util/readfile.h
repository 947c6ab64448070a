/* Reading binary files. */
#pragma once

#include <glib.h>

/* The whole of a regular file. Errors name the file and the system's reason. */
GBytes *vops_file_load(const char *path, GError **error);

typedef enum VopsFileKind {
    VOPS_FILE_OTHER,
    VOPS_FILE_PNG,
    VOPS_FILE_JPEG,
    VOPS_FILE_NPY,
} VopsFileKind;

VopsFileKind vops_file_kind_by_name(const char *path);
VopsFileKind vops_file_kind_by_content(const guint8 *file, gsize size);

/* Whether a PNG or a JPEG has its end marker. */
gboolean vops_file_is_whole(const guint8 *file, gsize size);
