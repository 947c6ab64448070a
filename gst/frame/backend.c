#include "frame/backend.h"

#include "frame/cuda.h"
#include "frame/format.h"
#include "props/settings.h"
#include "util/error.h"

static G_DEFINE_QUARK(GstVopsEngine, engine);

static const GEnumValue backends[] = {
    {GST_VOPS_BACKEND_AUTO, "Wherever the buffers are", "auto"},
    {GST_VOPS_BACKEND_CPU, "The CPU", "cpu"},
    {GST_VOPS_BACKEND_CUDA, "The GPU; system memory is copied there and back", "cuda"},
    {0},
};

static void get_implementation(GstElement *element, GValue *value)
{
    GstVopsEngine *engine = g_object_get_qdata(G_OBJECT(element), engine_quark());
    g_value_set_static_string(value,
                              vops_implementation_name(g_atomic_int_get(&engine->implementation)));
}

#define FIELD(name) offsetof(GstVopsEngineSettings, name)

static const GstVopsProperty properties[] = {
    {"backend", "Where the work is done", GST_VOPS_ENUM, FIELD(backend), GST_VOPS_FIXED,
     .values = backends},
    {"cuda-device-id", "The GPU to use; -1 = the neighbours', or else the first", GST_VOPS_INT,
     FIELD(cuda_device), GST_VOPS_FIXED, .initial = -1, .low = -1, .high = G_MAXINT},
    {"n-threads", "The most threads to use; 0 = as many as pay off. Never changes a result",
     GST_VOPS_INT, FIELD(threads), GST_VOPS_CONTROLLABLE, .high = G_MAXINT},
    {"tensor-layout", "The order of a tensor's dimensions", GST_VOPS_ENUM, FIELD(tensor_layout),
     .values = gst_vops_tensor_layouts},
    {"implementation", "The code that runs: scalar, avx2, neon or cuda", GST_VOPS_REPORT,
     .get = get_implementation},
    {0},
};

void gst_vops_engine_install(gpointer element_class)
{
    gst_vops_settings_install(element_class, properties, 0);
    gst_vops_cuda_install(element_class);
}

void gst_vops_engine_init(GstVopsEngine *engine, gpointer element)
{
    engine->element = element;
    g_object_set_qdata(element, engine_quark(), engine);
    /* So that gst-inspect, which starts nothing, shows what this CPU will run. */
    VopsContext *probe;
    if (vops_context_create(&probe, &(VopsContextParams){0}) == VOPS_OK)
        engine->implementation = vops_context_implementation(probe);
    vops_context_destroy(probe);
}

/* Where GStreamer can make no CUDA context, the library's own attempt gives the driver's reason. */
static VopsContextParams cuda_params(GstVopsEngine *engine)
{
    const GstVopsEngineSettings *settings = gst_vops_settings_peek(engine->element);
    return (VopsContextParams){.backend = VOPS_BACKEND_CUDA,
                               .cuda_device = MAX(settings->cuda_device, 0),
                               .cuda_context = gst_vops_cuda_find_context(engine)};
}

static void leave_cuda(GstVopsEngine *engine)
{
    if (engine->is_on_cuda)
        vops_context_destroy(engine->context);
    engine->context = engine->host;
    engine->is_on_cuda = FALSE;
}

static gboolean choose_context(GstVopsEngine *engine, gboolean on_cuda, GError **error)
{
    leave_cuda(engine);
    if (on_cuda) {
        const VopsContextParams params = cuda_params(engine);
        VopsContext *context;
        if (!gst_vops_check(vops_context_create(&context, &params), error))
            return FALSE;
        engine->context = context;
        engine->is_on_cuda = TRUE;
    }
    gst_vops_engine_end(engine);
    return TRUE;
}

gboolean gst_vops_engine_start(GstVopsEngine *engine)
{
    if (!gst_vops_settings_start(engine->element))
        return FALSE;
    const GstVopsEngineSettings *settings = gst_vops_settings_peek(engine->element);
    GError *error = NULL;
    if (gst_vops_check(vops_context_create(&engine->host, &(VopsContextParams){0}), &error) &&
        choose_context(engine, settings->backend == GST_VOPS_BACKEND_CUDA, &error))
        return TRUE;
    gst_vops_engine_stop(engine);
    gst_vops_post_error(engine->element, error);
    return FALSE;
}

void gst_vops_engine_stop(GstVopsEngine *engine)
{
    leave_cuda(engine);
    engine->context = NULL;
    g_clear_pointer(&engine->host, vops_context_destroy);
    gst_vops_cuda_stop(engine);
    gst_vops_settings_stop(engine->element);
}

gboolean gst_vops_engine_must_move(const GstVopsEngine *engine, const GstCaps *input)
{
    const GstVopsEngineSettings *settings = gst_vops_settings_peek(engine->element);
    return settings->backend == GST_VOPS_BACKEND_AUTO &&
           gst_vops_caps_are_cuda(input) != engine->is_on_cuda;
}

gboolean gst_vops_engine_move(GstVopsEngine *engine, GError **error)
{
    return choose_context(engine, !engine->is_on_cuda, error);
}

/* GStreamer keeps the driver's reason to itself, so the driver is asked for as much again. */
void gst_vops_engine_blame_device(GstVopsEngine *engine, gsize size, GError **error)
{
    const VopsContextParams params = cuda_params(engine);
    const VopsShape shape = {
        .width = VOPS_MAX_SIDE, .height = 1, .batch = size / VOPS_MAX_SIDE + 1};
    VopsContext *context;
    VopsImage trial = {0};
    const gboolean succeeds = vops_context_create(&context, &params) == VOPS_OK &&
                              vops_image_alloc(context, &shape, &trial) == VOPS_OK;
    (void)GST_VOPS_FAIL(error, RESOURCE, FAILED, "there is no CUDA memory for a frame: %s",
                        succeeds ? "GStreamer's pool could not allocate it" : vops_last_error());
    vops_image_free(context, &trial);
    vops_context_destroy(context);
}

void gst_vops_engine_begin(GstVopsEngine *engine)
{
    const GstVopsEngineSettings *settings = gst_vops_settings_peek(engine->element);
    vops_context_set_threads(engine->host, settings->threads);
}

void gst_vops_engine_end(GstVopsEngine *engine)
{
    g_atomic_int_set(&engine->implementation, vops_context_implementation(engine->context));
}
