/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* A model's output that rides on its input frame as a GstTensorMeta, as onnxinference and
 * tfliteinference attach it. GStreamer has that meta from version 1.26. */
#pragma once

#include "frame/tensorcaps.h"

gboolean gst_vops_tensor_meta_is_on(GstBuffer *frame);

/* Gives one of the frame's tensors as a buffer that shares its memory. That buffer has the frame's
 * times and name, and a way back to the source that fits the tensor's size. caps are the frame's.
 * id may be NULL, and the layout may be auto. Gives NULL on failure. */
GstBuffer *gst_vops_tensor_meta_extract(GstBuffer *frame, const GstStructure *caps, const char *id,
                                        GstVopsTensorLayout layout, GstVopsTensor *tensor,
                                        GError **error);
