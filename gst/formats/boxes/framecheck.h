/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Warnings about boxes that were given once, in pixels, and that do not suit the frames. */
#pragma once

#include "model/box.h"

/* What one element remembers of a stream. Zero is its start. */
typedef struct VopsFrameCheck {
    int width, height; /* of the last frame that was checked */
    gboolean has_warned_of_shares, has_warned_of_edges;
} VopsFrameCheck;

/* Call it when the boxes or the frame's size have changed. The boxes are multiplied by scale first.
 * Gives a warning, or NULL. Each kind of warning comes only once. */
GError *vops_frame_check_boxes(VopsFrameCheck *check, const VopsBox *boxes, guint count,
                               double scale, int width, int height);
