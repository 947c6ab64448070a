/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Premultiplying by alpha and undoing it, for one sample. */
#pragma once

#include "core/arith.h"

VOPS_INLINE int vops_pillow_premultiply(int value, int alpha)
{
    const int product = value * alpha + 128;
    return (product + (product >> 8)) >> 8;
}

/* Pillow truncates here, and leaves the colour of a clear pixel as it is. */
VOPS_INLINE int vops_pillow_unpremultiply(int value, int alpha)
{
    return alpha == 0 ? value : vops_min(255 * value / alpha, 255);
}
