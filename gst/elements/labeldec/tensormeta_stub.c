/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* For a GStreamer that has no GstTensorMeta. */
#include "elements/labeldec/tensormeta.h"
#include "util/error.h"

gboolean gst_vops_tensor_meta_is_on(G_GNUC_UNUSED GstBuffer *frame)
{
    return FALSE;
}

GstBuffer *gst_vops_tensor_meta_extract(G_GNUC_UNUSED GstBuffer *frame,
                                        G_GNUC_UNUSED const GstStructure *caps,
                                        G_GNUC_UNUSED const char *id,
                                        G_GNUC_UNUSED GstVopsTensorLayout layout,
                                        G_GNUC_UNUSED GstVopsTensor *tensor, GError **error)
{
    GST_VOPS_SET_ERROR(
        error, LIBRARY, SETTINGS,
        "tensor-id needs a build with the analytics library of GStreamer 1.26 or later");
    return NULL;
}
