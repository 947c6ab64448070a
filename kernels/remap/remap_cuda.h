/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the remap kernels take. A thread does one pixel of one plane. */
#pragma once

#include "remap/position.h"

enum {
    VOPS_REMAP_THREADS = 128,
};

typedef struct VopsRemapArgs {
    VopsImage map, src, dst;
    VopsBorder border;
    const uint8_t *fill; /* a sample for each channel */
} VopsRemapArgs;
