/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What a model's input asks of upstream, and whether a tensor fits it. */
#pragma once

#include "frame/modelshape.h"

/* The layout of a model's input of rank 3 or 4, or auto if its shape does not tell. */
GstVopsTensorLayout gst_vops_onnx_input_layout(const GstVopsModelShape *input);

/* What to ask of upstream for such an input, with the best choice first. */
GstCaps *gst_vops_onnx_input_caps(const GstVopsModelShape *input, GstVopsTensorLayout layout);

/* The shape in which the model takes the tensor. Fails, saying what to set, if it does not fit. */
gboolean gst_vops_onnx_input_fit(const GstVopsModelShape *input, const GstVopsTensor *tensor,
                                 GstVopsModelShape *shape, GError **error);
