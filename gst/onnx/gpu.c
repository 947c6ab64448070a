/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "onnx/gpu.h"

#include "frame/pool.h"
#include "util/error.h"

gboolean gst_vops_onnx_gpu_open(GstVopsOnnxGpu *gpu, gpointer element, int device, GError **error)
{
    gpu->element = element;
    const VopsContextParams params = {.backend = VOPS_BACKEND_CUDA, .cuda_device = device};
    if (gst_vops_check(vops_context_create(&gpu->context, &params), error) &&
        gst_vops_check(vops_context_use_own_stream(gpu->context), error))
        gpu->device = gst_vops_device_new(gpu->context, NULL, error);
    if (!gpu->device)
        g_prefix_error(error, "provider=cuda needs a GPU and a CUDA build of ONNX Runtime: ");
    return gpu->device != NULL;
}

void gst_vops_onnx_gpu_close(GstVopsOnnxGpu *gpu)
{
    gst_vops_frame_pool_clear(&gpu->inputs);
    gst_vops_frame_pool_clear(&gpu->outputs);
    vops_context_destroy(gpu->context);
    gst_clear_object(&gpu->device);
    *gpu = (GstVopsOnnxGpu){0};
}

/* Gives the input itself if it is on the model's device, and otherwise a copy that is. */
static GstBuffer *bring_to_device(GstVopsOnnxGpu *gpu, GstBuffer *input, GError **error)
{
    if (gst_vops_device_reaches(gpu->context, input))
        return gst_buffer_ref(input);
    if (gst_vops_device_of(input) && !gpu->has_warned_of_context) {
        gpu->has_warned_of_context = TRUE;
        gst_vops_warn(gpu->element,
                      "the tensors are in another CUDA context, and go through system memory; "
                      "the model runs in the primary context of the GPU that cuda-device-id names");
    }
    GstMapInfo map;
    if (!gst_buffer_map(input, &map, GST_MAP_READ)) {
        GST_VOPS_SET_ERROR(error, RESOURCE, FAILED, "the buffer's memory cannot be mapped");
        return NULL;
    }
    GstBuffer *copy = gst_vops_frame_pool_acquire_on(&gpu->inputs, gpu->device, map.size, error);
    if (copy && !gst_vops_device_fill(gpu->context, copy, map.data, VOPS_HOST, error))
        gst_clear_buffer(&copy);
    gst_buffer_unmap(input, &map);
    return copy;
}

/* The runtime would reuse its own memory without regard to the streams of the elements downstream.
 * So the result is copied out of it, on the stream that the next run will follow. */
static GstBuffer *copy_result(GstVopsOnnxGpu *gpu, GstBuffer *result, GError **error)
{
    GstMapInfo map;
    gst_buffer_map(result, &map, GST_MAP_READ);
    GstBuffer *copy = gst_vops_frame_pool_acquire_on(&gpu->outputs, gpu->device, map.size, error);
    if (copy && !gst_vops_device_fill(gpu->context, copy, map.data, VOPS_DEVICE, error))
        gst_clear_buffer(&copy);
    gst_buffer_unmap(result, &map);
    return copy;
}

GstBuffer *gst_vops_onnx_gpu_run(GstVopsOnnxGpu *gpu, GstVopsOnnxModel *model,
                                 const GstVopsModelShape *in, GstBuffer *input,
                                 GstVopsModelShape *out, GError **error)
{
    g_autoptr(GstBuffer) tensor = bring_to_device(gpu, input, error);
    GstMapInfo map;
    if (!tensor || !gst_vops_device_map(gpu->context, tensor, &map, GST_MAP_READ, error))
        return NULL;
    g_autoptr(GstBuffer) result =
        gst_vops_onnx_model_run(model, in, map.data, map.size, out, error);
    GstBuffer *output = result ? copy_result(gpu, result, error) : NULL;
    gst_vops_device_unmap(gpu->context, tensor, &map);
    return output;
}
