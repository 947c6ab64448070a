/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "elements/regionresize/volume.h"

#include "elements/regionresize/settings.h"
#include "util/error.h"

gboolean gst_vops_resize_takes_as_volume(gpointer element, const GstStructure *caps)
{
    const GstVopsResizeSettings *settings = gst_vops_settings_ref(element);
    const gboolean has_depth = settings->depth > 0;
    const GstVopsTensorLayout layout = settings->base.filter.backend.tensor_layout;
    gst_vops_settings_unref(settings);
    return has_depth || (gst_vops_tensor_volume_doubt(caps) == GST_VOPS_LIKELY_VOLUME &&
                         !gst_vops_tensor_parse(&(GstVopsTensor){0}, caps, layout, NULL));
}

static gboolean check_settings(const GstVopsResizeSettings *settings, GError **error)
{
    const struct {
        gboolean is_set;
        const char *name;
    } only_for_pictures[] = {
        {settings->crop.text || gst_vops_resize_has_window(settings), "a crop"},
        {gst_vops_resize_is_random(settings), "a random crop"},
        {settings->fit != VOPS_FIT_STRETCH, "fit"},
        {settings->per_region, "per-region"},
        {settings->batch, "batch"},
        {settings->mean.text || settings->std.text, "a mean or a std"},
        {settings->channel_order != GST_VOPS_ORDER_RGB, "channel-order"},
        {settings->pillow_exact, "pillow-exact"},
    };
    for (gsize i = 0; i < G_N_ELEMENTS(only_for_pictures); i++)
        if (only_for_pictures[i].is_set)
            return GST_VOPS_FAIL(error, LIBRARY, SETTINGS,
                                 "%s applies only to pictures, but the input is a volume",
                                 only_for_pictures[i].name);
    return TRUE;
}

static gboolean check_formats(const GstVopsFilter *filter, GError **error)
{
    const GstVopsTensor *in = &filter->in.format.tensor, *out = &filter->out.format.tensor;
    if (filter->backend.is_on_cuda)
        return GST_VOPS_FAIL(error, LIBRARY, SETTINGS,
                             "volumes are resized only on the CPU; leave backend=cuda out");
    return (in->type == out->type && (in->layout == out->layout || in->channels == 1)) ||
           GST_VOPS_FAIL(error, CORE, NEGOTIATION,
                         "a volume keeps its type and layout, but downstream asks for %s in the "
                         "layout %s",
                         gst_vops_tensor_type_name(out->type),
                         gst_vops_tensor_layouts[out->layout].value_nick);
}

static VopsResizeMethod choose_method(GstVopsFilter *filter)
{
    const GstVopsResizeSettings *settings = gst_vops_settings_peek(filter);
    if (gst_vops_filter_has_labels(filter) && settings->method != VOPS_RESIZE_NEAREST)
        return VOPS_RESIZE_NEAREST_EXACT;
    if (settings->method == VOPS_RESIZE_BILINEAR && settings->antialias &&
        gst_vops_settings_given(settings, "antialias"))
        gst_vops_warn(filter, "antialias has no effect on a volume; to shrink one smoothly, set "
                              "method=area");
    return settings->method;
}

gboolean gst_vops_resize_volume_plan(VopsVolumeResize **plan, GstVopsFilter *filter, GError **error)
{
    if (!check_formats(filter, error) || !check_settings(gst_vops_settings_peek(filter), error))
        return FALSE;
    const GstVopsTensor *in = &filter->in.format.tensor, *out = &filter->out.format.tensor;
    const VopsShape *plane = &filter->in.format.planes[0].shape;
    const VopsVolumeResizeParams params = {
        .size = sizeof params,
        .src = {plane->type, plane->layout, in->width, in->height, in->slices, in->channels,
                in->batch},
        .width = out->width,
        .height = out->height,
        .slices = out->slices,
        .method = choose_method(filter),
    };
    GST_VOPS_DEBUG(filter, "plan: resize a volume of %dx%dx%d to %dx%dx%d by %s", in->width,
                   in->height, in->slices, out->width, out->height, out->slices,
                   gst_vops_enum_nick(gst_vops_resize_methods, params.method));
    filter->move.matrix =
        vops_matrix_scale((double)out->width / in->width, (double)out->height / in->height);
    filter->is_idle =
        in->width == out->width && in->height == out->height && in->slices == out->slices;
    return gst_vops_check(vops_volume_resize_create(plan, filter->backend.context, &params), error);
}
