/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* One call of a packing function, checked and resolved: what every back end is given. */
#pragma once

#include <visionops/pack.h>

#include "core/image.h"

typedef enum VopsPackKind {
    VOPS_PACK_COPY,
    VOPS_PACK_FILL,
    VOPS_PACK_SHIFT,
    VOPS_PACK_SWAP_BYTES,
    VOPS_PACK_SPLIT_422,
    VOPS_PACK_MERGE_422,
} VopsPackKind;

/* The images that a kind uses have the same height and number of planes. */
typedef struct VopsPackTask {
    VopsPackKind kind;
    VopsImage src;    /* packed to split, luma to merge; none to fill */
    VopsImage dst;    /* luma to split, packed to merge */
    VopsImage chroma; /* to split or merge */
    VopsPacked422 order;
    int bits;
    const double *values;
} VopsPackTask;
