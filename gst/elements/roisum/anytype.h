/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sums of the tensors whose sample types the library's kernels do not have. */
#pragma once

#include "frame/tensorcaps.h"
#include "model/zones.h"

/* Fills tables of [item][zone][channel]; variances may be NULL.
 * Gives FALSE if a sum of integers is too large to be sure that it is exact. */
gboolean gst_vops_sum_any_type(const GstVopsTensor *tensor, const void *samples,
                               const VopsZones *zones, double *sums, double *variances);
