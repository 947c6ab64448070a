/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Resizing volumes, as torch.nn.functional.interpolate(align_corners=False) defines it in float64
 * for tensors of five dimensions.
 *
 * The bounds are those of resize.h: 8-bit results are within 1 level of the rounded definition,
 * 16-bit within 2, and float32 within 1e-4 of the largest sample. The nearest methods copy samples.
 * An axis that keeps its size is not filtered. Volumes are resized only on the CPU. */
#pragma once

#include <visionops/resize.h>

typedef struct VopsVolumeResize VopsVolumeResize;

/* A volume has no gaps. With the outermost axis first, a planar one is stored as (batch, channels,
 * slices, height, width), and an interleaved one as (batch, slices, height, width, channels). */
typedef struct VopsVolumeShape {
    VopsSampleType type;
    VopsLayout layout;
    int width, height, slices; /* each up to VOPS_MAX_SIDE */
    int channels;              /* 0 means 1. */
    int batch;                 /* 0 means 1. */
} VopsVolumeShape;

typedef struct VopsVolumeResizeParams {
    size_t size; /* sizeof(VopsVolumeResizeParams) */
    VopsVolumeShape src;
    int width, height, slices; /* of the output, which is otherwise like the source */
    /* VOPS_RESIZE_BILINEAR stands for trilinear, which has no antialiasing. The others that a
     * volume takes are VOPS_RESIZE_AREA and the two nearest methods. */
    VopsResizeMethod method;
} VopsVolumeResizeParams;

/* Fails if the shape is malformed or past the limits. The message names the cause. */
VOPS_API VopsStatus vops_volume_shape_check(const VopsVolumeShape *shape);

/* Creates a plan that resizes volumes of one shape. */
VOPS_API VopsStatus vops_volume_resize_create(VopsVolumeResize **plan, VopsContext *context,
                                              const VopsVolumeResizeParams *params);

/* Frees the plan. */
VOPS_API void vops_volume_resize_destroy(VopsVolumeResize *plan);

/* Resizes src into dst. Both addresses are in host memory, and are multiples of the sample's size.
 */
VOPS_API VopsStatus vops_volume_resize_run(VopsVolumeResize *plan, const void *src, void *dst);
