/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sums each channel inside zones of any shape, such as polygons and masks. A zone is a list of
 * horizontal spans, so the time grows with its area.
 *
 * Integer sums are exact at any size. The error of a float sum is at most 1e-6 of the sum of the
 * absolute values in the zone, and no sample outside the zone affects it. A variance has a relative
 * error of at most 1e-6, so a flat zone gives exactly 0. */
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

/* Sums each channel of src inside each zone. The results are laid out as [item][zone][channel], and
 * are 0 for an empty zone. variances receives the population variances, and may be NULL. The
 * operation needs no plan, and runs only on the CPU. */
VOPS_API VopsStatus vops_spansum(VopsContext *context, const VopsSpanSumParams *params,
                                 const VopsImage *src, double *sums, double *variances);
