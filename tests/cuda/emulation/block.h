/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Runs a kernel's threads on the host, one block at a time. Not thread-safe: the driver holds its
 * lock throughout. */
#pragma once

#include <cstddef>
#include <cstdint>

struct dim3 {
    unsigned x, y, z;
};

/* Of the thread that is running. */
extern dim3 threadIdx, blockIdx, blockDim, gridDim;

namespace emulation
{

struct Kernel {
    const char *name;
    unsigned max_threads;
    size_t args_size;
    void (*copy_args)(void *to, const void *from); /* with the padding cleared */
    void (*run)(const void *args);
    /* The part of all static shared memory that it has been seen to write. */
    size_t shared_begin = 0, shared_end = 0;
    uint64_t launches = 0;
};

bool add_kernel(Kernel *kernel);
Kernel *find_kernel(const char *name);

/* What fresh device and shared memory holds: a huge number in any integer or float type. */
constexpr int POISON = 0x7D;

/* shared_limit is for static and dynamic shared memory together. */
void run_grid(Kernel *kernel, dim3 grid, dim3 block, size_t shared_bytes, size_t shared_limit,
              const void *args);

/* Says what a GPU would have stopped or hung at, and aborts. */
[[noreturn]] void fault(const char *format, ...) __attribute__((format(printf, 1, 2)));

/* The rest is for the running thread. */
extern uint8_t *dynamic_shared;
unsigned lane();

/* Waits for every thread that has not ended, and gives the number whose flag was set. */
int barrier(bool flag);

enum class Exchange {
    SHUFFLE, /* gives the value of the source lane */
    BALLOT,  /* gives the lanes whose value is not 0 */
    MATCH,   /* gives the lanes whose value is the caller's */
};

/* Waits for the lanes of the mask that have not ended. */
uint64_t exchange(Exchange kind, unsigned mask, uint64_t value, unsigned source = 0);

} // namespace emulation
