/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "elements/labeldec/tensormeta.h"

#include <gst/analytics/analytics.h>

#include "frame/modelshape.h"
#include "meta/name.h"
#include "meta/sourcetransform.h"
#include "util/error.h"

static const GstTensorDataType stock_types[] = {
    [GST_VOPS_TENSOR_UINT8] = GST_TENSOR_DATA_TYPE_UINT8,
    [GST_VOPS_TENSOR_UINT16] = GST_TENSOR_DATA_TYPE_UINT16,
    [GST_VOPS_TENSOR_FLOAT32] = GST_TENSOR_DATA_TYPE_FLOAT32,
    [GST_VOPS_TENSOR_INT32] = GST_TENSOR_DATA_TYPE_INT32,
    [GST_VOPS_TENSOR_INT64] = GST_TENSOR_DATA_TYPE_INT64,
    [GST_VOPS_TENSOR_FLOAT16] = GST_TENSOR_DATA_TYPE_FLOAT16,
};

gboolean gst_vops_tensor_meta_is_on(GstBuffer *frame)
{
    return gst_buffer_get_tensor_meta(frame) != NULL;
}

/* The onnxinference of 1.26 may leave the id out. */
static const char *id_of(const GstTensor *tensor)
{
    return tensor->id ? g_quark_to_string(tensor->id) : "(no id)";
}

/* Without an id it takes the one tensor that can be a picture. Each runner may add its own meta. */
static const GstTensor *choose(GstBuffer *frame, const char *id, GError **error)
{
    g_autoptr(GString) ids = g_string_new(NULL);
    const GstTensor *chosen = NULL;
    int matches = 0;
    gpointer state = NULL;
    for (const GstTensorMeta *meta; (meta = (const GstTensorMeta *)gst_buffer_iterate_meta_filtered(
                                         frame, &state, GST_TENSOR_META_API_TYPE));) {
        for (gsize i = 0; i < meta->num_tensors; i++) {
            const GstTensor *tensor = meta->tensors[i];
            g_string_append_printf(ids, "%s%s", ids->len ? ", " : "", id_of(tensor));
            if (id ? g_str_equal(id, id_of(tensor)) : tensor->num_dims >= 3) {
                chosen = tensor;
                matches++;
            }
        }
    }
    if (matches == 1)
        return chosen;
    if (ids->len == 0)
        GST_VOPS_SET_ERROR(error, STREAM, FORMAT,
                           "it carries no tensor. Put labeldec straight after the model's runner, "
                           "because an element between them may drop the GstTensorMeta");
    else
        GST_VOPS_SET_ERROR(error, STREAM, FORMAT,
                           "it carries the tensors %s; set tensor-id to the one with the logits",
                           ids->str);
    return NULL;
}

/* Both stock runners list the outermost axis first, and store the samples in that order. They copy
 * dims_order from a file that describes the model, and move no sample for it. So it is not read. */
static gboolean read_shape(const GstTensor *tensor, GstVopsModelShape *shape, GError **error)
{
    if (!tensor->data || tensor->num_dims < 1 || tensor->num_dims > GST_VOPS_MODEL_MAX_RANK)
        return GST_VOPS_FAIL(error, STREAM, FORMAT, "the tensor %s needs data, and 1 to %d axes",
                             id_of(tensor), GST_VOPS_MODEL_MAX_RANK);
    shape->rank = (int)tensor->num_dims;
    for (int i = 0; i < shape->rank; i++)
        shape->sides[i] = (int64_t)tensor->dims[i];
    for (shape->type = 0; shape->type < G_N_ELEMENTS(stock_types); shape->type++)
        if (stock_types[shape->type] == tensor->data_type)
            return TRUE;
    return GST_VOPS_FAIL(error, STREAM, FORMAT,
                         "the tensor %s is not float32, float16, uint8, uint16, int32 or int64",
                         id_of(tensor));
}

static void carry_source(GstBuffer *frame, const GstVopsTensor *in, GstBuffer *buffer,
                         const GstVopsTensor *out)
{
    GstVopsSource source;
    if (gst_vops_source_read(frame, 0, in->width, in->height, &source, NULL)) {
        gst_vops_source_stretch(&source, out->width, out->height);
        gst_vops_source_write(&source, buffer);
    } else {
        gst_vops_source_write_stale(buffer, out->width, out->height);
    }
}

GstBuffer *gst_vops_tensor_meta_extract(GstBuffer *frame, const GstStructure *caps, const char *id,
                                        GstVopsTensorLayout layout, GstVopsTensor *tensor,
                                        GError **error)
{
    GstVopsTensor in = {.layout = GST_VOPS_LAYOUT_CHW, .batch = 1};
    if (!gst_structure_get_int(caps, "width", &in.width) ||
        !gst_structure_get_int(caps, "height", &in.height)) {
        GST_VOPS_SET_ERROR(error, STREAM, FORMAT, "tensor-id is for video with a GstTensorMeta");
        return NULL;
    }
    const GstTensor *stock = choose(frame, id, error);
    GstVopsModelShape shape;
    if (!stock || !read_shape(stock, &shape, error) ||
        !gst_vops_model_output_tensor(&shape, layout, &in, tensor, error))
        return NULL;
    const VopsShape limited = {.width = tensor->width,
                               .height = tensor->height,
                               .channels = tensor->channels,
                               .batch = tensor->batch};
    if (!gst_vops_check(vops_shape_check(&limited), error))
        return NULL;
    GstBuffer *buffer = gst_buffer_copy_region(stock->data, GST_BUFFER_COPY_MEMORY, 0, -1);
    gst_buffer_copy_into(buffer, frame, GST_BUFFER_COPY_FLAGS | GST_BUFFER_COPY_TIMESTAMPS, 0, -1);
    gst_vops_name_copy(buffer, frame);
    carry_source(frame, &in, buffer, tensor);
    return buffer;
}
