/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Resizes images. The reference is torch.nn.functional.interpolate with align_corners=False,
 * computed in float64.
 *
 * 8-bit results are within 1 level of the rounded reference, and 16-bit results within 2. The error
 * of float32 results is at most 1e-4 of the largest sample. The nearest methods and pillow_exact
 * give the same bits on every back end.
 *
 * With alpha, the bounds hold for the premultiplied values, and a fully transparent output pixel is
 * black. An axis that keeps its size and its grid is not filtered. */
#pragma once

#include <stdbool.h>
#include <visionops/context.h>

typedef struct VopsResize VopsResize;

typedef enum VopsResizeMethod {
    VOPS_RESIZE_BILINEAR,
    VOPS_RESIZE_BICUBIC,       /* It has a = -0.5, or a = -0.75 with no_antialias. */
    VOPS_RESIZE_LANCZOS,       /* This is Pillow's filter, which is always antialiased. */
    VOPS_RESIZE_AREA,          /* Averages the samples that an output touches, as torch does. */
    VOPS_RESIZE_NEAREST_EXACT, /* Output i is sample ((2i + 1) * in) div (2 * out). */
    VOPS_RESIZE_NEAREST,       /* Output i is sample (i * in) div out. */
} VopsResizeMethod;

/* Where the outputs lie along one axis. Output i covers the source from origin + i * step to
 * origin + (i + 1) * step. A grid of zeros covers the whole source. Subsampled chroma needs another
 * grid, because its samples are shifted against the picture's.
 *
 * Filters are cut off at the source's ends. VOPS_RESIZE_NEAREST_EXACT takes the sample at an
 * output's centre, and VOPS_RESIZE_NEAREST takes the one at its start. */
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
    VopsShape src, dst; /* They may differ only in width and height, unless outputs is set. */
    VopsResizeMethod method;
    bool no_antialias;
    /* Gives exactly the bytes of Pillow 12. It needs VOPS_U8 and an antialiased filter. */
    bool pillow_exact;
    VopsAlpha alpha; /* The other channels are premultiplied by alpha while they are filtered. */
    VopsResizeGrid grid_x, grid_y;
    /* If this is set, it has an entry for each channel of dst, which is then VOPS_F32 in either
     * layout. */
    const VopsResizeOutput *outputs;
} VopsResizeParams;

/* Creates a plan that resizes images of one shape to another. */
VOPS_API VopsStatus vops_resize_create(VopsResize **plan, VopsContext *context,
                                       const VopsResizeParams *params);

/* Frees the plan. */
VOPS_API void vops_resize_destroy(VopsResize *plan);

/* Resizes src into dst. The images must have the shapes that the plan was made for. */
VOPS_API VopsStatus vops_resize_run(VopsResize *plan, const VopsImage *src, const VopsImage *dst);
