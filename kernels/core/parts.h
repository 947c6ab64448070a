/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Loading and storing the first bytes of a word, and touching no others. Loads fill the rest with
 * zeros. They go through registers, by two accesses that overlap, since reading back a buffer that
 * was written in pieces stalls. */
#pragma once

#include <string.h>

#include "core/arith.h"

/* count is 0 to 8. */
VOPS_INLINE uint64_t vops_load_part64(const void *from, int count)
{
    const uint8_t *bytes = from;
    if (count >= 4) {
        uint32_t first, last;
        memcpy(&first, bytes, 4);
        memcpy(&last, bytes + count - 4, 4);
        return first | (uint64_t)last << 8 * (count - 4);
    }
    if (count <= 0)
        return 0;
    return bytes[0] | bytes[count / 2] << 8 * (count / 2) | bytes[count - 1] << 8 * (count - 1);
}

VOPS_INLINE void vops_store_part64(void *to, uint64_t value, int count)
{
    uint8_t *bytes = to;
    if (count >= 4) {
        const uint32_t first = (uint32_t)value, last = (uint32_t)(value >> 8 * (count - 4));
        memcpy(bytes, &first, 4);
        memcpy(bytes + count - 4, &last, 4);
    } else if (count > 0) {
        bytes[0] = (uint8_t)value;
        bytes[count / 2] = (uint8_t)(value >> 8 * (count / 2));
        bytes[count - 1] = (uint8_t)(value >> 8 * (count - 1));
    }
}
