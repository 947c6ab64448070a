/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* NumPy's .npy files of plain numbers, in C or Fortran order and either byte order. */
#pragma once

#include <glib.h>

#define VOPS_NPY_SIGNATURE "\x93NUMPY"
#define VOPS_NPY_RANK 4

/* Given the true size of a file, vops_npy_parse reads no more of it than this. */
#define VOPS_NPY_HEAD_BYTES (12 + (1 << 16))

typedef struct VopsNpyType {
    char kind; /* NumPy's letter: u, i or f. Booleans are u */
    int size;  /* in bytes */
} VopsNpyType;

typedef struct VopsNpy {
    VopsNpyType type;
    gboolean is_swapped, is_fortran;
    int rank;
    int sides[VOPS_NPY_RANK]; /* outermost first, with 1s in front to fill the places */
    gsize count;
    const guint8 *data; /* inside the file */
    int volumes;        /* the outermost of five dimensions, which is not in sides; else 0 */
} VopsNpy;

/* Fails unless the file holds exactly the samples that its header announces. Only the second takes
 * more than one volume, and so a count that is more than the product of the sides. */
gboolean vops_npy_parse(VopsNpy *npy, const guint8 *file, gsize size, GError **error);
gboolean vops_npy_parse_volumes(VopsNpy *npy, const guint8 *file, gsize size, GError **error);

/* The shape of a sound file, with no data, so that it can be refused before it is loaded. */
gboolean vops_npy_peek(VopsNpy *npy, const char *path);

/* Whether the array is within the limits on a frame, with its channels either first or last. */
gboolean vops_npy_check_size(const VopsNpy *npy, GError **error);

/* Whether the data is already what vops_npy_convert would make of it. */
gboolean vops_npy_is_plain(const VopsNpy *npy, VopsNpyType type);

/* Writes the samples in C order as the file's own type, or as uint16, int32, float32 or float64.
 * A float may be rounded; any other change of a value is an error that names it. */
gboolean vops_npy_convert(const VopsNpy *npy, VopsNpyType type, void *out, GError **error);

/* A whole .npy file of samples in C order. The type is NumPy's name for it, such as "float32". */
GBytes *vops_npy_encode(const char *type, const int *sides, int rank, const void *samples,
                        gsize size);
