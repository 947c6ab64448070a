/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The definition of the tint operation. */
#include "tint/plan.h"

static int id_at(const VopsTintTask *task, int x, int y)
{
    return vops_tint_id(vops_tint_id_row(task, y), task->id_type,
                        vops_clamp(x, 0, task->ids.width - 1));
}

static const VopsTintInk *ink_at(const VopsTintTask *task, int x, int y)
{
    const int id = id_at(task, x, y), reach = task->params.outline_width;
    bool is_outline = id_at(task, x, y - reach) != id || id_at(task, x, y + reach) != id;
    for (int step = 1; step <= reach; step++)
        is_outline |= id_at(task, x - step, y) != id || id_at(task, x + step, y) != id;
    return &task->inks[2 * vops_min(id, task->params.count) + is_outline];
}

static void tint_pixel(const VopsTintTask *task, const VopsTintInk *ink, uint8_t *row, int x)
{
    uint16_t *words = (void *)row;
    for (int c = 0, i = x * task->plane.channels; c < task->plane.channels; c++, i++)
        if (task->type == VOPS_U8)
            row[i] = (uint8_t)vops_tint_mix(row[i], ink->keep.bytes[c], ink->color.bytes[c]);
        else
            words[i] = vops_tint_word(words[i], ink->keep.words[c], ink->color.words[c],
                                      task->params.unused_bits);
}

static void tint_rows(const VopsTintTask *task, int top, int bottom, void *scratch)
{
    (void)scratch;
    const int across = task->params.subsampling_x, down = task->params.subsampling_y;
    for (int y = top; y < bottom; y++)
        for (int x = 0; x < task->plane.width; x++)
            tint_pixel(task, ink_at(task, x * across, y * down), vops_plane_row(&task->plane, y),
                       x);
}

const VopsTintEngine vops_tint_scalar = {{"tint/scalar", 0, NULL}, tint_rows};
