/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Takes the place of cuda.c in a build without GStreamer's CUDA library. */
#include "frame/cuda.h"
#include "util/error.h"

GstCaps *gst_vops_cuda_add_caps(GstCaps *caps)
{
    return caps;
}

void gst_vops_cuda_install(G_GNUC_UNUSED gpointer element_class)
{
}

gpointer gst_vops_cuda_find_context(G_GNUC_UNUSED GstVopsBackend *backend)
{
    return NULL;
}

void gst_vops_cuda_stop(G_GNUC_UNUSED GstVopsBackend *backend)
{
}

gpointer gst_vops_cuda_peek_context(G_GNUC_UNUSED GstVopsBackend *backend)
{
    return NULL;
}

void gst_vops_cuda_share_primary(G_GNUC_UNUSED GstElement *element, G_GNUC_UNUSED int device)
{
}

gboolean gst_vops_cuda_answer(G_GNUC_UNUSED GstVopsBackend *backend, G_GNUC_UNUSED GstQuery *query)
{
    return FALSE;
}

GstBufferPool *gst_vops_cuda_pool(G_GNUC_UNUSED GstVopsBackend *backend,
                                  G_GNUC_UNUSED GstBufferPool *offered, G_GNUC_UNUSED GstCaps *caps,
                                  G_GNUC_UNUSED guint *size, GError **error)
{
    GST_VOPS_SET_ERROR(error, CORE, NEGOTIATION, "visionops was built without CUDA memory");
    return NULL;
}

GstMapFlags gst_vops_cuda_map_flag(G_GNUC_UNUSED GstVopsBackend *backend,
                                   G_GNUC_UNUSED GstBuffer *buffer)
{
    return 0;
}

VopsStatus gst_vops_cuda_join(G_GNUC_UNUSED GstVopsBackend *backend,
                              G_GNUC_UNUSED GstBuffer *buffer, G_GNUC_UNUSED GstMapFlags access)
{
    return VOPS_OK;
}

VopsStatus gst_vops_cuda_finish(G_GNUC_UNUSED GstVopsBackend *backend)
{
    return VOPS_OK;
}
