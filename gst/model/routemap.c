/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "model/routemap.h"

#include "model/idimage.h"

enum {
    MOST_KEPT = 4, /* maps, by one grid */
};

typedef struct Request {
    const VopsRoute *route;
    int width, height;
    const VopsConvex *start, *end;
} Request;

static VopsRouteMap *new_map(const Request *request, GBytes *samples)
{
    const VopsImage image = {(void *)g_bytes_get_data(samples, NULL),
                             {VOPS_F32, VOPS_INTERLEAVED, request->width, request->height, 2}};
    VopsRouteMap *map = g_atomic_rc_box_new(VopsRouteMap);
    *map = (VopsRouteMap){vops_image_resolve(&image), TRUE, TRUE, samples};
    return map;
}

static void clear_map(gpointer map)
{
    g_bytes_unref(((VopsRouteMap *)map)->samples);
}

void vops_route_map_unref(VopsRouteMap *map)
{
    g_atomic_rc_box_release_full(map, clear_map);
}

static gboolean is_within(const VopsConvex *outline, VopsPoint point)
{
    return isfinite(point.x + point.y) && (!outline || vops_convex_holds(outline, point));
}

/* As vops_route_apply, but it also stops at padding. */
static VopsPoint follow(const Request *request, VopsPoint point, gboolean *was_padding)
{
    const VopsRoute *route = request->route;
    point = vops_matrix_apply(&route->matrix, point);
    for (int i = 0; i < route->bends.count; i++) {
        const VopsBend *bend = &route->bends.list[i];
        if (bend->undoes)
            point = vops_grid_source_of(bend->grid, point);
        if (!is_within(bend->shown, point)) {
            *was_padding = bend->undoes;
            return VOPS_NO_POINT;
        }
        if (!bend->undoes)
            point = vops_grid_place_of(bend->grid, point);
        point = vops_matrix_apply(&bend->then, point);
    }
    return is_within(request->end, point) ? point : VOPS_NO_POINT;
}

static gboolean only_undoes_one_grid(const Request *request)
{
    const VopsBends *bends = &request->route->bends;
    return bends->count == 1 && bends->list[0].undoes && !bends->list[0].shown && !request->start &&
           !request->end;
}

static gboolean only_scales_and_shifts(const VopsMatrix *matrix)
{
    const double(*m)[3] = matrix->m;
    return m[0][1] == 0 && m[1][0] == 0 && m[2][0] == 0 && m[2][1] == 0 && m[2][2] == 1;
}

/* A plane of chroma needs such a map for every frame of an elastic warp. Gives FALSE for any other
 * map, and for a row that has to be followed point by point. */
static gboolean write_scaled_row(const Request *request, int y, float *positions)
{
    const VopsRoute *route = request->route;
    const VopsBend *bend = &route->bends.list[0];
    if (!only_undoes_one_grid(request) || !only_scales_and_shifts(&route->matrix) ||
        !only_scales_and_shifts(&bend->then) ||
        !vops_grid_sample_row(bend->grid,
                              vops_matrix_apply(&route->matrix, (VopsPoint){0.5, y + 0.5}),
                              route->matrix.m[0][0], request->width, positions))
        return FALSE;
    const VopsPoint origin = vops_matrix_apply(&bend->then, (VopsPoint){0.5, 0.5});
    const float scale_x = (float)bend->then.m[0][0], shift_x = (float)(origin.x - 0.5);
    const float scale_y = (float)bend->then.m[1][1], shift_y = (float)(origin.y - 0.5);
    for (int x = 0; x < request->width; x++, positions += 2) {
        positions[0] = positions[0] * scale_x + shift_x;
        positions[1] = positions[1] * scale_y + shift_y;
    }
    return TRUE;
}

static VopsRouteMap *write_out(const Request *request)
{
    const gsize count = 2 * (gsize)request->width * request->height;
    float *position = g_new(float, count);
    VopsRouteMap *map = new_map(request, g_bytes_new_take(position, count * sizeof *position));
    for (int y = 0; y < request->height; y++) {
        if (write_scaled_row(request, y, position)) {
            position += 2 * (gsize)request->width;
            continue;
        }
        const VopsRect row = request->start ? vops_convex_row(request->start, y)
                                            : (VopsRect){0, y, request->width, 1};
        for (int x = 0; x < request->width; x++) {
            const gboolean is_asked = x >= row.x && x < row.x + row.width;
            gboolean was_padding = FALSE;
            const VopsPoint point =
                is_asked ? follow(request, (VopsPoint){x + 0.5, y + 0.5}, &was_padding)
                         : VOPS_NO_POINT;
            if (is_asked && isnan(point.x)) {
                map->reaches_all = FALSE;
                map->reaches_picture &= was_padding;
            }
            /* Unlike NaN, a real position lets a remap fill whole tiles at once. */
            *position++ = isnan(point.x) ? VOPS_GRID_FAR_OUTSIDE : (float)(point.x - 0.5);
            *position++ = isnan(point.x) ? VOPS_GRID_FAR_OUTSIDE : (float)(point.y - 0.5);
        }
    }
    return map;
}

static gboolean asks_for_the_grid_itself(const Request *request)
{
    const VopsRoute *route = request->route;
    const VopsBend *bend = &route->bends.list[0];
    return only_undoes_one_grid(request) && request->width == bend->grid->width &&
           request->height == bend->grid->height && vops_matrix_is_identity(&route->matrix) &&
           vops_matrix_is_identity(&bend->then);
}

static void add_outline(GByteArray *key, const VopsConvex *outline)
{
    const int count = outline ? outline->count : -1;
    g_byte_array_append(key, (const guint8 *)&count, sizeof count);
    if (outline)
        g_byte_array_append(key, (const guint8 *)outline->corners, count * sizeof(VopsPoint));
}

/* It names the grids by their serials, so that a kept map keeps no grid alive. */
static GBytes *key_of(const Request *request)
{
    const VopsRoute *route = request->route;
    GByteArray *key = g_byte_array_new();
    g_byte_array_append(key, (const guint8 *)(int[]){request->width, request->height},
                        2 * sizeof(int));
    g_byte_array_append(key, (const guint8 *)&route->matrix, sizeof route->matrix);
    add_outline(key, request->start);
    add_outline(key, request->end);
    for (int i = 0; i < route->bends.count; i++) {
        const VopsBend *bend = &route->bends.list[i];
        g_byte_array_append(key, (const guint8 *)(guint[]){bend->grid->serial, bend->undoes},
                            2 * sizeof(guint));
        g_byte_array_append(key, (const guint8 *)&bend->then, sizeof bend->then);
        add_outline(key, bend->shown);
    }
    return g_byte_array_free_to_bytes(key);
}

/* The newest grid is the likeliest to go first, and the map is of no use after that. */
static VopsGrid *keeper_of(const VopsBends *bends)
{
    VopsGrid *newest = bends->list[0].grid;
    for (int i = 1; i < bends->count; i++)
        if (bends->list[i].grid->serial > newest->serial)
            newest = bends->list[i].grid;
    return newest;
}

VopsRouteMap *vops_route_map_get(const VopsRoute *route, int width, int height,
                                 const VopsConvex *start, const VopsConvex *end)
{
    const Request request = {route, width, height, start, end};
    VopsGrid *keeper = keeper_of(&route->bends);
    if (asks_for_the_grid_itself(&request))
        return new_map(&request, g_bytes_ref(keeper->samples));
    g_autoptr(GBytes) key = key_of(&request);
    g_mutex_lock(&keeper->lock);
    if (!keeper->maps)
        keeper->maps =
            g_hash_table_new_full(g_bytes_hash, g_bytes_equal, (GDestroyNotify)g_bytes_unref,
                                  (GDestroyNotify)vops_route_map_unref);
    VopsRouteMap *map = g_hash_table_lookup(keeper->maps, key);
    if (!map) {
        if (g_hash_table_size(keeper->maps) == MOST_KEPT)
            g_hash_table_remove_all(keeper->maps);
        map = write_out(&request);
        g_hash_table_insert(keeper->maps, g_bytes_ref(key), map);
    }
    map = g_atomic_rc_box_acquire(map);
    g_mutex_unlock(&keeper->lock);
    return map;
}

void vops_route_map_fill_unreached(const VopsRouteMap *map, const VopsImage *ids, guint id)
{
    const float *position = map->image.data;
    for (int y = 0; y < ids->shape.height; y++) {
        void *row = vops_id_row(ids, y);
        for (int x = 0; x < ids->shape.width; x++, position += 2)
            if (*position == VOPS_GRID_FAR_OUTSIDE)
                vops_id_set(ids, row, x, id);
    }
}
