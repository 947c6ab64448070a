/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/filter/sampling.h"

#include "util/error.h"

static const GEnumValue methods[] = {
    {VOPS_WARP_BILINEAR, "Interpolate between the 2x2 nearest pixels.", "bilinear"},
    {VOPS_WARP_BICUBIC, "Interpolate between the 4x4 nearest pixels, with a = -0.75.", "bicubic"},
    {VOPS_WARP_NEAREST, "Take the nearest pixel.", "nearest"},
    {0},
};

static const GEnumValue borders[] = {
    {VOPS_BORDER_CONSTANT, "Use the colour that fill gives.", "constant"},
    {VOPS_BORDER_REPLICATE, "Repeat the edge pixel, as in aaa|abcd|ddd.", "replicate"},
    {VOPS_BORDER_REFLECT, "Mirror the picture, as in cba|abcd|dcb.", "reflect"},
    {VOPS_BORDER_REFLECT101, "Mirror it without repeating the edge pixel, as in dcb|abcd|cba.",
     "reflect101"},
    {VOPS_BORDER_WRAP, "Continue from the opposite edge, as in bcd|abcd|abc.", "wrap"},
    {0},
};

#define FIELD(name) offsetof(GstVopsSamplingSettings, name)

static const GstVopsProperty properties[] = {
    {"method", "How to interpolate between the input's pixels.", GST_VOPS_ENUM, FIELD(method),
     .values = methods},
    {"border", "How to extend the input beyond its edges.", GST_VOPS_ENUM, FIELD(border),
     .values = borders},
    {"refit-boxes", "Shrink each moved box to fit its object's mask or polygons, if it has any.",
     GST_VOPS_BOOLEAN, FIELD(refit_boxes)},
    {0},
};

void gst_vops_sampling_install(gpointer element_class)
{
    gst_vops_settings_install(element_class, properties, 0);
    gst_vops_fill_install(element_class);
}

gboolean gst_vops_sampling_plan(GstVopsFilter *filter, int plane, VopsWarpParams *params,
                                GError **error)
{
    const GstVopsSamplingSettings *settings = gst_vops_settings_peek(filter);
    filter->move.border = settings->border;
    filter->move.refits_boxes = settings->refit_boxes;
    *params = (VopsWarpParams){
        .src = filter->in.format.planes[plane].shape,
        .dst = filter->out.format.planes[plane].shape,
        .method = gst_vops_filter_has_labels(filter) ? VOPS_WARP_NEAREST : settings->method,
        .border = settings->border,
        .fill = gst_vops_fill_samples(filter, plane, error),
    };
    GST_VOPS_DEBUG(filter, "plan: warp plane %d from %dx%d to %dx%d by %s", plane,
                   params->src.width, params->src.height, params->dst.width, params->dst.height,
                   gst_vops_enum_nick(methods, params->method));
    return params->fill != NULL;
}

VopsMatrix gst_vops_plane_to_picture(const GstVopsPlane *plane)
{
    return vops_matrix_then(vops_matrix_scale(plane->subsampling_x, plane->subsampling_y),
                            vops_matrix_translate(plane->siting_x, plane->siting_y));
}

VopsMatrix gst_vops_picture_to_plane(const GstVopsPlane *plane)
{
    return vops_matrix_then(
        vops_matrix_translate(-plane->siting_x, -plane->siting_y),
        vops_matrix_scale(1.0 / plane->subsampling_x, 1.0 / plane->subsampling_y));
}

gboolean gst_vops_remapper_open(GstVopsRemapper *remapper, GstVopsBackend *backend,
                                const VopsWarpParams *params, GError **error)
{
    const VopsShape shape = {VOPS_F32, VOPS_INTERLEAVED, params->dst.width, params->dst.height, 2};
    const VopsRemapParams remap = {sizeof remap,   params->src,    params->dst,
                                   params->method, params->border, params->fill};
    *remapper = (GstVopsRemapper){backend, .on_host.shape = shape};
    return gst_vops_check(vops_remap_create(&remapper->plan, backend->context, &remap), error) &&
           (!backend->is_on_cuda ||
            gst_vops_check(vops_image_alloc(backend->context, &shape, &remapper->on_device),
                           error));
}

void gst_vops_remapper_close(GstVopsRemapper *remapper)
{
    if (remapper->on_device.data)
        vops_image_free(remapper->backend->context, &remapper->on_device);
    vops_remap_destroy(remapper->plan);
    g_bytes_unref(remapper->positions);
    *remapper = (GstVopsRemapper){0};
}

gboolean gst_vops_remapper_set_map(GstVopsRemapper *remapper, GBytes *positions, GError **error)
{
    g_bytes_unref(remapper->positions);
    remapper->positions = g_bytes_ref(positions);
    remapper->on_host.data = (void *)g_bytes_get_data(positions, NULL);
    return !remapper->on_device.data ||
           gst_vops_check(vops_image_upload(remapper->backend->context, &remapper->on_host,
                                            &remapper->on_device),
                          error);
}

gboolean gst_vops_remapper_run(GstVopsRemapper *remapper, const VopsImage *src,
                               const VopsImage *dst, GError **error)
{
    const VopsImage *map = remapper->on_device.data ? &remapper->on_device : &remapper->on_host;
    return gst_vops_check(vops_remap_run(remapper->plan, map, src, dst), error);
}
