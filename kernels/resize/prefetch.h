/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Prefetching the source rows that come next. Only one step of the work reads the source, and
 * would wait for memory, so all the steps ask for a few lines as they go. */
#pragma once

#include "resize/plan.h"

/* More would push the rows in hand out of the second-level cache. */
#define VOPS_LOOKAHEAD_BYTES (768 << 10)

typedef struct VopsLookahead {
    uintptr_t next, step;
} VopsLookahead;

/* For so many rows from y on, in about so many looks. It stands still if they are too many, or
 * if most of those bytes are not the plane's. */
VOPS_INLINE VopsLookahead vops_lookahead(const VopsPlane *src, int row_bytes, int y, int rows,
                                         int looks)
{
    const uintptr_t next = (uintptr_t)src->data + (uintptr_t)y * src->stride;
    if (y >= src->height || rows * src->stride > VOPS_LOOKAHEAD_BYTES ||
        src->stride > 2 * (ptrdiff_t)row_bytes)
        return (VopsLookahead){(uintptr_t)src->data, 0};
    const uintptr_t step = (uintptr_t)rows * src->stride / looks;
    return (VopsLookahead){next, step < 64 ? step : 64};
}

VOPS_INLINE void vops_look_ahead(VopsLookahead *ahead, int looks)
{
    for (int i = 0; i < looks; i++, ahead->next += ahead->step)
        __builtin_prefetch((const void *)ahead->next, 0, 2);
}

/* The place may be past the image, which a prefetch does not mind. */
VOPS_INLINE void vops_prefetch_to_write(const uint8_t *dst, ptrdiff_t offset)
{
    __builtin_prefetch((const void *)((uintptr_t)dst + offset), 1);
}

/* For rows that are written side by side, which the CPU does not foresee. */
VOPS_INLINE void vops_prefetch_rows(const uint8_t *dst, ptrdiff_t stride, int rows)
{
    for (int i = 0; i < rows; i++)
        vops_prefetch_to_write(dst, 128 + i * stride);
}
