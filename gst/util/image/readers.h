/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What picture.c needs of each format, and what the formats share. */
#pragma once

#include "util/image/picture.h"

#define VOPS_BEST_DEFLATE_RATIO 1032

typedef struct VopsPictureReader {
    /* Gets a picture with only its kind and its file, and describes it as it is stored. The sample
     * follows from the depth, unless this sets a wide one. It must call vops_picture_check_size. */
    gboolean (*read_header)(VopsPicture *picture, GError **error);

    /* Gets the picture as read_header left it. */
    gboolean (*decode)(const VopsPicture *picture, guint8 *pixels, gsize stride,
                       GByteArray *scratch, GError **error);
} VopsPictureReader;

extern const VopsPictureReader vops_png_reader, vops_jpeg_reader, vops_tiff_reader, vops_gif_reader,
    vops_bmp_reader, vops_webp_reader;

/* Enforces the limits on a frame. It also fails if the file could not hold the samples even at the
 * best ratio that its compression reaches; 0 stands for no bound. */
gboolean vops_picture_check_size(const VopsPicture *picture, gsize best_ratio, GError **error);

void vops_picture_add_colour(VopsPicture *picture, guint8 red, guint8 green, guint8 blue,
                             guint8 alpha);

/* As g_malloc_n, but it gives NULL and an error where there is no memory. */
void *vops_picture_allocate(gsize count, gsize size, GError **error);
