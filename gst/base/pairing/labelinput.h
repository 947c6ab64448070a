/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The frames of a label stream, as they come to one pad of a pairing element. */
#pragma once

#include "base/pairing/matching.h"
#include "base/tensorinput.h"
#include "frame/mapper.h"

#define GST_VOPS_LABEL_VIDEO_CAPS GST_VIDEO_CAPS_MAKE("{ GRAY8, GRAY16_LE, GRAY16_BE }")
#define GST_VOPS_LABEL_CAPS                                                                        \
    GST_VOPS_LABEL_VIDEO_CAPS                                                                      \
    "; " GST_VOPS_TENSOR_CAPS("{ uint8, uint16 }")

/* For a pad that the class marks as taking ids. */
#define GST_VOPS_LABEL_INPUT_CAPS GST_VOPS_LABEL_VIDEO_CAPS "; " GST_VOPS_ALL_TENSOR_CAPS

/* Zero is a closed one. */
typedef struct GstVopsLabelInput {
    GstVopsMapper mapper;
    GstCaps *caps; /* that the mapper is open for */
} GstVopsLabelInput;

/* Maps the frame in host memory, and fails unless it has one channel. role names the stream in
 * errors. Whatever comes of it, end with gst_vops_mapper_unmap. */
gboolean gst_vops_label_input_map(GstVopsLabelInput *input, GstVopsBackend *backend,
                                  const GstVopsFrame *frame, const char *role, GError **error);

/* With VOPS_DEVICE, a frame that is on the backend's device is mapped there instead. */
gboolean gst_vops_label_input_map_in(GstVopsLabelInput *input, GstVopsBackend *backend,
                                     VopsMemory memory, const GstVopsFrame *frame, const char *role,
                                     GError **error);

/* Only reads the frame's caps into the mapper's format. Mapping does this by itself. */
gboolean gst_vops_label_input_open(GstVopsLabelInput *input, GstVopsBackend *backend,
                                   const GstVopsFrame *frame, const char *role, GError **error);

void gst_vops_label_input_close(GstVopsLabelInput *input);
