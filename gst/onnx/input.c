/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "onnx/input.h"

#include "util/error.h"

enum {
    MOST_COLOUR_CHANNELS = 4,
};

GstVopsTensorLayout gst_vops_onnx_input_layout(const GstVopsModelShape *input)
{
    const int first = gst_vops_model_shape_tensor(input, GST_VOPS_LAYOUT_CHW).channels;
    const int last = gst_vops_model_shape_tensor(input, GST_VOPS_LAYOUT_HWC).channels;
    const gboolean may_be_chw = first > 0 && first <= MOST_COLOUR_CHANNELS;
    const gboolean may_be_hwc = last > 0 && last <= MOST_COLOUR_CHANNELS;
    if (may_be_chw == may_be_hwc)
        return GST_VOPS_LAYOUT_AUTO;
    return may_be_chw ? GST_VOPS_LAYOUT_CHW : GST_VOPS_LAYOUT_HWC;
}

static void append_input_caps(GstCaps *caps, const GstVopsModelShape *input,
                              GstVopsTensorLayout layout)
{
    const GstVopsTensor tensor = gst_vops_model_shape_tensor(input, layout);
    GstStructure *fields = gst_structure_from_string(GST_VOPS_TENSOR_CAPS("float32"), NULL);
    gst_vops_tensor_write(&tensor, fields);
    if (tensor.width && tensor.height && tensor.channels && tensor.batch)
        gst_caps_append_structure(caps, gst_structure_copy(fields));
    /* The field "dimensions" cannot leave a side free, so the fixed sides are also named one by
     * one. That lets a tensor of the wrong size in too, for an error that shows the model's shape.
     */
    gst_structure_remove_field(fields, "dimensions");
    if (tensor.width)
        gst_structure_set(fields, "width", G_TYPE_INT, tensor.width, NULL);
    if (tensor.height)
        gst_structure_set(fields, "height", G_TYPE_INT, tensor.height, NULL);
    if (tensor.channels)
        gst_structure_set(fields, "channels", G_TYPE_INT, tensor.channels, NULL);
    gst_caps_append_structure(caps, fields);
}

GstCaps *gst_vops_onnx_input_caps(const GstVopsModelShape *input, GstVopsTensorLayout layout)
{
    GstCaps *caps = gst_caps_new_empty();
    if (layout != GST_VOPS_LAYOUT_HWC)
        append_input_caps(caps, input, GST_VOPS_LAYOUT_CHW);
    if (layout != GST_VOPS_LAYOUT_CHW)
        append_input_caps(caps, input, GST_VOPS_LAYOUT_HWC);
    return caps;
}

static GstVopsModelShape shape_of(const GstVopsTensor *tensor, int rank)
{
    const int64_t chw[] = {tensor->batch, tensor->channels, tensor->height, tensor->width};
    const int64_t hwc[] = {tensor->batch, tensor->height, tensor->width, tensor->channels};
    GstVopsModelShape shape = {tensor->type, tensor->batch > 1 ? GST_VOPS_MODEL_MAX_RANK : rank};
    const int64_t *sides = tensor->layout == GST_VOPS_LAYOUT_HWC ? hwc : chw;
    for (int i = 0; i < shape.rank; i++)
        shape.sides[i] = sides[GST_VOPS_MODEL_MAX_RANK - shape.rank + i];
    return shape;
}

/* NULL if the tensor fits. */
static const char *find_misfit(const GstVopsModelShape *input, const GstVopsTensor *tensor)
{
    const GstVopsTensor wanted = gst_vops_model_shape_tensor(input, tensor->layout);
    const GstVopsTensorLayout layout = gst_vops_onnx_input_layout(input);
    if (wanted.type != tensor->type)
        return "The sample types differ";
    if (wanted.channels && wanted.channels != tensor->channels)
        return layout != GST_VOPS_LAYOUT_AUTO && layout != tensor->layout
                   ? "The channels are on another axis, so the tensor needs the other layout"
                   : "The numbers of channels differ; videoconvert can make video grey or RGB";
    if ((wanted.width && wanted.width != tensor->width) ||
        (wanted.height && wanted.height != tensor->height))
        return "The sizes differ; regionresize takes the model's size unless it is given another";
    if (wanted.batch && wanted.batch != tensor->batch)
        return "The batch sizes differ; a model exported with a dynamic batch takes any";
    return NULL;
}

gboolean gst_vops_onnx_input_fit(const GstVopsModelShape *input, const GstVopsTensor *tensor,
                                 GstVopsModelShape *shape, GError **error)
{
    *shape = shape_of(tensor, input->rank);
    const char *misfit = find_misfit(input, tensor);
    if (!misfit)
        return TRUE;
    g_autofree char *wanted = gst_vops_model_shape_text(input);
    g_autofree char *given = gst_vops_model_shape_text(shape);
    return GST_VOPS_FAIL(error, CORE, NEGOTIATION, "the model takes %s, but the tensor is %s. %s",
                         wanted, given, misfit);
}
