/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "meta/projection.h"

#include <visionops/labels.h>

#include "meta/movebox.h"
#include "util/error.h"

static gboolean check_source(const GstVopsSource *source, VopsRoute *forth, GError **error)
{
    const GstVopsMove *back = &source->back;
    const VopsShape shape = {.width = back->out_width, .height = back->out_height};
    const VopsRoute route = gst_vops_move_route(back);
    if (gst_vops_check(vops_shape_check(&shape), error) &&
        gst_vops_check(vops_route_invert(&route, forth), error))
        return TRUE;
    g_prefix_error(error, "the meta " GST_VOPS_SOURCE_META " is malformed: ");
    return FALSE;
}

/* An outline that holds all that is reached. It saves work on the rest of the target, which is
 * most of it if the frame is a crop. */
static VopsConvex bound_bent_picture(const GstVopsMove *move, const VopsConvex *picture,
                                     const VopsConvex *target)
{
    if (!move->bends.list[0].undoes)
        return *target;
    VopsBox box = gst_vops_box_from_rect(vops_convex_bounds(picture));
    if (!gst_vops_move_box(move, &box))
        return (VopsConvex){0};
    const int margin = 4;
    const VopsRect pixels = gst_vops_box_pixels(&box);
    const VopsConvex bounds =
        vops_convex_of_rect((VopsRect){pixels.x - margin, pixels.y - margin,
                                       pixels.width + 2 * margin, pixels.height + 2 * margin});
    const VopsMatrix identity = vops_matrix_identity();
    return vops_convex_move(&bounds, &identity, target);
}

gboolean gst_vops_projection_init(GstVopsProjection *projection, const GstVopsSource *frame,
                                  const GstVopsSource *target, GError **error)
{
    VopsRoute to_frame, to_target;
    if (!check_source(frame, &to_frame, error) || !check_source(target, &to_target, error))
        return FALSE;
    const GstVopsMove *from = &frame->back, *to = &target->back;
    const GstVopsMove between =
        gst_vops_move_stretch(from->out_width, from->out_height, to->out_width, to->out_height);
    VopsRoute route = gst_vops_move_route(from);
    vops_route_append(&route, between.matrix);
    route = vops_route_then(&route, &to_target);
    vops_route_tidy(&route);
    GstVopsMove move = gst_vops_move_new(route.matrix, from->in_width, from->in_height,
                                         to->in_width, to->in_height);
    move.bends = route.bends;
    *projection = (GstVopsProjection){
        move, frame->shown,
        route.bends.count > 0 ? bound_bent_picture(&move, &frame->shown, &target->shown)
                              : vops_convex_move(&frame->shown, &route.matrix, &target->shown)};
    return TRUE;
}

static gboolean has_bends(const GstVopsProjection *projection)
{
    return projection->move.bends.count > 0;
}

VopsRouteMap *gst_vops_projection_map(const GstVopsProjection *projection)
{
    const GstVopsMove *move = &projection->move;
    const VopsRoute route = gst_vops_move_route(move);
    VopsRoute back;
    /* Its parts were inverted when it was made. If round-off fails it now, nothing is reached. */
    const gboolean has_way = vops_route_invert(&route, &back) == VOPS_OK;
    return vops_route_map_get(has_way ? &back : &route, move->out_width, move->out_height,
                              &projection->reached,
                              has_way ? &projection->picture : &(VopsConvex){0});
}

gboolean gst_vops_projection_reaches_all(const GstVopsProjection *projection)
{
    if (!vops_convex_fills(&projection->reached, projection->move.visible))
        return FALSE;
    g_autoptr(VopsRouteMap) map =
        has_bends(projection) ? gst_vops_projection_map(projection) : NULL;
    return !map || map->reaches_all;
}

gboolean gst_vops_projection_reaches_picture(const GstVopsProjection *projection,
                                             const VopsConvex *shown)
{
    if (!vops_convex_covers(&projection->reached, shown))
        return FALSE;
    g_autoptr(VopsRouteMap) map =
        has_bends(projection) ? gst_vops_projection_map(projection) : NULL;
    return !map || map->reaches_picture;
}

void gst_vops_projection_fill_unreached(const GstVopsProjection *projection, const VopsImage *ids,
                                        guint id)
{
    g_autoptr(VopsRouteMap) map =
        has_bends(projection) ? gst_vops_projection_map(projection) : NULL;
    if (map)
        vops_route_map_fill_unreached(map, ids, id);
    else
        vops_convex_fill_outside(&projection->reached, ids, id);
}

static VopsRect reached_pixels(const GstVopsProjection *projection)
{
    return vops_rect_intersect(vops_convex_bounds(&projection->reached), projection->move.visible);
}

VopsRect gst_vops_projection_trim(GstVopsProjection *projection)
{
    const VopsRect part = reached_pixels(projection);
    const VopsMatrix shift = vops_matrix_translate(-part.x, -part.y);
    projection->move = gst_vops_move_then(&projection->move, shift, part.width, part.height);
    for (int i = 0; i < projection->reached.count; i++)
        projection->reached.corners[i] = vops_matrix_apply(&shift, projection->reached.corners[i]);
    return part;
}

/* The parts of the two images that matter, and the matrix between those parts. */
typedef struct Parts {
    VopsUsableCells cells;
    VopsImage from, to;
    VopsMatrix matrix;
} Parts;

static void clear_parts(Parts *parts)
{
    vops_usable_cells_clear(&parts->cells);
}

G_DEFINE_AUTO_CLEANUP_CLEAR_FUNC(Parts, clear_parts)

/* Gives FALSE if there is nothing to do. */
static gboolean find_parts(const GstVopsProjection *projection, const VopsImage *from,
                           const VopsImage *to, Parts *parts)
{
    parts->cells = vops_convex_usable_cells(&projection->picture);
    const VopsRect cells = parts->cells.rect;
    const VopsRect pixels = reached_pixels(projection);
    if (cells.width < 1 || cells.height < 1 || pixels.width < 1 || pixels.height < 1)
        return FALSE;
    parts->from = vops_image_crop(from, cells);
    parts->to = vops_image_crop(to, pixels);
    parts->matrix = vops_matrix_then(
        vops_matrix_then(vops_matrix_translate(cells.x, cells.y), projection->move.matrix),
        vops_matrix_translate(-pixels.x, -pixels.y));
    return TRUE;
}

/* The copy has the target's sample type. */
static void copy_usable_ids(const Parts *parts, GstVopsMask *copy)
{
    const VopsImage *from = &parts->from, *to = &copy->image;
    const int width = from->shape.width, height = from->shape.height;
    gst_vops_mask_alloc(copy, parts->to.shape.type, width, height);
    for (int y = 0; y < height; y++)
        for (int x = 0; x < width; x++)
            vops_id_set(to, vops_id_row(to, y), x, vops_id_at(from, x, y));
    /* The copy has no gaps, so it can be indexed as one long row. */
    for (int cell = 0; parts->cells.substitutes && cell < width * height; cell++)
        vops_id_set(to, to->data, cell,
                    vops_id_in_row(to, to->data, parts->cells.substitutes[cell]));
}

/* A copy of the whole frame in the target's sample type, where padding has the nearest usable id.
 */
static void copy_over_padding(const GstVopsProjection *projection, const VopsImage *ids,
                              VopsSampleType type, GstVopsMask *copy)
{
    g_auto(VopsUsableCells) cells = vops_convex_usable_cells(&projection->picture);
    const VopsRect rect = cells.rect;
    gst_vops_mask_alloc(copy, type, ids->shape.width, ids->shape.height);
    for (int y = 0; y < ids->shape.height && rect.width > 0 && rect.height > 0; y++) {
        void *row = vops_id_row(&copy->image, y);
        for (int x = 0; x < ids->shape.width; x++) {
            int column = CLAMP(x - rect.x, 0, rect.width - 1);
            int line = CLAMP(y - rect.y, 0, rect.height - 1);
            if (cells.substitutes) {
                const int cell = cells.substitutes[line * rect.width + column];
                column = cell % rect.width;
                line = cell / rect.width;
            }
            vops_id_set(&copy->image, row, x, vops_id_at(ids, rect.x + column, rect.y + line));
        }
    }
}

static gboolean project_bent_ids(const GstVopsProjection *projection, GstVopsMaskMover *mask_mover,
                                 const VopsImage *ids, const VopsImage *target, guint void_id,
                                 GError **error)
{
    const VopsRect frame = {0, 0, ids->shape.width, ids->shape.height};
    g_auto(GstVopsMask) copy = {0};
    if (ids->shape.type != target->shape.type || !vops_convex_fills(&projection->picture, frame))
        copy_over_padding(projection, ids, target->shape.type, &copy);
    g_autoptr(VopsRouteMap) map = gst_vops_projection_map(projection);
    VopsImage from = copy.data ? copy.image : *ids;
    from.shape.depth = target->shape.depth;
    return gst_vops_mask_mover_remap(mask_mover, &map->image, &from, target, VOPS_BORDER_CONSTANT,
                                     (int)void_id, error);
}

gboolean gst_vops_project_ids(const GstVopsProjection *projection, GstVopsMaskMover *mask_mover,
                              const VopsImage *ids, const VopsImage *target, guint void_id,
                              GError **error)
{
    if (has_bends(projection))
        return project_bent_ids(projection, mask_mover, ids, target, void_id, error);
    g_auto(Parts) parts = {0};
    g_auto(GstVopsMask) copy = {0};
    if (find_parts(projection, ids, target, &parts)) {
        if (parts.cells.substitutes || ids->shape.type != target->shape.type)
            copy_usable_ids(&parts, &copy);
        if (!gst_vops_mask_mover_sample(mask_mover, &parts.matrix,
                                        copy.data ? &copy.image : &parts.from, &parts.to, error))
            return FALSE;
    }
    vops_convex_fill_outside(&projection->reached, target, void_id);
    return TRUE;
}

gboolean gst_vops_project_mask(const GstVopsProjection *projection, GstVopsMaskMover *mask_mover,
                               const VopsImage *ids, guint void_id, GstVopsMask *mask,
                               GError **error)
{
    const VopsShape shape = {void_id > G_MAXUINT8 ? VOPS_U16 : ids->shape.type,
                             .width = projection->move.out_width,
                             .height = projection->move.out_height};
    if (!gst_vops_check(vops_shape_check(&shape), error))
        return FALSE;
    gst_vops_mask_clear(mask);
    gst_vops_mask_alloc(mask, shape.type, shape.width, shape.height);
    return gst_vops_project_ids(projection, mask_mover, ids, &mask->image, void_id, error);
}

/* How many times the frame must be enlarged to have about the target's resolution. */
static int enlargement_of(const GstVopsProjection *projection)
{
    const GstVopsMove *move = &projection->move;
    const double wanted =
        sqrt(vops_convex_area(&projection->reached) / vops_convex_area(&projection->picture));
    const double most = fmin((double)VOPS_MAX_SIDE / MAX(move->in_width, move->in_height),
                             sqrt((double)VOPS_MAX_PIXELS / move->in_width / move->in_height));
    return (int)fmax(fmin(ceil(wanted), most), 1);
}

static gboolean project_bent_logits(const GstVopsProjection *projection, VopsContext *context,
                                    const VopsImage *logits, float threshold,
                                    const VopsImage *target, GError **error)
{
    const int times = enlargement_of(projection);
    const int width = times * logits->shape.width, height = times * logits->shape.height;
    const GstVopsMove stretch =
        gst_vops_move_stretch(logits->shape.width, logits->shape.height, width, height);
    const GstVopsProjection enlarging = {stretch, projection->picture,
                                         vops_convex_of_rect(stretch.visible)};
    g_auto(GstVopsMask) ids = {0};
    gst_vops_mask_alloc(&ids, target->shape.type, width, height);
    if (!gst_vops_project_logits(&enlarging, context, logits, threshold, &ids.image, error))
        return FALSE;

    GstVopsProjection rest = *projection;
    rest.move.matrix =
        vops_matrix_then(vops_matrix_scale(1.0 / times, 1.0 / times), projection->move.matrix);
    rest.picture = vops_convex_move(&projection->picture, &stretch.matrix, &enlarging.reached);
    g_autoptr(VopsRouteMap) map = gst_vops_projection_map(&rest);
    g_auto(GstVopsMaskMover) mask_mover = {0};
    ids.image.shape.depth = target->shape.depth;
    return gst_vops_mask_mover_remap(&mask_mover, &map->image, &ids.image, target,
                                     VOPS_BORDER_CONSTANT, 0, error);
}

gboolean gst_vops_project_logits(const GstVopsProjection *projection, VopsContext *context,
                                 const VopsImage *logits, float threshold, const VopsImage *target,
                                 GError **error)
{
    if (has_bends(projection) && projection->picture.count > 0)
        return project_bent_logits(projection, context, logits, threshold, target, error);
    g_auto(Parts) parts = {0};
    if (!find_parts(projection, logits, target, &parts))
        return TRUE;
    const VopsArgmaxWarpParams params = {sizeof params, parts.matrix, parts.cells.substitutes,
                                         threshold};
    return gst_vops_check(vops_argmax_warp(context, &params, &parts.from, &parts.to), error);
}
