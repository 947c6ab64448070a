/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "meta/movemask.h"

#include <visionops/remap.h>

#include "meta/movebox.h"
#include "model/routemap.h"
#include "util/error.h"

/* A centre that falls on an edge belongs to the later sample. This outweighs round-off, and is far
 * less than the 1 / 65536 by which a centre of a resize can miss an edge. */
static const double tie_break = 1e-7;

void gst_vops_mask_mover_clear(GstVopsMaskMover *mask_mover)
{
    g_clear_pointer(&mask_mover->resize, vops_resize_destroy);
    g_clear_pointer(&mask_mover->warp, vops_warp_destroy);
    g_clear_pointer(&mask_mover->context, vops_context_destroy);
}

static void fill_rows(const VopsImage *image, int top, int bottom, int left, int right, guint id)
{
    for (int y = top; y < bottom; y++)
        vops_id_fill(image, vops_id_row(image, y), left, right, id);
}

static void fill_around(const VopsImage *image, VopsRect kept, guint id)
{
    const int width = image->shape.width;
    if (kept.width == 0 || kept.height == 0)
        kept = (VopsRect){0};
    const int bottom = kept.y + kept.height;
    fill_rows(image, 0, kept.y, 0, width, id);
    fill_rows(image, kept.y, bottom, 0, kept.x, id);
    fill_rows(image, kept.y, bottom, kept.x + kept.width, width, id);
    fill_rows(image, bottom, image->shape.height, 0, width, id);
}

static gboolean is_same_size(const VopsShape *a, const VopsShape *b)
{
    return a->type == b->type && a->width == b->width && a->height == b->height;
}

static gboolean is_same_grid(VopsResizeGrid a, VopsResizeGrid b)
{
    return a.origin == b.origin && a.step == b.step;
}

static VopsResizeGrid grid_of(double scale, double shift, int first)
{
    return (VopsResizeGrid){(first - shift) / scale + tie_break, 1 / scale};
}

/* For a matrix that only scales and shifts; here the ties are exact. */
static VopsStatus run_resize(GstVopsMaskMover *mask_mover, const VopsMatrix *matrix,
                             const VopsImage *src, const VopsImage *dst, VopsRect part)
{
    const VopsImage cropped = vops_image_crop(dst, part);
    const VopsResizeParams params = {
        .src = src->shape,
        .dst = cropped.shape,
        .method = VOPS_RESIZE_NEAREST_EXACT,
        .grid_x = grid_of(matrix->m[0][0], matrix->m[0][2], part.x),
        .grid_y = grid_of(matrix->m[1][1], matrix->m[1][2], part.y),
    };
    const VopsResizeParams *last = &mask_mover->resize_params;
    if (!is_same_size(&params.src, &last->src) || !is_same_size(&params.dst, &last->dst) ||
        !is_same_grid(params.grid_x, last->grid_x) || !is_same_grid(params.grid_y, last->grid_y))
        g_clear_pointer(&mask_mover->resize, vops_resize_destroy);
    mask_mover->resize_params = params;
    const VopsStatus status =
        mask_mover->resize ? VOPS_OK
                           : vops_resize_create(&mask_mover->resize, mask_mover->context, &params);
    return status == VOPS_OK ? vops_resize_run(mask_mover->resize, src, &cropped) : status;
}

static VopsStatus run_warp(GstVopsMaskMover *mask_mover, const VopsMatrix *matrix,
                           const VopsImage *src, const VopsImage *dst, VopsBorder border, int fill)
{
    VopsWarpParams *params = &mask_mover->warp_params;
    if (!is_same_size(&src->shape, &params->src) || !is_same_size(&dst->shape, &params->dst) ||
        border != params->border || fill != mask_mover->warp_fill)
        g_clear_pointer(&mask_mover->warp, vops_warp_destroy);
    mask_mover->warp_fill = fill;
    *params =
        (VopsWarpParams){src->shape, dst->shape, VOPS_WARP_NEAREST, border, &mask_mover->warp_fill};
    const VopsStatus status =
        mask_mover->warp ? VOPS_OK
                         : vops_warp_create(&mask_mover->warp, mask_mover->context, params);
    return status == VOPS_OK ? vops_warp_run(mask_mover->warp, matrix, src, dst) : status;
}

/* From the coordinates of the frame to those of an image that is stretched over an area of it. */
static VopsMatrix frame_to_image(VopsRect area, const VopsShape *shape)
{
    return vops_matrix_then(
        vops_matrix_translate(-area.x, -area.y),
        vops_matrix_scale((double)shape->width / area.width, (double)shape->height / area.height));
}

static VopsMatrix image_to_frame(const VopsShape *shape, VopsRect area)
{
    return vops_matrix_then(
        vops_matrix_scale((double)area.width / shape->width, (double)area.height / shape->height),
        vops_matrix_translate(area.x, area.y));
}

static gboolean is_scale_and_shift(const VopsMatrix *matrix)
{
    const double(*m)[3] = matrix->m;
    /* The resize takes no steps that are far longer than a frame. */
    const double least = 1.0 / VOPS_MAX_SIDE;
    return vops_matrix_is_affine(matrix) && m[2][2] == 1 && m[0][1] == 0 && m[1][0] == 0 &&
           m[0][0] >= least && m[1][1] >= least;
}

/* The samples whose centres lie in the rectangle, once a scale and a shift have moved it. */
static VopsRect samples_of(const VopsMatrix *matrix, VopsRect rect, const VopsShape *shape)
{
    const VopsPoint corner = vops_matrix_apply(matrix, (VopsPoint){rect.x, rect.y});
    const VopsBox box = {corner.x - tie_break * matrix->m[0][0],
                         corner.y - tie_break * matrix->m[1][1], rect.width * matrix->m[0][0],
                         .height = rect.height * matrix->m[1][1]};
    return vops_rect_intersect(gst_vops_box_pixels(&box),
                               (VopsRect){0, 0, shape->width, shape->height});
}

static gboolean open_context(GstVopsMaskMover *mask_mover, GError **error)
{
    return mask_mover->context ||
           gst_vops_check(
               vops_context_create(&mask_mover->context, &(VopsContextParams){.threads = 1}),
               error);
}

gboolean gst_vops_mask_mover_sample(GstVopsMaskMover *mask_mover, const VopsMatrix *matrix,
                                    const VopsImage *src, const VopsImage *dst, GError **error)
{
    const VopsRect all = {0, 0, dst->shape.width, dst->shape.height};
    return open_context(mask_mover, error) &&
           gst_vops_check(is_scale_and_shift(matrix)
                              ? run_resize(mask_mover, matrix, src, dst, all)
                              : run_warp(mask_mover, matrix, src, dst, VOPS_BORDER_REPLICATE, 0),
                          error);
}

gboolean gst_vops_mask_mover_remap(GstVopsMaskMover *mask_mover, const VopsImage *map,
                                   const VopsImage *src, const VopsImage *dst, VopsBorder border,
                                   int fill, GError **error)
{
    const VopsRemapParams params = {sizeof params,     src->shape, dst->shape,
                                    VOPS_WARP_NEAREST, border,     &(double){fill}};
    VopsRemap *plan = NULL;
    const gboolean is_done =
        open_context(mask_mover, error) &&
        gst_vops_check(vops_remap_create(&plan, mask_mover->context, &params), error) &&
        gst_vops_check(vops_remap_run(plan, map, src, dst), error);
    vops_remap_destroy(plan);
    return is_done;
}

/* The route leads from src to dst. */
static gboolean run_bends(GstVopsMaskMover *mask_mover, const VopsRoute *route,
                          const VopsImage *src, const VopsImage *dst, VopsBorder border, int fill,
                          GError **error)
{
    VopsRoute back;
    if (!gst_vops_check(vops_route_invert(route, &back), error))
        return FALSE;
    vops_route_tidy(&back);
    g_autoptr(VopsRouteMap) map =
        vops_route_map_get(&back, dst->shape.width, dst->shape.height, NULL, NULL);
    return gst_vops_mask_mover_remap(mask_mover, &map->image, src, dst, border, fill, error);
}

/* Fills the image of moved, whose area and size are set. */
static gboolean resample(GstVopsMaskMover *mask_mover, const GstVopsMask *mask,
                         const GstVopsMove *move, VopsBorder border, int fill,
                         const GstVopsMask *moved, GError **error)
{
    const VopsImage *src = &mask->image, *dst = &moved->image;
    if (src->shape.type == VOPS_U8 && fill > G_MAXUINT8)
        return GST_VOPS_FAIL(error, LIBRARY, SETTINGS,
                             "mask-fill: %d does not fit a mask of 8 bits", fill);
    if (!open_context(mask_mover, error))
        return FALSE;
    const VopsMatrix to_image = frame_to_image(moved->area, &dst->shape);
    VopsRoute route = gst_vops_move_route(move);
    vops_route_prepend(&route, image_to_frame(&src->shape, mask->area));
    vops_route_append(&route, to_image);
    const VopsMatrix matrix = route.matrix;
    VopsRect shown = samples_of(&to_image, move->visible, &dst->shape);
    VopsStatus status = VOPS_OK;
    if (route.bends.count > 0) {
        if (!run_bends(mask_mover, &route, src, dst, border, fill, error))
            return FALSE;
    } else if (is_scale_and_shift(&matrix) && border == VOPS_BORDER_CONSTANT) {
        const VopsRect all = {0, 0, src->shape.width, src->shape.height};
        shown = vops_rect_intersect(shown, samples_of(&matrix, all, &dst->shape));
        if (shown.width > 0)
            status = run_resize(mask_mover, &matrix, src, dst, shown);
    } else {
        status = run_warp(mask_mover, &matrix, src, dst, border, fill);
    }
    fill_around(dst, shown, fill);
    if (route.has_horizon) {
        const VopsConvex near =
            vops_convex_seen_before_horizon(&matrix, dst->shape.width, dst->shape.height);
        vops_convex_fill_outside(&near, dst, fill);
    }
    return gst_vops_check(status, error);
}

static int scaled_side(int side, int samples, int pixels)
{
    return (int)CLAMP(floor((double)side * samples / pixels + 0.5), 1, VOPS_MAX_SIDE);
}

/* The pixels of the output that the mask's area lands on. */
static VopsRect moved_area(const GstVopsMask *mask, GstVopsMove move)
{
    VopsBox box = gst_vops_box_from_rect(mask->area);
    move.min_visibility = 0;
    return gst_vops_move_box(&move, &box) ? gst_vops_box_pixels(&box) : (VopsRect){0};
}

gboolean gst_vops_mask_mover_move(GstVopsMaskMover *mask_mover, const GstVopsMask *mask,
                                  const GstVopsMove *move, GstVopsMask *moved, GError **error)
{
    const VopsRect frame = {0, 0, move->in_width, move->in_height};
    const gboolean is_whole = memcmp(&mask->area, &frame, sizeof frame) == 0;
    const VopsRect area =
        is_whole ? (VopsRect){0, 0, move->out_width, move->out_height} : moved_area(mask, *move);
    *moved = (GstVopsMask){mask->kind, mask->ignore_index, area, .serial = mask->serial};
    if (area.width == 0 || area.height == 0)
        return TRUE;
    VopsShape shape = mask->image.shape;
    shape.width = scaled_side(area.width, shape.width, mask->area.width);
    shape.height = scaled_side(area.height, shape.height, mask->area.height);
    if (!gst_vops_check(vops_shape_check(&shape), error)) {
        g_prefix_error(error, "the mask: ");
        return FALSE;
    }
    gst_vops_mask_alloc(moved, shape.type, shape.width, shape.height);
    /* Classes continue past the edge as the picture does. An object does not: its box is one. */
    const gboolean continues = is_whole && mask->kind == GST_VOPS_MASK_CLASS;
    return resample(mask_mover, mask, move, continues ? move->border : VOPS_BORDER_CONSTANT,
                    move->mask_fill >= 0 ? move->mask_fill : gst_vops_mask_blank(mask), moved,
                    error);
}

static void paint(const VopsImage *from, guint blank, const VopsImage *to)
{
    for (int y = 0; y < to->shape.height; y++) {
        const void *row = vops_id_row(from, y);
        void *painted = vops_id_row(to, y);
        for (int x = 0; x < to->shape.width; x++) {
            const guint id = vops_id_in_row(from, row, x);
            vops_id_set(to, painted, x, id == blank ? vops_id_in_row(to, painted, x) : id);
        }
    }
}

/* move ends in the image's own coordinates. Only the part that the mask lands on is worked. */
static gboolean paint_over(GstVopsMaskMover *mask_mover, const GstVopsMask *mask,
                           const GstVopsMove *move, const VopsImage *image, GError **error)
{
    g_auto(GstVopsMask) moved = {.area = moved_area(mask, *move)};
    if (moved.area.width == 0 || moved.area.height == 0)
        return TRUE;
    gst_vops_mask_alloc(&moved, mask->image.shape.type, moved.area.width, moved.area.height);
    const int blank = gst_vops_mask_blank(mask);
    if (!resample(mask_mover, mask, move, VOPS_BORDER_CONSTANT, blank, &moved, error))
        return FALSE;
    const VopsImage part = vops_image_crop(image, moved.area);
    paint(&moved.image, blank, &part);
    return TRUE;
}

gboolean gst_vops_mask_mover_flatten(GstVopsMaskMover *mask_mover, const GstVopsMask *masks,
                                     guint count, const GstVopsMove *move, int blank,
                                     const VopsImage *image, GError **error)
{
    const VopsRect frame = {0, 0, move->out_width, move->out_height};
    const GstVopsMove to_image = gst_vops_move_then(move, frame_to_image(frame, &image->shape),
                                                    image->shape.width, image->shape.height);
    /* The usual lowest mask needs no painting: it goes straight into the image. */
    const GstVopsMask *lowest = count > 0 ? &masks[count - 1] : NULL;
    if (lowest && lowest->image.shape.type == image->shape.type &&
        gst_vops_mask_blank(lowest) == blank) {
        const GstVopsMask whole = {.area = to_image.visible, .image = *image};
        if (!resample(mask_mover, lowest, &to_image, VOPS_BORDER_CONSTANT, blank, &whole, error))
            return FALSE;
        count--;
    } else {
        fill_around(image, (VopsRect){0}, blank);
    }
    while (count-- > 0)
        if (!paint_over(mask_mover, &masks[count], &to_image, image, error))
            return FALSE;
    return TRUE;
}
