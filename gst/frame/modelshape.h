/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* How a model's shapes, which only count axes, become tensors with a width and a height. */
#pragma once

#include "frame/tensorcaps.h"

enum {
    GST_VOPS_MODEL_MAX_RANK = 4,
};

/* The outermost axis comes first, as in ONNX. A side below 0 may have any length. */
typedef struct GstVopsModelShape {
    GstVopsTensorType type;
    int rank;
    int64_t sides[GST_VOPS_MODEL_MAX_RANK];
} GstVopsModelShape;

/* For messages, such as "float32 [?, 3, 512, 512]". */
char *gst_vops_model_shape_text(const GstVopsModelShape *shape);

/* Reads the last three axes as a picture. A shape of rank 3 has a batch of one. A side that is
 * free, or that no tensor can have, becomes 0. */
GstVopsTensor gst_vops_model_shape_tensor(const GstVopsModelShape *shape,
                                          GstVopsTensorLayout layout);

/* The tensor that an output of this shape is, given the tensor that went in. The layout may be
 * auto. The rank is at least 1. */
gboolean gst_vops_model_output_tensor(const GstVopsModelShape *output, GstVopsTensorLayout layout,
                                      const GstVopsTensor *in, GstVopsTensor *out, GError **error);
