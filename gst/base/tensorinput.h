/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lets a sink pad take one tensor in any of the forms that NNStreamer sends. The element behind the
 * pad sees only static other/tensors, with a sample type that it has chosen. */
#pragma once

#include "frame/tensorcaps.h"

/* For a pad template, after the caps that the element takes as they are. */
#define GST_VOPS_ALL_TENSOR_CAPS                                                                   \
    GST_VOPS_TENSOR_CAPS(GST_VOPS_ALL_TENSOR_TYPES) "; " GST_VOPS_OTHER_TENSOR_FORMS
#define GST_VOPS_OTHER_TENSOR_FORMS                                                                \
    GST_VOPS_SINGLE_TENSOR_NAME "; " GST_VOPS_TENSOR_NAME ", format=(string)flexible"

/* Gives the type that the element wants for a tensor of the given type: the same one, float32,
 * uint16 or int64. caps is NULL during negotiation, when the types that stay are those that the
 * element prefers to be sent. Any thread may call it. */
typedef GstVopsTensorType (*GstVopsTypeChoice)(gpointer element, GstVopsTensorType given,
                                               const GstStructure *caps);

/* Call it once for the pad. With no choice, every type stays as it is. */
void gst_vops_tensor_input_install(GstPad *sink, GstVopsTypeChoice choose);

/* Says whether a tensor whose dimensions leave a doubt is to be taken as a volume. */
typedef gboolean (*GstVopsVolumeChoice)(gpointer element, const GstStructure *caps);

/* For an element that takes volumes. It then sees volume=true in the caps of those that it chooses.
 * Any other tensor that is likely a volume draws a warning. */
void gst_vops_tensor_input_choose_volumes(GstPad *sink, GstVopsVolumeChoice choose);

/* The choice of an element that takes ids in uint8 or uint16. */
GstVopsTensorType gst_vops_choose_ids(gpointer element, GstVopsTensorType given,
                                      const GstStructure *caps);
