/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* VopsImage describes pixels in memory. Every operation uses it, whether for a video plane, a mask
 * or a batch of feature maps.
 *
 * The origin is the top left corner, and y runs down. Pixel (i, j) has its centre at (i + 0.5,
 * j + 0.5). Integer results are rounded to the nearest value, and are clamped to the type's
 * range. */
#pragma once

#include <stddef.h>
#include <stdint.h>
#include <visionops/status.h>

#define VOPS_MAX_SIDE 32768
#define VOPS_MAX_PIXELS (1 << 28)
#define VOPS_MAX_CHANNELS 4096

typedef enum VopsSampleType {
    VOPS_U8,
    VOPS_U16, /* in the CPU's byte order */
    VOPS_F32,
} VopsSampleType;

typedef enum VopsLayout {
    VOPS_INTERLEAVED, /* The channels of a pixel lie together (hwc). */
    VOPS_PLANAR, /* Each channel is a plane (chw). With one channel, the layouts are the same. */
} VopsLayout;

typedef enum VopsMemory {
    VOPS_HOST,
    VOPS_DEVICE, /* data is a CUDA device pointer */
} VopsMemory;

/* Which channel of a four-channel interleaved image is alpha. */
typedef enum VopsAlpha {
    VOPS_ALPHA_NONE,
    VOPS_ALPHA_FIRST,
    VOPS_ALPHA_LAST,
} VopsAlpha;

/* How an image is extended beyond its edges. The examples show the row abcd. */
typedef enum VopsBorder {
    VOPS_BORDER_CONSTANT,   /* a value that the operation names */
    VOPS_BORDER_REPLICATE,  /* aaa|abcd|ddd */
    VOPS_BORDER_REFLECT,    /* cba|abcd|dcb */
    VOPS_BORDER_REFLECT101, /* dcb|abcd|cba */
    VOPS_BORDER_WRAP,       /* bcd|abcd|abc */
} VopsBorder;

/* The type, layout and size of an image, which is all that a plan needs to know of it. */
typedef struct VopsShape {
    VopsSampleType type;
    VopsLayout layout;
    int width, height;
    int channels; /* 0 means 1. */
    int batch;    /* 0 means 1. */
    int depth;    /* VOPS_U16 results are clamped to 2^depth - 1. With 0, all the bits are used. */
} VopsShape;

/* A view of pixels, which does not own them. Strides are in bytes, and a stride of 0 means that
 * there are no gaps. The strides and the address must be multiples of the sample's size, and need
 * no other alignment. No byte outside the rows is read or written. */
typedef struct VopsImage {
    void *data;
    VopsShape shape;
    ptrdiff_t row_stride;
    ptrdiff_t channel_stride; /* between the planes of a planar image */
    ptrdiff_t item_stride;    /* between the items of a batch */
    VopsMemory memory;
} VopsImage;

/* A rectangle of whole pixels. It includes column x, but not column x + width, and likewise for
 * rows. */
typedef struct VopsRect {
    int32_t x, y, width, height;
} VopsRect;

/* Returns the number of bytes in one sample. */
VOPS_API size_t vops_sample_size(VopsSampleType type);

/* Fails if the shape is malformed or past the limits. The message names the cause. */
VOPS_API VopsStatus vops_shape_check(const VopsShape *shape);

/* Returns the number of bytes in an image that has this shape and no gaps. The shape must be
 * valid. */
VOPS_API size_t vops_shape_bytes(const VopsShape *shape);

/* Returns the same view, with each zero that stands for a default replaced by its value. */
VOPS_API VopsImage vops_image_resolve(const VopsImage *image);

/* Returns a view of a part of the image, without copying it. The rectangle must lie inside the
 * image. */
VOPS_API VopsImage vops_image_crop(const VopsImage *image, VopsRect rect);

/* Returns the part that two rectangles share. Its width and height are 0 if there is none. */
VOPS_API VopsRect vops_rect_intersect(VopsRect a, VopsRect b);
