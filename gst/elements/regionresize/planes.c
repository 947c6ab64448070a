/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "elements/regionresize/planes.h"

#include <visionops/pack.h>

#include "base/filter/fill.h"
#include "model/pixels.h"
#include "util/error.h"

enum {
    WIDEST_RADIUS = 3, /* of any filter, in samples of the coarser grid */
};

typedef struct Axis {
    double start, length; /* in pixels */
    int first, samples;   /* on the plane's own grid */
    int subsampling;
    double siting;
} Axis;

static VopsWindow window_of(VopsRect rect)
{
    return (VopsWindow){rect.x, rect.y, rect.width, rect.height};
}

static Axis across(VopsWindow pixels, VopsRect samples, const GstVopsPlane *plane)
{
    return (Axis){pixels.x,      pixels.width,         samples.x,
                  samples.width, plane->subsampling_x, plane->siting_x};
}

static Axis down(VopsWindow pixels, VopsRect samples, const GstVopsPlane *plane)
{
    return (Axis){pixels.y,       pixels.height,        samples.y,
                  samples.height, plane->subsampling_y, plane->siting_y};
}

/* Chroma follows the picture's scale, not its own: the two differ at odd sizes, and the siting and
 * an odd crop shift it. */
static VopsResizeGrid grid_of(Axis from, Axis to)
{
    const double scale = from.length / to.length;
    const double origin =
        (from.start + to.siting * scale - from.siting) / from.subsampling - from.first;
    const gboolean is_whole = origin == 0 && from.length * to.samples * to.subsampling ==
                                                 to.length * from.samples * from.subsampling;
    return is_whole ? (VopsResizeGrid){0}
                    : (VopsResizeGrid){origin, scale * to.subsampling / from.subsampling};
}

/* The samples that a filter may read for a window. Chroma's reach is twice that of luma, and its
 * siting adds a little. */
static VopsRect samples_around(VopsWindow window, VopsRect to, const GstVopsPlane *plane)
{
    const double reach_x = 2 * (WIDEST_RADIUS + 1) * MAX(window.width / to.width, 1);
    const double reach_y = 2 * (WIDEST_RADIUS + 1) * MAX(window.height / to.height, 1);
    const VopsBox around = {window.x - reach_x, window.y - reach_y, window.width + 2 * reach_x,
                            window.height + 2 * reach_y};
    const VopsRect frame = {0, 0, plane->shape.width * plane->subsampling_x,
                            plane->shape.height * plane->subsampling_y};
    return vops_rect_samples(vops_box_touched_pixels(&around, 1, frame), plane->subsampling_x,
                             plane->subsampling_y);
}

static VopsShape sized(VopsShape shape, VopsRect rect)
{
    shape.width = rect.width;
    shape.height = rect.height;
    return shape;
}

static VopsRect whole(const VopsShape *shape)
{
    return (VopsRect){0, 0, shape->width, shape->height};
}

static gboolean reaches_outside(VopsRect rect, const VopsShape *shape)
{
    const VopsRect inside = vops_rect_intersect(rect, whole(shape));
    return inside.width != rect.width || inside.height != rect.height;
}

static VopsStatus reserve_padded(GstVopsResizePlane *placed, VopsContext *context, VopsShape shape)
{
    const VopsShape room = placed->padded.shape;
    if (room.width >= shape.width && room.height >= shape.height)
        return VOPS_OK;
    VopsShape grown = shape;
    grown.width = MAX(shape.width, room.width);
    grown.height = MAX(shape.height, room.height);
    vops_image_free(context, &placed->padded);
    /* A wide crop and then a tall one must not add up to a huge square. */
    const gboolean is_modest = vops_shape_bytes(&grown) <= 4 * vops_shape_bytes(&shape) &&
                               vops_shape_check(&grown) == VOPS_OK;
    return vops_image_alloc(context, is_modest ? &grown : &shape, &placed->padded);
}

static gboolean plan_plane(GstVopsResizePlane *placed, GstVopsFilter *filter, int index,
                           const GstVopsResizeParams *params, GError **error)
{
    g_clear_pointer(&placed->plan, vops_resize_destroy);
    g_free(placed->fill);
    placed->fill = gst_vops_fill_samples(filter, index, error);
    if (!placed->fill)
        return FALSE;
    const GstVopsPlane *in = &filter->in.format.planes[index];
    const GstVopsPlane *out = &filter->out.format.planes[filter->out.format.is_tensor ? 0 : index];
    const VopsPlacement *placement = &params->placement;
    const VopsWindow from = params->has_window ? params->window : window_of(placement->from);
    const VopsWindow to = window_of(placement->to);
    placed->from = params->has_window
                       ? samples_around(from, placement->to, in)
                       : vops_rect_samples(placement->from, in->subsampling_x, in->subsampling_y);
    placed->to = vops_rect_samples(placement->to, out->subsampling_x, out->subsampling_y);

    const VopsResizeParams resize = {
        .src = sized(in->shape, placed->from),
        .dst = sized(in->shape, placed->to),
        .method = params->method,
        .no_antialias = !params->antialias,
        .pillow_exact = params->pillow_exact,
        .alpha = filter->in.format.has_alpha ? in->extra : VOPS_ALPHA_NONE,
        .grid_x = grid_of(across(from, placed->from, in), across(to, placed->to, out)),
        .grid_y = grid_of(down(from, placed->from, in), down(to, placed->to, out)),
    };
    VopsContext *context = filter->backend.context;
    VopsStatus status = vops_resize_create(&placed->plan, context, &resize);
    if (status == VOPS_OK && reaches_outside(placed->from, &in->shape))
        status = reserve_padded(placed, context, resize.src);
    return gst_vops_check(status, error);
}

gboolean gst_vops_resize_planes_plan(GstVopsResizePlanes *resizer, GstVopsFilter *filter,
                                     const GstVopsResizeParams *params, GError **error)
{
    for (int plane = 0; plane < filter->in.format.n_planes; plane++)
        if (!plan_plane(&resizer->planes[plane], filter, plane, params, error))
            return FALSE;
    return TRUE;
}

static VopsStatus fill_around(VopsContext *context, const double *fill, const VopsImage *image,
                              VopsRect kept)
{
    const int width = image->shape.width, height = image->shape.height;
    const int right = kept.x + kept.width, bottom = kept.y + kept.height;
    const VopsRect bands[] = {
        {0, 0, width, kept.y},
        {0, kept.y, kept.x, kept.height},
        {right, kept.y, width - right, kept.height},
        {0, bottom, width, height - bottom},
    };
    VopsStatus status = VOPS_OK;
    for (gsize i = 0; i < G_N_ELEMENTS(bands) && status == VOPS_OK; i++) {
        if (bands[i].width > 0 && bands[i].height > 0) {
            const VopsImage band = vops_image_crop(image, bands[i]);
            status = vops_fill(context, fill, &band);
        }
    }
    return status;
}

/* The crop as an image. As in torchvision it is padded first, so the fill blends in at its edge. */
static VopsStatus cut_out(const GstVopsResizePlane *placed, VopsContext *context,
                          const VopsImage *input, VopsImage *crop)
{
    const VopsRect from = placed->from;
    if (!reaches_outside(from, &input->shape)) {
        *crop = vops_image_crop(input, from);
        return VOPS_OK;
    }
    *crop = vops_image_crop(&placed->padded, (VopsRect){0, 0, from.width, from.height});
    const VopsRect inside = vops_rect_intersect(from, whole(&input->shape));
    if (inside.width == 0)
        return vops_fill(context, placed->fill, crop);
    const VopsRect place = {inside.x - from.x, inside.y - from.y, inside.width, inside.height};
    const VopsImage src = vops_image_crop(input, inside), dst = vops_image_crop(crop, place);
    const VopsStatus status = vops_copy(context, &src, &dst);
    return status == VOPS_OK ? fill_around(context, placed->fill, crop, place) : status;
}

static VopsStatus run_plane(const GstVopsResizePlane *placed, GstVopsFilter *filter, int index,
                            const VopsImage *output)
{
    VopsContext *context = filter->backend.context;
    const VopsImage dst = vops_image_crop(output, placed->to);
    VopsImage src;
    VopsStatus status = cut_out(placed, context, &filter->in.planes[index], &src);
    if (status == VOPS_OK)
        status = fill_around(context, placed->fill, output, placed->to);
    return status == VOPS_OK ? vops_resize_run(placed->plan, &src, &dst) : status;
}

gboolean gst_vops_resize_planes_run(GstVopsResizePlanes *resizer, GstVopsFilter *filter,
                                    const VopsImage *outputs, GError **error)
{
    VopsStatus status = VOPS_OK;
    for (int plane = 0; plane < filter->in.format.n_planes && status == VOPS_OK; plane++)
        status = run_plane(&resizer->planes[plane], filter, plane, &outputs[plane]);
    return gst_vops_check(status, error);
}

void gst_vops_resize_planes_clear(GstVopsResizePlanes *resizer, GstVopsFilter *filter)
{
    for (int plane = 0; plane < GST_VOPS_MAX_PLANES; plane++) {
        GstVopsResizePlane *placed = &resizer->planes[plane];
        vops_resize_destroy(placed->plan);
        g_free(placed->fill);
        if (placed->padded.data)
            vops_image_free(filter->backend.context, &placed->padded);
    }
    *resizer = (GstVopsResizePlanes){0};
}
