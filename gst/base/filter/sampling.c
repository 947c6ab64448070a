/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/filter/sampling.h"

#include "util/error.h"

static const GEnumValue methods[] = {
    {VOPS_WARP_BILINEAR, "Bilinear", "bilinear"},
    {VOPS_WARP_BICUBIC, "Bicubic, a = -0.75", "bicubic"},
    {VOPS_WARP_NEAREST, "The pixel that holds the point", "nearest"},
    {0},
};

static const GEnumValue borders[] = {
    {VOPS_BORDER_CONSTANT, "The fill", "constant"},
    {VOPS_BORDER_REPLICATE, "aaa|abcd|ddd", "replicate"},
    {VOPS_BORDER_REFLECT, "cba|abcd|dcb", "reflect"},
    {VOPS_BORDER_REFLECT101, "dcb|abcd|cba", "reflect101"},
    {VOPS_BORDER_WRAP, "bcd|abcd|abc", "wrap"},
    {0},
};

#define FIELD(name) offsetof(GstVopsSamplingSettings, name)

static const GstVopsProperty properties[] = {
    {"method", "How the input is sampled", GST_VOPS_ENUM, FIELD(method), .values = methods},
    {"border", "What lies outside the input", GST_VOPS_ENUM, FIELD(border), .values = borders},
    {"refit-boxes", "Shrink each moved box to its object's mask or polygons, where it has them",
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
