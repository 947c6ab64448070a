/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the engines of the tint operation are given. */
#pragma once

#include <visionops/tint.h>

#include "core/engine.h"
#include "core/image.h"

enum {
    VOPS_TINT_WHOLE = 255,        /* the weight that stands for 1 */
    VOPS_TINT_WIDEST_VECTOR = 64, /* in bytes */
    VOPS_TINT_NARROWEST_VECTOR = 16,
};

/* One pixel's samples, in the plane's type. */
typedef union VopsTintPixel {
    uint8_t bytes[4];
    uint16_t words[4];
} VopsTintPixel;

/* A sample becomes a mix of itself, with the weight keep, and of the colour. */
typedef struct VopsTintInk {
    VopsTintPixel keep, color;
} VopsTintInk;

typedef struct VopsTintTask {
    VopsTintParams params; /* with every default written out */
    VopsPlane ids, plane;
    VopsSampleType id_type, type;
    /* For each id, the ink of its inside and then that of its outline. A last pair, which changes
     * nothing, serves all higher ids. */
    const VopsTintInk *inks;
} VopsTintTask;

typedef struct VopsTintEngine {
    VopsEngine base;
    /* Tints the plane's rows [top, bottom). The scratch has vops_tint_scratch_bytes. */
    void (*rows)(const VopsTintTask *task, int top, int bottom, void *scratch);
} VopsTintEngine;

extern const VopsTintEngine vops_tint_scalar, vops_tint_avx2, vops_tint_avx512, vops_tint_neon;
extern const VopsEngine *const vops_tint_engines[];

/* Enough bytes for a row of the plane, or for a row of ids with a margin at both ends. */
VOPS_INLINE size_t vops_tint_row_room(const VopsTintTask *task)
{
    const int ids =
        (task->ids.width + 2 * task->params.outline_width) * vops_type_size(task->id_type);
    const int samples = task->plane.width * task->plane.channels * vops_type_size(task->type);
    return vops_round_up(vops_max(ids, samples), VOPS_TINT_WIDEST_VECTOR);
}

/* Enough words for one bit for each vector in a row of ids, however narrow the vectors are. */
VOPS_INLINE size_t vops_tint_mark_words(const VopsTintTask *task)
{
    const int bytes = task->ids.width * vops_type_size(task->id_type);
    return vops_div_up(bytes, 64 * VOPS_TINT_NARROWEST_VECTOR);
}

/* Four rows, and the marks of all the mask's rows that an outline reaches. */
VOPS_INLINE size_t vops_tint_scratch_bytes(const VopsTintTask *task)
{
    const size_t marks = (2 * task->params.outline_width + 1) * vops_tint_mark_words(task);
    return 4 * vops_tint_row_room(task) + marks * sizeof(uint64_t);
}

VOPS_INLINE const uint8_t *vops_tint_id_row(const VopsTintTask *task, int y)
{
    return vops_plane_row(&task->ids, vops_clamp(y, 0, task->ids.height - 1));
}

VOPS_INLINE int vops_tint_id(const uint8_t *row, VopsSampleType type, int x)
{
    return type == VOPS_U8 ? row[x] : ((const uint16_t *)row)[x];
}

VOPS_INLINE unsigned vops_tint_mix(unsigned old, unsigned keep, unsigned color)
{
    return (old * keep + color * (VOPS_TINT_WHOLE - keep) + VOPS_TINT_WHOLE / 2) / VOPS_TINT_WHOLE;
}

VOPS_INLINE uint16_t vops_tint_word(uint16_t old, unsigned keep, unsigned color, int unused_bits)
{
    const unsigned tinted = vops_tint_mix(old >> unused_bits, keep, color) << unused_bits;
    return keep == VOPS_TINT_WHOLE ? old : (uint16_t)tinted;
}
