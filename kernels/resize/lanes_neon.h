/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Rows with a 32-bit lane for each sample: a float or, with pillow_exact, an integer's bits. */
#pragma once

#include "core/neon.h"
#include "resize/plan.h"

/* Leaves room for a vector that starts at the last sample. */
VOPS_INLINE ptrdiff_t lanes_with_slack(ptrdiff_t samples)
{
    return (ptrdiff_t)vops_round_up(samples + 3, 4);
}

/* From a row of the source, premultiplied. */
void vops_resize_load_neon(const VopsResize *plan, const void *samples, float *lanes);

/* To row y of the output. The lanes are spoilt. */
void vops_resize_store_neon(const VopsResize *plan, const VopsResizePlane *plane, int y,
                            float *lanes);
