/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The definition of the sums over spans. */
#include "roisum/spans.h"

VOPS_INLINE void add_span(const VopsSpanTask *task, VopsSpan span, VopsSampleType type)
{
    const void *row = vops_plane_row(&task->plane, span.y);
    const int channels = task->plane.channels;
    for (ptrdiff_t x = span.left; x < span.right; x++) {
        for (int c = 0; c < channels; c++) {
            const double value = vops_load_sample(row, type, x * channels + c);
            if (type != VOPS_F32)
                task->totals[c].whole += (uint32_t)value * (task->squares ? (uint32_t)value : 1);
            else if (task->squares)
                task->totals[c].real += (value - task->centres[c]) * (value - task->centres[c]);
            else
                task->totals[c].real += value;
        }
    }
}

static void add(const VopsSpanTask *task)
{
    for (int i = 0; i < task->list.count; i++) {
        if (task->type == VOPS_U8)
            add_span(task, task->list.spans[i], VOPS_U8);
        else if (task->type == VOPS_U16)
            add_span(task, task->list.spans[i], VOPS_U16);
        else
            add_span(task, task->list.spans[i], VOPS_F32);
    }
}

const VopsSpanEngine vops_spansum_scalar = {{.name = "spansum/scalar"}, add};
