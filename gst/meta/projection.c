/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "meta/projection.h"

#include <visionops/labels.h>

#include "meta/movebox.h"
#include "util/error.h"

/* Undoing a turn leaves round-off where there should be zeros, which would hide from the fast paths
 * that the matrix only scales and shifts. The limit is far below a pixel in the largest frame. */
static VopsMatrix without_round_off(VopsMatrix matrix)
{
    for (int i = 0; i < 9; i++) {
        double *entry = &matrix.m[i / 3][i % 3];
        const double limit = i == 2 || i == 5 ? 1e-9 : i == 6 || i == 7 ? 1e-17 : 1e-13;
        if (fabs(*entry - round(*entry)) < limit)
            *entry = round(*entry);
    }
    return matrix;
}

static gboolean check_source(const GstVopsSource *source, VopsMatrix *forth, GError **error)
{
    const GstVopsMove *back = &source->back;
    const VopsShape shape = {.width = back->out_width, .height = back->out_height};
    if (gst_vops_check(vops_shape_check(&shape), error) &&
        gst_vops_check(vops_matrix_invert(&back->matrix, forth), error))
        return TRUE;
    g_prefix_error(error, "the meta " GST_VOPS_SOURCE_META " is malformed: ");
    return FALSE;
}

gboolean gst_vops_projection_init(GstVopsProjection *projection, const GstVopsSource *frame,
                                  const GstVopsSource *target, GError **error)
{
    VopsMatrix to_frame, to_target;
    if (!check_source(frame, &to_frame, error) || !check_source(target, &to_target, error))
        return FALSE;
    const GstVopsMove *from = &frame->back, *to = &target->back;
    const GstVopsMove between =
        gst_vops_move_stretch(from->out_width, from->out_height, to->out_width, to->out_height);
    const VopsMatrix matrix = without_round_off(
        vops_matrix_then(vops_matrix_then(from->matrix, between.matrix), to_target));
    *projection = (GstVopsProjection){
        gst_vops_move_new(matrix, from->in_width, from->in_height, to->in_width, to->in_height),
        frame->shown, vops_convex_move(&frame->shown, &matrix, &target->shown)};
    return TRUE;
}

gboolean gst_vops_projection_reaches_all(const GstVopsProjection *projection)
{
    return vops_convex_fills(&projection->reached, projection->move.visible);
}

static VopsRect reached_pixels(const GstVopsProjection *projection)
{
    return vops_rect_intersect(vops_convex_bounds(&projection->reached), projection->move.visible);
}

VopsRect gst_vops_projection_trim(GstVopsProjection *projection)
{
    const VopsRect part = reached_pixels(projection);
    const VopsMatrix shift = vops_matrix_translate(-part.x, -part.y);
    const GstVopsMove *move = &projection->move;
    projection->move = gst_vops_move_new(vops_matrix_then(move->matrix, shift), move->in_width,
                                         move->in_height, part.width, part.height);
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

gboolean gst_vops_project_ids(const GstVopsProjection *projection, GstVopsMaskMover *mask_mover,
                              const VopsImage *ids, const VopsImage *target, guint void_id,
                              GError **error)
{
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

gboolean gst_vops_project_logits(const GstVopsProjection *projection, VopsContext *context,
                                 const VopsImage *logits, float threshold, const VopsImage *target,
                                 GError **error)
{
    g_auto(Parts) parts = {0};
    if (!find_parts(projection, logits, target, &parts))
        return TRUE;
    const VopsArgmaxWarpParams params = {sizeof params, parts.matrix, parts.cells.substitutes,
                                         threshold};
    return gst_vops_check(vops_argmax_warp(context, &params, &parts.from, &parts.to), error);
}
