/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the LBP kernels take. A thread does one channel of one window; the blocks' x goes along the
 * rows of windows, y down them and z through the planes. */
#pragma once

#include "lbp/window.h"

enum {
    VOPS_LBP_THREADS = 128,
};

typedef struct VopsLbpArgs {
    VopsImage src, dst;
    VopsLbpSpec spec;
    /* The same spec in device memory, for its tables: lanes that read different places among the
     * arguments would take turns. */
    const VopsLbpSpec *tables;
} VopsLbpArgs;

VopsStatus vops_lbp_init_cuda(VopsLbp *plan);
VopsStatus vops_lbp_run_cuda(const VopsLbp *plan, const VopsImage *src, const VopsImage *dst);
