/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the label kernels take. */
#pragma once

#include "labels/argmax.h"

enum {
    VOPS_LABELS_THREADS = 256,
    VOPS_LABELS_TILE_WIDTH = 64, /* of the ids that a block makes from scaled logits */
    VOPS_LABELS_TILE_HEIGHT = 16,
};

/* How the output's pixels lie on the logits. */
typedef enum VopsArgmaxGrid {
    VOPS_ARGMAX_SAME,
    VOPS_ARGMAX_SCALED, /* only scaled, mirrored and shifted, and the matrix ends in a 1 */
    VOPS_ARGMAX_WARPED,
} VopsArgmaxGrid;

typedef struct VopsArgmaxArgs {
    VopsLogitRow logits; /* the first row */
    ptrdiff_t row_stride;
    int height;
    VopsArgmaxSpec spec;
    const int32_t *substitutes;
    VopsPlane ids;
    VopsSampleType id_type;
    VopsMatrix to_logits;
} VopsArgmaxArgs;

typedef struct VopsLabelsMapArgs {
    VopsPlane src, dst;
    VopsSampleType dst_type;
    const uint16_t *wide_table; /* for a source of 16 bits; otherwise NULL */
    uint16_t table[256];
} VopsLabelsMapArgs;

typedef struct VopsArgmaxJob {
    VopsArgmaxGrid grid;
    VopsArgmaxSpec spec;
    VopsMatrix to_logits;
    const int32_t *substitutes; /* in host memory, or NULL */
} VopsArgmaxJob;

/* The images have been accepted. */
VopsStatus vops_argmax_run_cuda(VopsContext *context, const VopsArgmaxJob *job,
                                const VopsImage *src, const VopsImage *dst);
VopsStatus vops_labels_map_cuda(VopsContext *context, const uint16_t *table, const VopsImage *src,
                                const VopsImage *dst);
