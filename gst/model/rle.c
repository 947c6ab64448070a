/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "model/rle.h"

#include <math.h>
#include <stdlib.h>

enum {
    /* A compressed number is groups of five bits, the lowest first, each written as a character. */
    GROUP_BITS = 5,
    GROUP_MASK = 0x1f,
    GROUP_SIGN = 0x10,
    GROUP_MORE = 0x20,
    FIRST_CHARACTER = '0',
    MAX_GROUPS = 7,
    /* COCO traces a polygon's edges on a grid so many times finer than the pixels. */
    FINENESS = 5,
};

VopsExtent vops_outline_extent(const VopsOutline *outline)
{
    VopsExtent extent = VOPS_NO_EXTENT;
    for (guint i = 0; outline->polygons && i < outline->polygons->len; i++) {
        const GArray *polygon = outline->polygons->pdata[i];
        const VopsPoint *points = (const VopsPoint *)polygon->data;
        for (guint j = 0; j < polygon->len; j++)
            vops_extent_include(&extent, points[j].x, points[j].y);
    }
    const guint32 height = outline->height;
    for (guint32 i = 0, start = 0, end; outline->runs && i < outline->runs->len; i++, start = end) {
        end = start + g_array_index(outline->runs, guint32, i);
        if (i % 2 == 0 || end == start)
            continue;
        /* A run that goes on in the next column touches both the bottom and the top. */
        const guint32 left = start / height, right = (end - 1) / height;
        vops_extent_include(&extent, left, left < right ? 0 : start % height);
        vops_extent_include(&extent, right + 1, left < right ? height : (end - 1) % height + 1);
    }
    return extent;
}

/* From the fourth on, a run is stored as its difference from the last one of its kind. */
static gint64 base_of_run(const GArray *runs, guint index)
{
    return index > 2 ? g_array_index(runs, guint32, index - 2) : 0;
}

GArray *vops_runs_decode(const char *text)
{
    g_autoptr(GArray) runs = g_array_new(FALSE, FALSE, sizeof(guint32));
    while (*text) {
        gint64 number = 0, weight = 1;
        int group = GROUP_MORE;
        for (int i = 0; group & GROUP_MORE; i++, weight <<= GROUP_BITS) {
            group = *text++ - FIRST_CHARACTER;
            if (group < 0 || group >= 2 * GROUP_MORE || i == MAX_GROUPS)
                return NULL;
            number += (group & GROUP_MASK) * weight;
        }
        number += base_of_run(runs, runs->len) - (group & GROUP_SIGN ? weight : 0);
        if (number < 0 || number > VOPS_MAX_PIXELS)
            return NULL;
        g_array_append_vals(runs, &(guint32){number}, 1);
    }
    return g_steal_pointer(&runs);
}

char *vops_runs_encode(const GArray *runs)
{
    GString *text = g_string_new(NULL);
    for (guint i = 0; i < runs->len; i++) {
        gint64 number = g_array_index(runs, guint32, i) - base_of_run(runs, i);
        for (gboolean more = TRUE; more;) {
            const int group = (int)(number & GROUP_MASK);
            number >>= GROUP_BITS;
            more = number != (group & GROUP_SIGN ? -1 : 0);
            g_string_append_c(text, FIRST_CHARACTER + group + (more ? GROUP_MORE : 0));
        }
    }
    return g_string_free(text, FALSE);
}

void vops_layers_init(VopsLayers *layers, int width, int height, VopsSampleType type)
{
    *layers = (VopsLayers){width, height, type, g_ptr_array_new_with_free_func(g_free)};
}

void vops_layers_clear(VopsLayers *layers)
{
    g_clear_pointer(&layers->planes, g_ptr_array_unref);
}

void *vops_layers_add(VopsLayers *layers)
{
    void *plane =
        g_malloc0_n((gsize)layers->width * layers->height, vops_sample_size(layers->type));
    g_ptr_array_add(layers->planes, plane);
    return plane;
}

static guint sample_at(const VopsLayers *layers, guint layer, gsize place)
{
    const void *plane = layers->planes->pdata[layer];
    return layers->type == VOPS_U8 ? ((const guint8 *)plane)[place]
                                   : ((const guint16 *)plane)[place];
}

void vops_layers_push_pixel(VopsLayers *layers, gsize place, guint instance)
{
    for (guint layer = 0; instance && layer < VOPS_MAX_LAYERS; layer++) {
        void *plane =
            layer < layers->planes->len ? layers->planes->pdata[layer] : vops_layers_add(layers);
        const guint hidden = sample_at(layers, layer, place);
        if (layers->type == VOPS_U8)
            ((guint8 *)plane)[place] = instance;
        else
            ((guint16 *)plane)[place] = instance;
        instance = hidden == instance ? 0 : hidden;
    }
}

/* start and end count pixels down one column after another. */
static void paint_span(VopsLayers *layers, guint32 start, guint32 end, guint instance)
{
    guint x = start / layers->height, y = start % layers->height;
    for (guint32 i = start; i < end; i++) {
        vops_layers_push_pixel(layers, (gsize)y * layers->width + x, instance);
        if (++y == (guint)layers->height) {
            y = 0;
            x++;
        }
    }
}

typedef struct FinePoint {
    int x, y;
} FinePoint;

/* COCO rounds so, towards zero, for negative numbers too. */
static int to_grid(double value)
{
    return (int)(value + 0.5);
}

static FinePoint fine_corner(const GArray *polygon, guint index, double scale_x, double scale_y)
{
    const VopsPoint corner = g_array_index(polygon, VopsPoint, index % polygon->len);
    /* The bound keeps the walk along an edge short. */
    const double far = 2.0 * VOPS_MAX_SIDE;
    return (FinePoint){to_grid(FINENESS * CLAMP(corner.x * scale_x, -far, far)),
                       to_grid(FINENESS * CLAMP(corner.y * scale_y, -far, far))};
}

/* Where a step of the outline passes the middle of a column, the inside begins or ends. */
static void note_crossing(GArray *crossings, const VopsLayers *layers, FinePoint from, FinePoint to)
{
    const int left = to.x < from.x ? to.x : to.x - 1, column = left / FINENESS;
    if (from.x == to.x || left % FINENESS != FINENESS / 2 || column >= layers->width)
        return;
    const double y = (MIN(from.y, to.y) + 0.5) / FINENESS - 0.5;
    const guint32 place = column * layers->height + (int)ceil(CLAMP(y, 0, layers->height));
    g_array_append_val(crossings, place);
}

/* Points are reckoned from the edge's lower end, whichever way it is walked. */
static FinePoint point_on_edge(FinePoint a, FinePoint b, int step)
{
    const int across = abs(b.x - a.x), down = abs(b.y - a.y), length = MAX(across, down);
    const gboolean is_backwards = across >= down ? a.x > b.x : a.y > b.y;
    const FinePoint low = is_backwards ? b : a, high = is_backwards ? a : b;
    const int t = is_backwards ? length - step : step;
    if (length == 0)
        return a;
    if (across >= down)
        return (FinePoint){low.x + t, to_grid(low.y + (double)(high.y - low.y) / length * t)};
    return (FinePoint){to_grid(low.x + (double)(high.x - low.x) / length * t), low.y + t};
}

static int compare_places(gconstpointer a, gconstpointer b)
{
    const guint32 first = *(const guint32 *)a, second = *(const guint32 *)b;
    return (first > second) - (first < second);
}

static void paint_polygon(VopsLayers *layers, const GArray *polygon, double scale_x, double scale_y,
                          guint instance)
{
    g_autoptr(GArray) crossings = g_array_new(FALSE, FALSE, sizeof(guint32));
    FinePoint last = {0};
    for (guint i = 0; i < polygon->len; i++) {
        const FinePoint a = fine_corner(polygon, i, scale_x, scale_y);
        const FinePoint b = fine_corner(polygon, i + 1, scale_x, scale_y);
        for (int step = 0; step <= MAX(abs(b.x - a.x), abs(b.y - a.y)); step++) {
            const FinePoint point = point_on_edge(a, b, step);
            if (i > 0 || step > 0)
                note_crossing(crossings, layers, last, point);
            last = point;
        }
    }
    g_array_sort(crossings, compare_places);
    for (guint i = 0; i + 1 < crossings->len; i += 2)
        paint_span(layers, g_array_index(crossings, guint32, i),
                   g_array_index(crossings, guint32, i + 1), instance);
}

void vops_layers_paint(VopsLayers *layers, const VopsOutline *outline, double scale_x,
                       double scale_y, guint instance)
{
    for (guint i = 0; outline->polygons && i < outline->polygons->len; i++)
        paint_polygon(layers, outline->polygons->pdata[i], scale_x, scale_y, instance);
    guint32 place = 0;
    for (guint i = 0; outline->runs && i < outline->runs->len; i++) {
        const guint32 end = place + g_array_index(outline->runs, guint32, i);
        if (i % 2 == 1)
            paint_span(layers, place, end, instance);
        place = end;
    }
}

static void widen(VopsRect *bounds, int x, int y)
{
    if (bounds->width == 0)
        *bounds = (VopsRect){x, y, 1, 1};
    const int left = MIN(bounds->x, x), top = MIN(bounds->y, y);
    *bounds = (VopsRect){left, top, MAX(bounds->x + bounds->width, x + 1) - left,
                         MAX(bounds->y + bounds->height, y + 1) - top};
}

GArray *vops_layers_bounds(const VopsLayers *layers)
{
    GArray *bounds = g_array_new(FALSE, TRUE, sizeof(VopsRect));
    for (guint layer = 0; layer < layers->planes->len; layer++) {
        for (int y = 0; y < layers->height; y++) {
            for (int x = 0; x < layers->width; x++) {
                const guint instance = sample_at(layers, layer, (gsize)y * layers->width + x);
                if (instance >= bounds->len)
                    g_array_set_size(bounds, instance + 1);
                if (instance)
                    widen(&g_array_index(bounds, VopsRect, instance), x, y);
            }
        }
    }
    return bounds;
}

gboolean vops_layers_hold(const VopsLayers *layers, int x, int y, guint instance)
{
    for (guint layer = 0; layer < layers->planes->len; layer++)
        if (sample_at(layers, layer, (gsize)y * layers->width + x) == instance)
            return TRUE;
    return FALSE;
}

GArray *vops_layers_trace(const VopsLayers *layers, guint instance, VopsRect bounds,
                          VopsRect picture)
{
    GArray *runs = g_array_new(FALSE, FALSE, sizeof(guint32));
    guint32 end = 0; /* of the last run inside */
    for (int x = bounds.x; x < bounds.x + bounds.width; x++) {
        for (int y = bounds.y; y < bounds.y + bounds.height; y++) {
            const guint32 place = (x - picture.x) * picture.height + y - picture.y;
            if (!vops_layers_hold(layers, x, y, instance))
                continue;
            if (runs->len == 0 || place > end)
                g_array_append_vals(runs, (guint32[]){place - end, 0}, 2);
            g_array_index(runs, guint32, runs->len - 1)++;
            end = place + 1;
        }
    }
    const guint32 rest = picture.width * picture.height - end;
    if (rest > 0)
        g_array_append_val(runs, rest);
    return runs;
}
