/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Stacks that take turns on one host thread, so that a kernel's thread can wait for others. */
#pragma once

#include <cstddef>

namespace emulation
{

struct Fiber {
    void *registers[5];
    bool started;
    void (*entry)(); /* never returns */
    const void *stack;
    size_t stack_size;
};

/* A zeroed Fiber stands for the caller's own stack. A new one lives as long as the process. */
Fiber *new_fiber(void (*entry)());
void switch_fiber(Fiber *from, Fiber *to);

} // namespace emulation
