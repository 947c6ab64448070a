/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the engines of vops_spansum are given. */
#pragma once

#include <visionops/spansum.h>

#include "core/engine.h"
#include "core/image.h"

/* whole for integer samples, and real for floats. All bits zero is 0 in both. */
typedef union VopsSpanTotal {
    uint64_t whole;
    double real;
} VopsSpanTotal;

/* Some spans of one zone on one plane. The arrays have an entry for each of the plane's channels.
 */
typedef struct VopsSpanTask {
    VopsPlane plane;
    VopsSampleType type;
    VopsSpanList list;
    bool squares;          /* the samples are squared before they are added */
    const float *centres;  /* subtracted from floats before they are squared */
    VopsSpanTotal *totals; /* added to */
} VopsSpanTask;

/* The job that suits() is given is the image's resolved VopsShape. */
typedef struct VopsSpanEngine {
    VopsEngine base;
    void (*add)(const VopsSpanTask *task);
} VopsSpanEngine;

extern const VopsSpanEngine vops_spansum_scalar, vops_spansum_avx2, vops_spansum_neon;
extern const VopsEngine *const vops_spansum_engines[];
