/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* ONNX Runtime with a stand-in for its CUDA provider. The real runtime loads the model and holds
 * the values, but a run with a binding only hands its input back. So this tests the code around the
 * provider, and says nothing of the provider itself. */
#include <dlfcn.h>
#include <gst/check/gstcheck.h>
#include <onnxruntime_c_api.h>

static const OrtApi *real;
static void *compute_stream;

struct OrtIoBinding {
    OrtValue *input;
    const OrtMemoryInfo *output_memory;
};

static OrtStatus *create_options(OrtCUDAProviderOptionsV2 **options)
{
    *options = NULL;
    return NULL;
}

/* As in the runtime, this resets the options that it is not given. */
static OrtStatus *update_options(OrtCUDAProviderOptionsV2 *options, const char *const *keys,
                                 const char *const *values, size_t count)
{
    compute_stream = NULL;
    return NULL;
}

static OrtStatus *update_pointer(OrtCUDAProviderOptionsV2 *options, const char *key, void *value)
{
    fail_unless_equals_string(key, "user_compute_stream");
    compute_stream = value;
    return NULL;
}

static OrtStatus *append_provider(OrtSessionOptions *session, const OrtCUDAProviderOptionsV2 *cuda)
{
    fail_unless(compute_stream != NULL);
    return NULL;
}

static OrtStatus *create_binding(OrtSession *session, OrtIoBinding **binding)
{
    *binding = g_new0(OrtIoBinding, 1);
    return NULL;
}

static void release_binding(OrtIoBinding *binding)
{
    g_free(binding);
}

static OrtStatus *bind_input(OrtIoBinding *binding, const char *name, const OrtValue *value)
{
    const OrtMemoryInfo *memory;
    const char *place;
    fail_if(real->GetTensorMemoryInfo(value, &memory) || real->MemoryInfoGetName(memory, &place));
    fail_unless_equals_string(place, "Cuda");
    binding->input = (OrtValue *)value;
    return NULL;
}

static OrtStatus *bind_output(OrtIoBinding *binding, const char *name, const OrtMemoryInfo *memory)
{
    binding->output_memory = memory;
    return NULL;
}

static OrtStatus *run(OrtSession *session, const OrtRunOptions *options,
                      const OrtIoBinding *binding)
{
    fail_unless(binding->input && binding->output_memory);
    return NULL;
}

static OrtStatus *get_outputs(const OrtIoBinding *binding, OrtAllocator *allocator,
                              OrtValue ***outputs, size_t *count)
{
    OrtTensorTypeAndShapeInfo *shape;
    int64_t sides[4];
    size_t samples;
    void *data;
    fail_if(real->GetTensorTypeAndShape(binding->input, &shape) ||
            real->GetDimensions(shape, sides, 4) ||
            real->GetTensorShapeElementCount(shape, &samples) ||
            real->GetTensorMutableData(binding->input, &data));
    real->ReleaseTensorTypeAndShapeInfo(shape);
    *count = 1;
    *outputs = allocator->Alloc(allocator, sizeof(void *));
    return real->CreateTensorWithDataAsOrtValue(binding->output_memory, data,
                                                samples * sizeof(float), sides, 4,
                                                ONNX_TENSOR_ELEMENT_DATA_TYPE_FLOAT, *outputs);
}

static const OrtApiBase *real_base(void)
{
    void *runtime = dlopen("libonnxruntime.so.1", RTLD_NOW | RTLD_NOLOAD);
    fail_unless(runtime != NULL);
    const OrtApiBase *(*get)(void) = dlsym(runtime, "OrtGetApiBase");
    return get();
}

static const OrtApi *get_api(uint32_t version)
{
    static OrtApi api;
    real = real_base()->GetApi(version);
    api = *real;
    api.CreateCUDAProviderOptions = create_options;
    api.UpdateCUDAProviderOptions = update_options;
    api.UpdateCUDAProviderOptionsWithValue = update_pointer;
    api.SessionOptionsAppendExecutionProvider_CUDA_V2 = append_provider;
    api.CreateIoBinding = create_binding;
    api.ReleaseIoBinding = release_binding;
    api.BindInput = bind_input;
    api.BindOutputToDevice = bind_output;
    api.RunWithBinding = run;
    api.GetBoundOutputValues = get_outputs;
    return &api;
}

static const char *get_version(void)
{
    return real_base()->GetVersionString();
}

const OrtApiBase *OrtGetApiBase(void)
{
    static const OrtApiBase base = {get_api, get_version};
    return &base;
}
