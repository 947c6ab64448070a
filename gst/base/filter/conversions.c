/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "base/filter/conversions.h"

#include "frame/cuda.h"

#define VIDEO(formats) GST_STATIC_CAPS(GST_VIDEO_CAPS_MAKE("{ " formats " }"))
#define TENSOR(types) GST_STATIC_CAPS(GST_VOPS_TENSOR_CAPS("{ " types " }"))

typedef struct Conversion {
    GstVopsConversions needs; /* the least that a filter must offer */
    GstStaticCaps from, to;
} Conversion;

/* In the order of preference. */
static Conversion conversions[] = {
    {GST_VOPS_CONVERTS_TO_FLOAT32, VIDEO(GST_VOPS_GREY_AND_RGB_FORMATS), TENSOR("float32")},
    {GST_VOPS_CONVERTS_ALL_BUT_YUV, VIDEO(GST_VOPS_GREY_AND_RGB_FORMATS), TENSOR("float16, uint8")},
    {GST_VOPS_CONVERTS_ALL, VIDEO(GST_VOPS_YUV_FORMATS), TENSOR("float32, float16, uint8")},
    {GST_VOPS_CONVERTS_ALL_BUT_YUV, TENSOR("uint8, uint16"), TENSOR("float32, float16, uint8")},
    {GST_VOPS_CONVERTS_ALL_BUT_YUV, TENSOR("float32"), TENSOR("float16")},
};

static GstCaps *convert(const GstStructure *fields, Conversion *conversion, gboolean downstream)
{
    g_autoptr(GstCaps) near = gst_static_caps_get(downstream ? &conversion->from : &conversion->to);
    g_autoptr(GstCaps) far = gst_static_caps_get(downstream ? &conversion->to : &conversion->from);
    if (!gst_structure_can_intersect(fields, gst_caps_get_structure(near, 0)))
        return gst_caps_new_empty();
    GstStructure *converted = gst_structure_copy(gst_caps_get_structure(far, 0));
    const GValue *rate = gst_structure_get_value(fields, "framerate");
    if (rate)
        gst_structure_set_value(converted, "framerate", rate);
    return gst_vops_cuda_add_caps(gst_caps_new_full(converted, NULL));
}

static gboolean has_video(const GstCaps *caps)
{
    for (guint i = 0; i < gst_caps_get_size(caps); i++)
        if (gst_structure_has_name(gst_caps_get_structure(caps, i), "video/x-raw"))
            return TRUE;
    return FALSE;
}

/* Counts the structures up to the first tensor's. Later tensors are what the neighbour would only
 * convert again. */
static guint count_first_choices(const GstCaps *caps)
{
    for (guint i = 0; i < gst_caps_get_size(caps); i++)
        if (gst_vops_caps_are_tensor(gst_caps_get_structure(caps, i)))
            return i + 1;
    return gst_caps_get_size(caps);
}

GstCaps *gst_vops_conversions_add(GstCaps *caps, GstVopsTraits traits, gboolean downstream)
{
    /* An element such as segconfmat takes grey video, and reads a uint8 tensor as a mask. A
     * videoconvert upstream must then make that video, and not pass colours on to become a tensor.
     */
    const gboolean wants_video = !downstream && !traits.prefers_floats && has_video(caps);
    if (wants_video)
        traits.conversions = MIN(traits.conversions, GST_VOPS_CONVERTS_TO_FLOAT32);
    const guint count = wants_video ? count_first_choices(caps) : gst_caps_get_size(caps);
    for (guint i = 0; i < count; i++)
        for (gsize k = 0; k < G_N_ELEMENTS(conversions); k++)
            if (traits.conversions >= conversions[k].needs)
                caps = gst_caps_merge(
                    caps, convert(gst_caps_get_structure(caps, i), &conversions[k], downstream));
    return caps;
}

GstCaps *gst_vops_conversions_sort(const GstVopsFilter *filter, GstCaps *allowed)
{
    /* A sink that is already being fed video or integers would misread floats, so a property that
     * is set while playing never brings them. */
    const GstVopsFormat *out = &filter->out.format;
    const gboolean gives_floats = out->is_tensor && gst_vops_tensor_is_float(out->tensor.type);
    if (!filter->traits.prefers_floats || (filter->has_caps && !gives_floats))
        return allowed;
    static GstStaticCaps any_floats = TENSOR("float32, float16");
    g_autoptr(GstCaps) floats = gst_static_caps_get(&any_floats);
    return gst_caps_merge(gst_caps_intersect_full(allowed, floats, GST_CAPS_INTERSECT_FIRST),
                          allowed);
}

/* Dimensions alone can change the layout of nothing but video, where they may show it. */
static GstVopsTensorLayout find_layout(const GstVopsFilter *filter, const GstVopsFormat *in,
                                       const GstStructure *asked)
{
    const char *stated = gst_structure_get_string(asked, "layout");
    const gboolean may_change = filter->traits.conversions >= GST_VOPS_CONVERTS_ALL_BUT_YUV;
    if (in->is_tensor && !(stated && may_change))
        return in->tensor.layout;
    GstVopsTensor tensor;
    if (gst_vops_tensor_parse(&tensor, asked, filter->tensor_layout, NULL))
        return tensor.layout;
    if (filter->tensor_layout != GST_VOPS_LAYOUT_AUTO)
        return filter->tensor_layout;
    return g_strcmp0(stated, "hwc") == 0 ? GST_VOPS_LAYOUT_HWC : GST_VOPS_LAYOUT_CHW;
}

/* Downstream gives the channels in its dimensions. If it leaves the size open, it can give them in
 * a field of their own. */
static int find_channels(const GstVopsTensor *made, const GstStructure *asked)
{
    GstVopsTensor tensor = {0};
    if (!gst_vops_tensor_parse(&tensor, asked, made->layout, NULL))
        gst_structure_get_int(asked, "channels", &tensor.channels);
    return tensor.channels == 1 || tensor.channels == 3 ? tensor.channels : made->channels;
}

GstVopsTensor gst_vops_conversions_tensor(const GstVopsFilter *filter, const GstVopsFormat *in,
                                          const GstStructure *asked)
{
    GstVopsTensor tensor = {.layout = find_layout(filter, in, asked),
                            .channels = in->is_tensor ? in->channels : MIN(in->channels, 3),
                            .batch = in->batch};
    /* The type is one that the caps of this filter have offered. */
    gst_vops_tensor_parse_type(&tensor.type, asked, NULL);
    if (!in->is_tensor && filter->traits.conversions >= GST_VOPS_CONVERTS_ALL_BUT_YUV)
        tensor.channels = find_channels(&tensor, asked);
    return tensor;
}
