/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Weights for filtering 8-bit samples in 16-bit arithmetic, and the most error that they cause. */
#pragma once

#include "resize/axis.h"

/* Samples that have been filtered down have this many fraction bits, which leaves room for the
 * overshoot of both passes. */
#define VOPS_FIXED_BITS 6

/* No longer window meets the error bound. */
#define VOPS_FIXED_MOST_TAPS 96

/* Adds scale / 2^15 * (a * row + b * the next row), for bytes a and b. The bytes need only give the
 * ratio of two weights, and the best fraction of 7-bit numbers gives it to about 13 bits. */
typedef struct VopsResizeTerm {
    int32_t row;
    uint32_t bytes; /* a, b, a, b */
    uint32_t scale; /* twice over */
} VopsResizeTerm;

/* In levels: on any picture, and on a flat one. */
typedef struct VopsResizeError {
    double any, flat;
} VopsResizeError;

typedef struct VopsResizeTerms {
    VopsResizeTerm *terms;
    int *starts; /* output i has the terms from starts[i] to starts[i + 1] */
    VopsResizeError error;
} VopsResizeTerms;

typedef struct VopsResizeWords {
    uint32_t *words; /* taps for each output, each twice over */
    int bits;        /* of fraction: at most 15, or 14 if a weight is 1 or more */
    double misfit;   /* the error on any picture that comes from rounding the weights */
} VopsResizeWords;

typedef struct VopsResizeFixed {
    VopsResizeTerms down;
    VopsResizeWords down_words; /* for rows that are premultiplied, or filtered across first */
    VopsResizeWords across;
    bool precise;          /* enough to be within 1 level, and to leave a flat picture as it is */
    bool precise_if_exact; /* the same, if the products across are summed before they are rounded */
} VopsResizeFixed;

/* On failure the weights may still be freed. */
VopsStatus vops_resize_fixed_init(VopsResizeFixed *fixed, const VopsResizeAxis *x,
                                  const VopsResizeAxis *y, bool alpha);
/* For a first pass that sums exactly, with words of so many bits, and rounds once. */
VopsStatus vops_resize_fixed_init_across_first(VopsResizeFixed *fixed, const VopsResizeAxis *x,
                                               const VopsResizeAxis *y, int bits);
void vops_resize_fixed_free(VopsResizeFixed *fixed);

static inline uint32_t vops_word_pair(int low, int high)
{
    return (uint16_t)low | (uint32_t)(uint16_t)high << 16;
}
