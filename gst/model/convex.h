/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The outline of a convex part of a frame, such as the part that shows a picture and no padding.
 * Cropping and warping a rectangle any number of times always leaves such a shape. */
#pragma once

#include <glib.h>
#include <visionops/image.h>
#include <visionops/matrix.h>

/* Each warp may add four corners. Past the limit, corners are cut off. */
#define VOPS_MOST_CONVEX_CORNERS 64

/* Zero is an empty outline. The corners run clockwise on the screen. */
typedef struct VopsConvex {
    int count;
    VopsPoint corners[VOPS_MOST_CONVEX_CORNERS];
} VopsConvex;

VopsConvex vops_convex_of_rect(VopsRect rect);

/* The corners may run either way round. */
VopsConvex vops_convex_of_corners(const VopsPoint *corners, gsize count);

/* The part of the outline that the matrix takes into the window, where it then lies. */
VopsConvex vops_convex_move(const VopsConvex *outline, const VopsMatrix *matrix,
                            const VopsConvex *window);

/* The part of the outline to which the matrix gives a positive w. */
VopsConvex vops_convex_before_horizon(const VopsConvex *outline, const VopsMatrix *matrix);

/* The part of the matrix's output, a frame of this size, that shows such points. */
VopsConvex vops_convex_seen_before_horizon(const VopsMatrix *matrix, int width, int height);

gboolean vops_convex_holds(const VopsConvex *outline, VopsPoint point);
double vops_convex_area(const VopsConvex *outline);

/* Each says whether the outline is all of a shape inside which it lies. */
gboolean vops_convex_covers(const VopsConvex *outline, const VopsConvex *whole);
gboolean vops_convex_fills(const VopsConvex *outline, VopsRect rect);

/* The pixels of a row whose centres are inside the outline, as a rectangle of one row. */
VopsRect vops_convex_row(const VopsConvex *outline, int y);

/* The smallest rectangle that holds every pixel that the outline touches. */
VopsRect vops_convex_bounds(const VopsConvex *outline);

/* Sets the ids of the pixels whose centres are outside the outline. */
void vops_convex_fill_outside(const VopsConvex *outline, const VopsImage *ids, guint id);

/* The cells of a grid that may be used where only the inside of an outline is to be trusted. */
typedef struct VopsUsableCells {
    VopsRect rect; /* holds them all */
    /* NULL if every cell of the rectangle is usable. Otherwise this holds, for each of its cells,
     * the index of the nearest usable one. Cells are numbered row by row within the rectangle. */
    gint32 *substitutes;
} VopsUsableCells;

/* A cell is usable if it lies wholly inside the outline. If no cell does, all the cells within the
 * outline's bounds are usable. */
VopsUsableCells vops_convex_usable_cells(const VopsConvex *outline);
void vops_usable_cells_clear(VopsUsableCells *cells);
G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(VopsUsableCells, vops_usable_cells_clear)
