/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "frame/pool.h"

#include "util/error.h"

/* Not a quark of our own, which the decoding threads would race to make. */
#define FRAME_SIZE_KEY "visionops-frame-size"

enum {
    MOST_ROOM_PER_BYTE = 4,
};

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
    /* The pictures of a data set differ in size, and a new pool for each would be slow. */
    const gsize room =
        *pool ? GPOINTER_TO_SIZE(g_object_get_data(G_OBJECT(*pool), FRAME_SIZE_KEY)) : 0;
    if (size > room || size < (device ? room : room / MOST_ROOM_PER_BYTE))
        gst_vops_frame_pool_clear(pool);
    if (!*pool)
        *pool = start_pool(device, size);
    GstBuffer *buffer = NULL;
    if (gst_buffer_pool_acquire_buffer(*pool, &buffer, NULL) != GST_FLOW_OK)
        GST_VOPS_SET_ERROR(error, RESOURCE, FAILED,
                           "there is no memory for a frame of %zu bytes%s%s", size,
                           device ? ": " : "", device ? vops_last_error() : "");
    else if (!device)
        gst_buffer_set_size(buffer, (gssize)size);
    return buffer;
}

void gst_vops_frame_pool_clear(GstBufferPool **pool)
{
    if (*pool)
        gst_buffer_pool_set_active(*pool, FALSE);
    gst_clear_object(pool);
}
