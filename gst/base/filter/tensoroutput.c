/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/filter/tensoroutput.h"

#include "util/error.h"

gboolean gst_vops_output_part_find(GstVopsOutputPart *output_part, const GstVopsFilter *filter,
                                   int plane, GError **error)
{
    const GstVopsFormat *in = &filter->in.format, *out = &filter->out.format;
    *output_part = (GstVopsOutputPart){.to_float = out->is_tensor && !in->is_tensor};
    output_part->shape = out->planes[output_part->to_float ? 0 : plane].shape;
    if (!output_part->to_float)
        return TRUE;
    if (in->n_planes > 1) {
        output_part->first_channel = gst_vops_format_component(in, plane, 0);
        output_part->shape.channels = 1;
        return out->tensor.layout == GST_VOPS_LAYOUT_CHW ||
               GST_VOPS_FAIL(error, CORE, NEGOTIATION,
                             "planar %s can only become a chw tensor; for an hwc tensor, convert "
                             "it to RGB first",
                             GST_VIDEO_INFO_NAME(&in->video));
    }
    for (int channel = 0; channel < in->planes[0].shape.channels; channel++) {
        const int component = gst_vops_format_component(in, 0, channel);
        if (component >= 0 && component < out->channels)
            output_part->sources[component] = channel;
    }
    return TRUE;
}

VopsImage gst_vops_output_part_image(const GstVopsOutputPart *output_part,
                                     const GstVopsFilter *filter, int plane)
{
    if (!output_part->to_float)
        return filter->out.planes[plane];
    VopsImage part = vops_image_resolve(&filter->out.planes[0]);
    part.data = (guint8 *)part.data + output_part->first_channel * part.channel_stride;
    part.shape = output_part->shape;
    return part;
}
