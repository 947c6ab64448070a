/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Telling a mask from one that a lossy codec, a blur or a smooth scaler has been through. */
#pragma once

#include <glib.h>
#include <visionops/image.h>

/* What to tell of one, after its name. */
#define VOPS_BLEND_ADVICE                                                                          \
    "looks as if a lossy codec, a blur or smooth scaling has blended its ids: keep masks in PNG "  \
    "or FFV1, do not filter them, and resize with regionresize"

/* For a resolved image in host memory. Reads only some of its rows. Noise is not blending. */
gboolean vops_ids_look_blended(const VopsImage *ids);

/* Whether a stream's frame of this number is worth that look: the first ones, then a few. */
static inline gboolean vops_blend_check_is_due(guint64 frame)
{
    return frame < 8 || frame % 32 == 0;
}
