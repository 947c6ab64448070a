/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "onnx/model.h"

#include <errno.h>
#include <onnxruntime_c_api.h>
#include <unistd.h>

#include "util/error.h"

/* These are made once and kept, because the runtime allows a process only one environment. */
static const OrtApi *ort;
static OrtEnv *environment;
static OrtAllocator *allocator;
static OrtMemoryInfo *host_memory;
GST_DEBUG_CATEGORY_STATIC(runtime_log);

struct GstVopsOnnxModel {
    OrtSession *session;
    OrtMemoryInfo *device_memory; /* NULL for the CPU provider */
    char *input_name, *output_name;
    GstVopsModelShape input;
};

/* Takes the status, and turns a failure into an error. */
static gboolean check_at(GstVopsOrigin origin, OrtStatus *status, GError **error)
{
    if (!status)
        return TRUE;
    g_autofree char *message = g_strchomp(g_strdup(ort->GetErrorMessage(status)));
    gst_vops_error_set(error, origin, GST_LIBRARY_ERROR, GST_LIBRARY_ERROR_FAILED, "%s", message);
    ort->ReleaseStatus(status);
    return FALSE;
}

#define CHECK(status, error) check_at(GST_VOPS_HERE, status, error)

/* The runtime. */

/* By default the runtime prints to the terminal, even the errors that it also returns. */
static void log_for_runtime(G_GNUC_UNUSED void *data, OrtLoggingLevel severity,
                            G_GNUC_UNUSED const char *category, G_GNUC_UNUSED const char *id,
                            const char *place, const char *message)
{
    GST_CAT_LEVEL_LOG(runtime_log,
                      severity >= ORT_LOGGING_LEVEL_ERROR ? GST_LEVEL_WARNING : GST_LEVEL_INFO,
                      NULL, "%s: %s", place, message);
}

/* Gives NULL, or the error that every later start repeats. */
static gpointer start_runtime_once(G_GNUC_UNUSED gpointer data)
{
    GError *error = NULL;
    GST_DEBUG_CATEGORY_INIT(runtime_log, "onnxruntime", 0, "The warnings of ONNX Runtime");
    ort = OrtGetApiBase()->GetApi(ORT_API_VERSION);
    if (!ort)
        GST_VOPS_SET_ERROR(&error, LIBRARY, INIT,
                           "ONNX Runtime %s is older than the 1.%d that onnxrun was built with",
                           OrtGetApiBase()->GetVersionString(), ORT_API_VERSION);
    else if (CHECK(ort->CreateEnvWithCustomLogger(log_for_runtime, NULL, ORT_LOGGING_LEVEL_WARNING,
                                                  "onnxrun", &environment),
                   &error) &&
             CHECK(ort->DisableTelemetryEvents(environment), &error) &&
             CHECK(ort->GetAllocatorWithDefaultOptions(&allocator), &error))
        CHECK(ort->CreateCpuMemoryInfo(OrtDeviceAllocator, OrtMemTypeDefault, &host_memory),
              &error);
    return error;
}

static gboolean start_runtime(GError **error)
{
    static GOnce once = G_ONCE_INIT;
    const GError *failure = g_once(&once, start_runtime_once, NULL);
    if (failure)
        g_propagate_error(error, g_error_copy(failure));
    return !failure;
}

/* The session. */

static gboolean add_cuda(OrtSessionOptions *options, const GstVopsOnnxParams *params,
                         GError **error)
{
    OrtCUDAProviderOptionsV2 *cuda = NULL;
    g_autofree char *device = g_strdup_printf("%d", params->cuda_device);
    /* The stream comes second, because updating by name resets all the other options. */
    const gboolean is_added =
        CHECK(ort->CreateCUDAProviderOptions(&cuda), error) &&
        CHECK(ort->UpdateCUDAProviderOptions(cuda, &(const char *){"device_id"},
                                             &(const char *){device}, 1),
              error) &&
        CHECK(ort->UpdateCUDAProviderOptionsWithValue(cuda, "user_compute_stream",
                                                      params->cuda_stream),
              error) &&
        CHECK(ort->SessionOptionsAppendExecutionProvider_CUDA_V2(options, cuda), error);
    if (cuda)
        ort->ReleaseCUDAProviderOptions(cuda);
    if (!is_added)
        g_prefix_error(
            error, "provider=cuda needs a GPU and a CUDA build of ONNX Runtime. Version %s says: ",
            OrtGetApiBase()->GetVersionString());
    return is_added;
}

static gboolean set_options(OrtSessionOptions *options, const GstVopsOnnxParams *params,
                            GError **error)
{
    /* Given no count, the runtime pins its threads to cores. Between frames they would also spin,
     * and so take the cores from the pipeline's other elements. */
    const int threads = params->threads ? params->threads : (int)g_get_num_processors();
    return CHECK(ort->SetIntraOpNumThreads(options, threads), error) &&
           CHECK(ort->AddSessionConfigEntry(options, "session.intra_op.allow_spinning", "0"),
                 error) &&
           (params->provider != GST_VOPS_ONNX_CUDA || add_cuda(options, params, error));
}

static gboolean load(GstVopsOnnxModel *model, const char *path, const OrtSessionOptions *options,
                     GError **error)
{
    if (access(path, R_OK) != 0)
        return GST_VOPS_FAIL(error, RESOURCE, OPEN_READ, "cannot read the model %s: %s", path,
                             g_strerror(errno));
    if (!g_file_test(path, G_FILE_TEST_IS_REGULAR))
        return GST_VOPS_FAIL(error, RESOURCE, OPEN_READ,
                             "the model %s is not a file; name the .onnx file itself", path);
    if (CHECK(ort->CreateSession(environment, path, options, &model->session), error))
        return TRUE;
    g_prefix_error(error,
                   "the model %s is damaged, is not in ONNX format, or is too new for ONNX Runtime "
                   "%s, which says: ",
                   path, OrtGetApiBase()->GetVersionString());
    return FALSE;
}

static gboolean open_session(GstVopsOnnxModel *model, const GstVopsOnnxParams *params,
                             GError **error)
{
    OrtSessionOptions *options = NULL;
    const gboolean is_open = CHECK(ort->CreateSessionOptions(&options), error) &&
                             set_options(options, params, error) &&
                             load(model, params->path, options, error);
    ort->ReleaseSessionOptions(options);
    return is_open && (params->provider != GST_VOPS_ONNX_CUDA ||
                       CHECK(ort->CreateMemoryInfo("Cuda", OrtDeviceAllocator, params->cuda_device,
                                                   OrtMemTypeDefault, &model->device_memory),
                             error));
}

/* Inputs and outputs. */

/* NULL ends the list. */
static GStrv list_names(const OrtSession *session, gboolean of_inputs, GError **error)
{
    size_t count = 0;
    if (!CHECK(
            (of_inputs ? ort->SessionGetInputCount : ort->SessionGetOutputCount)(session, &count),
            error))
        return NULL;
    g_autoptr(GStrvBuilder) names = g_strv_builder_new();
    for (size_t i = 0; i < count; i++) {
        char *name = NULL;
        if (!CHECK((of_inputs ? ort->SessionGetInputName
                              : ort->SessionGetOutputName)(session, i, allocator, &name),
                   error))
            return NULL;
        g_strv_builder_add(names, name);
        allocator->Free(allocator, name);
    }
    return g_strv_builder_end(names);
}

static const ONNXTensorElementDataType onnx_types[] = {
    [GST_VOPS_TENSOR_UINT8] = ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8,
    [GST_VOPS_TENSOR_UINT16] = ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT16,
    [GST_VOPS_TENSOR_FLOAT32] = ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT,
    [GST_VOPS_TENSOR_INT32] = ONNX_TENSOR_ELEMENT_DATA_TYPE_INT32,
    [GST_VOPS_TENSOR_INT64] = ONNX_TENSOR_ELEMENT_DATA_TYPE_INT64,
    [GST_VOPS_TENSOR_FLOAT16] = ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT16,
    [GST_VOPS_TENSOR_INT8] = ONNX_TENSOR_ELEMENT_DATA_TYPE_INT8,
    [GST_VOPS_TENSOR_INT16] = ONNX_TENSOR_ELEMENT_DATA_TYPE_INT16,
    [GST_VOPS_TENSOR_UINT32] = ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT32,
    [GST_VOPS_TENSOR_UINT64] = ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT64,
};

static char *name_refused_type(ONNXTensorElementDataType type)
{
    static const char *const names[] = {
        [ONNX_TENSOR_ELEMENT_DATA_TYPE_STRING] = "string",
        [ONNX_TENSOR_ELEMENT_DATA_TYPE_BOOL] = "bool",
        [ONNX_TENSOR_ELEMENT_DATA_TYPE_DOUBLE] = "float64",
        [ONNX_TENSOR_ELEMENT_DATA_TYPE_COMPLEX64] = "complex64",
        [ONNX_TENSOR_ELEMENT_DATA_TYPE_COMPLEX128] = "complex128",
        [ONNX_TENSOR_ELEMENT_DATA_TYPE_BFLOAT16] = "bfloat16",
    };
    return type < G_N_ELEMENTS(names) && names[type] ? g_strdup(names[type])
                                                     : g_strdup_printf("number %d", type);
}

static gboolean read_type(const OrtTensorTypeAndShapeInfo *info, gboolean is_input,
                          GstVopsTensorType *type, GError **error)
{
    ONNXTensorElementDataType stated;
    if (!CHECK(ort->GetTensorElementType(info, &stated), error))
        return FALSE;
    /* A thresholded mask has a byte of 0 or 1 for each pixel. */
    if (stated == ONNX_TENSOR_ELEMENT_DATA_TYPE_BOOL && !is_input)
        stated = ONNX_TENSOR_ELEMENT_DATA_TYPE_UINT8;
    for (*type = 0; *type < G_N_ELEMENTS(onnx_types); ++*type)
        if (onnx_types[*type] == stated)
            return TRUE;
    g_autofree char *name = name_refused_type(stated);
    return GST_VOPS_FAIL(error, STREAM, FORMAT,
                         "has samples of ONNX type %s, but onnxrun handles only integers of 8 to "
                         "64 bits, float16 and float32",
                         name);
}

/* info is NULL for a sequence or a map. The message of an error lacks its subject. */
static gboolean read_shape(const OrtTensorTypeAndShapeInfo *info, gboolean is_input,
                           GstVopsModelShape *shape, GError **error)
{
    if (!info)
        return GST_VOPS_FAIL(error, STREAM, FORMAT, "is not a tensor, which onnxrun needs");
    size_t rank = 0;
    if (!read_type(info, is_input, &shape->type, error) ||
        !CHECK(ort->GetDimensionsCount(info, &rank), error))
        return FALSE;
    const size_t least = is_input ? 3 : 1;
    if (rank < least || rank > GST_VOPS_MODEL_MAX_RANK)
        return GST_VOPS_FAIL(error, STREAM, FORMAT, "has %zu axes, but onnxrun needs %zu to %d",
                             rank, least, GST_VOPS_MODEL_MAX_RANK);
    shape->rank = (int)rank;
    return CHECK(ort->GetDimensions(info, shape->sides, rank), error);
}

static gboolean choose_input(GstVopsOnnxModel *model, GError **error)
{
    g_auto(GStrv) names = list_names(model->session, TRUE, error);
    if (!names)
        return FALSE;
    if (g_strv_length(names) != 1) {
        g_autofree char *list = g_strjoinv(", ", names);
        return GST_VOPS_FAIL(error, STREAM, FORMAT,
                             "the model has %u inputs (%s), but onnxrun runs only models with one",
                             g_strv_length(names), list);
    }
    model->input_name = g_strdup(names[0]);
    OrtTypeInfo *type = NULL;
    const OrtTensorTypeAndShapeInfo *info = NULL;
    const gboolean is_read = CHECK(ort->SessionGetInputTypeInfo(model->session, 0, &type), error) &&
                             CHECK(ort->CastTypeInfoToTensorInfo(type, &info), error) &&
                             read_shape(info, TRUE, &model->input, error);
    ort->ReleaseTypeInfo(type);
    if (!is_read)
        g_prefix_error(error, "the model's input \"%s\" ", model->input_name);
    return is_read;
}

static gboolean choose_output(GstVopsOnnxModel *model, const char *wanted, GError **error)
{
    g_auto(GStrv) names = list_names(model->session, FALSE, error);
    if (!names)
        return FALSE;
    model->output_name = g_strdup(wanted ? wanted : names[0]);
    if (model->output_name && g_strv_contains((const char *const *)names, model->output_name))
        return TRUE;
    g_autofree char *list = g_strjoinv(", ", names);
    return GST_VOPS_FAIL(error, LIBRARY, SETTINGS,
                         "the model has no output called \"%s\". Its outputs are: %s",
                         wanted ? wanted : "", list);
}

GstVopsOnnxModel *gst_vops_onnx_model_open(gpointer element, const GstVopsOnnxParams *params,
                                           GError **error)
{
    if (!start_runtime(error))
        return NULL;
    GstVopsOnnxModel *model = g_new0(GstVopsOnnxModel, 1);
    if (!open_session(model, params, error) || !choose_input(model, error) ||
        !choose_output(model, params->output, error)) {
        gst_vops_onnx_model_free(model);
        return NULL;
    }
    g_autofree char *input = gst_vops_model_shape_text(&model->input);
    GST_VOPS_INFO(element,
                  "model: %s, from \"%s\" (%s) to \"%s\", on the %s provider of ONNX Runtime %s",
                  params->path, model->input_name, input, model->output_name,
                  params->provider == GST_VOPS_ONNX_CUDA ? "cuda" : "cpu",
                  OrtGetApiBase()->GetVersionString());
    return model;
}

void gst_vops_onnx_model_free(GstVopsOnnxModel *model)
{
    ort->ReleaseSession(model->session);
    ort->ReleaseMemoryInfo(model->device_memory);
    g_free(model->input_name);
    g_free(model->output_name);
    g_free(model);
}

const GstVopsModelShape *gst_vops_onnx_model_input(const GstVopsOnnxModel *model)
{
    return &model->input;
}

/* Running. */

static void release_value(gpointer value)
{
    ort->ReleaseValue(value);
}

/* On success the buffer owns the value. A value keeps its allocator alive, even past its session.
 */
static GstBuffer *wrap(OrtValue *value, GstVopsModelShape *shape, GError **error)
{
    OrtTypeInfo *type = NULL;
    const OrtTensorTypeAndShapeInfo *info = NULL;
    size_t count = 0;
    void *data = NULL;
    const gboolean is_read = CHECK(ort->GetTypeInfo(value, &type), error) &&
                             CHECK(ort->CastTypeInfoToTensorInfo(type, &info), error) &&
                             read_shape(info, FALSE, shape, error) &&
                             CHECK(ort->GetTensorShapeElementCount(info, &count), error) &&
                             CHECK(ort->GetTensorMutableData(value, &data), error) &&
                             (count > 0 || GST_VOPS_FAIL(error, STREAM, FORMAT, "is empty"));
    ort->ReleaseTypeInfo(type);
    if (!is_read)
        return NULL;
    const gsize size = count * gst_vops_tensor_sample_size(shape->type);
    return gst_buffer_new_wrapped_full(0, data, size, 0, size, value, release_value);
}

/* A plain run would copy the output to the host. The output's shape may differ from run to run, so
 * it is bound only to the device, and the runtime finds the memory. */
static gboolean run_on_device(GstVopsOnnxModel *model, const OrtValue *input, OrtValue **output,
                              GError **error)
{
    OrtIoBinding *binding = NULL;
    OrtValue **outputs = NULL;
    size_t count = 0;
    const gboolean has_run =
        CHECK(ort->CreateIoBinding(model->session, &binding), error) &&
        CHECK(ort->BindInput(binding, model->input_name, input), error) &&
        CHECK(ort->BindOutputToDevice(binding, model->output_name, model->device_memory), error) &&
        CHECK(ort->RunWithBinding(model->session, NULL, binding), error) &&
        CHECK(ort->GetBoundOutputValues(binding, allocator, &outputs, &count), error);
    if (has_run) {
        *output = outputs[0];
        allocator->Free(allocator, outputs);
    }
    ort->ReleaseIoBinding(binding);
    return has_run;
}

static gboolean run_on_host(GstVopsOnnxModel *model, const OrtValue *input, OrtValue **output,
                            GError **error)
{
    const char *input_name = model->input_name, *output_name = model->output_name;
    return CHECK(ort->Run(model->session, NULL, &input_name, &input, 1, &output_name, 1, output),
                 error);
}

GstBuffer *gst_vops_onnx_model_run(GstVopsOnnxModel *model, const GstVopsModelShape *in, void *data,
                                   gsize size, GstVopsModelShape *out, GError **error)
{
    const OrtMemoryInfo *memory = model->device_memory ? model->device_memory : host_memory;
    OrtValue *input = NULL, *output = NULL;
    const gboolean has_run =
        CHECK(ort->CreateTensorWithDataAsOrtValue(memory, data, size, in->sides, in->rank,
                                                  onnx_types[in->type], &input),
              error) &&
        (model->device_memory ? run_on_device : run_on_host)(model, input, &output, error);
    ort->ReleaseValue(input);
    if (!has_run) {
        g_autofree char *text = gst_vops_model_shape_text(in);
        g_prefix_error(error, "the model failed on an input of %s: ", text);
        return NULL;
    }
    GstBuffer *buffer = wrap(output, out, error);
    if (!buffer) {
        ort->ReleaseValue(output);
        g_prefix_error(error, "the model's output \"%s\" ", model->output_name);
    }
    return buffer;
}
