/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "elements/regionresize/stages.h"

#include "util/error.h"

/* For a smaller crop, the resizer takes longer to plan than it then saves. */
#define FEWEST_RESIZER_PIXELS (1 << 18)

/* The maker has neither Pillow's rounding, nor crops that lie between pixels. */
static gboolean resizes_first(const GstVopsResizeParams *params)
{
    return params->pillow_exact || params->has_window;
}

static gboolean plan_maker(GstVopsResizeStages *stages, GstVopsFilter *filter,
                           VopsTensorParams wishes, GError **error)
{
    wishes.method = stages->params.method;
    wishes.no_antialias = !stages->params.antialias;
    return gst_vops_tensor_maker_plan(&stages->maker, filter, &wishes,
                                      resizes_first(&stages->params), error);
}

/* A frame of these formats is a uint8 tensor in all but name, so the maker can write it too. */
static gboolean looks_like_tensor(const GstVopsFormat *format)
{
    const GstVideoFormat video =
        format->is_tensor ? GST_VIDEO_FORMAT_UNKNOWN : GST_VIDEO_INFO_FORMAT(&format->video);
    return video == GST_VIDEO_FORMAT_RGB || video == GST_VIDEO_FORMAT_BGR ||
           video == GST_VIDEO_FORMAT_GRAY8;
}

gboolean gst_vops_resize_stages_keep_format(GstVopsResizeStages *stages, GstVopsFilter *filter,
                                            GstVopsResizeParams params, gboolean places_anew,
                                            GError **error)
{
    stages->params = params;
    filter->in.keeps_packing = FALSE;
    const GstVopsFormat *out = &filter->out.format;
    if (!places_anew || params.pillow_exact || !looks_like_tensor(out))
        return TRUE;
    const gboolean is_bgr = GST_VIDEO_INFO_FORMAT(&out->video) == GST_VIDEO_FORMAT_BGR;
    return plan_maker(stages, filter, (VopsTensorParams){.bgr = is_bgr}, error);
}

static gboolean allocate_resized(GstVopsResizeStages *stages, const GstVopsFilter *filter,
                                 GError **error)
{
    VopsStatus status = VOPS_OK;
    for (int plane = 0; plane < filter->in.format.n_planes && status == VOPS_OK; plane++) {
        VopsShape shape = filter->in.format.planes[plane].shape;
        shape.width = filter->out.format.width;
        shape.height = filter->out.format.height;
        status = vops_image_alloc(filter->backend.context, &shape, &stages->resized[plane]);
    }
    return gst_vops_check(status, error);
}

gboolean gst_vops_resize_stages_convert(GstVopsResizeStages *stages, GstVopsFilter *filter,
                                        GstVopsResizeParams params, VopsTensorParams wishes,
                                        GError **error)
{
    stages->params = params;
    stages->converts = TRUE;
    filter->in.keeps_packing = !resizes_first(&params);
    return plan_maker(stages, filter, wishes, error) &&
           (!resizes_first(&params) || allocate_resized(stages, filter, error));
}

gboolean gst_vops_resize_stages_place(GstVopsResizeStages *stages, GstVopsFilter *filter,
                                      VopsPlacement placement, GError **error)
{
    const gint64 pixels = (gint64)placement.from.width * placement.from.height;
    stages->params.placement = placement;
    stages->uses_resizer = stages->converts
                               ? stages->params.pillow_exact
                               : !stages->maker.plan || pixels >= FEWEST_RESIZER_PIXELS;
    return !stages->uses_resizer ||
           gst_vops_resize_planes_plan(&stages->resizer, filter, &stages->params, error);
}

gboolean gst_vops_resize_stages_place_window(GstVopsResizeStages *stages, GstVopsFilter *filter,
                                             VopsWindow from, VopsRect to, GError **error)
{
    GstVopsResizeParams *params = &stages->params;
    const VopsWindow last = params->window;
    if (stages->uses_resizer && from.x == last.x && from.y == last.y && from.width == last.width &&
        from.height == last.height)
        return TRUE;
    params->window = from;
    params->placement.to = to;
    stages->uses_resizer = gst_vops_resize_planes_plan(&stages->resizer, filter, params, error);
    return stages->uses_resizer;
}

static gboolean resize_and_convert(GstVopsResizeStages *stages, GstVopsFilter *filter,
                                   const VopsImage *dst, GError **error)
{
    /* The maker paints the fill itself, because YUV cannot hold every colour. */
    const VopsPlacement picture = {stages->params.placement.to, stages->params.placement.to};
    return gst_vops_resize_planes_run(&stages->resizer, filter, stages->resized, error) &&
           gst_vops_tensor_maker_run(&stages->maker, stages->resized,
                                     stages->params.has_window ? &picture : NULL, dst, error);
}

gboolean gst_vops_resize_stages_run(GstVopsResizeStages *stages, GstVopsFilter *filter,
                                    GError **error)
{
    if (!stages->uses_resizer)
        return gst_vops_tensor_maker_run(&stages->maker, filter->in.planes,
                                         &stages->params.placement, filter->out.planes, error);
    if (stages->converts)
        return resize_and_convert(stages, filter, filter->out.planes, error);
    return gst_vops_resize_planes_run(&stages->resizer, filter, filter->out.planes, error);
}

static gboolean make_pillow_item(GstVopsResizeStages *stages, GstVopsFilter *filter,
                                 const VopsPlacement *placement, int item, GError **error)
{
    VopsImage dst = vops_image_resolve(&filter->out.planes[0]);
    dst.data = (guint8 *)dst.data + item * dst.item_stride;
    dst.shape.batch = 1;
    if (placement->to.width == 0)
        return gst_vops_tensor_maker_run(&stages->maker, stages->resized, placement, &dst, error);
    return gst_vops_resize_stages_place(stages, filter, *placement, error) &&
           resize_and_convert(stages, filter, &dst, error);
}

gboolean gst_vops_resize_stages_run_batch(GstVopsResizeStages *stages, GstVopsFilter *filter,
                                          const VopsPlacement *placements, GError **error)
{
    if (!stages->params.pillow_exact)
        return gst_vops_tensor_maker_run(&stages->maker, filter->in.planes, placements,
                                         filter->out.planes, error);
    for (int item = 0; item < filter->out.format.batch; item++)
        if (!make_pillow_item(stages, filter, &placements[item], item, error))
            return FALSE;
    return TRUE;
}

void gst_vops_resize_stages_clear(GstVopsResizeStages *stages, GstVopsFilter *filter)
{
    gst_vops_resize_planes_clear(&stages->resizer, filter);
    gst_vops_tensor_maker_clear(&stages->maker);
    for (int plane = 0; plane < GST_VOPS_MAX_PLANES; plane++)
        if (stages->resized[plane].data)
            vops_image_free(filter->backend.context, &stages->resized[plane]);
    *stages = (GstVopsResizeStages){0};
}
