/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Counting a span by its runs, whose ends NEON finds. */
#include "confmat/tally.h"
#include "core/neon.h"

enum {
    BLOCK = 16
};

/* A byte for each sample of a block, set where the next sample has the same bits. */
VOPS_INLINE uint8x16_t equals_next(const uint8_t *row, VopsSampleType type, int index)
{
    const int size = vops_type_size(type);
    const uint8_t *at = row + index * size;
    uint8x16_t same[4];
    for (int i = 0; i < size; i++)
        same[i] = vceqq_u8(vld1q_u8(at + 16 * i), vld1q_u8(at + 16 * i + size));
    /* The minimum of each two neighbouring bytes halves the width of a sample. */
    for (int vectors = size / 2; vectors > 0; vectors /= 2)
        for (int i = 0; i < vectors; i++)
            same[i] = vpminq_u8(same[2 * i], same[2 * i + 1]);
    return same[0];
}

VOPS_INLINE uint8x16_t equals_next_by_type(const uint8_t *row, VopsSampleType type, int index)
{
    if (type == VOPS_U8)
        return equals_next(row, VOPS_U8, index);
    return type == VOPS_U16 ? equals_next(row, VOPS_U16, index) : equals_next(row, VOPS_F32, index);
}

/* The run from first to last, both included. Gives the start of the next. */
VOPS_INLINE int count_run(VopsTally *tally, const VopsLabelSpan *span, int first, int last)
{
    vops_tally_add(tally, vops_load_label(span->truth, span->truth_type, last),
                   vops_load_label(span->pred, span->pred_type, last), last - first + 1);
    return last + 1;
}

static void count_span(VopsTally *tally, const VopsLabelSpan *given)
{
    const VopsLabelSpan span = *given;
    int index = 0, first = 0;
    /* A block reads one sample past its end. */
    for (; index + BLOCK < span.length; index += BLOCK) {
        const uint8x16_t same = equals_next_by_type(span.truth, span.truth_type, index) &
                                equals_next_by_type(span.pred, span.pred_type, index);
        for (uint64_t ends = ~vops_nibble_mask(same) & 0x1111111111111111; ends; ends &= ends - 1)
            first = count_run(tally, &span, first, index + __builtin_ctzll(ends) / 4);
    }
    for (; index < span.length; index++)
        first = count_run(tally, &span, first, index);
}

const VopsConfmatEngine vops_confmat_neon = {
    .base = {"confmat/neon", VOPS_CPU_NEON},
    .count = count_span,
    .add_cells = vops_totals_add_cells,
    .takes_spaced_grids = true,
};
