/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A grid says only where each output comes from. Where a point of the input goes is found by
 * Newton's method, which starts from an output pixel that is known to show a place nearby. */
#include "model/grid.h"

#include <string.h>

enum {
    CELL = 8,   /* the side of the squares of the input that each have one starting point */
    BLOCK = 16, /* the side of the squares of the output whose positions are bounded together */
    MOST_STEPS = 24,
    SEARCH_RADIUS = 2 * CELL,
    /* Neighbours that lie further apart are on two sides of a cut, such as the edge of an area that
     * a map marks as empty. What lies between them is not shown. */
    LONGEST_STEP = 64,
};

/* In pixels. Positions in single precision are not much finer. */
static const double close_enough = 1e-3;

typedef struct Start {
    guint16 x, y;
    enum {
        UNSET,
        BORROWED,
        OWN
    } kind; /* a cell that no pixel shows borrows from a neighbour */
} Start;

typedef struct VopsGridIndex {
    int columns, rows; /* of cells */
    Start *starts;
    VopsExtent *blocks;
} Index;

/* A position, and how it changes for one pixel to the right and one down. */
typedef struct Slope {
    VopsPoint at, across, down;
} Slope;

static VopsPoint position_at(const VopsGrid *grid, int x, int y)
{
    const float *position = grid->positions + 2 * ((gsize)y * grid->width + x);
    return (VopsPoint){position[0] + 0.5, position[1] + 0.5};
}

static VopsPoint minus(VopsPoint a, VopsPoint b)
{
    return (VopsPoint){a.x - b.x, a.y - b.y};
}

static VopsPoint step_from(VopsPoint start, VopsPoint direction, double times)
{
    return (VopsPoint){start.x + times * direction.x, start.y + times * direction.y};
}

static double length_of(VopsPoint vector)
{
    return fabs(vector.x) + fabs(vector.y);
}

static double cross(VopsPoint a, VopsPoint b)
{
    return a.x * b.y - a.y * b.x;
}

static gboolean holds(VopsExtent extent, double x, double y)
{
    return x >= extent.left && x <= extent.right && y >= extent.top && y <= extent.bottom;
}

/* The point must be finite. */
static Slope slope_at(const VopsGrid *grid, VopsPoint point)
{
    const double u = CLAMP(point.x - 0.5, 0, grid->width - 1);
    const double v = CLAMP(point.y - 0.5, 0, grid->height - 1);
    const int left = MIN((int)u, MAX(grid->width - 2, 0)), right = MIN(left + 1, grid->width - 1);
    const int top = MIN((int)v, MAX(grid->height - 2, 0)), bottom = MIN(top + 1, grid->height - 1);
    const VopsPoint corner = position_at(grid, left, top), below = position_at(grid, left, bottom);
    const VopsPoint across = minus(position_at(grid, right, top), corner);
    const VopsPoint down = minus(below, corner);
    const VopsPoint twist = minus(minus(position_at(grid, right, bottom), below), across);
    if (length_of(across) + length_of(down) + length_of(twist) > 2 * LONGEST_STEP)
        return (Slope){position_at(grid, (int)lround(u), (int)lround(v))};
    Slope slope = {step_from(corner, across, u - left), step_from(across, twist, v - top),
                   step_from(down, twist, u - left)};
    slope.at = step_from(slope.at, slope.down, point.y - 0.5 - top);
    slope.at = step_from(slope.at, slope.across, point.x - 0.5 - u);
    return slope;
}

static gboolean mostly_mirrors(const VopsGrid *grid)
{
    const int samples = 16;
    int votes = 0;
    for (int i = 0; i < samples * samples; i++) {
        const int row = i / samples, column = i % samples;
        const Slope slope = slope_at(grid, (VopsPoint){(column + 0.5) * grid->width / samples,
                                                       (row + 0.5) * grid->height / samples});
        const double turn = cross(slope.across, slope.down);
        votes += (turn < 0) - (turn > 0);
    }
    return votes > 0;
}

gboolean vops_grid_shows_mirror_image(const VopsGrid *grid)
{
    const VopsExtent input = {0, 0, grid->in_width, grid->in_height};
    for (int y = 0; y < grid->height; y += CELL / 2) {
        for (int x = 0; x < grid->width; x += CELL / 2) {
            const Slope slope = slope_at(grid, (VopsPoint){x + 0.5, y + 0.5});
            if (holds(input, slope.at.x, slope.at.y) && cross(slope.across, slope.down) < 0)
                return TRUE;
        }
    }
    return FALSE;
}

VopsGrid *vops_grid_new(GBytes *samples, int width, int height, int in_width, int in_height)
{
    static gint serial;
    VopsGrid *grid = g_atomic_rc_box_new(VopsGrid);
    *grid = (VopsGrid){width,
                       height,
                       in_width,
                       in_height,
                       samples,
                       g_bytes_get_data(samples, NULL),
                       .serial = (guint)g_atomic_int_add(&serial, 1)};
    grid->mirrors = mostly_mirrors(grid);
    g_mutex_init(&grid->lock);
    return grid;
}

VopsGrid *vops_grid_ref(VopsGrid *grid)
{
    return g_atomic_rc_box_acquire(grid);
}

static void clear_grid(gpointer data)
{
    VopsGrid *grid = data;
    if (grid->index) {
        g_free(grid->index->starts);
        g_free(grid->index->blocks);
    }
    g_free(grid->index);
    g_clear_pointer(&grid->maps, g_hash_table_unref);
    g_bytes_unref(grid->samples);
    g_mutex_clear(&grid->lock);
}

void vops_grid_unref(VopsGrid *grid)
{
    g_atomic_rc_box_release_full(grid, clear_grid);
}

gboolean vops_grid_equal(const VopsGrid *a, const VopsGrid *b)
{
    return a == b || (a->width == b->width && a->in_width == b->in_width &&
                      a->in_height == b->in_height && g_bytes_equal(a->samples, b->samples));
}

VopsPoint vops_grid_source_of(const VopsGrid *grid, VopsPoint point)
{
    return isfinite(point.x + point.y) ? slope_at(grid, point).at : VOPS_NO_POINT;
}

/* With steps this short, slope_at finds no cut between the row and the one below it. */
static gboolean are_rows_smooth(const float *row, int count)
{
    const float *below = row + count, longest = LONGEST_STEP / 4.0F;
    int is_rough = 0;
    for (int i = 0; i < count; i++)
        is_rough |= fabsf(below[i] - row[i]) > longest;
    for (int i = 2; i < count; i++)
        is_rough |=
            (fabsf(row[i] - row[i - 2]) > longest) | (fabsf(below[i] - below[i - 2]) > longest);
    return !is_rough;
}

gboolean vops_grid_sample_row(const VopsGrid *grid, VopsPoint first, double step, int count,
                              float *restrict positions)
{
    if (grid->width < 2 || grid->height < 2)
        return FALSE;
    const int top = (int)CLAMP(first.y - 0.5, 0, grid->height - 2), stride = 2 * grid->width;
    const float *row = grid->positions + (gsize)top * stride;
    if (!are_rows_smooth(row, stride))
        return FALSE;
    const float down = (float)(first.y - 0.5 - top);
    float *between = g_new(float, stride);
    for (int i = 0; i < stride; i++)
        between[i] = row[i] + down * (row[stride + i] - row[i]);
    const double last = grid->width - 2;
    for (int i = 0; i < count; i++, positions += 2) {
        const double u = first.x - 0.5 + i * step;
        const gsize left = (int)CLAMP(u, 0, last);
        const float *pair = between + 2 * left, across = (float)(u - (int)left);
        positions[0] = pair[0] + across * (pair[2] - pair[0]);
        positions[1] = pair[1] + across * (pair[3] - pair[1]);
    }
    g_free(between);
    return TRUE;
}

static int distance_from_middle(const VopsGrid *grid, int x, int y)
{
    return abs(2 * x - grid->width) + abs(2 * y - grid->height);
}

/* A lens model may show a second copy of the picture far from the middle, so the middle wins. */
static void find_own_starts(const VopsGrid *grid, Index *index)
{
    for (int y = 0; y < grid->height; y += 2) {
        for (int x = 0; x < grid->width; x += 2) {
            const VopsPoint at = position_at(grid, x, y);
            if (at.x < 0 || at.y < 0 || at.x >= grid->in_width || at.y >= grid->in_height)
                continue;
            Start *start = &index->starts[(int)at.y / CELL * index->columns + (int)at.x / CELL];
            if (start->kind == UNSET ||
                distance_from_middle(grid, x, y) < distance_from_middle(grid, start->x, start->y))
                *start = (Start){x, y, OWN};
        }
    }
}

/* A breadth-first search gives each other cell the start of the nearest one that has its own. */
static void borrow_starts(Index *index)
{
    const int columns = index->columns, count = columns * index->rows;
    int *queue = g_new(int, count);
    int end = 0;
    for (int cell = 0; cell < count; cell++)
        if (index->starts[cell].kind == OWN)
            queue[end++] = cell;
    for (int next = 0; next < end && end < count; next++) {
        const int cell = queue[next], column = cell % columns;
        const int neighbours[] = {cell - columns, cell + columns, column > 0 ? cell - 1 : cell,
                                  column < columns - 1 ? cell + 1 : cell};
        for (gsize i = 0; i < G_N_ELEMENTS(neighbours); i++) {
            const int other = neighbours[i];
            if (other < 0 || other >= count || index->starts[other].kind != UNSET)
                continue;
            index->starts[other] = (Start){index->starts[cell].x, index->starts[cell].y, BORROWED};
            queue[end++] = other;
        }
    }
    g_free(queue);
}

static int count_squares(int side, int square)
{
    return (side + square - 1) / square;
}

/* Going down the columns first lets the compiler use vectors. */
static VopsExtent bound_block(const VopsGrid *grid, int left, int top)
{
    const int count = 2 * MIN(BLOCK, grid->width - left);
    const float *row = grid->positions + 2 * ((gsize)top * grid->width + left);
    float low[2 * BLOCK], high[2 * BLOCK];
    memcpy(low, row, count * sizeof *row);
    memcpy(high, row, count * sizeof *row);
    for (int y = top + 1; y < MIN(top + BLOCK, grid->height); y++) {
        row += 2 * (gsize)grid->width;
        for (int i = 0; i < count; i++) {
            low[i] = MIN(low[i], row[i]);
            high[i] = MAX(high[i], row[i]);
        }
    }
    VopsExtent extent = VOPS_NO_EXTENT;
    for (int i = 0; i < count; i += 2) {
        vops_extent_include(&extent, low[i] + 0.5, low[i + 1] + 0.5);
        vops_extent_include(&extent, high[i] + 0.5, high[i + 1] + 0.5);
    }
    return extent;
}

static Index *make_index(const VopsGrid *grid)
{
    Index *index = g_new(Index, 1);
    *index = (Index){count_squares(grid->in_width, CELL), count_squares(grid->in_height, CELL)};
    index->starts = g_new0(Start, (gsize)index->columns * index->rows);
    find_own_starts(grid, index);
    borrow_starts(index);
    VopsExtent *block = index->blocks = g_new(VopsExtent, (gsize)count_squares(grid->width, BLOCK) *
                                                              count_squares(grid->height, BLOCK));
    for (int top = 0; top < grid->height; top += BLOCK)
        for (int left = 0; left < grid->width; left += BLOCK)
            *block++ = bound_block(grid, left, top);
    return index;
}

static const Index *index_of(VopsGrid *grid)
{
    if (g_once_init_enter(&grid->index))
        g_once_init_leave(&grid->index, make_index(grid));
    return grid->index;
}

/* Moves the place until it shows the point. A step that makes things worse is halved. */
static gboolean converge(const VopsGrid *grid, VopsPoint point, VopsPoint *place)
{
    VopsPoint step = {0};
    double least = INFINITY;
    for (int i = 0; i < MOST_STEPS && isfinite(step.x + step.y); i++) {
        const VopsPoint tried = step_from(*place, step, 1);
        const Slope slope = slope_at(grid, tried);
        const VopsPoint rest = minus(point, slope.at);
        if (length_of(rest) >= least) {
            step = (VopsPoint){step.x / 2, step.y / 2};
            continue;
        }
        *place = tried;
        least = length_of(rest);
        const double area = cross(slope.across, slope.down);
        step = (VopsPoint){cross(rest, slope.down) / area, cross(slope.across, rest) / area};
        if (least < close_enough) {
            /* One more step costs nothing, and keeps a map that only shifts exact. */
            *place = length_of(step) < 1 ? step_from(tried, step, 1) : tried;
            return TRUE;
        }
    }
    return FALSE;
}

/* The centre of the pixel around the start that shows the place nearest to the point. */
static VopsPoint search_around(const VopsGrid *grid, Start start, VopsPoint point)
{
    VopsPoint best = {0};
    double least = INFINITY;
    const int right = MIN(start.x + SEARCH_RADIUS, grid->width - 1);
    const int bottom = MIN(start.y + SEARCH_RADIUS, grid->height - 1);
    for (int y = MAX(start.y - SEARCH_RADIUS, 0); y <= bottom; y++) {
        for (int x = MAX(start.x - SEARCH_RADIUS, 0); x <= right; x++) {
            const double distance = length_of(minus(position_at(grid, x, y), point));
            if (distance < least) {
                least = distance;
                best = (VopsPoint){x + 0.5, y + 0.5};
            }
        }
    }
    return best;
}

VopsPoint vops_grid_place_of(VopsGrid *grid, VopsPoint point)
{
    if (!isfinite(point.x + point.y))
        return VOPS_NO_POINT;
    const Index *index = index_of(grid);
    const int column = (int)CLAMP(point.x / CELL, 0, index->columns - 1);
    const int row = (int)CLAMP(point.y / CELL, 0, index->rows - 1);
    const Start start = index->starts[row * index->columns + column];
    VopsPoint place = {start.x + 0.5, start.y + 0.5};
    if (converge(grid, point, &place))
        return place;
    if (start.kind != OWN)
        return VOPS_NO_POINT;
    /* A fold or a cut is in the way. Beside one, a pixel that shows the point's pixel will do. */
    place = search_around(grid, start, point);
    return converge(grid, point, &place) || length_of(minus(slope_at(grid, place).at, point)) <= 1
               ? place
               : VOPS_NO_POINT;
}

/* A centre that lies on the extent's edge would be lost to rounding, so it counts as outside. */
static void include_block(const VopsGrid *grid, int left, int top, VopsExtent area,
                          VopsExtent *extent)
{
    const int right = MIN(left + BLOCK, grid->width), bottom = MIN(top + BLOCK, grid->height);
    if (holds(*extent, left, top) && holds(*extent, right, bottom))
        return;
    const double margin = 0.01;
    for (int y = top; y < bottom; y++) {
        for (int x = left; x < right; x++) {
            const VopsPoint at = position_at(grid, x, y);
            if (!holds(area, at.x, at.y))
                continue;
            extent->left = x + 0.5 - margin < extent->left ? x : extent->left;
            extent->top = y + 0.5 - margin < extent->top ? y : extent->top;
            extent->right = x + 0.5 + margin > extent->right ? x + 1 : extent->right;
            extent->bottom = y + 0.5 + margin > extent->bottom ? y + 1 : extent->bottom;
        }
    }
}

void vops_grid_include_pixels(VopsGrid *grid, VopsExtent area, VopsExtent *extent)
{
    const VopsExtent *block = index_of(grid)->blocks;
    for (int top = 0; top < grid->height; top += BLOCK)
        for (int left = 0; left < grid->width; left += BLOCK, block++)
            if (block->left <= area.right && block->right >= area.left &&
                block->top <= area.bottom && block->bottom >= area.top)
                include_block(grid, left, top, area, extent);
}
