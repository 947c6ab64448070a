/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What caps mean to the operations: a few planes, each one image. No element looks further. */
#pragma once

#include <gst/video/video.h>

#include "frame/tensorcaps.h"
#include "model/fit.h"

#define GST_VOPS_GREY_AND_RGB_FORMATS                                                              \
    "GRAY8, GRAY16_LE, RGB, BGR, RGBA, BGRA, ARGB, ABGR, RGBx, BGRx, xRGB, xBGR, RGBP, BGRP, GBR"
#define GST_VOPS_YUV_FORMATS "I420, YV12, Y42B, Y444, NV12, NV21, YUY2, UYVY, P010_10LE, I420_10LE"

/* All that the operations take. */
#define GST_VOPS_VIDEO_CAPS                                                                        \
    GST_VIDEO_CAPS_MAKE("{ " GST_VOPS_YUV_FORMATS ", " GST_VOPS_GREY_AND_RGB_FORMATS " }")
#define GST_VOPS_CAPS GST_VOPS_VIDEO_CAPS "; " GST_VOPS_TENSOR_CAPS("{ uint8, uint16, float32 }")

enum {
    GST_VOPS_MAX_PLANES = 3,
    GST_VOPS_PADDING = -1, /* the component of the unused byte of RGBx */
};

/* How the buffer's bytes differ from the planes. */
typedef enum GstVopsPacking {
    GST_VOPS_PACKING_NONE,
    GST_VOPS_PACKING_YUY2,
    GST_VOPS_PACKING_UYVY,
    GST_VOPS_PACKING_HIGH_BITS,  /* P010 */
    GST_VOPS_PACKING_BIG_ENDIAN, /* GRAY16_BE */
} GstVopsPacking;

typedef struct GstVopsPlane {
    VopsShape shape; /* with every default written out */
    gboolean is_chroma;
    int subsampling_x, subsampling_y; /* 1 or 2 */
    /* Sample i has its centre at subsampling * (i + 0.5) + siting in the picture. */
    double siting_x, siting_y;
    VopsAlpha extra;   /* where the alpha or the unused byte lies */
    int components[4]; /* video only; see gst_vops_format_component */
} GstVopsPlane;

typedef struct GstVopsFormat {
    gboolean is_tensor;
    GstVopsTensor tensor; /* if is_tensor */
    GstVideoInfo video;   /* otherwise */
    int width, height, channels, batch;
    VopsRatio aspect; /* of a pixel; 0 if the caps state none */
    gboolean has_alpha;
    gboolean is_cuda;   /* the caps name CUDA memory */
    gboolean is_labels; /* grey or a volume, and the caps say labels=true */
    GstVopsPacking packing;
    int n_planes;
    GstVopsPlane planes[GST_VOPS_MAX_PLANES];
} GstVopsFormat;

static inline gboolean gst_vops_format_is_packed_422(const GstVopsFormat *format)
{
    return format->packing == GST_VOPS_PACKING_YUY2 || format->packing == GST_VOPS_PACKING_UYVY;
}

/* Reads fixed caps of GST_VOPS_CAPS or GRAY16_BE, and enforces the limits. It also reads tensors of
 * the other types. float16 has a plane of VOPS_U16, which holds the bits. The plane of any other
 * gives only its size, and the samples are in the mapper's tensor. The plane of a volume is a batch
 * with as many bytes, so a caller that cannot take one must ask gst_vops_tensor_check_flat. */
gboolean gst_vops_format_parse(GstVopsFormat *format, const GstCaps *caps,
                               GstVopsTensorLayout layout, GError **error);

/* The pixel aspect ratio in the caps; 0 unless they state one that is fixed and above 0. */
VopsRatio gst_vops_aspect_of(const GstStructure *caps);

gboolean gst_vops_caps_are_cuda(const GstCaps *caps);

/* Which of R, G, B, A or Y, U, V (or of a tensor's channels) a plane's channel holds. */
int gst_vops_format_component(const GstVopsFormat *format, int plane, int channel);

/* The size of a buffer with no padding beyond GStreamer's default. */
gsize gst_vops_format_bytes(const GstVopsFormat *format);
