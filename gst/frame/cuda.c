/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* From 1.24 on CUDA memory carries a stream, and work on it may still be pending when its buffer is
 * pushed. The stream of the last pool in a chain is handed upstream from pool to pool, so that no
 * element in the chain has to wait. In 1.22 each element waits before it pushes. */
#include "frame/cuda.h"

#define GST_USE_UNSTABLE_API
#include <gst/cuda/gstcudabufferpool.h>
#include <gst/cuda/gstcudaloader.h>
#include <gst/cuda/gstcudautils.h>

#include "frame/format.h"
#include "props/settings.h"
#include "util/error.h"

#define HAS_STREAMS GST_CHECK_VERSION(1, 24, 0)

typedef struct Shared {
    GstCudaContext *context; /* cleared under the element's lock */
#if HAS_STREAMS
    GstCudaStream *for_pools;
    GstCudaStream *running; /* the library's; NULL = the default one */
#endif
    gboolean must_wait;
    gboolean warned_of_context;
} Shared;

static G_DEFINE_QUARK(GstVopsCuda, shared);

GstCaps *gst_vops_cuda_add_caps(GstCaps *caps)
{
    /* GStreamer has no CUDA memory of our other formats, and its pool aborts on them. */
    static GstStaticCaps formats = GST_STATIC_CAPS(
        GST_VIDEO_CAPS_MAKE("{ " GST_VOPS_YUV_FORMATS
                            ", RGB, BGR, RGBA, BGRA, ARGB, ABGR, RGBx, BGRx, RGBP, BGRP, GBR }"));
    g_autoptr(GstCaps) possible = gst_static_caps_get(&formats);
    GstCaps *twins = gst_caps_make_writable(gst_caps_intersect(caps, possible));
    gst_caps_set_features_simple(twins, gst_caps_features_from_string(GST_VOPS_CUDA_FEATURE));
    return gst_caps_merge(caps, twins);
}

static void clear_shared(Shared *shared)
{
#if HAS_STREAMS
    gst_clear_cuda_stream(&shared->for_pools);
    gst_clear_cuda_stream(&shared->running);
#endif
    gst_clear_object(&shared->context);
}

static void free_shared(gpointer shared)
{
    clear_shared(shared);
    g_free(shared);
}

static Shared *shared_of(GstElement *element)
{
    Shared *shared;
    while (!(shared = g_object_get_qdata(G_OBJECT(element), shared_quark()))) {
        shared = g_new0(Shared, 1);
        if (!g_object_replace_qdata(G_OBJECT(element), shared_quark(), NULL, shared, free_shared,
                                    NULL))
            g_free(shared);
    }
    return shared;
}

static int device_id(GstElement *element)
{
    const GstVopsBackendSettings *settings = gst_vops_settings_ref(element);
    const int id = settings->cuda_device;
    gst_vops_settings_unref(settings);
    return id;
}

static void set_context(GstElement *element, GstContext *context)
{
    gst_cuda_handle_set_context(element, context, device_id(element), &shared_of(element)->context);
    GST_ELEMENT_CLASS(g_type_class_peek(GST_TYPE_ELEMENT))->set_context(element, context);
}

void gst_vops_cuda_install(gpointer element_class)
{
    GST_ELEMENT_CLASS(element_class)->set_context = set_context;
}

gpointer gst_vops_cuda_find_context(GstVopsBackend *backend)
{
    GstElement *element = backend->element;
    Shared *shared = shared_of(element);
    if (!gst_cuda_load_library())
        return NULL;
    gst_cuda_memory_init_once();
    /* One that the element was given before it last stopped still counts. */
    g_autoptr(GstContext) given = gst_element_get_context(element, GST_CUDA_CONTEXT_TYPE);
    gst_cuda_handle_set_context(element, given, device_id(element), &shared->context);
    if (!gst_cuda_ensure_element_context(element, device_id(element), &shared->context))
        return NULL;
    return gst_cuda_context_get_handle(shared->context);
}

void gst_vops_cuda_stop(GstVopsBackend *backend)
{
    Shared *shared = shared_of(backend->element);
    GST_OBJECT_LOCK(backend->element);
    Shared old = *shared;
    *shared = (Shared){0};
    GST_OBJECT_UNLOCK(backend->element);
    clear_shared(&old);
}

gpointer gst_vops_cuda_peek_context(GstVopsBackend *backend)
{
    return shared_of(backend->element)->context;
}

void gst_vops_cuda_share_primary(GstElement *element, int device)
{
    g_autoptr(GstContext) given = gst_element_get_context(element, GST_CUDA_CONTEXT_TYPE);
    const VopsContextParams params = {.backend = VOPS_BACKEND_CUDA, .cuda_device = device};
    VopsContext *primary;
    if (given || !gst_cuda_load_library() || vops_context_create(&primary, &params) != VOPS_OK)
        return;
    const VopsCudaHandles handles = vops_context_cuda_handles(primary);
    GstCudaContext *wrapper = gst_cuda_context_new_wrapped(handles.context, handles.device);
    if (!wrapper) {
        vops_context_destroy(primary);
        return;
    }
    /* The library's context retains the primary one for as long as the wrapper lives. */
    g_object_set_data_full(G_OBJECT(wrapper), "visionops-primary", primary,
                           (GDestroyNotify)vops_context_destroy);
    gst_element_post_message(
        element,
        gst_message_new_have_context(GST_OBJECT(element), gst_context_new_cuda_context(wrapper)));
    gst_object_unref(wrapper);
}

gboolean gst_vops_cuda_answer(GstVopsBackend *backend, GstQuery *query)
{
    if (GST_QUERY_TYPE(query) != GST_QUERY_CONTEXT)
        return FALSE;
    const Shared *shared = shared_of(backend->element);
    GST_OBJECT_LOCK(backend->element);
    GstCudaContext *context = shared->context ? gst_object_ref(shared->context) : NULL;
    GST_OBJECT_UNLOCK(backend->element);
    const gboolean answered =
        context && gst_cuda_handle_context_query(backend->element, query, context);
    gst_clear_object(&context);
    return answered;
}

static void share_stream(G_GNUC_UNUSED Shared *shared, G_GNUC_UNUSED GstStructure *config)
{
#if HAS_STREAMS
    GstCudaStream *downstream = gst_buffer_pool_config_get_cuda_stream(config);
    if (downstream || !shared->for_pools) {
        gst_clear_cuda_stream(&shared->for_pools);
        shared->for_pools = downstream ? downstream : gst_cuda_stream_new(shared->context);
    }
    if (shared->for_pools)
        gst_buffer_pool_config_set_cuda_stream(config, shared->for_pools);
#endif
}

GstBufferPool *gst_vops_cuda_pool(GstVopsBackend *backend, GstBufferPool *offered, GstCaps *caps,
                                  guint *size, GError **error)
{
    Shared *shared = shared_of(backend->element);
    if (!gst_vops_cuda_find_context(backend)) {
        gst_vops_backend_blame_device(backend, *size, error);
        return NULL;
    }
    const gboolean suits = offered && GST_IS_CUDA_BUFFER_POOL(offered) &&
                           GST_CUDA_BUFFER_POOL(offered)->context == shared->context &&
                           !gst_buffer_pool_is_active(offered);
    g_autoptr(GstBufferPool) pool =
        suits ? gst_object_ref(offered) : gst_cuda_buffer_pool_new(shared->context);
    GstStructure *config = gst_buffer_pool_get_config(pool);
    gst_buffer_pool_config_set_params(config, caps, *size, 0, 0);
    gst_buffer_pool_config_add_option(config, GST_BUFFER_POOL_OPTION_VIDEO_META);
    share_stream(shared, config);
    if (!gst_buffer_pool_set_config(pool, config)) {
        gst_vops_backend_blame_device(backend, *size, error);
        return NULL;
    }
    /* The pool has now found its pitch. */
    g_autoptr(GstStructure) settled = gst_buffer_pool_get_config(pool);
    gst_buffer_pool_config_get_params(settled, NULL, size, NULL, NULL);
    return g_steal_pointer(&pool);
}

static GstCudaMemory *memory_of(GstBuffer *buffer)
{
    GstMemory *memory = gst_buffer_n_memory(buffer) == 1 ? gst_buffer_peek_memory(buffer, 0) : NULL;
    return memory && gst_is_cuda_memory(memory) ? GST_CUDA_MEMORY_CAST(memory) : NULL;
}

GstMapFlags gst_vops_cuda_map_flag(GstVopsBackend *backend, GstBuffer *buffer)
{
    const GstCudaMemory *memory = memory_of(buffer);
    if (!memory)
        return 0;
    Shared *shared = shared_of(backend->element);
    if (shared->context && gst_cuda_context_get_handle(memory->context) ==
                               gst_cuda_context_get_handle(shared->context))
        return GST_MAP_CUDA;
    if (!shared->warned_of_context)
        gst_vops_warn(backend->element,
                      "the frames are in another CUDA context, and go through system memory; "
                      "give the pipeline one context, or one cuda-device-id");
    shared->warned_of_context = TRUE;
    return 0;
}

VopsStatus gst_vops_cuda_join(GstVopsBackend *backend, GstBuffer *buffer, GstMapFlags access)
{
    Shared *shared = shared_of(backend->element);
    /* If the CPU drew on this buffer last time, mapping it would upload those old pixels. That
     * upload would go on the buffer's own stream, and could land after the new frame. */
    if (access == GST_MAP_WRITE)
        GST_MEMORY_FLAG_UNSET(memory_of(buffer), GST_CUDA_MEMORY_TRANSFER_NEED_UPLOAD);
#if HAS_STREAMS
    GstCudaStream *stream = gst_cuda_memory_get_stream(memory_of(buffer));
    if (stream && access == GST_MAP_READ) {
        const VopsStatus status =
            vops_context_set_stream(backend->context, gst_cuda_stream_get_handle(stream));
        if (status != VOPS_OK)
            return status;
        gst_clear_cuda_stream(&shared->running);
        shared->running = gst_cuda_stream_ref(stream);
    }
    if (stream && stream == shared->running)
        return VOPS_OK;
    /* Readers of the buffer's last frame may still be queued on its stream, and they set no flag.
     */
    if (access == GST_MAP_WRITE)
        GST_MINI_OBJECT_FLAG_SET(memory_of(buffer), GST_CUDA_MEMORY_TRANSFER_NEED_SYNC);
    gst_cuda_memory_sync(memory_of(buffer));
#endif
    shared->must_wait = TRUE;
    return VOPS_OK;
}

VopsStatus gst_vops_cuda_finish(GstVopsBackend *backend)
{
    Shared *shared = shared_of(backend->element);
    const gboolean must_wait = shared->must_wait;
    shared->must_wait = FALSE;
    return must_wait ? vops_context_synchronize(backend->context) : VOPS_OK;
}
