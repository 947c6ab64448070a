/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Filtering across with permutes, for vectors of 16 places of 32 bits: the tables.
 *
 * Two vectors of a row are loaded as a window, and a permute picks from it one float, or two words,
 * for each place. A step multiplies what was picked by its weights, and the next step picks the
 * taps that follow. Where 16 outputs lie too far apart for one window, a group has only 8 or 4 of
 * them, each spread over neighbouring places that are added up in the end. Where even two pixels
 * of three floats lie too far apart, each is padded to a group of its own. */
#pragma once

#include "resize/plan.h"

enum {
    VOPS_PERMUTE_PLACES = 16,
    VOPS_PERMUTE_WINDOW_BYTES = 128,
};

/* The weight of a float that lies outside its output's window, and so may be anything: -0. */
#define VOPS_PERMUTE_UNUSED 0x80000000U

typedef struct VopsResizePermutes {
    int outputs; /* of a vector: 16, or 12 where a group is one pixel of three channels */
    int spread;  /* the places of an output: 1, 2 or 4; 0 if none fits */
    int steps;   /* of a group */
    int reach;   /* the steps that one window serves */
    int advance; /* from one step's taps to the next's, in samples */
    int *starts; /* for each group, the sample at which its first window starts */
    /* For each group, a vector of the first step's picks and then one of weights for each step.
     * Groups are padded to a whole vector of outputs. */
    uint32_t *vectors;
} VopsResizePermutes;

/* words are the weights of a VopsResizeWords, or NULL for floats. On failure the permutes may still
 * be freed. */
VopsStatus vops_resize_permutes_init(VopsResizePermutes *permutes, const VopsResizeAxis *axis,
                                     int channels, const uint32_t *words);
void vops_resize_permutes_free(VopsResizePermutes *permutes);
