/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "model/pixels.h"

#include <math.h>

int vops_first_pixel(double edge, int low, int high)
{
    const double inside = edge > high ? high : edge > low ? edge : low;
    /* As ceil(inside - 0.5), without the call that it costs on older CPUs. */
    const int whole = (int)(inside - 0.5);
    return whole + (whole < inside - 0.5);
}

VopsRect vops_box_pixels(const VopsBox *box, double scale, VopsRect bounds)
{
    const int right = bounds.x + bounds.width, bottom = bounds.y + bounds.height;
    const int x = vops_first_pixel(box->x * scale, bounds.x, right);
    const int y = vops_first_pixel(box->y * scale, bounds.y, bottom);
    return (VopsRect){x, y, vops_first_pixel((box->x + box->width) * scale, x, right) - x,
                      vops_first_pixel((box->y + box->height) * scale, y, bottom) - y};
}

VopsRect vops_box_touched_pixels(const VopsBox *box, double scale, VopsRect bounds)
{
    /* Round-off in an edge that was moved must not add a whole row. */
    const double slack = 1e-6;
    const double left = floor(box->x * scale + slack), top = floor(box->y * scale + slack);
    const double right = ceil((box->x + box->width) * scale - slack);
    const double bottom = ceil((box->y + box->height) * scale - slack);
    return vops_box_pixels(&(VopsBox){left, top, right - left, bottom - top}, 1, bounds);
}

VopsRect vops_rect_samples(VopsRect pixels, int subsampling_x, int subsampling_y)
{
    /* Subsampling is 1 or 2, and a shift rounds down on both sides of 0. */
    const int shift_x = subsampling_x - 1, shift_y = subsampling_y - 1;
    VopsRect samples = {pixels.x >> shift_x, pixels.y >> shift_y};
    if (pixels.width > 0 && pixels.height > 0) {
        samples.width = ((pixels.x + pixels.width + shift_x) >> shift_x) - samples.x;
        samples.height = ((pixels.y + pixels.height + shift_y) >> shift_y) - samples.y;
    }
    return samples;
}

/* ceil(index * length / cells - 0.5) in integers, so that two neighbours agree on their edge. */
int vops_cell_edge(int index, int cells, int length)
{
    return (int)((2 * (gint64)index * length + cells - 1) / (2 * (gint64)cells));
}

void vops_boxes_add_grid(GArray *boxes, int columns, int rows, int width, int height)
{
    for (int row = 0; row < rows; row++) {
        const int top = vops_cell_edge(row, rows, height),
                  bottom = vops_cell_edge(row + 1, rows, height);
        for (int column = 0; column < columns; column++) {
            const int left = vops_cell_edge(column, columns, width);
            const int right = vops_cell_edge(column + 1, columns, width);
            const VopsBox cell = {left, top, right - left, bottom - top, NAN, VOPS_NO_ID};
            g_array_append_val(boxes, cell);
        }
    }
}
