/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Reaching the emulated driver's controls from a test. Each is false on a real driver. */
#pragma once

#include <dlfcn.h>
#include <stdbool.h>
#include <stddef.h>

#include "emulation/control.h"

enum {
    CUDA_OUT_OF_MEMORY = 2,
    CUDA_NO_DEVICE = 100,
    CUDA_NO_BINARY = 209,
    CUDA_LAUNCH_FAILED = 719,
};

static inline void *driver_symbol(const char *name)
{
    void *driver = dlopen("libcuda.so.1", RTLD_NOW);
    return driver ? dlsym(driver, name) : NULL;
}

static inline bool emulated_counts(EmulationCounts *counts)
{
    EmulationGetCounts *get = driver_symbol("emulation_get_counts");
    if (get)
        get(counts);
    return get;
}

static inline bool emulated_fail(const char *function, int passes, unsigned result)
{
    EmulationFail *fail = driver_symbol("emulation_fail");
    if (fail)
        fail(function, passes, result);
    return fail;
}
