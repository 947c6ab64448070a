/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The emulated driver's devices, contexts and errors. There are two devices, with the limits of
 * sm_75, or of sm_90 if VISIONOPS_EMULATED_ARCH=90. */
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <set>
#include <string>

#include "state.h"

namespace emulation
{

std::mutex lock;
EmulationCounts counts;

constexpr int DEVICES = 2;

static struct {
    std::string function;
    int passes;
    VopsCuResult result;
} failure;

static CUctx_st primaries[DEVICES] = {{0, 0}, {1, 0}};
static std::set<VopsCuContext> contexts;
static thread_local std::vector<VopsCuContext> pushed;

VopsCuResult injected_failure(const char *function)
{
    if (failure.function != function)
        return SUCCESS;
    return failure.passes-- > 0 ? SUCCESS : failure.result;
}

VopsCuResult refuse(const char *function, VopsCuResult result, const char *reason)
{
    fprintf(stderr, "CUDA emulation: %s: %s\n", function, reason);
    return result;
}

VopsCuContext current_context()
{
    return !pushed.empty() && contexts.count(pushed.back()) ? pushed.back() : nullptr;
}

static bool is_sm_90()
{
    static const char *const arch = getenv("VISIONOPS_EMULATED_ARCH");
    return arch && strcmp(arch, "90") == 0;
}

int shared_memory_limit()
{
    return (is_sm_90() ? 227 : 64) << 10;
}

static const struct {
    VopsCuResult result;
    const char *name, *words;
} errors[] = {
    {SUCCESS, "CUDA_SUCCESS", "no error"},
    {INVALID_VALUE, "CUDA_ERROR_INVALID_VALUE", "invalid argument"},
    {OUT_OF_MEMORY, "CUDA_ERROR_OUT_OF_MEMORY", "out of memory"},
    {NO_DEVICE, "CUDA_ERROR_NO_DEVICE", "no CUDA-capable device is detected"},
    {INVALID_DEVICE, "CUDA_ERROR_INVALID_DEVICE", "invalid device ordinal"},
    {INVALID_CONTEXT, "CUDA_ERROR_INVALID_CONTEXT", "invalid device context"},
    {NO_BINARY_FOR_GPU, "CUDA_ERROR_NO_BINARY_FOR_GPU", "no kernel image is available"},
    {INVALID_HANDLE, "CUDA_ERROR_INVALID_HANDLE", "invalid resource handle"},
    {NOT_FOUND, "CUDA_ERROR_NOT_FOUND", "named symbol not found"},
    {ILLEGAL_ADDRESS, "CUDA_ERROR_ILLEGAL_ADDRESS", "an illegal memory access was encountered"},
    {LAUNCH_OUT_OF_RESOURCES, "CUDA_ERROR_LAUNCH_OUT_OF_RESOURCES", "too many resources requested"},
    {LAUNCH_FAILED, "CUDA_ERROR_LAUNCH_FAILED", "unspecified launch failure"},
    {NOT_SUPPORTED, "CUDA_ERROR_NOT_SUPPORTED", "operation not supported"},
};

static VopsCuResult describe(VopsCuResult result, bool by_name, const char **text)
{
    *text = nullptr;
    for (const auto &error : errors)
        if (error.result == result)
            *text = by_name ? error.name : error.words;
    return *text ? SUCCESS : INVALID_VALUE;
}

static void use_context(VopsCuContext context)
{
    counts.contexts += context->users++ == 0;
    contexts.insert(context);
}

static void release_context(VopsCuContext context)
{
    finish_all_streams();
    if (--context->users == 0)
        contexts.erase(context);
}

} // namespace emulation

using namespace emulation;

extern "C" __attribute__((visibility("default"))) void emulation_get_counts(EmulationCounts *copy)
{
    const std::lock_guard<std::mutex> guard(lock);
    *copy = counts;
}

extern "C" __attribute__((visibility("default"))) void emulation_fail(const char *function,
                                                                      int passes, unsigned result)
{
    const std::lock_guard<std::mutex> guard(lock);
    failure = {function ? function : "", passes, result};
}

DRIVER_API cuInit(unsigned)
{
    ENTER();
    return SUCCESS;
}

DRIVER_API cuDriverGetVersion(int *version)
{
    *version = 13000;
    return SUCCESS;
}

DRIVER_API cuGetErrorName(VopsCuResult result, const char **name)
{
    return describe(result, true, name);
}

DRIVER_API cuGetErrorString(VopsCuResult result, const char **words)
{
    return describe(result, false, words);
}

DRIVER_API cuDeviceGetCount(int *count)
{
    *count = DEVICES;
    return SUCCESS;
}

DRIVER_API cuDeviceGet(int *device, int id)
{
    *device = id;
    return id >= 0 && id < DEVICES ? SUCCESS : INVALID_DEVICE;
}

DRIVER_API cuDeviceGetName(char *name, int size, int)
{
    snprintf(name, size, "%s", EMULATED_DEVICE_NAME);
    return SUCCESS;
}

DRIVER_API cuDeviceGetAttribute(int *value, unsigned attribute, int)
{
    enum {
        TEXTURE_ALIGNMENT = 14,
        MAJOR = 75,
        MINOR = 76,
    };
    switch (attribute) {
    case VOPS_CU_DEVICE_MULTIPROCESSORS: /* few, to keep grids that fill the device small */
        *value = is_sm_90() ? 7 : 3;
        break;
    case VOPS_CU_DEVICE_SHARED_OPTIN:
        *value = shared_memory_limit();
        break;
    case TEXTURE_ALIGNMENT:
        *value = 512;
        break;
    case MAJOR:
        *value = is_sm_90() ? 9 : 7;
        break;
    case MINOR:
        *value = is_sm_90() ? 0 : 5;
        break;
    default:
        *value = 0;
    }
    return SUCCESS;
}

DRIVER_API cuDeviceCanAccessPeer(int *can, int, int)
{
    *can = 0;
    return SUCCESS;
}

DRIVER_API cuDevicePrimaryCtxRetain(VopsCuContext *context, int device)
{
    ENTER();
    use_context(*context = &primaries[device]);
    return SUCCESS;
}

DRIVER_API cuDevicePrimaryCtxRelease_v2(int device)
{
    ENTER();
    REQUIRE(primaries[device].users > 0, INVALID_CONTEXT, "it is not retained");
    release_context(&primaries[device]);
    return SUCCESS;
}

DRIVER_API cuCtxCreate_v2(VopsCuContext *context, unsigned, int device)
{
    ENTER();
    use_context(*context = new CUctx_st{device, 0});
    pushed.push_back(*context);
    return SUCCESS;
}

DRIVER_API cuCtxDestroy_v2(VopsCuContext context)
{
    ENTER();
    REQUIRE(contexts.count(context), INVALID_CONTEXT, "there is no such context");
    if (current_context() == context)
        pushed.pop_back();
    release_context(context);
    delete context;
    return SUCCESS;
}

DRIVER_API cuCtxPushCurrent_v2(VopsCuContext context)
{
    ENTER();
    REQUIRE(contexts.count(context), INVALID_CONTEXT, "there is no such context");
    pushed.push_back(context);
    return SUCCESS;
}

DRIVER_API cuCtxPopCurrent_v2(VopsCuContext *context)
{
    ENTER_CONTEXT();
    if (context)
        *context = current_context();
    pushed.pop_back();
    return SUCCESS;
}

DRIVER_API cuCtxGetDevice(int *device)
{
    ENTER_CONTEXT();
    *device = current_context()->device;
    return SUCCESS;
}
