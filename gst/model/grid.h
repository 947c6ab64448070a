/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A warp that no matrix describes: for each pixel of the output, a position in the input. A grid is
 * reference counted and never changes, so buffers and threads can share it.
 *
 * The stored positions are those that vops_remap_run takes, with pixel centres at whole numbers.
 * Points and extents are in a frame's usual coordinates, with pixel centres at halves. */
#pragma once

#include <visionops/image.h>
#include <visionops/matrix.h>

#include "model/box.h"

/* No frame has this position, and every border and every interpolation can cope with it. */
#define VOPS_GRID_FAR_OUTSIDE (-1e6F)

#define VOPS_NO_POINT ((VopsPoint){NAN, NAN})

typedef struct VopsGrid {
    int width, height; /* of the output */
    int in_width, in_height;
    GBytes *samples;
    const float *positions; /* the samples: x and y for each pixel, row by row, and all finite */
    gboolean mirrors;       /* left and right change places in most of the picture */
    guint serial;           /* later grids have higher ones */

    /* What is worked out on demand. */
    GMutex lock;
    struct VopsGridIndex *index;
    GHashTable *maps; /* belongs to model/routemap.c */
} VopsGrid;

/* Takes the samples. */
VopsGrid *vops_grid_new(GBytes *samples, int width, int height, int in_width, int in_height);
VopsGrid *vops_grid_ref(VopsGrid *grid);
void vops_grid_unref(VopsGrid *grid);
G_DEFINE_AUTOPTR_CLEANUP_FUNC(VopsGrid, vops_grid_unref)

gboolean vops_grid_equal(const VopsGrid *a, const VopsGrid *b);

/* Whether any part of the output shows the input with left and right exchanged. */
gboolean vops_grid_shows_mirror_image(const VopsGrid *grid);

/* The point of the input that a point of the output shows. Positions are interpolated between the
 * pixels, and continued in a straight line past the output's edges. */
VopsPoint vops_grid_source_of(const VopsGrid *grid, VopsPoint point);

/* The same for count points in a row, which are step apart, and much faster. It writes an x and a y
 * for each, in the form of the stored positions. Near a cut in the grid it gives FALSE instead. */
gboolean vops_grid_sample_row(const VopsGrid *grid, VopsPoint first, double step, int count,
                              float *positions);

/* The reverse, or VOPS_NO_POINT if the grid shows that point nowhere. If it shows it more than
 * once, this gives one of the places. */
VopsPoint vops_grid_place_of(VopsGrid *grid, VopsPoint point);

/* Widens the extent until it holds the centre of every output pixel that shows a point of the area.
 */
void vops_grid_include_pixels(VopsGrid *grid, VopsExtent area, VopsExtent *extent);
