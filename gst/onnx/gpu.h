/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Keeps a model's input and output on the GPU, for provider=cuda. */
#pragma once

#include "frame/devicememory.h"
#include "onnx/model.h"

/* Zero is a closed one. */
typedef struct GstVopsOnnxGpu {
    gpointer element;
    GstVopsDevice *device;
    VopsContext *context; /* the model runs on its stream */
    GstBufferPool *inputs, *outputs;
    gboolean has_warned_of_context;
} GstVopsOnnxGpu;

/* Opens the device's primary context, which is the only one that ONNX Runtime works in. */
gboolean gst_vops_onnx_gpu_open(GstVopsOnnxGpu *gpu, gpointer element, int device, GError **error);

/* The model must have been freed. Outputs that are still in use stay valid. */
void gst_vops_onnx_gpu_close(GstVopsOnnxGpu *gpu);

/* As gst_vops_onnx_model_run. The input may be in any memory, and the output is device memory. */
GstBuffer *gst_vops_onnx_gpu_run(GstVopsOnnxGpu *gpu, GstVopsOnnxModel *model,
                                 const GstVopsModelShape *in, GstBuffer *input,
                                 GstVopsModelShape *out, GError **error);
