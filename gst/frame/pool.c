/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "frame/pool.h"

#include "util/error.h"

/* Not a quark of our own, which the decoding threads would race to make. */
#define FRAME_SIZE_KEY "visionops-frame-size"

static GstBufferPool *start_pool(GstAllocator *allocator, gsize size)
{
    GstBufferPool *pool = gst_buffer_pool_new();
    GstStructure *config = gst_buffer_pool_get_config(pool);
    gst_buffer_pool_config_set_params(config, NULL, size, 0, 0);
    if (allocator)
        gst_buffer_pool_config_set_allocator(config, allocator, NULL);
    gst_buffer_pool_set_config(pool, config);
    gst_buffer_pool_set_active(pool, TRUE);
    g_object_set_data(G_OBJECT(pool), FRAME_SIZE_KEY, GSIZE_TO_POINTER(size));
    return pool;
}

GstBuffer *gst_vops_frame_pool_acquire(GstBufferPool **pool, gsize size, GError **error)
{
    return gst_vops_frame_pool_acquire_on(pool, NULL, size, error);
}

GstBuffer *gst_vops_frame_pool_acquire_on(GstBufferPool **pool, GstVopsDevice *device, gsize size,
                                          GError **error)
{
    if (*pool && GPOINTER_TO_SIZE(g_object_get_data(G_OBJECT(*pool), FRAME_SIZE_KEY)) != size)
        gst_vops_frame_pool_clear(pool);
    if (!*pool)
        *pool = start_pool(device, size);
    GstBuffer *buffer = NULL;
    if (gst_buffer_pool_acquire_buffer(*pool, &buffer, NULL) != GST_FLOW_OK)
        GST_VOPS_SET_ERROR(error, RESOURCE, FAILED,
                           "there is no memory for a frame of %zu bytes%s%s", size,
                           device ? ": " : "", device ? vops_last_error() : "");
    return buffer;
}

void gst_vops_frame_pool_clear(GstBufferPool **pool)
{
    if (*pool)
        gst_buffer_pool_set_active(*pool, FALSE);
    gst_clear_object(pool);
}
