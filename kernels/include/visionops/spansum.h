/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The sum of each channel inside zones of any shape, such as polygons and masks.
 *
 * A zone is a list of spans, so the cost follows its area. Integer sums are exact at any size.
 * A float sum is within 1e-6 of the zone's own sum of magnitudes, and no sample outside the zone
 * touches it. A variance is within 1e-6 of its own value, so a flat zone gives exactly 0. */
#pragma once

#include <visionops/context.h>

/* The pixels of row y from left up to, but not including, right. */
typedef struct VopsSpan {
    int32_t y, left, right;
} VopsSpan;

/* The spans may come in any order, and a pixel that is in two of them counts twice. */
typedef struct VopsSpanList {
    const VopsSpan *spans;
    int count;
} VopsSpanList;

typedef struct VopsSpanSumParams {
    size_t size; /* sizeof(VopsSpanSumParams) */
    /* Every span must lie inside the image. A zone may have up to VOPS_MAX_PIXELS pixels. */
    const VopsSpanList *zones;
    int n_zones;
} VopsSpanSumParams;

/* The results are laid out [item][zone][channel], and are 0 for an empty zone. variances, the
 * population variances, may be NULL. The operation needs no plan, and runs only on the CPU. */
VOPS_API VopsStatus vops_spansum(VopsContext *context, const VopsSpanSumParams *params,
                                 const VopsImage *src, double *sums, double *variances);
