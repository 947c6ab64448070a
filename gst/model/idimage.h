/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reads and writes an image of 8-bit or 16-bit ids in host memory. */
#pragma once

#include <glib.h>
#include <string.h>
#include <visionops/image.h>

#include "util/difference.h"

static inline guint vops_id_in_row(const VopsImage *image, const void *row, int x)
{
    return image->shape.type == VOPS_U8 ? ((const guint8 *)row)[x] : ((const guint16 *)row)[x];
}

static inline void vops_id_set(const VopsImage *image, void *row, int x, guint id)
{
    if (image->shape.type == VOPS_U8)
        ((guint8 *)row)[x] = id;
    else
        ((guint16 *)row)[x] = id;
}

/* Sets the ids from left up to, but not including, right. */
static inline void vops_id_fill(const VopsImage *image, void *row, int left, int right, guint id)
{
    if (image->shape.type == VOPS_U8)
        memset((guint8 *)row + left, (int)id, right - left);
    else
        for (int x = left; x < right; x++)
            ((guint16 *)row)[x] = id;
}

/* The image's strides must be written out. */
static inline void *vops_id_row(const VopsImage *image, int y)
{
    return (char *)image->data + y * image->row_stride;
}

static inline int vops_id_at(const VopsImage *image, int x, int y)
{
    return (int)vops_id_in_row(image, vops_id_row(image, y), x);
}

/* The first place after x that holds another id, or else the width. */
static inline int vops_id_run_end(const VopsImage *image, int x, int y)
{
    const int shift = image->shape.type == VOPS_U8 ? 0 : 1;
    const guint8 *row = vops_id_row(image, y);
    const gsize last = (gsize)(image->shape.width - 1) << shift;
    return 1 +
           (int)(vops_find_difference(row, row + (1 << shift), (gsize)x << shift, last) >> shift);
}
