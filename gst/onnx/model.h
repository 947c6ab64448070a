/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A model in ONNX Runtime. No other file knows the runtime's API. */
#pragma once

#include "onnx/input.h"

typedef enum GstVopsOnnxProvider {
    GST_VOPS_ONNX_CPU,
    GST_VOPS_ONNX_CUDA,
} GstVopsOnnxProvider;

typedef struct GstVopsOnnxParams {
    const char *path;
    const char *output; /* NULL for the model's first */
    GstVopsOnnxProvider provider;
    int threads; /* 0 for one on each core */
    /* For the CUDA provider. The stream is in the device's primary context, and outlives the model.
     */
    int cuda_device;
    void *cuda_stream;
} GstVopsOnnxParams;

typedef struct GstVopsOnnxModel GstVopsOnnxModel;

/* Logs to the element's debug category. Gives NULL on failure. */
GstVopsOnnxModel *gst_vops_onnx_model_open(gpointer element, const GstVopsOnnxParams *params,
                                           GError **error);

/* Outputs that are still in use stay valid. */
void gst_vops_onnx_model_free(GstVopsOnnxModel *model);

/* The shape that the model declares. Its rank is 3 or 4. */
const GstVopsModelShape *gst_vops_onnx_model_input(const GstVopsOnnxModel *model);

/* The runtime reads the data where it lies, and the result wraps the runtime's own memory. The
 * data must be aligned to its samples. With the CUDA provider, both are device pointers. Gives NULL
 * on failure. */
GstBuffer *gst_vops_onnx_model_run(GstVopsOnnxModel *model, const GstVopsModelShape *in, void *data,
                                   gsize size, GstVopsModelShape *out, GError **error);
