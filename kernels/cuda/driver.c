/* SPDX-License-Identifier: LGPL-2.1-or-later */
#include "cuda/driver.h"

#include <dlfcn.h>
#include <pthread.h>
#include <stdio.h>

#include "core/status.h"

static VopsCudaDriver functions;
static char failure[256];

static void *find(void *library, const char *name)
{
    void *symbol = dlsym(library, name);
    if (!symbol)
        snprintf(failure, sizeof failure, "the CUDA driver is too old: it lacks %s", name);
    return symbol;
}

static void load(void)
{
    void *library = dlopen("libcuda.so.1", RTLD_NOW | RTLD_LOCAL);
    if (!library) {
        snprintf(failure, sizeof failure, "no CUDA driver: %s", dlerror());
        return;
    }
#define FIND(name) functions.name = find(library, #name);
    VOPS_CUDA_DRIVER_FUNCTIONS(FIND)
}

VopsStatus vops_cuda_driver(const VopsCudaDriver **driver)
{
    static pthread_once_t once = PTHREAD_ONCE_INIT;
    pthread_once(&once, load);
    *driver = &functions;
    return failure[0] ? VOPS_FAIL(VOPS_ERROR_DEVICE, "%s", failure) : VOPS_OK;
}
