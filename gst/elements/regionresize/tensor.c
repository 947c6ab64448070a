/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "elements/regionresize/tensor.h"

#include "base/filter/fill.h"
#include "util/error.h"

static gboolean is_yuv(const GstVopsFormat *format)
{
    return !format->is_tensor && GST_VIDEO_INFO_IS_YUV(&format->video);
}

static gboolean is_planar_tensor(const GstVopsFormat *format)
{
    return format->planes[0].shape.layout == VOPS_PLANAR;
}

static void describe_tensor(VopsTensorParams *params, const GstVopsFormat *in)
{
    const gboolean is_planar = is_planar_tensor(in);
    for (int k = 0; k < in->channels; k++) {
        params->planes[k] = (VopsShape){.type = in->planes[0].shape.type,
                                        .width = in->width,
                                        .height = in->height,
                                        .channels = is_planar ? 1 : in->channels};
        params->components[k] = (VopsTensorComponent){is_planar ? k : 0, is_planar ? 0 : k};
    }
}

static void describe_video(VopsTensorParams *params, const GstVopsFormat *in)
{
    for (int plane = 0; plane < in->n_planes; plane++) {
        params->planes[plane] = in->planes[plane].shape;
        for (int channel = 0; channel < params->planes[plane].channels; channel++) {
            const int component = gst_vops_format_component(in, plane, channel);
            if (component != GST_VOPS_PADDING)
                params->components[component] = (VopsTensorComponent){plane, channel};
        }
    }
    params->high_bits = in->packing == GST_VOPS_PACKING_HIGH_BITS;
    /* The one stored plane is seen twice: as pixels for luma, and as pairs of them for chroma. */
    if (gst_vops_format_is_packed_422(in)) {
        params->planes[0].channels = 2;
        params->planes[1].channels = 4;
        for (int k = 0; k < 3; k++)
            params->components[k].channel = (int)GST_VIDEO_INFO_COMP_POFFSET(&in->video, k);
    }
}

static VopsTensorYuv describe_yuv(const GstVopsFormat *in)
{
    const GstVopsPlane *chroma = &in->planes[1];
    VopsTensorYuv yuv = {
        .full_range = in->video.colorimetry.range == GST_VIDEO_COLOR_RANGE_0_255,
        .subsampling_x = chroma->subsampling_x,
        .subsampling_y = chroma->subsampling_y,
        .siting_x = chroma->siting_x,
        .siting_y = chroma->siting_y,
    };
    /* For an unknown matrix this gives zeros, which stand for BT.601. */
    gst_video_color_matrix_get_Kr_Kb(in->video.colorimetry.matrix, &yuv.kr, &yuv.kb);
    return yuv;
}

static void describe_input(VopsTensorParams *params, const GstVopsFormat *in)
{
    params->colour = is_yuv(in)          ? VOPS_TENSOR_YUV
                     : in->has_alpha     ? VOPS_TENSOR_RGBA
                     : in->channels == 1 ? VOPS_TENSOR_GREY
                                         : VOPS_TENSOR_RGB;
    if (in->is_tensor)
        describe_tensor(params, in);
    else
        describe_video(params, in);
    if (is_yuv(in))
        params->yuv = describe_yuv(in);
}

static void describe_output(VopsTensorParams *params, const GstVopsFormat *out)
{
    params->width = out->width;
    params->height = out->height;
    params->channels = out->channels;
    params->layout = out->planes[0].shape.layout;
    params->type = !out->is_tensor || out->tensor.type == GST_VOPS_TENSOR_UINT8 ? VOPS_TENSOR_UINT8
                   : out->tensor.type == GST_VOPS_TENSOR_FLOAT16 ? VOPS_TENSOR_FLOAT16
                                                                 : VOPS_TENSOR_FLOAT32;
}

/* YUV samples cannot hold most colours exactly, so there the fill is taken as it was given. For
 * other inputs it is what a video output would have been padded with. */
static gboolean find_fill(VopsTensorParams *params, GstVopsFilter *filter, GError **error)
{
    const GstVopsFormat *in = &filter->in.format;
    double colour[4] = {0, 0, 0, 1};
    if (is_yuv(in) && !gst_vops_fill_colour(filter, colour, error))
        return FALSE;
    for (int plane = 0; !is_yuv(in) && plane < in->n_planes; plane++) {
        const VopsShape *shape = &in->planes[plane].shape;
        g_autofree double *samples = gst_vops_fill_samples(filter, plane, error);
        if (!samples)
            return FALSE;
        const double top = shape->type == VOPS_F32 ? 1 : (1 << shape->depth) - 1;
        for (int channel = 0; channel < shape->channels; channel++) {
            const int component = gst_vops_format_component(in, plane, channel);
            if (component != GST_VOPS_PADDING)
                colour[component] = samples[channel] / top;
        }
    }
    memcpy(params->fill, colour, sizeof params->fill);
    params->fill_transparency = 1 - colour[3];
    return TRUE;
}

static gboolean check_formats(GstVopsFilter *filter, GError **error)
{
    const GstVopsFormat *in = &filter->in.format, *out = &filter->out.format;
    if (in->is_tensor && in->channels != 1 && in->channels != 3)
        return GST_VOPS_FAIL(error, CORE, NEGOTIATION,
                             "a tensor of %d channels can only be resized. To be converted, "
                             "normalised or batched, it must have 1 or 3 channels",
                             in->channels);
    if (out->tensor.type == GST_VOPS_TENSOR_UINT16)
        return GST_VOPS_FAIL(error, CORE, NEGOTIATION,
                             "a uint16 tensor cannot be batched, or change its layout or channel "
                             "order, while it stays uint16; ask for float32, float16 or uint8");
    if (gst_vops_filter_has_labels(filter) && out->tensor.type == GST_VOPS_TENSOR_UINT8 &&
        in->planes[0].shape.type != VOPS_U8)
        return GST_VOPS_FAIL(error, CORE, NEGOTIATION,
                             "labels of more than 8 bits do not fit a uint8 tensor");
    return TRUE;
}

static GstVopsFormat resized_format(GstVopsFormat format, const GstVopsFormat *out)
{
    format.width = out->width;
    format.height = out->height;
    format.packing = GST_VOPS_PACKING_NONE;
    for (GstVopsPlane *plane = format.planes; plane < format.planes + format.n_planes; plane++) {
        plane->shape.width = out->width;
        plane->shape.height = out->height;
        plane->subsampling_x = plane->subsampling_y = 1;
        plane->siting_x = plane->siting_y = 0;
    }
    return format;
}

gboolean gst_vops_tensor_maker_plan(GstVopsTensorMaker *maker, GstVopsFilter *filter,
                                    const VopsTensorParams *wishes, gboolean is_resized,
                                    GError **error)
{
    gst_vops_tensor_maker_clear(maker);
    if (!check_formats(filter, error))
        return FALSE;
    VopsTensorParams *params = &maker->params;
    *params = *wishes;
    params->size = sizeof *params;
    maker->source =
        is_resized ? resized_format(filter->in.format, &filter->out.format) : filter->in.format;
    describe_input(params, &maker->source);
    describe_output(params, &filter->out.format);
    return find_fill(params, filter, error) &&
           gst_vops_check(vops_tensor_create(&maker->plan, filter->backend.context, params), error);
}

/* One item of the input, as the planes that the plan was made for. */
static void view_item(const GstVopsTensorMaker *maker, const GstVopsFormat *in,
                      const VopsImage *planes, int item, VopsImage *views)
{
    const gboolean shares_memory = in->is_tensor || gst_vops_format_is_packed_422(in);
    for (int plane = 0; plane < (in->is_tensor ? in->channels : in->n_planes); plane++) {
        const VopsImage whole = vops_image_resolve(&planes[shares_memory ? 0 : plane]);
        const ptrdiff_t offset =
            item * whole.item_stride + (is_planar_tensor(in) ? plane * whole.channel_stride : 0);
        views[plane] = (VopsImage){.data = (guint8 *)whole.data + offset,
                                   .shape = maker->params.planes[plane],
                                   .row_stride = whole.row_stride,
                                   .memory = whole.memory};
    }
}

gboolean gst_vops_tensor_maker_run(GstVopsTensorMaker *maker, const VopsImage *planes,
                                   const VopsPlacement *placements, const VopsImage *output,
                                   GError **error)
{
    const GstVopsFormat *in = &maker->source;
    VopsImage dst = vops_image_resolve(output);
    dst.shape.batch /= in->batch;
    for (int item = 0; item < in->batch; item++) {
        VopsImage views[VOPS_TENSOR_MAX_PLANES];
        view_item(maker, in, planes, item, views);
        if (!gst_vops_check(vops_tensor_run(maker->plan, views, placements, &dst), error))
            return FALSE;
        dst.data = (guint8 *)dst.data + dst.shape.batch * dst.item_stride;
    }
    return TRUE;
}

void gst_vops_tensor_maker_clear(GstVopsTensorMaker *maker)
{
    vops_tensor_destroy(maker->plan);
    *maker = (GstVopsTensorMaker){0};
}
