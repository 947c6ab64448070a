/* How a model's shapes, which only count axes, become tensors with a width and a height. */
#pragma once

#include "frame/tensorcaps.h"

enum {
    GST_VOPS_ONNX_MAX_RANK = 4,
};

/* The outermost axis comes first, as in ONNX. A side below 0 may have any length. */
typedef struct GstVopsOnnxShape {
    GstVopsTensorType type;
    int rank;
    int64_t sides[GST_VOPS_ONNX_MAX_RANK];
} GstVopsOnnxShape;

/* For messages, such as "float32 [?, 3, 512, 512]". */
char *gst_vops_onnx_shape_text(const GstVopsOnnxShape *shape);

/* The layout of a model's input of rank 3 or 4, or auto if its shape does not tell. */
GstVopsTensorLayout gst_vops_onnx_input_layout(const GstVopsOnnxShape *input);

/* What to ask of upstream for such an input, with the best choice first. */
GstCaps *gst_vops_onnx_input_caps(const GstVopsOnnxShape *input, GstVopsTensorLayout layout);

/* The shape in which the model takes the tensor. Fails, saying what to set, if it does not fit. */
gboolean gst_vops_onnx_input_fit(const GstVopsOnnxShape *input, const GstVopsTensor *tensor,
                                 GstVopsOnnxShape *shape, GError **error);

/* The tensor that an output of this shape is, given the tensor that went in. */
gboolean gst_vops_onnx_output_tensor(const GstVopsOnnxShape *output, GstVopsTensorLayout layout,
                                     const GstVopsTensor *in, GstVopsTensor *out, GError **error);
