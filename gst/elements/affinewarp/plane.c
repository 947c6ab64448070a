/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "elements/affinewarp/plane.h"

#include "util/error.h"

static void drop_warp(GstVopsPlaneWarper *warper)
{
    g_clear_pointer(&warper->warp, vops_warp_destroy);
    g_clear_pointer(&warper->shrink, vops_resize_destroy);
    if (warper->small.data)
        vops_image_free(warper->backend->context, &warper->small);
}

/* Plans the warp for a source that is first resized to this size. */
static gboolean plan_warp(GstVopsPlaneWarper *warper, GstVopsSize size, GError **error)
{
    VopsContext *context = warper->backend->context;
    const VopsShape *whole = &warper->params.src;
    const VopsShape *planned = warper->shrink ? &warper->small.shape : whole;
    if (warper->warp && size.width == planned->width && size.height == planned->height)
        return TRUE;
    drop_warp(warper);
    VopsWarpParams params = warper->params;
    params.src.width = size.width;
    params.src.height = size.height;
    if (size.width != whole->width || size.height != whole->height) {
        const VopsResizeParams resize = {*whole, params.src,
                                         params.method == VOPS_WARP_BICUBIC ? VOPS_RESIZE_BICUBIC
                                                                            : VOPS_RESIZE_BILINEAR};
        if (!gst_vops_check(vops_image_alloc(context, &params.src, &warper->small), error) ||
            !gst_vops_check(vops_resize_create(&warper->shrink, context, &resize), error))
            return FALSE;
    }
    return gst_vops_check(vops_warp_create(&warper->warp, context, &params), error);
}

gboolean gst_vops_plane_warper_open(GstVopsPlaneWarper *warper, GstVopsBackend *backend,
                                    VopsWarpParams params, gboolean antialiases, GError **error)
{
    *warper =
        (GstVopsPlaneWarper){backend, params, antialiases && params.method != VOPS_WARP_NEAREST};
    return plan_warp(warper, (GstVopsSize){params.src.width, params.src.height}, error);
}

void gst_vops_plane_warper_close(GstVopsPlaneWarper *warper)
{
    drop_warp(warper);
    gst_vops_remapper_close(&warper->cover);
    if (warper->uncovered.data)
        vops_image_free(warper->backend->context, &warper->uncovered);
    g_free((double *)warper->params.fill);
    *warper = (GstVopsPlaneWarper){0};
}

static VopsConvex outline_of(const VopsShape *shape)
{
    return vops_convex_of_rect((VopsRect){0, 0, shape->width, shape->height});
}

/* How long a step of one pixel along an axis of the source becomes, at this point of the output. */
static double scale_at(const VopsMatrix *matrix, const VopsMatrix *back, VopsPoint point, int axis)
{
    const double(*m)[3] = matrix->m;
    const double *row = back->m[2];
    return hypot(m[0][axis] - point.x * m[2][axis], m[1][axis] - point.y * m[2][axis]) *
           fabs(row[0] * point.x + row[1] * point.y + row[2]);
}

/* A perspective shrinks some parts more than others. The least shrinking in view decides, so that
 * no part is blurred. */
static GstVopsSize shrunk_size(const VopsWarpParams *params, const VopsMatrix *matrix,
                               gboolean has_horizon)
{
    const VopsConvex source = outline_of(&params->src), output = outline_of(&params->dst);
    const VopsConvex near = has_horizon ? vops_convex_before_horizon(&source, matrix) : source;
    const VopsConvex shown = vops_convex_move(&near, matrix, &output);
    VopsMatrix back;
    if (shown.count == 0 || vops_matrix_invert(matrix, &back) != VOPS_OK)
        return (GstVopsSize){params->src.width, params->src.height};
    double scales[2] = {0};
    for (int i = 0; i < 2 * shown.count; i++)
        scales[i % 2] = fmax(scales[i % 2], scale_at(matrix, &back, shown.corners[i / 2], i % 2));
    return (GstVopsSize){(int)fmax(round(params->src.width * fmin(scales[0], 1)), 1),
                         (int)fmax(round(params->src.height * fmin(scales[1], 1)), 1)};
}

static gboolean warp(GstVopsPlaneWarper *warper, VopsMatrix matrix, gboolean has_horizon,
                     const VopsImage *src, const VopsImage *dst, GError **error)
{
    const VopsShape *whole = &warper->params.src, *small = &warper->small.shape;
    if (warper->antialiases &&
        !plan_warp(warper, shrunk_size(&warper->params, &matrix, has_horizon), error))
        return FALSE;
    if (warper->shrink) {
        if (!gst_vops_check(vops_resize_run(warper->shrink, src, &warper->small), error))
            return FALSE;
        src = &warper->small;
        matrix = vops_matrix_then(vops_matrix_scale((double)whole->width / small->width,
                                                    (double)whole->height / small->height),
                                  matrix);
    }
    return gst_vops_check(vops_warp_run(warper->warp, &matrix, src, dst), error);
}

/* A map that leaves the pixels inside the outline in place, and sends the others to the border. */
static GBytes *keep_only(const VopsConvex *outline, const VopsShape *shape)
{
    const gsize count = 2 * (gsize)shape->width * shape->height;
    float *positions = g_new(float, count), *position = positions;
    for (int y = 0; y < shape->height; y++) {
        const VopsRect kept = vops_convex_row(outline, y);
        for (int x = 0; x < shape->width; x++) {
            *position++ = (float)(x >= kept.x && x < kept.x + kept.width ? x : -1);
            *position++ = (float)y;
        }
    }
    return g_bytes_new_take(positions, count * sizeof *positions);
}

/* The cover is a remap, because that runs on every back end. */
static gboolean plan_cover(GstVopsPlaneWarper *warper, const VopsMatrix *matrix,
                           const VopsConvex *near, GError **error)
{
    const VopsShape *shape = &warper->params.dst;
    const VopsWarpParams params = {*shape, *shape, VOPS_WARP_NEAREST, VOPS_BORDER_CONSTANT,
                                   warper->params.fill};
    if (!warper->cover.backend &&
        (!gst_vops_remapper_open(&warper->cover, warper->backend, &params, error) ||
         !gst_vops_check(vops_image_alloc(warper->backend->context, shape, &warper->uncovered),
                         error)))
        return FALSE;
    /* NOLINTNEXTLINE(bugprone-suspicious-memory-comparison): a false alarm only costs time. */
    if (memcmp(matrix, &warper->covered_matrix, sizeof *matrix) == 0)
        return TRUE;
    warper->covered_matrix = *matrix;
    g_autoptr(GBytes) positions = keep_only(near, shape);
    return gst_vops_remapper_set_map(&warper->cover, positions, error);
}

gboolean gst_vops_plane_warper_run(GstVopsPlaneWarper *warper, VopsMatrix matrix,
                                   gboolean has_horizon, const VopsImage *src, const VopsImage *dst,
                                   GError **error)
{
    if (!has_horizon)
        return warp(warper, matrix, FALSE, src, dst, error);
    const VopsRect all = {0, 0, warper->params.dst.width, warper->params.dst.height};
    const VopsConvex near = vops_convex_seen_before_horizon(&matrix, all.width, all.height);
    if (vops_convex_fills(&near, all))
        return warp(warper, matrix, TRUE, src, dst, error);
    return plan_cover(warper, &matrix, &near, error) &&
           warp(warper, matrix, TRUE, src, &warper->uncovered, error) &&
           gst_vops_remapper_run(&warper->cover, &warper->uncovered, dst, error);
}
