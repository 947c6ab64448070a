/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A k-d tree of the points of one surface, which finds the nearest of them. */
#pragma once

#include "surface/points.h"

typedef struct VopsSurfaceNode VopsSurfaceNode;

typedef struct VopsSurfaceTree {
    VopsSurfacePoint *points; /* borrowed; no two lie in one place */
    size_t count;
    const double *spacing;

    VopsSurfaceNode *nodes; /* for free() */
    size_t node_count, node_room;
} VopsSurfaceTree;

/* Makes the nodes, and reorders the points. Gives false if there is not enough memory. */
bool vops_surface_tree_build(VopsSurfaceTree *tree);

/* The search may stop at any squared distance up to enough, and looks no further than limit. */
typedef struct VopsSurfaceReach {
    double enough, limit;
} VopsSurfaceReach;

/* Writes, for each point of from, the squared distance to the nearest point of to. */
void vops_surface_tree_measure(const VopsSurfaceTree *from, const VopsSurfaceTree *to,
                               VopsSurfaceReach reach, double *squares);
