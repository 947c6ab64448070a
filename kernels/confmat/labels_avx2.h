/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the AVX2 counters share. */
#pragma once

#include "confmat/tally.h"
#include "core/avx2.h"

enum {
    PREFETCH_BYTES = 2048
};

VOPS_INLINE bool has_types(VopsLabelSpan span, VopsSampleType type)
{
    return span.truth_type == type && span.pred_type == type;
}

/* The same span, with types that the compiler knows. */
VOPS_INLINE VopsLabelSpan with_types(VopsLabelSpan span, VopsSampleType type)
{
    span.truth_type = span.pred_type = type;
    return span;
}

/* The two maps are read in turns and in bursts, which the CPU's own prefetching is slow at. */
VOPS_INLINE void prefetch_map(const uint8_t *row, VopsSampleType type, ptrdiff_t start, int count)
{
    for (int at = 0; at < count * vops_type_size(type); at += 64)
        vops_prefetch(row, start * vops_type_size(type) + at + PREFETCH_BYTES);
}

VOPS_INLINE void prefetch_labels(VopsLabelSpan span, ptrdiff_t start, int count)
{
    prefetch_map(span.truth, span.truth_type, start, count);
    prefetch_map(span.pred, span.pred_type, start, count);
}
