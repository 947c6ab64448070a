/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The one view of pixels: a video plane, a mask and a batch of feature maps are all a VopsImage.
 *
 * The origin is the top left corner, y runs down, and pixel (i, j) has its centre at
 * (i + 0.5, j + 0.5). Integer results are rounded to nearest and saturate. */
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
    VOPS_INTERLEAVED, /* hwc */
    VOPS_PLANAR,      /* chw; with one channel the two layouts are the same */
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

/* What lies outside the row abcd. */
typedef enum VopsBorder {
    VOPS_BORDER_CONSTANT,   /* a value that the operation names */
    VOPS_BORDER_REPLICATE,  /* aaa|abcd|ddd */
    VOPS_BORDER_REFLECT,    /* cba|abcd|dcb */
    VOPS_BORDER_REFLECT101, /* dcb|abcd|cba */
    VOPS_BORDER_WRAP,       /* bcd|abcd|abc */
} VopsBorder;

/* What a plan needs to know of an image: everything but where it lies. */
typedef struct VopsShape {
    VopsSampleType type;
    VopsLayout layout;
    int width, height;
    int channels; /* 0 = 1 */
    int batch;    /* 0 = 1 */
    int depth;    /* VOPS_U16 results saturate at 2^depth - 1; 0 = the whole type */
} VopsShape;

/* Strides are in bytes, and 0 means "no gap". Strides and data are multiples of the sample's size;
 * nothing more is asked of their alignment. No byte outside the rows is read or written. */
typedef struct VopsImage {
    void *data;
    VopsShape shape;
    ptrdiff_t row_stride;
    ptrdiff_t channel_stride; /* between the planes of a planar image */
    ptrdiff_t item_stride;    /* between the items of a batch */
    VopsMemory memory;
} VopsImage;

/* Whole pixels, half-open. */
typedef struct VopsRect {
    int32_t x, y, width, height;
} VopsRect;

VOPS_API size_t vops_sample_size(VopsSampleType type);

/* Fails, naming the field, for a shape that is malformed or past the limits. */
VOPS_API VopsStatus vops_shape_check(const VopsShape *shape);

/* The size of an image of a valid shape with no gaps. */
VOPS_API size_t vops_shape_bytes(const VopsShape *shape);

/* The same view with every default written out. */
VOPS_API VopsImage vops_image_resolve(const VopsImage *image);

/* A view of a part of the image. The rectangle must lie inside it. */
VOPS_API VopsImage vops_image_crop(const VopsImage *image, VopsRect rect);

/* The part that two rectangles share; its width and height are 0 if there is none. */
VOPS_API VopsRect vops_rect_intersect(VopsRect a, VopsRect b);
