#include "onnx/shapes.h"

#include "util/error.h"

enum {
    MOST_COLOUR_CHANNELS = 4,
};

char *gst_vops_onnx_shape_text(const GstVopsOnnxShape *shape)
{
    GString *text = g_string_new(gst_vops_tensor_type_name(shape->type));
    for (int i = 0; i < shape->rank; i++) {
        g_string_append(text, i == 0 ? " [" : ", ");
        if (shape->sides[i] < 0)
            g_string_append_c(text, '?');
        else
            g_string_append_printf(text, "%" G_GINT64_FORMAT, shape->sides[i]);
    }
    g_string_append_c(text, ']');
    return g_string_free(text, FALSE);
}

/* Reads the last three axes as a picture. A shape of rank 3 has a batch of one. A side that is
 * free, or that no tensor can have, becomes 0. */
static GstVopsTensor tensor_of(const GstVopsOnnxShape *shape, GstVopsTensorLayout layout)
{
    int sides[GST_VOPS_ONNX_MAX_RANK] = {1, 1, 1, 1};
    for (int i = 0; i < shape->rank; i++) {
        const int64_t side = shape->sides[i];
        sides[GST_VOPS_ONNX_MAX_RANK - shape->rank + i] = side > 0 && side <= G_MAXINT ? side : 0;
    }
    return layout == GST_VOPS_LAYOUT_HWC
               ? (GstVopsTensor){shape->type, layout, sides[2], sides[1], sides[3], sides[0]}
               : (GstVopsTensor){shape->type, layout, sides[3], sides[2], sides[1], sides[0]};
}

GstVopsTensorLayout gst_vops_onnx_input_layout(const GstVopsOnnxShape *input)
{
    const int first = tensor_of(input, GST_VOPS_LAYOUT_CHW).channels;
    const int last = tensor_of(input, GST_VOPS_LAYOUT_HWC).channels;
    const gboolean may_be_chw = first > 0 && first <= MOST_COLOUR_CHANNELS;
    const gboolean may_be_hwc = last > 0 && last <= MOST_COLOUR_CHANNELS;
    if (may_be_chw == may_be_hwc)
        return GST_VOPS_LAYOUT_AUTO;
    return may_be_chw ? GST_VOPS_LAYOUT_CHW : GST_VOPS_LAYOUT_HWC;
}

static void append_input_caps(GstCaps *caps, const GstVopsOnnxShape *input,
                              GstVopsTensorLayout layout)
{
    const GstVopsTensor tensor = tensor_of(input, layout);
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

GstCaps *gst_vops_onnx_input_caps(const GstVopsOnnxShape *input, GstVopsTensorLayout layout)
{
    GstCaps *caps = gst_caps_new_empty();
    if (layout != GST_VOPS_LAYOUT_HWC)
        append_input_caps(caps, input, GST_VOPS_LAYOUT_CHW);
    if (layout != GST_VOPS_LAYOUT_CHW)
        append_input_caps(caps, input, GST_VOPS_LAYOUT_HWC);
    return caps;
}

static GstVopsOnnxShape shape_of(const GstVopsTensor *tensor, int rank)
{
    const int64_t chw[] = {tensor->batch, tensor->channels, tensor->height, tensor->width};
    const int64_t hwc[] = {tensor->batch, tensor->height, tensor->width, tensor->channels};
    GstVopsOnnxShape shape = {tensor->type, tensor->batch > 1 ? GST_VOPS_ONNX_MAX_RANK : rank};
    const int64_t *sides = tensor->layout == GST_VOPS_LAYOUT_HWC ? hwc : chw;
    for (int i = 0; i < shape.rank; i++)
        shape.sides[i] = sides[GST_VOPS_ONNX_MAX_RANK - shape.rank + i];
    return shape;
}

/* NULL if the tensor fits. */
static const char *find_misfit(const GstVopsOnnxShape *input, const GstVopsTensor *tensor)
{
    const GstVopsTensor wanted = tensor_of(input, tensor->layout);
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

gboolean gst_vops_onnx_input_fit(const GstVopsOnnxShape *input, const GstVopsTensor *tensor,
                                 GstVopsOnnxShape *shape, GError **error)
{
    *shape = shape_of(tensor, input->rank);
    const char *misfit = find_misfit(input, tensor);
    if (!misfit)
        return TRUE;
    g_autofree char *wanted = gst_vops_onnx_shape_text(input);
    g_autofree char *given = gst_vops_onnx_shape_text(shape);
    return GST_VOPS_FAIL(error, CORE, NEGOTIATION, "the model takes %s, but the tensor is %s. %s",
                         wanted, given, misfit);
}

/* Whether out has the proportions of in, to within the rounding of a strided layer. */
static gboolean has_proportions_of(const GstVopsTensor *out, const GstVopsTensor *in)
{
    const gint64 skew = (gint64)out->width * in->height - (gint64)out->height * in->width;
    return ABS(skew) <= MAX(in->width, in->height);
}

/* Most models keep their input's layout. One that changes it shows that by its proportions. */
static GstVopsTensorLayout find_output_layout(const GstVopsOnnxShape *output,
                                              const GstVopsTensor *in)
{
    const GstVopsTensorLayout other =
        in->layout == GST_VOPS_LAYOUT_CHW ? GST_VOPS_LAYOUT_HWC : GST_VOPS_LAYOUT_CHW;
    const GstVopsTensor kept = tensor_of(output, in->layout), changed = tensor_of(output, other);
    return !has_proportions_of(&kept, in) && has_proportions_of(&changed, in) ? other : in->layout;
}

gboolean gst_vops_onnx_output_tensor(const GstVopsOnnxShape *output, GstVopsTensorLayout layout,
                                     const GstVopsTensor *in, GstVopsTensor *out, GError **error)
{
    const int64_t *sides = output->sides;
    GstVopsOnnxShape full = *output;
    if (output->rank < 3) {
        /* A classifier's scores are the channels of one pixel. */
        const int64_t batch = output->rank == 2 ? sides[0] : 1;
        full = (GstVopsOnnxShape){output->type, 4, {batch, sides[output->rank - 1], 1, 1}};
        layout = GST_VOPS_LAYOUT_CHW;
    } else if (output->rank == 3 && sides[0] == in->batch) {
        /* An argmax inside the model has removed the channels' axis. */
        full = (GstVopsOnnxShape){output->type, 4, {sides[0], 1, sides[1], sides[2]}};
        layout = GST_VOPS_LAYOUT_CHW;
    }
    *out =
        tensor_of(&full, layout == GST_VOPS_LAYOUT_AUTO ? find_output_layout(&full, in) : layout);
    if (out->width && out->height && out->channels && out->batch)
        return TRUE;
    g_autofree char *text = gst_vops_onnx_shape_text(output);
    return GST_VOPS_FAIL(error, STREAM, FORMAT,
                         "the model's output is %s, but a tensor's sides are from 1 to %d", text,
                         G_MAXINT);
}
