/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sets of pixels of any shape, as arrays of VopsSpan.
 *
 * Spans are tidy when they are sorted by row and column, and none is empty or touches another.
 * The vops_spans_add functions may leave them untidy. The other functions take tidy spans, and give
 * tidy spans. */
#pragma once

#include <visionops/matrix.h>
#include <visionops/spansum.h>

#include "model/idimage.h"

GArray *vops_spans_new(void);
void vops_spans_tidy(GArray *spans);

void vops_spans_add_rect(GArray *spans, VopsRect rect);

/* Adds the pixels of the frame whose centres lie in the polygon, by the even-odd rule. A centre on
 * a left or top edge is inside, as it is for a box. Polygons that share an edge therefore share no
 * pixel, and leave none out. */
void vops_spans_add_polygon(GArray *spans, const VopsPoint *points, guint count, VopsRect frame);

/* The samples of a subsampled plane that the pixels touch. */
GArray *vops_spans_subsample(const GArray *spans, int subsampling_x, int subsampling_y);

/* The other pixels of a frame. */
GArray *vops_spans_invert(const GArray *spans, int width, int height);

/* The same pixels as an array of VopsRect, from the top down. A box becomes one rectangle. */
GArray *vops_spans_to_rects(const GArray *spans);

/* All zeros if there is no span. */
VopsRect vops_spans_bounds(const GArray *spans);
int vops_spans_area(const GArray *spans);
gboolean vops_spans_contain(const GArray *spans, int x, int y);

/* Steps through the runs of equal ids under one span of a frame:
 *
 *     for (VopsIdRuns runs = vops_id_runs(ids, area, span); vops_id_runs_next(&runs);)
 *         use(runs.id, runs.span);
 *
 * The ids are stretched over the area, and a pixel has the id at its centre. The part of the span
 * that lies outside the area has no runs. */
typedef struct VopsIdRuns {
    guint id;
    VopsSpan span;
    /* The rest is private. */
    const VopsImage *ids;
    const void *row;
    VopsRect area;
    int right;
} VopsIdRuns;

VopsIdRuns vops_id_runs(const VopsImage *ids, VopsRect area, VopsSpan span);
gboolean vops_id_runs_next(VopsIdRuns *runs);
