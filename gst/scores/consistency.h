/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Video consistency (mVC): where the truth stays the same for some frames, does the prediction? */
#pragma once

#include <glib.h>
#include <visionops/image.h>

#define VOPS_MOST_CONSISTENCY_FRAMES 255

/* Zero is one that has seen no frame. */
typedef struct VopsConsistency {
    int width, height;
    char *video;
    struct VopsPixelHistory *pixels;
} VopsConsistency;

/* The score of the window of so many frames that ends with this one; NaN if there is none. Another
 * size, or another text for video, begins a new video. */
double vops_consistency_add(VopsConsistency *state, int frames, const char *video,
                            const VopsImage *truth, const VopsImage *pred);
void vops_consistency_clear(VopsConsistency *state);
