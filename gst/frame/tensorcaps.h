/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* NNStreamer's caps for one dense tensor. */
#pragma once

#include <gst/gst.h>
#include <visionops/image.h>

#define GST_VOPS_TENSOR_NAME "other/tensors"
#define GST_VOPS_SINGLE_TENSOR_NAME "other/tensor" /* NNStreamer's older caps */
#define GST_VOPS_TENSOR_MAX_RANK 5
#define GST_VOPS_VOLUME_FIELD "volume"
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
    int slices; /* of a volume; 0 if the tensor is no volume */
} GstVopsTensor;

/* Whether the caps have either of the two names. */
gboolean gst_vops_caps_are_tensor(const GstStructure *caps);

/* Copies a tensor's fixed caps as other/tensors, which is all that the functions below read. The
 * fields format and num_tensors get their defaults if they are missing. */
GstStructure *gst_vops_tensor_caps_plural(const GstStructure *caps);

/* Reads fixed caps, and enforces the limits. The first refuses a volume. */
gboolean gst_vops_tensor_parse(GstVopsTensor *tensor, const GstStructure *caps,
                               GstVopsTensorLayout layout, GError **error);
gboolean gst_vops_tensor_parse_any(GstVopsTensor *tensor, const GstStructure *caps,
                                   GstVopsTensorLayout layout, GError **error);

/* Fails if the caps are those of a volume, with the message of an element that cannot take one. */
gboolean gst_vops_tensor_check_flat(const GstStructure *caps, GError **error);

/* A tensor is a volume if its fifth dimension is above 1, or if its caps say volume=true. Since
 * trailing 1s are optional, five dimensions that end in 1 and have no such field leave a doubt. */
typedef enum GstVopsVolumeDoubt {
    GST_VOPS_NO_DOUBT,
    GST_VOPS_LIKELY_PICTURE, /* they can be read as one picture of up to four channels */
    GST_VOPS_LIKELY_VOLUME,
} GstVopsVolumeDoubt;

GstVopsVolumeDoubt gst_vops_tensor_volume_doubt(const GstStructure *caps);

gboolean gst_vops_tensor_parse_type(GstVopsTensorType *type, const GstStructure *caps,
                                    GError **error);

static inline gboolean gst_vops_tensor_is_float(GstVopsTensorType type)
{
    return type == GST_VOPS_TENSOR_FLOAT32 || type == GST_VOPS_TENSOR_FLOAT16 ||
           type == GST_VOPS_TENSOR_FLOAT64;
}

/* Whether caps that may be a neighbour's wish hold one set of dimensions. */
gboolean gst_vops_tensor_has_dimensions(const GstStructure *caps);

/* Gives the rank, which is 4, or 5 for a volume. Here and below, the sides are outermost first. */
int gst_vops_tensor_sides(const GstVopsTensor *tensor, int sides[GST_VOPS_TENSOR_MAX_RANK]);
void gst_vops_tensor_write_dimensions(const int *sides, int rank, GstStructure *caps);

/* Sets types, dimensions and layout, and for a volume also that field. */
void gst_vops_tensor_write(const GstVopsTensor *tensor, GstStructure *caps);

const char *gst_vops_tensor_type_name(GstVopsTensorType type);
gsize gst_vops_tensor_sample_size(GstVopsTensorType type);
gsize gst_vops_tensor_bytes(const GstVopsTensor *tensor);
