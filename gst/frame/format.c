/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "frame/format.h"

#include "frame/cuda.h"
#include "util/error.h"

static gboolean parse_tensor(GstVopsFormat *format, const GstStructure *caps,
                             GstVopsTensorLayout layout, GError **error)
{
    GstVopsTensor *tensor = &format->tensor;
    if (!gst_vops_tensor_parse_any(tensor, caps, layout, error))
        return FALSE;
    const VopsSampleType type = tensor->type <= GST_VOPS_TENSOR_FLOAT32
                                    ? (VopsSampleType)tensor->type
                                : tensor->type == GST_VOPS_TENSOR_FLOAT16 ? VOPS_U16
                                                                          : VOPS_U8;
    format->is_tensor = TRUE;
    format->width = tensor->width;
    format->height = tensor->height;
    format->channels = tensor->channels;
    format->batch = tensor->batch;
    format->n_planes = 1;
    if (tensor->slices)
        gst_structure_get_boolean(caps, "labels", &format->is_labels);
    const VopsImage image = {
        .shape = {type, tensor->layout == GST_VOPS_LAYOUT_CHW ? VOPS_PLANAR : VOPS_INTERLEAVED,
                  tensor->width, tensor->height, tensor->channels,
                  tensor->batch * MAX(tensor->slices, 1)}};
    format->planes[0] = (GstVopsPlane){
        .shape = vops_image_resolve(&image).shape, .subsampling_x = 1, .subsampling_y = 1};
    return TRUE;
}

static GstVopsPacking packing_of(GstVideoFormat format)
{
    switch (format) {
    case GST_VIDEO_FORMAT_YUY2:
        return GST_VOPS_PACKING_YUY2;
    case GST_VIDEO_FORMAT_UYVY:
        return GST_VOPS_PACKING_UYVY;
    case GST_VIDEO_FORMAT_P010_10LE:
        return GST_VOPS_PACKING_HIGH_BITS;
    case GST_VIDEO_FORMAT_GRAY16_BE:
        return GST_VOPS_PACKING_BIG_ENDIAN;
    default:
        return GST_VOPS_PACKING_NONE;
    }
}

/* The plane that holds the component. Packed 4:2:2 is described as it is once unpacked: NV16. */
static void describe_component(GstVopsFormat *format, const GstVideoFormatInfo *info, int component)
{
    const GstVideoChromaSite site = format->video.chroma_site;
    GstVopsPlane *plane = &format->planes[info->plane[component]];
    const VopsSampleType type = info->depth[component] > 8 ? VOPS_U16 : VOPS_U8;
    const int sample_size = (int)vops_sample_size(type);
    plane->shape = (VopsShape){
        .type = type,
        .width = GST_VIDEO_FORMAT_INFO_SCALE_WIDTH(info, component, format->width),
        .height = GST_VIDEO_FORMAT_INFO_SCALE_HEIGHT(info, component, format->height),
        .channels = info->pixel_stride[component] / sample_size,
        .batch = 1,
        .depth = (int)info->depth[component],
    };
    plane->is_chroma = GST_VIDEO_FORMAT_INFO_IS_YUV(info) && component != GST_VIDEO_COMP_Y;
    plane->subsampling_x = 1 << info->w_sub[component];
    plane->subsampling_y = 1 << info->h_sub[component];
    /* A cosited sample lies on the first of the two pixels that it covers. */
    plane->siting_x = plane->subsampling_x > 1 && site & GST_VIDEO_CHROMA_SITE_H_COSITED ? -0.5 : 0;
    plane->siting_y = plane->subsampling_y > 1 && site & GST_VIDEO_CHROMA_SITE_V_COSITED ? -0.5 : 0;
    /* Rounded up, since GStreamer 1.22 puts P010's V at byte 1. */
    plane->components[(info->poffset[component] + sample_size - 1) / sample_size] = component;
}

static void describe_planes(GstVopsFormat *format)
{
    const GstVideoFormatInfo *info = gst_vops_format_is_packed_422(format)
                                         ? gst_video_format_get_info(GST_VIDEO_FORMAT_NV16)
                                         : format->video.finfo;
    format->n_planes = (int)info->n_planes;
    GstVopsPlane *first = &format->planes[0];
    for (int channel = 0; channel < 4; channel++)
        first->components[channel] = GST_VOPS_PADDING;
    for (int component = 0; component < format->channels; component++)
        describe_component(format, info, component);
    if (first->shape.channels == 4) {
        const int leading = first->components[0];
        first->extra = leading == GST_VOPS_PADDING || leading == GST_VIDEO_COMP_A ? VOPS_ALPHA_FIRST
                                                                                  : VOPS_ALPHA_LAST;
    }
}

static gboolean parse_video(GstVopsFormat *format, const GstCaps *caps, GError **error)
{
    const GstStructure *fields = gst_caps_get_structure(caps, 0);
    gst_structure_get_int(fields, "width", &format->width);
    gst_structure_get_int(fields, "height", &format->height);
    const VopsShape size = {.width = format->width, .height = format->height};
    if (!gst_vops_check(vops_shape_check(&size), error))
        return FALSE;
    if (!gst_video_info_from_caps(&format->video, caps))
        return GST_VOPS_FAIL(error, STREAM, FORMAT, "the video caps are incomplete or malformed");
    if (format->video.interlace_mode == GST_VIDEO_INTERLACE_MODE_ALTERNATE)
        return GST_VOPS_FAIL(error, STREAM, FORMAT,
                             "the video comes as single fields; put deinterlace first");
    /* GStreamer 1.22.0 overrides the caps' siting with the default for the size. */
    const char *site = gst_structure_get_string(fields, "chroma-site");
    if (site && gst_video_chroma_site_from_string(site) != GST_VIDEO_CHROMA_SITE_UNKNOWN)
        format->video.chroma_site = gst_video_chroma_site_from_string(site);
    format->channels = (int)GST_VIDEO_INFO_N_COMPONENTS(&format->video);
    format->batch = 1;
    format->is_cuda = gst_vops_caps_are_cuda(caps);
    format->has_alpha = GST_VIDEO_INFO_HAS_ALPHA(&format->video);
    format->packing = packing_of(GST_VIDEO_INFO_FORMAT(&format->video));
    if (GST_VIDEO_INFO_IS_GRAY(&format->video))
        gst_structure_get_boolean(fields, "labels", &format->is_labels);
    describe_planes(format);
    return TRUE;
}

VopsRatio gst_vops_aspect_of(const GstStructure *caps)
{
    VopsRatio aspect = {0};
    gst_structure_get_fraction(caps, "pixel-aspect-ratio", &aspect.numerator, &aspect.denominator);
    return aspect.numerator > 0 ? aspect : (VopsRatio){0};
}

gboolean gst_vops_caps_are_cuda(const GstCaps *caps)
{
    return gst_caps_features_contains(gst_caps_get_features(caps, 0), GST_VOPS_CUDA_FEATURE);
}

gboolean gst_vops_format_parse(GstVopsFormat *format, const GstCaps *caps,
                               GstVopsTensorLayout layout, GError **error)
{
    *format = (GstVopsFormat){0};
    const GstStructure *fields = gst_caps_get_structure(caps, 0);
    format->aspect = gst_vops_aspect_of(fields);
    if (gst_structure_has_name(fields, GST_VOPS_TENSOR_NAME))
        return parse_tensor(format, fields, layout, error);
    return parse_video(format, caps, error);
}

int gst_vops_format_component(const GstVopsFormat *format, int plane, int channel)
{
    return format->is_tensor ? channel : format->planes[plane].components[channel];
}

gsize gst_vops_format_bytes(const GstVopsFormat *format)
{
    return format->is_tensor ? gst_vops_tensor_bytes(&format->tensor) : format->video.size;
}
