/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the EXIF data of a JPEG, PNG or WebP file says of how the picture is to be shown. */
#pragma once

#include <glib.h>

/* The picture is shown as it is stored. */
#define VOPS_EXIF_UPRIGHT 1

/* From 1 to 8; upright for a file that does not say, is damaged or is of another kind. */
int vops_exif_orientation(const guint8 *file, gsize size);
