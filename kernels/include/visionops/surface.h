/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The distances between the surfaces of the objects in two images or volumes of ids. The Hausdorff
 * distance, the surface Dice and the boundary measure of DAVIS all follow from them. */
#pragma once

#include <stdbool.h>
#include <visionops/context.h>

typedef enum VopsSurfaceKind {
    /* The voxels of an object that share a face with another id or with the outside, as in MONAI.
     * An image of one slice has nothing in front of it or behind it. */
    VOPS_SURFACE_VOXELS,
    /* The squares of 2x2 pixels that an object fills only in part, as in DAVIS. Each lies at its
     * top left pixel. The image's edges are repeated, so they are no boundary. */
    VOPS_SURFACE_SQUARES,
} VopsSurfaceKind;

typedef struct VopsSurfaceParams {
    size_t size; /* sizeof(VopsSurfaceParams) */
    VopsSurfaceKind kind;
    double spacing[3]; /* The distances between columns, rows and slices. 0 means 1. */
    /* A point is matched if the other surface is no further away. The two distances are compared
     * as floats, because a spacing that was stored as a float is no more precise. */
    double tolerance;
    double percentile; /* It may be up to 100. 0 means 95. */
    bool only_matches; /* If true, the run is faster, and every distance stays 0. */
} VopsSurfaceParams;

/* How far the points of one surface are from the nearest point of the other. The distances are 0
 * if this surface has no points, and infinite if only the other has none. */
typedef struct VopsSurfaceSide {
    uint64_t points, matched;
    double sum, most;
    double percentile; /* interpolated between two distances, as by torch.quantile */
} VopsSurfaceSide;

typedef struct VopsSurfacePair {
    int id;
    VopsSurfaceSide truth, pred;
} VopsSurfacePair;

/* Measures the distances between each object's true surface and its predicted one. The images must
 * have the same size, and one channel of VOPS_U8 or VOPS_U16. The items of a batch are the slices
 * of a volume. Id 0 is the background, and has no surface.
 *
 * It gives a pair for each id that has a surface in either image, in ascending order. Release the
 * array with free(). The distances are exact, and the time grows with the surfaces rather than with
 * the space between them. The operation needs no plan, and runs only on the CPU. */
VOPS_API VopsStatus vops_surfaces_compare(VopsContext *context, const VopsSurfaceParams *params,
                                          const VopsImage *truth, const VopsImage *pred,
                                          VopsSurfacePair **pairs, int *count);
