/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the files of the emulated driver share. */
#pragma once

#include <deque>
#include <functional>
#include <memory>
#include <mutex>
#include <vector>

#include "block.h"
#include "control.h"
#include "cuda/driver.h"

#define DRIVER_API extern "C" __attribute__((visibility("default"))) VopsCuResult

/* Starts a driver function: takes the one lock, and fails if a test has asked for that. */
#define ENTER()                                                                                    \
    const std::lock_guard<std::mutex> guard(emulation::lock);                                      \
    if (const VopsCuResult injected = emulation::injected_failure(__func__))                       \
    return injected

#define ENTER_CONTEXT()                                                                            \
    ENTER();                                                                                       \
    REQUIRE(emulation::current_context(), INVALID_CONTEXT, "no context is current")

/* The real driver gives only a code; this one also prints the reason. */
#define REQUIRE(condition, result, reason)                                                         \
    if (!(condition))                                                                              \
    return emulation::refuse(__func__, emulation::result, reason)

struct CUctx_st {
    int device;
    int users;
};

namespace emulation
{

enum : VopsCuResult {
    SUCCESS = 0,
    INVALID_VALUE = 1,
    OUT_OF_MEMORY = 2,
    NO_DEVICE = 100,
    INVALID_DEVICE = 101,
    NO_BINARY_FOR_GPU = 209,
    INVALID_CONTEXT = 201,
    INVALID_HANDLE = 400,
    NOT_FOUND = 500,
    ILLEGAL_ADDRESS = 700,
    LAUNCH_OUT_OF_RESOURCES = 701,
    LAUNCH_FAILED = 719,
    NOT_SUPPORTED = 801,
};

extern std::mutex lock;
extern EmulationCounts counts;

VopsCuResult injected_failure(const char *function);
VopsCuResult refuse(const char *function, VopsCuResult result, const char *reason);
VopsCuContext current_context();
int shared_memory_limit();

/* Whether the stream is the default one, or was made in the current context. */
bool is_current_stream(VopsCuStream stream);

/* Work is put off until something waits for it, so that a missing wait shows as stale data. */
void enqueue(VopsCuStream stream, std::function<void()> work);
void finish_stream(VopsCuStream stream);
void finish_all_streams();

/* Turns the device pointers among a kernel's arguments into addresses that the host can use.
 * False if there is a pointer to pageable host memory among them. */
bool translate_pointers(std::vector<uint64_t> &words);

} // namespace emulation
