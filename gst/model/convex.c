/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "model/convex.h"

#include <math.h>

#include "model/idimage.h"

/* A distance in pixels that is less than this is round-off. */
static const double negligible = 1e-7;

/* The points for which x * a + y * b + c is not negative. */
typedef struct HalfPlane {
    double a, b, c;
} HalfPlane;

typedef struct Span {
    double left, right;
} Span;

static VopsPoint corner_after(const VopsConvex *outline, int index)
{
    return outline->corners[(index + 1) % outline->count];
}

static gboolean is_same_point(VopsPoint a, VopsPoint b)
{
    return fabs(a.x - b.x) + fabs(a.y - b.y) < negligible;
}

/* An edge between two equal corners would have no direction. */
static void add_corner(VopsConvex *outline, VopsPoint corner)
{
    const gboolean is_repeated =
        outline->count > 0 && (is_same_point(corner, outline->corners[0]) ||
                               is_same_point(corner, outline->corners[outline->count - 1]));
    if (!is_repeated && outline->count < VOPS_MOST_CONVEX_CORNERS)
        outline->corners[outline->count++] = corner;
}

double vops_convex_area(const VopsConvex *outline)
{
    double twice = 0;
    for (int i = 0; i < outline->count; i++) {
        const VopsPoint from = outline->corners[i], to = corner_after(outline, i);
        twice += from.x * to.y - to.x * from.y;
    }
    return twice / 2;
}

VopsConvex vops_convex_of_corners(const VopsPoint *corners, gsize count)
{
    VopsConvex given = {0}, reversed = {0};
    for (gsize i = 0; i < count; i++) {
        add_corner(&given, corners[i]);
        add_corner(&reversed, corners[count - 1 - i]);
    }
    const double area = vops_convex_area(&given);
    if (!isfinite(area) || fabs(area) < negligible)
        return (VopsConvex){0};
    return area > 0 ? given : reversed;
}

VopsConvex vops_convex_of_rect(VopsRect rect)
{
    const double right = (double)rect.x + rect.width, bottom = (double)rect.y + rect.height;
    const VopsPoint corners[] = {
        {rect.x, rect.y}, {right, rect.y}, {right, bottom}, {rect.x, bottom}};
    return vops_convex_of_corners(corners, G_N_ELEMENTS(corners));
}

static VopsConvex cut(const VopsConvex *outline, HalfPlane kept)
{
    VopsConvex rest = {0};
    for (int i = 0; i < outline->count; i++) {
        const VopsPoint from = outline->corners[i], to = corner_after(outline, i);
        const double here = kept.a * from.x + kept.b * from.y + kept.c;
        const double there = kept.a * to.x + kept.b * to.y + kept.c;
        if (here >= 0)
            add_corner(&rest, from);
        if ((here >= 0) != (there >= 0)) {
            const double t = here / (here - there);
            add_corner(&rest,
                       (VopsPoint){from.x + t * (to.x - from.x), from.y + t * (to.y - from.y)});
        }
    }
    return rest;
}

/* The outline is cut before it is moved, so that no corner crosses a perspective's horizon. The
 * side, 1 or -1, says which side of the horizon is kept. */
static VopsConvex move_side(const VopsConvex *outline, const VopsMatrix *matrix,
                            const VopsConvex *window, double side)
{
    const double(*m)[3] = matrix->m;
    VopsConvex part = window->count > 0 ? *outline : *window;
    for (int i = 0; i < window->count; i++) {
        const VopsPoint from = window->corners[i], to = corner_after(window, i);
        const double a = side * (from.y - to.y), b = side * (to.x - from.x);
        const double c = -a * from.x - b * from.y;
        part = cut(&part, (HalfPlane){a * m[0][0] + b * m[1][0] + c * m[2][0],
                                      a * m[0][1] + b * m[1][1] + c * m[2][1],
                                      a * m[0][2] + b * m[1][2] + c * m[2][2]});
    }
    for (int i = 0; i < part.count; i++)
        part.corners[i] = vops_matrix_apply(matrix, part.corners[i]);
    return vops_convex_of_corners(part.corners, part.count);
}

VopsConvex vops_convex_move(const VopsConvex *outline, const VopsMatrix *matrix,
                            const VopsConvex *window)
{
    const VopsConvex near = move_side(outline, matrix, window, 1);
    if (vops_matrix_is_affine(matrix) && matrix->m[2][2] > 0)
        return near;
    const VopsConvex far = move_side(outline, matrix, window, -1);
    return vops_convex_area(&near) >= vops_convex_area(&far) ? near : far;
}

VopsConvex vops_convex_before_horizon(const VopsConvex *outline, const VopsMatrix *matrix)
{
    const double *w = matrix->m[2];
    return cut(outline, (HalfPlane){w[0], w[1], w[2]});
}

VopsConvex vops_convex_seen_before_horizon(const VopsMatrix *matrix, int width, int height)
{
    const VopsConvex frame = vops_convex_of_rect((VopsRect){0, 0, width, height});
    VopsMatrix back;
    return vops_matrix_invert(matrix, &back) == VOPS_OK ? vops_convex_before_horizon(&frame, &back)
                                                        : (VopsConvex){0};
}

gboolean vops_convex_holds(const VopsConvex *outline, VopsPoint point)
{
    for (int i = 0, before = outline->count - 1; i < outline->count; before = i++) {
        const VopsPoint from = outline->corners[before], to = outline->corners[i];
        if ((to.x - from.x) * (point.y - from.y) < (to.y - from.y) * (point.x - from.x))
            return FALSE;
    }
    return outline->count > 0;
}

gboolean vops_convex_covers(const VopsConvex *outline, const VopsConvex *whole)
{
    return vops_convex_area(outline) > vops_convex_area(whole) - 1e-3;
}

gboolean vops_convex_fills(const VopsConvex *outline, VopsRect rect)
{
    const VopsConvex whole = vops_convex_of_rect(rect);
    return vops_convex_covers(outline, &whole);
}

/* Where a horizontal line crosses the outline. If it does not, left is greater than right. */
static Span span_at(const VopsConvex *outline, double y)
{
    Span span = {INFINITY, -INFINITY};
    for (int i = 0; i < outline->count; i++) {
        const VopsPoint from = outline->corners[i], to = corner_after(outline, i);
        if ((from.y <= y) != (to.y <= y)) {
            const double x = from.x + (y - from.y) / (to.y - from.y) * (to.x - from.x);
            span = (Span){MIN(span.left, x), MAX(span.right, x)};
        }
    }
    return span;
}

static VopsRect row_between(double left, double right, int y)
{
    return left < right ? (VopsRect){(int)left, y, (int)(right - left), 1} : (VopsRect){0, y, 0, 1};
}

/* A centre on an edge belongs to what lies after the edge, as it does for boxes. */
VopsRect vops_convex_row(const VopsConvex *outline, int y)
{
    const Span span = span_at(outline, y + 0.5 + negligible);
    return row_between(ceil(span.left - 0.5 - negligible), ceil(span.right - 0.5 - negligible), y);
}

VopsRect vops_convex_bounds(const VopsConvex *outline)
{
    if (outline->count == 0)
        return (VopsRect){0};
    VopsPoint low = outline->corners[0], high = low;
    for (int i = 1; i < outline->count; i++) {
        const VopsPoint corner = outline->corners[i];
        low = (VopsPoint){MIN(low.x, corner.x), MIN(low.y, corner.y)};
        high = (VopsPoint){MAX(high.x, corner.x), MAX(high.y, corner.y)};
    }
    const int x = (int)floor(low.x + negligible), y = (int)floor(low.y + negligible);
    return (VopsRect){x, y, (int)ceil(high.x - negligible) - x, (int)ceil(high.y - negligible) - y};
}

void vops_convex_fill_outside(const VopsConvex *outline, const VopsImage *ids, guint id)
{
    const int width = ids->shape.width;
    for (int y = 0; y < ids->shape.height; y++) {
        const VopsRect inside = vops_convex_row(outline, y);
        void *row = vops_id_row(ids, y);
        vops_id_fill(ids, row, 0, CLAMP(inside.x, 0, width), id);
        vops_id_fill(ids, row, CLAMP(inside.x + inside.width, 0, width), width, id);
    }
}

/* The outline is convex, so a cell is inside it if the cell's upper and lower edges are. */
static VopsRect whole_cells_of_row(const VopsConvex *outline, int y)
{
    const Span upper = span_at(outline, y + negligible),
               lower = span_at(outline, y + 1 - negligible);
    return row_between(ceil(MAX(upper.left, lower.left) - negligible),
                       floor(MIN(upper.right, lower.right) + negligible), y);
}

/* Each cell takes over a neighbour's substitute if that is nearer than its own. One pass forwards
 * (step 1) and one backwards (step -1) find the nearest by the sum of rows and columns. */
static void spread_substitutes(gint32 *substitutes, int *distances, int width, int height, int step)
{
    for (int row = 0; row < height; row++) {
        for (int column = 0; column < width; column++) {
            const int forwards = row * width + column;
            const int cell = step > 0 ? forwards : width * height - 1 - forwards;
            const int neighbours[] = {column ? cell - step : cell,
                                      row ? cell - step * width : cell};
            for (int i = 0; i < 2; i++) {
                if (distances[neighbours[i]] + 1 < distances[cell]) {
                    distances[cell] = distances[neighbours[i]] + 1;
                    substitutes[cell] = substitutes[neighbours[i]];
                }
            }
        }
    }
}

static gint32 *find_substitutes(const VopsConvex *outline, VopsRect rect)
{
    const gsize count = (gsize)rect.width * rect.height;
    gint32 *substitutes = g_new0(gint32, count);
    int *distances = g_new0(int, count);
    for (int y = 0, cell = 0; y < rect.height; y++) {
        const VopsRect usable = whole_cells_of_row(outline, rect.y + y);
        for (int x = rect.x; x < rect.x + rect.width; x++, cell++) {
            substitutes[cell] = cell;
            distances[cell] = x >= usable.x && x < usable.x + usable.width ? 0 : G_MAXINT / 2;
        }
    }
    spread_substitutes(substitutes, distances, rect.width, rect.height, 1);
    spread_substitutes(substitutes, distances, rect.width, rect.height, -1);
    g_free(distances);
    return substitutes;
}

VopsUsableCells vops_convex_usable_cells(const VopsConvex *outline)
{
    const VopsRect bounds = vops_convex_bounds(outline);
    int left = G_MAXINT, top = G_MAXINT, right = 0, bottom = 0, count = 0;
    for (int y = bounds.y; y < bounds.y + bounds.height; y++) {
        const VopsRect usable = whole_cells_of_row(outline, y);
        if (usable.width == 0)
            continue;
        left = MIN(left, usable.x);
        right = MAX(right, usable.x + usable.width);
        top = MIN(top, y);
        bottom = y + 1;
        count += usable.width;
    }
    if (count == 0)
        return (VopsUsableCells){.rect = bounds};
    const VopsRect rect = {left, top, right - left, bottom - top};
    return (VopsUsableCells){
        rect, count == rect.width * rect.height ? NULL : find_substitutes(outline, rect)};
}

void vops_usable_cells_clear(VopsUsableCells *cells)
{
    g_clear_pointer(&cells->substitutes, g_free);
}
