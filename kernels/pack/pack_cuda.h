/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the packing kernels take. A thread writes a run of bytes of one row; the blocks' x goes
 * along the rows, y down them and z through the planes. */
#pragma once

#include "pack/plan.h"

enum {
    VOPS_PACK_THREADS = 256,
    VOPS_PACK_RUN_BYTES = 16,
    VOPS_PACK_FILL_CHANNELS = 512, /* in one launch */
};

typedef struct VopsPackArgs {
    VopsImage src, dst, chroma;
    int row_bytes; /* of the luma, to split or merge */
    int bits;
    int luma_at; /* the first luma byte of a packed row */
} VopsPackArgs;

typedef struct VopsPackFillArgs {
    VopsImage dst;
    int first, count; /* the channels to fill */
    uint32_t samples[VOPS_PACK_FILL_CHANNELS];
} VopsPackFillArgs;

VopsStatus vops_pack_run_cuda(VopsContext *context, const VopsPackTask *task);
