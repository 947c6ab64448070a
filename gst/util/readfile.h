/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reading binary files. */
#pragma once

#include <glib.h>

typedef enum VopsFileKind {
    VOPS_FILE_OTHER,
    VOPS_FILE_PNG,
    VOPS_FILE_JPEG,
    VOPS_FILE_TIFF,
    VOPS_FILE_GIF,
    VOPS_FILE_BMP,
    VOPS_FILE_WEBP,
    VOPS_FILE_NPY,
    VOPS_FILE_NPZ,
    VOPS_FILE_NIFTI,
} VopsFileKind;

#define VOPS_PNG_SIGNATURE "\x89PNG\r\n\x1a\n"
#define VOPS_GZIP_SIGNATURE "\x1f\x8b"

/* For messages, and for caps. */
#define VOPS_FILE_KINDS "PNG, JPEG, TIFF, GIF, BMP, WebP, NIfTI, .npy or .npz"
#define VOPS_PICTURE_CAPS "image/png; image/jpeg; image/tiff; image/gif; image/bmp; image/webp"
#define VOPS_NIFTI_CAPS "image/x-nifti"

/* The end of the path from its last dot on, or ".nii.gz". NULL if it has no dot. */
const char *vops_file_extension(const char *path);

VopsFileKind vops_file_kind_by_name(const char *path);
VopsFileKind vops_file_kind_by_content(const guint8 *file, gsize size);

/* Such as "PNG", and such as "image/png". An array has no media type, and gives NULL. */
const char *vops_file_kind_title(VopsFileKind kind);
const char *vops_file_kind_media_type(VopsFileKind kind);

static inline gboolean vops_file_kind_is_array(VopsFileKind kind)
{
    return kind == VOPS_FILE_NPY || kind == VOPS_FILE_NPZ;
}

/* The whole of a regular file that holds a picture or an array. Any other file is refused by its
 * first bytes, so that a huge one costs nothing. Errors name the file and the reason. */
GBytes *vops_file_load_frame(const char *path, GError **error);

/* Whether a PNG or a JPEG has its end marker. The other kinds always pass. */
gboolean vops_file_is_whole(const guint8 *file, gsize size);
