/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Resizing, as torch.nn.functional.interpolate(align_corners=False) defines it in float64.
 *
 * 8-bit results are within 1 level of the rounded definition, 16-bit within 2, and float32 within
 * 1e-4 of the largest sample. The nearest methods and pillow_exact give the same bits everywhere.
 * With alpha the bounds hold for the premultiplied values, and a clear output pixel is black.
 * An axis that keeps its size and grid is not filtered.
 */
#pragma once

#include <stdbool.h>
#include <visionops/context.h>

typedef struct VopsResize VopsResize;

typedef enum VopsResizeMethod {
    VOPS_RESIZE_BILINEAR,
    VOPS_RESIZE_BICUBIC,       /* a = -0.5, or -0.75 with no_antialias */
    VOPS_RESIZE_LANCZOS,       /* Pillow's, always antialiased */
    VOPS_RESIZE_AREA,          /* torch's: the mean of every sample that the output touches */
    VOPS_RESIZE_NEAREST_EXACT, /* ((2i + 1) * in) div (2 * out) */
    VOPS_RESIZE_NEAREST,       /* (i * in) div out */
} VopsResizeMethod;

/* Where the outputs lie along one axis: output i covers the source from origin + i * step to
 * origin + (i + 1) * step. Filters are cut off at the source's ends. Subsampled chroma needs this,
 * as its grid is shifted against the picture's. All zero = the whole source. The nearest methods
 * take the sample at the output's centre (VOPS_RESIZE_NEAREST: at its start). */
typedef struct VopsResizeGrid {
    double origin, step;
} VopsResizeGrid;

/* One channel of a converted output: gain * (resized source channel) + bias. The resized value is
 * clipped to an integer source's range, and is not rounded unless pillow_exact is set. */
typedef struct VopsResizeOutput {
    int source;
    double gain, bias;
} VopsResizeOutput;

typedef struct VopsResizeParams {
    VopsShape src, dst; /* the same but for the size, unless outputs is set */
    VopsResizeMethod method;
    bool no_antialias;
    bool pillow_exact; /* Pillow 12's bytes. Needs VOPS_U8 and an antialiased filter */
    VopsAlpha alpha;   /* the other channels are premultiplied while they are filtered */
    VopsResizeGrid grid_x, grid_y;
    /* If set, one for each channel of dst, which is then VOPS_F32 in either layout. */
    const VopsResizeOutput *outputs;
} VopsResizeParams;

VOPS_API VopsStatus vops_resize_create(VopsResize **plan, VopsContext *context,
                                       const VopsResizeParams *params);
VOPS_API void vops_resize_destroy(VopsResize *plan);
VOPS_API VopsStatus vops_resize_run(VopsResize *plan, const VopsImage *src, const VopsImage *dst);
