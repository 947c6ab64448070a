/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "model/contour.h"

enum {
    INSIDE = 1,
    WALKED = 2, /* its top edge */
};

/* The pixels within the bounds, with an empty one on every side. */
typedef struct Grid {
    guint8 *cells;
    gsize stride;
    VopsPoint origin;
} Grid;

/* Starts at the top left corner of a cell, and keeps the inside to its right. */
static GArray *walk_around(const Grid *grid, int start_x, int start_y)
{
    /* For east, south, west and north: the step, and the cell ahead on the right. The cell ahead on
     * the left is that of the direction before. */
    static const struct {
        int x, y, cell_x, cell_y;
    } ways[] = {{1, 0, 0, 0}, {0, 1, -1, 0}, {-1, 0, -1, -1}, {0, -1, 0, -1}};
    GArray *polygon = g_array_new(FALSE, FALSE, sizeof(VopsPoint));
    int x = start_x, y = start_y, way = 0;
    do {
        if (way == 0)
            grid->cells[y * grid->stride + x] |= WALKED;
        x += ways[way].x;
        y += ways[way].y;
        const int left = (way + 3) % 4, right = (way + 1) % 4;
        int next = way;
        if (!grid->cells[(y + ways[way].cell_y) * grid->stride + x + ways[way].cell_x])
            next = right;
        else if (grid->cells[(y + ways[left].cell_y) * grid->stride + x + ways[left].cell_x])
            next = left;
        if (next != way) {
            const VopsPoint corner = {grid->origin.x + x, grid->origin.y + y};
            g_array_append_val(polygon, corner);
        }
        way = next;
    } while (x != start_x || y != start_y || way != 0);
    return polygon;
}

void vops_layers_contours(const VopsLayers *layers, guint instance, VopsRect bounds,
                          VopsPoint origin, GPtrArray *polygons)
{
    const Grid grid = {g_malloc0_n(bounds.height + 2, bounds.width + 2),
                       bounds.width + 2,
                       {origin.x + bounds.x - 1, origin.y + bounds.y - 1}};
    for (int y = 1; y <= bounds.height; y++)
        for (int x = 1; x <= bounds.width; x++)
            if (vops_layers_hold(layers, bounds.x + x - 1, bounds.y + y - 1, instance))
                grid.cells[y * grid.stride + x] = INSIDE;
    for (int y = 1; y <= bounds.height; y++)
        for (int x = 1; x <= bounds.width; x++)
            if (grid.cells[y * grid.stride + x] == INSIDE && !grid.cells[(y - 1) * grid.stride + x])
                g_ptr_array_add(polygons, walk_around(&grid, x, y));
    g_free(grid.cells);
}
