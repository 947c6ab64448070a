/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Making class ids: from logits, from other ids, and from colours.
 *
 * Ids are one channel of VOPS_U8 or VOPS_U16, and no image here is a batch. Every back end gives
 * the same ids. Tables, substitutes and palettes are always in host memory. */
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
    float threshold; /* for one channel: the id is 1 above it, else 0 */
} VopsArgmaxParams;

/* The id is the first channel with the largest value. NaN is larger than any, as in NumPy. */
VOPS_API VopsStatus vops_argmax_create(VopsArgmax **plan, VopsContext *context,
                                       const VopsArgmaxParams *params);
VOPS_API void vops_argmax_destroy(VopsArgmax *plan);
VOPS_API VopsStatus vops_argmax_run(VopsArgmax *plan, const VopsImage *src, const VopsImage *dst);

typedef struct VopsArgmaxWarpParams {
    size_t size;       /* sizeof(VopsArgmaxWarpParams) */
    VopsMatrix matrix; /* from the logits' cells to the output's pixels */
    /* NULL, or for each cell, row by row, the index of the cell whose logits are used in its place.
     * This keeps cells such as padding out of the result. */
    const int32_t *substitutes;
    float threshold; /* for one channel: the id is 1 above it, else 0 */
} VopsArgmaxWarpParams;

/* The argmax of logits that are sampled bilinearly at the centre of each output pixel. Past the
 * logits' edges, the edge is repeated. The sampled logits are never stored. A matrix that only
 * scales, mirrors and shifts is the fastest. The images are those of VopsArgmaxParams. */
VOPS_API VopsStatus vops_argmax_warp(VopsContext *context, const VopsArgmaxWarpParams *params,
                                     const VopsImage *src, const VopsImage *dst);

/* dst = table[src]. The table has an entry for every value of src's type, and the entries fit dst's
 * type. The two may be the same image. */
VOPS_API VopsStatus vops_labels_map(VopsContext *context, const uint16_t *table,
                                    const VopsImage *src, const VopsImage *dst);

typedef struct VopsPalette VopsPalette;

typedef struct VopsLabelColor {
    uint32_t rgb; /* 0xRRGGBB */
    uint16_t id;
} VopsLabelColor;

/* Of two entries with one colour, the first holds. */
VOPS_API VopsStatus vops_palette_create(VopsPalette **palette, const VopsLabelColor *colors,
                                        int count);
VOPS_API void vops_palette_destroy(VopsPalette *palette);

/* src is interleaved VOPS_U8 of up to four channels, and places says which are red, green and blue.
 * The ids must fit dst's type. A colour that the palette lacks gives VOPS_ERROR_LABEL, which names
 * the first such pixel. It runs only on the CPU. */
VOPS_API VopsStatus vops_palette_run(VopsContext *context, const VopsPalette *palette,
                                     const int places[3], const VopsImage *src,
                                     const VopsImage *dst);
