/* How a run is done on the CPU: its method, and how it is cut into tasks. */
#pragma once

#include <visionops/roisum.h>

#include "roisum/table.h"

enum {
    VOPS_FEW_BOXES = 32 /* with more, looking for the columns that they leave out does not pay */
};

typedef struct VopsSumRequest {
    VopsRoiSumParams params; /* resolved */
    const VopsBox *boxes;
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

/* The row from the first column that a box covers to the last. x1 is 0 if there is none. */
VopsBox vops_boxes_in_row(const VopsBox *boxes, int count, int y);

/* The narrowest that hold the totals. */
VopsLanes vops_roisum_lanes(const VopsSumRequest *request);

/* The number of threads has a say only where it cannot change a bit of the results. */
VopsSumSchedule vops_roisum_schedule(const VopsSumRequest *request, const VopsContext *context);
