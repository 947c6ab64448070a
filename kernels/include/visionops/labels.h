/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Makes class ids from logits, from other ids, or from colours.
 *
 * An image of ids has one channel of VOPS_U8 or VOPS_U16. These functions take no batches. Every
 * back end gives the same ids. Tables, substitutes and palettes are always in host memory. */
#pragma once

#include <stdbool.h>
#include <visionops/context.h>
#include <visionops/matrix.h>

typedef struct VopsArgmax VopsArgmax;

typedef struct VopsArgmaxParams {
    VopsShape src; /* VOPS_F32, or VOPS_U16 that holds the bits of float16 */
    /* If the size differs, the logits are first resized as torch's bilinear interpolate does it
     * (align_corners=False, no antialiasing), a few rows at a time. */
    VopsShape dst;
    float threshold; /* With one channel, the id is 1 above this value, and 0 elsewhere. */
} VopsArgmaxParams;

/* Creates a plan that turns logits into ids. A pixel's id is the first channel that has the largest
 * value. NaN counts as larger than any number, as in NumPy. */
VOPS_API VopsStatus vops_argmax_create(VopsArgmax **plan, VopsContext *context,
                                       const VopsArgmaxParams *params);

/* Frees the plan. */
VOPS_API void vops_argmax_destroy(VopsArgmax *plan);

/* Turns the logits in src into the ids in dst. */
VOPS_API VopsStatus vops_argmax_run(VopsArgmax *plan, const VopsImage *src, const VopsImage *dst);

typedef struct VopsArgmaxWarpParams {
    size_t size;       /* sizeof(VopsArgmaxWarpParams) */
    VopsMatrix matrix; /* from the logits' cells to the output's pixels */
    /* NULL, or for each cell, row by row, the index of the cell whose logits are used in its place.
     * This keeps cells such as padding out of the result. */
    const int32_t *substitutes;
    float threshold; /* With one channel, the id is 1 above this value, and 0 elsewhere. */
} VopsArgmaxWarpParams;

/* Warps logits by a matrix and takes their argmax, without storing the warped logits. They are
 * sampled bilinearly at the centre of each output pixel, and their edges are repeated. A matrix
 * that only scales, mirrors and shifts is the fastest. The images are as in VopsArgmaxParams. */
VOPS_API VopsStatus vops_argmax_warp(VopsContext *context, const VopsArgmaxWarpParams *params,
                                     const VopsImage *src, const VopsImage *dst);

/* Replaces each id by table[id]. The table must have an entry for every value of src's type, and
 * the entries must fit dst's type. src and dst may be the same image. */
VOPS_API VopsStatus vops_labels_map(VopsContext *context, const uint16_t *table,
                                    const VopsImage *src, const VopsImage *dst);

typedef struct VopsPalette VopsPalette;

typedef struct VopsLabelColor {
    uint32_t rgb; /* 0xRRGGBB */
    uint16_t id;
} VopsLabelColor;

/* Creates a table from colours to ids. If two entries have the same colour, the first is used. */
VOPS_API VopsStatus vops_palette_create(VopsPalette **palette, const VopsLabelColor *colors,
                                        int count);

/* Frees the palette. */
VOPS_API void vops_palette_destroy(VopsPalette *palette);

/* Turns the colours in src into the ids in dst. src has up to four interleaved channels of VOPS_U8,
 * and places says which of them are red, green and blue. The ids must fit dst's type. A colour that
 * the palette lacks gives VOPS_ERROR_LABEL, and the message names the first such pixel. It runs
 * only on the CPU. */
VOPS_API VopsStatus vops_palette_run(VopsContext *context, const VopsPalette *palette,
                                     const int places[3], const VopsImage *src,
                                     const VopsImage *dst);
