/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "frame/backend.h"

#include "frame/cuda.h"
#include "frame/format.h"
#include "props/settings.h"
#include "util/error.h"

static G_DEFINE_QUARK(GstVopsBackend, backend);

static const GEnumValue backends[] = {
    {GST_VOPS_BACKEND_AUTO, "Use the GPU for buffers in CUDA memory, and the CPU for others.",
     "auto"},
    {GST_VOPS_BACKEND_CPU, "Use the CPU.", "cpu"},
    {GST_VOPS_BACKEND_CUDA, "Use the GPU. Buffers in system memory are copied there and back.",
     "cuda"},
    {0},
};

static void get_implementation(GstElement *element, GValue *value)
{
    GstVopsBackend *backend = g_object_get_qdata(G_OBJECT(element), backend_quark());
    g_value_set_static_string(value,
                              vops_implementation_name(g_atomic_int_get(&backend->implementation)));
}

#define FIELD(name) offsetof(GstVopsBackendSettings, name)

static const GstVopsProperty properties[] = {
    {"backend", "Whether to work on the CPU or on the GPU.", GST_VOPS_ENUM, FIELD(choice),
     GST_VOPS_FIXED, .values = backends},
    {"cuda-device-id",
     "The number of the GPU to use. With -1, it is the GPU of the neighbouring elements, or else "
     "the first one.",
     GST_VOPS_INT, FIELD(cuda_device), GST_VOPS_FIXED, .initial = -1, .low = -1, .high = G_MAXINT},
    {"n-threads",
     "The largest number of threads to use. With 0, the element uses as many as make it faster. "
     "The result does not depend on it.",
     GST_VOPS_INT, FIELD(threads), GST_VOPS_CONTROLLABLE, .high = G_MAXINT},
    {"tensor-layout", "Whether a tensor has its channels first (chw) or last (hwc).", GST_VOPS_ENUM,
     FIELD(tensor_layout), .values = gst_vops_tensor_layouts},
    {"implementation", "Which code is running: scalar, avx2, neon or cuda.", GST_VOPS_REPORT,
     .get = get_implementation},
    {0},
};

void gst_vops_backend_install(gpointer element_class)
{
    gst_vops_settings_install(element_class, properties, 0);
    gst_vops_cuda_install(element_class);
}

void gst_vops_backend_init(GstVopsBackend *backend, gpointer element)
{
    backend->element = element;
    g_object_set_qdata(element, backend_quark(), backend);
    /* So that gst-inspect, which starts nothing, shows what this CPU will run. */
    VopsContext *probe;
    if (vops_context_create(&probe, &(VopsContextParams){0}) == VOPS_OK)
        backend->implementation = vops_context_implementation(probe);
    vops_context_destroy(probe);
}

/* Where GStreamer can make no CUDA context, the library's own attempt gives the driver's reason. */
static VopsContextParams cuda_params(GstVopsBackend *backend)
{
    const GstVopsBackendSettings *settings = gst_vops_settings_peek(backend->element);
    return (VopsContextParams){.backend = VOPS_BACKEND_CUDA,
                               .cuda_device = MAX(settings->cuda_device, 0),
                               .cuda_context = gst_vops_cuda_find_context(backend)};
}

static void leave_cuda(GstVopsBackend *backend)
{
    if (backend->is_on_cuda)
        vops_context_destroy(backend->context);
    gst_clear_object(&backend->device);
    backend->context = backend->host;
    backend->is_on_cuda = FALSE;
}

static gboolean choose_context(GstVopsBackend *backend, gboolean on_cuda, GError **error)
{
    leave_cuda(backend);
    if (on_cuda) {
        const VopsContextParams params = cuda_params(backend);
        VopsContext *context;
        if (!gst_vops_check(vops_context_create(&context, &params), error))
            return FALSE;
        backend->context = context;
        backend->is_on_cuda = TRUE;
    }
    GST_VOPS_DEBUG(backend->element, "working on %s",
                   on_cuda ? vops_context_device_name(backend->context) : "the CPU");
    backend->last_engine = vops_context_last_engine(backend->context);
    gst_vops_backend_end(backend);
    return TRUE;
}

gboolean gst_vops_backend_start(GstVopsBackend *backend)
{
    if (!gst_vops_settings_start(backend->element))
        return FALSE;
    const GstVopsBackendSettings *settings = gst_vops_settings_peek(backend->element);
    GError *error = NULL;
    if (gst_vops_check(vops_context_create(&backend->host, &(VopsContextParams){0}), &error) &&
        choose_context(backend, settings->choice == GST_VOPS_BACKEND_CUDA, &error))
        return TRUE;
    gst_vops_backend_stop(backend);
    gst_vops_post_error(backend->element, error);
    return FALSE;
}

void gst_vops_backend_stop(GstVopsBackend *backend)
{
    leave_cuda(backend);
    backend->context = NULL;
    g_clear_pointer(&backend->host, vops_context_destroy);
    gst_vops_cuda_stop(backend);
    gst_vops_settings_stop(backend->element);
}

gboolean gst_vops_backend_must_move(const GstVopsBackend *backend, const GstCaps *input)
{
    const GstVopsBackendSettings *settings = gst_vops_settings_peek(backend->element);
    return settings->choice == GST_VOPS_BACKEND_AUTO &&
           gst_vops_caps_are_cuda(input) != backend->is_on_cuda;
}

gboolean gst_vops_backend_move(GstVopsBackend *backend, GError **error)
{
    return choose_context(backend, !backend->is_on_cuda, error);
}

gboolean gst_vops_backend_adopt(GstVopsBackend *backend, GstVopsDevice *device, GError **error)
{
    VopsContext *context = gst_vops_device_open(device, error);
    if (!context)
        return FALSE;
    backend->context = context;
    backend->device = gst_object_ref(device);
    backend->is_on_cuda = TRUE;
    GST_VOPS_DEBUG(backend->element, "working on %s", vops_context_device_name(context));
    return TRUE;
}

GstVopsDevice *gst_vops_backend_device(GstVopsBackend *backend, GError **error)
{
    if (!backend->device)
        backend->device =
            gst_vops_device_new(backend->context, gst_vops_cuda_peek_context(backend), error);
    return backend->device;
}

/* GStreamer keeps the driver's reason to itself, so the driver is asked for as much again. */
void gst_vops_backend_blame_device(GstVopsBackend *backend, gsize size, GError **error)
{
    const VopsContextParams params = cuda_params(backend);
    const VopsShape shape = {
        .width = VOPS_MAX_SIDE, .height = 1, .batch = size / VOPS_MAX_SIDE + 1};
    VopsContext *context;
    VopsImage trial = {0};
    const gboolean succeeds = vops_context_create(&context, &params) == VOPS_OK &&
                              vops_image_alloc(context, &shape, &trial) == VOPS_OK;
    GST_VOPS_SET_ERROR(error, RESOURCE, FAILED, "there is no CUDA memory for a frame: %s",
                       succeeds ? "GStreamer's pool could not allocate it" : vops_last_error());
    vops_image_free(context, &trial);
    vops_context_destroy(context);
}

void gst_vops_backend_begin(GstVopsBackend *backend)
{
    const GstVopsBackendSettings *settings = gst_vops_settings_peek(backend->element);
    vops_context_set_threads(backend->host, settings->threads);
}

void gst_vops_backend_end(GstVopsBackend *backend)
{
    g_atomic_int_set(&backend->implementation, vops_context_implementation(backend->context));
    const char *engine = vops_context_last_engine(backend->context);
    if (engine != backend->last_engine)
        GST_VOPS_DEBUG(backend->element, "the engine is %s", engine);
    backend->last_engine = engine;
}
