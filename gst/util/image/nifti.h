/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Volumes of ids in NIfTI-1 and NIfTI-2 files, which may be compressed with gzip. */
#pragma once

#include <visionops/image.h>

#include "util/image/npy.h"

typedef struct VopsNifti {
    VopsShape shape;   /* of the ids; the batch is the number of slices */
    double spacing[3]; /* between columns, rows and slices, in the file's own unit */
    double axes[3][3]; /* the step in space from one column, row and slice to the next */

    /* The rest is private. */
    VopsNpy row; /* the first, as it is stored */
    double slope, intercept;
} VopsNifti;

/* Fails unless the file holds one whole volume of real numbers. A compressed file is unpacked into
 * scratch, which is best kept for the next one. Both must outlive the volume. */
gboolean vops_nifti_open(VopsNifti *volume, const guint8 *file, gsize size, GByteArray *scratch,
                         GError **error);

/* ids is resolved, and has the shape of one slice. A value that is no id is an error. */
gboolean vops_nifti_read_slice(const VopsNifti *volume, int slice, const VopsImage *ids,
                               GError **error);
