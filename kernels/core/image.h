/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Images as the operations see them: a list of planes, each of interleaved rows.
 * A planar image has one plane for each channel of each item; an interleaved one, for each item.
 * Everything here but vops_shape_resolve takes resolved shapes and images. */
#pragma once

#include <stdbool.h>

#include "core/arith.h"

typedef struct VopsPlane {
    uint8_t *data;
    ptrdiff_t stride;
    int width, height;
    int channels; /* interleaved in each row */
} VopsPlane;

/* The same shape with every default written out. One channel counts as interleaved. */
VopsShape vops_shape_resolve(const VopsShape *shape);

/* Checks a plan's shape and resolves it. role ("the source") starts the message. */
VopsStatus vops_shape_accept(const VopsShape *given, const char *role, VopsShape *resolved);

/* Fails unless the two are the same in everything but width and height. */
VopsStatus vops_shape_check_alike(const VopsShape *src, const VopsShape *dst);

/* Fails if alpha is named on anything but four interleaved channels. */
VopsStatus vops_shape_check_alpha(const VopsShape *shape, VopsAlpha alpha);

/* Checks a run's image against the plan's shape and the context's memory, and resolves it. */
VopsStatus vops_image_accept(const VopsImage *given, const VopsShape *expected, VopsMemory memory,
                             const char *role, VopsImage *resolved);

/* The index of the alpha channel, or -1. */
VOPS_INLINE int vops_alpha_channel(VopsAlpha alpha)
{
    return alpha == VOPS_ALPHA_NONE ? -1 : alpha == VOPS_ALPHA_FIRST ? 0 : 3;
}

/* The largest value of an integer shape's samples. */
VOPS_INLINE int vops_shape_top(const VopsShape *shape)
{
    return shape->type == VOPS_F32 ? 0 : (1 << shape->depth) - 1;
}

VOPS_INLINE int vops_plane_channels(const VopsShape *shape)
{
    return shape->layout == VOPS_PLANAR ? 1 : shape->channels;
}

VOPS_INLINE int vops_planes_per_item(const VopsShape *shape)
{
    return shape->layout == VOPS_PLANAR ? shape->channels : 1;
}

VOPS_INLINE int vops_plane_count(const VopsShape *shape)
{
    return shape->batch * vops_planes_per_item(shape);
}

VOPS_INLINE VopsPlane vops_image_plane(const VopsImage *image, int index)
{
    const int per_item = vops_planes_per_item(&image->shape);
    const VopsPlane plane = {
        (uint8_t *)image->data + index / per_item * image->item_stride +
            index % per_item * image->channel_stride,
        image->row_stride,
        image->shape.width,
        image->shape.height,
        vops_plane_channels(&image->shape),
    };
    return plane;
}

VOPS_INLINE uint8_t *vops_plane_row(const VopsPlane *plane, int y)
{
    return plane->data + y * plane->stride;
}
