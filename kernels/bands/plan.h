/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the engines that count bands are given. */
#pragma once

#include <visionops/bands.h>

#include "core/engine.h"
#include "core/image.h"

typedef struct VopsIdPlane {
    VopsPlane plane;
    VopsSampleType type;
} VopsIdPlane;

typedef struct VopsBandTask {
    VopsIdPlane truth, pred;
    int reach;        /* at most one more than half of the shorter side */
    int ignore_index; /* -1 if there is none */
    int classes;
    VopsBandCounts *counts;
    int stray_id; /* the last counted id that is no class, or -1 */
} VopsBandTask;

typedef struct VopsBandEngine {
    VopsEngine base;
    size_t (*scratch_bytes)(const VopsBandTask *task);
    void (*count)(VopsBandTask *task, void *scratch);
} VopsBandEngine;

extern const VopsBandEngine vops_bands_scalar, vops_bands_avx2, vops_bands_neon;
extern const VopsEngine *const vops_bands_engines[];

VOPS_INLINE int vops_band_id(VopsIdPlane ids, int x, int y)
{
    const uint8_t *row = vops_plane_row(&ids.plane, y);
    return ids.type == VOPS_U8 ? row[x] : ((const uint16_t *)row)[x];
}

/* Counts some pixels that have one pair of ids. The hits are those that are in both bands. */
VOPS_INLINE void vops_bands_add(VopsBandTask *task, int truth, int pred, VopsBandCounts pixels)
{
    if (truth == task->ignore_index)
        return;
    const bool is_missed = pred == task->ignore_index;
    if (truth >= task->classes || (pred >= task->classes && !is_missed)) {
        task->stray_id = truth >= task->classes ? truth : pred;
        return;
    }
    task->counts[truth].truth += pixels.truth;
    task->counts[truth].hits += truth == pred ? pixels.hits : 0;
    if (!is_missed)
        task->counts[pred].pred += pixels.pred;
}
