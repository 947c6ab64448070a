/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Counts the pixels near the outline of each class in two images of ids, which is what boundary IoU
 * compares. */
#pragma once

#include <stdbool.h>
#include <visionops/context.h>

typedef struct VopsBandParams {
    size_t size; /* sizeof(VopsBandParams) */
    /* A pixel is in a band if another id, or the outside, is within this many pixels both across
     * and down. It must be at least 1. */
    int reach;
    int classes;
    /* A pixel whose truth is this id is not counted. Predicting it counts for no class. */
    bool has_ignore_index;
    int ignore_index;
} VopsBandParams;

/* The pixels of one class that are in both bands, in the truth's, and in the prediction's. */
typedef struct VopsBandCounts {
    uint64_t hits, truth, pred;
} VopsBandCounts;

/* Counts the pixels in the bands of each class. counts needs an entry for each class. The two
 * images must have the same size and one channel of VOPS_U8 or VOPS_U16, and cannot be batches. If
 * a counted id is not a class, the result is VOPS_ERROR_LABEL.
 *
 * The operation needs no plan, and runs only on the CPU, on one thread. */
VOPS_API VopsStatus vops_bands_count(VopsContext *context, const VopsBandParams *params,
                                     const VopsImage *truth, const VopsImage *pred,
                                     VopsBandCounts *counts);
