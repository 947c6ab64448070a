/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Copying the pixels that a border repeats, for the byte filters. */
#pragma once

#include <string.h>

#include "core/arith.h"

enum {
    CONV_BORDER_GROUP = 8
};

/* Copies a group of pixels from the given one leftwards. */
VOPS_INLINE void conv_mirror_group(uint8_t *restrict to, const uint8_t *from, size_t size)
{
    if (size == 1) {
        uint64_t bytes;
        memcpy(&bytes, from - (CONV_BORDER_GROUP - 1), sizeof bytes);
        bytes = __builtin_bswap64(bytes);
        memcpy(to, &bytes, sizeof bytes);
        return;
    }
    for (size_t i = 0; i < CONV_BORDER_GROUP; i++)
        memcpy(to + i * size, from - i * size, size);
}

/* Copies these columns of a row of pixels of this size. Unless the border wraps, neighbouring
 * columns differ by at most 1. The two ends of a group then tell whether it is a mirror image. */
VOPS_INLINE void conv_copy_columns(void *restrict border_pixels, const void *row,
                                   const int *columns, int count, VopsBorder border, size_t size)
{
    uint8_t *to = border_pixels;
    const uint8_t *from = row;
    int x = 0;
    for (; border != VOPS_BORDER_WRAP && x + CONV_BORDER_GROUP <= count; x += CONV_BORDER_GROUP) {
        const int first = columns[x], last = columns[x + CONV_BORDER_GROUP - 1];
        if (first - last == CONV_BORDER_GROUP - 1)
            conv_mirror_group(to + x * size, from + first * size, size);
        else if (border == VOPS_BORDER_REPLICATE)
            for (int i = x; i < x + CONV_BORDER_GROUP; i++)
                memcpy(to + i * size, from + first * size, size);
        else
            for (int i = x; i < x + CONV_BORDER_GROUP; i++)
                memcpy(to + i * size, from + columns[i] * size, size);
    }
    for (; x < count; x++)
        memcpy(to + x * size, from + columns[x] * size, size);
}
