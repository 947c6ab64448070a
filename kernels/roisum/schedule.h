/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a run is done on the CPU: its method, and how it is cut into tasks. */
#pragma once

#include <visionops/roisum.h>

#include "roisum/table.h"

typedef struct VopsSumRequest {
    VopsRoiSumParams params; /* resolved */
    const VopsSumBounds *boxes;
    int n_boxes;
    VopsBoxSurvey survey;
    bool variances;
    bool has_quads; /* the code for them */
} VopsSumRequest;

typedef struct VopsSumSchedule {
    bool sweeps; /* the integral method */
    VopsLanes lanes;
    VopsTableForm form;
    int group;  /* planes in a task */
    int groups; /* in an item */
    int bands;  /* of rows; each gives partial results, which are then merged */
    int chunk;  /* boxes in a task */
    double nanos;
} VopsSumSchedule;

/* Whether a sweep leaves out the columns beside the boxes, which are in no total. The search pays
 * only for few boxes in long rows, and the bits of floats must not depend on the boxes that share a
 * task. */
VOPS_INLINE bool vops_sweep_trims(VopsSampleType type, int n_boxes, VopsSumBounds band)
{
    return type != VOPS_F32 && n_boxes <= vops_min((band.x1 - band.x0) / 48, 32);
}

/* Of the rows between two edges: from the first column that a box covers to the last. */
VopsSumBounds vops_covered_part(const VopsSumBounds *boxes, int count, int y0, int y1);

/* The narrowest that hold the totals. */
VopsLanes vops_roisum_lanes(const VopsSumRequest *request);

/* The number of threads has a say only where it cannot change a bit of the results. */
VopsSumSchedule vops_roisum_schedule(const VopsSumRequest *request, const VopsContext *context);
