/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The scalar definition of counting, one pair of labels at a time. */
#include "confmat/tally.h"

void vops_tally_count(VopsTally *tally, const VopsLabelSpan *span)
{
    for (int i = 0; i < span->length; i++)
        vops_tally_add(tally, vops_load_label(span->truth, span->truth_type, i),
                       vops_load_label(span->pred, span->pred_type, i), 1);
}

uint32_t vops_totals_add_cells(uint64_t *row, uint32_t *predicted, const uint16_t *cells, int count,
                               bool undoing)
{
    const uint32_t sum = vops_sum_cells(cells, count);
    for (int i = 0; sum > 0 && i < count; i++) {
        row[i] += undoing ? -(uint64_t)cells[i] : cells[i];
        predicted[i] += cells[i];
    }
    return sum;
}

const VopsConfmatEngine vops_confmat_scalar = {
    .base = {"confmat/scalar", 0},
    .count = vops_tally_count,
    .add_cells = vops_totals_add_cells,
    .takes_spaced_grids = true,
};
