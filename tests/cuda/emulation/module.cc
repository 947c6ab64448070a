/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The emulated driver's modules and launches. A module's image is not looked at: a function is the
 * kernel of that name that was compiled for the host. */
#include <list>

#include "state.h"

using namespace emulation;

struct CUfunc_st {
    Kernel *kernel;
    VopsCuContext context;
    unsigned max_dynamic_shared;
};

struct CUmod_st {
    VopsCuContext context;
    std::list<CUfunc_st> functions;
};

static bool fits(dim3 size, dim3 limit)
{
    return size.x - 1 < limit.x && size.y - 1 < limit.y && size.z - 1 < limit.z;
}

DRIVER_API cuModuleLoadData(VopsCuModule *module, const void *)
{
    ENTER_CONTEXT();
    *module = new CUmod_st{current_context(), {}};
    counts.live_objects++;
    return SUCCESS;
}

DRIVER_API cuModuleUnload(VopsCuModule module)
{
    ENTER_CONTEXT();
    delete module;
    counts.live_objects--;
    return SUCCESS;
}

DRIVER_API cuModuleGetFunction(VopsCuFunction *function, VopsCuModule module, const char *name)
{
    ENTER_CONTEXT();
    Kernel *kernel = find_kernel(name);
    if (!kernel)
        return NOT_FOUND;
    *function = &module->functions.emplace_back(CUfunc_st{kernel, module->context, 48 << 10});
    return SUCCESS;
}

/* The size of a kernel's static shared memory shows only once it runs, and is checked then. */
DRIVER_API cuFuncGetAttribute(int *value, unsigned attribute, VopsCuFunction)
{
    ENTER_CONTEXT();
    *value = 0;
    return attribute == VOPS_CU_FUNCTION_STATIC_SHARED ? SUCCESS : NOT_SUPPORTED;
}

DRIVER_API cuFuncSetAttribute(VopsCuFunction function, unsigned attribute, int value)
{
    ENTER_CONTEXT();
    REQUIRE(attribute == VOPS_CU_FUNCTION_MAX_DYNAMIC_SHARED && value <= shared_memory_limit(),
            INVALID_VALUE, "the device has less shared memory");
    function->max_dynamic_shared = value;
    return SUCCESS;
}

DRIVER_API cuLaunchKernel(VopsCuFunction function, unsigned grid_x, unsigned grid_y,
                          unsigned grid_z, unsigned block_x, unsigned block_y, unsigned block_z,
                          unsigned shared_bytes, VopsCuStream stream, void **args, void **)
{
    ENTER_CONTEXT();
    Kernel *kernel = function->kernel;
    const dim3 grid = {grid_x, grid_y, grid_z}, block = {block_x, block_y, block_z};
    REQUIRE(function->context == current_context() && is_current_stream(stream), INVALID_HANDLE,
            "the function or the stream is another context's");
    REQUIRE(fits(grid, {0x7FFFFFFF, 65535, 65535}), INVALID_VALUE, "the grid is out of range");
    REQUIRE(fits(block, {1024, 1024, 64}) && block_x * block_y * block_z <= kernel->max_threads,
            INVALID_VALUE, "the block is out of range");
    REQUIRE(shared_bytes <= function->max_dynamic_shared, INVALID_VALUE, "too much shared memory");

    std::vector<uint64_t> words((kernel->args_size + 7) / 8);
    kernel->copy_args(words.data(), args[0]);
    REQUIRE(translate_pointers(words), ILLEGAL_ADDRESS, "the arguments hold a host pointer");
    counts.launches++;
    enqueue(stream, [=] {
        run_grid(kernel, grid, block, shared_bytes, shared_memory_limit(), words.data());
    });
    return SUCCESS;
}
