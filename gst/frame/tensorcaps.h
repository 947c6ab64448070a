/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* NNStreamer's caps for one dense tensor. */
#pragma once

#include <gst/gst.h>
#include <visionops/image.h>

#define GST_VOPS_TENSOR_NAME "other/tensors"
#define GST_VOPS_SINGLE_TENSOR_NAME "other/tensor" /* NNStreamer's older caps */
#define GST_VOPS_ALL_TENSOR_TYPES                                                                  \
    "{ uint8, uint16, float32, int32, int64, float16, int8, int16, uint32, uint64, float64 }"
#define GST_VOPS_TENSOR_CAPS(types)                                                                \
    GST_VOPS_TENSOR_NAME ", format=(string)static, num_tensors=(int)1, types=(string)" types

typedef enum GstVopsTensorType {
    GST_VOPS_TENSOR_UINT8 = VOPS_U8,
    GST_VOPS_TENSOR_UINT16 = VOPS_U16,
    GST_VOPS_TENSOR_FLOAT32 = VOPS_F32,
    /* The library's kernels do not take the rest. */
    GST_VOPS_TENSOR_INT32,
    GST_VOPS_TENSOR_INT64,
    GST_VOPS_TENSOR_FLOAT16,
    GST_VOPS_TENSOR_INT8,
    GST_VOPS_TENSOR_INT16,
    GST_VOPS_TENSOR_UINT32,
    GST_VOPS_TENSOR_UINT64,
    GST_VOPS_TENSOR_FLOAT64,
} GstVopsTensorType;

#define GST_VOPS_TENSOR_TYPES (GST_VOPS_TENSOR_FLOAT64 + 1)

typedef enum GstVopsTensorLayout {
    GST_VOPS_LAYOUT_AUTO,
    GST_VOPS_LAYOUT_CHW,
    GST_VOPS_LAYOUT_HWC,
} GstVopsTensorLayout;

/* The values of the tensor-layout property. */
extern const GEnumValue gst_vops_tensor_layouts[];

typedef struct GstVopsTensor {
    GstVopsTensorType type;
    GstVopsTensorLayout layout; /* never auto */
    int width, height, channels, batch;
} GstVopsTensor;

/* Whether the caps have either of the two names. */
gboolean gst_vops_caps_are_tensor(const GstStructure *caps);

/* Copies a tensor's fixed caps as other/tensors, which is all that the functions below read. The
 * fields format and num_tensors get their defaults if they are missing. */
GstStructure *gst_vops_tensor_caps_plural(const GstStructure *caps);

/* Reads fixed caps, and enforces the limits. */
gboolean gst_vops_tensor_parse(GstVopsTensor *tensor, const GstStructure *caps,
                               GstVopsTensorLayout layout, GError **error);

gboolean gst_vops_tensor_parse_type(GstVopsTensorType *type, const GstStructure *caps,
                                    GError **error);

static inline gboolean gst_vops_tensor_is_float(GstVopsTensorType type)
{
    return type == GST_VOPS_TENSOR_FLOAT32 || type == GST_VOPS_TENSOR_FLOAT16 ||
           type == GST_VOPS_TENSOR_FLOAT64;
}

/* Whether caps that may be a neighbour's wish hold one set of dimensions. */
gboolean gst_vops_tensor_has_dimensions(const GstStructure *caps);

/* Sets types, dimensions and layout. */
void gst_vops_tensor_write(const GstVopsTensor *tensor, GstStructure *caps);

const char *gst_vops_tensor_type_name(GstVopsTensorType type);
gsize gst_vops_tensor_sample_size(GstVopsTensorType type);
gsize gst_vops_tensor_bytes(const GstVopsTensor *tensor);
