/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* ucontext only enters each stack once. After that the compiler's own jumps do the switching, as
 * they make no system call. */
#include "fiber.h"

#include <sys/mman.h>
#include <ucontext.h>

#include "block.h"

#ifdef __SANITIZE_ADDRESS__
#include <sanitizer/common_interface_defs.h>
#else
static void __sanitizer_start_switch_fiber(void **, const void *, size_t)
{
}
static void __sanitizer_finish_switch_fiber(void *, const void **, size_t *)
{
}
#endif

/* Opaque to its callers, which would else keep values in registers across the jump. */
#define JUMPS __attribute__((noipa, no_sanitize_address))

namespace emulation
{

constexpr size_t STACK_BYTES = 128 << 10, GUARD_BYTES = 64 << 10;

static Fiber *leaving, *entering;

static void arrive(void *fake_stack)
{
    __sanitizer_finish_switch_fiber(fake_stack, &leaving->stack, &leaving->stack_size);
}

static void begin()
{
    arrive(nullptr);
    entering->entry();
}

Fiber *new_fiber(void (*entry)())
{
    char *memory = static_cast<char *>(
        mmap(nullptr, GUARD_BYTES + STACK_BYTES, PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0));
    if (memory == MAP_FAILED || mprotect(memory + GUARD_BYTES, STACK_BYTES, PROT_READ | PROT_WRITE))
        fault("no memory for a thread's stack");
    /* The Fiber lies above its own stack. */
    Fiber *fiber = reinterpret_cast<Fiber *>(memory + GUARD_BYTES + STACK_BYTES) - 1;
    *fiber = Fiber{{}, false, entry, memory + GUARD_BYTES, STACK_BYTES - 256};
    return fiber;
}

JUMPS static void jump(Fiber *to)
{
    if (to->started)
        __builtin_longjmp(to->registers, 1);
    static ucontext_t context;
    getcontext(&context);
    context.uc_stack.ss_sp = const_cast<void *>(to->stack);
    context.uc_stack.ss_size = to->stack_size;
    makecontext(&context, begin, 0);
    setcontext(&context);
}

JUMPS void switch_fiber(Fiber *from, Fiber *to)
{
    void *fake_stack = nullptr;
    leaving = from;
    entering = to;
    from->started = true;
    __sanitizer_start_switch_fiber(&fake_stack, to->stack, to->stack_size);
    if (__builtin_setjmp(from->registers) == 0)
        jump(to);
    arrive(fake_stack);
}

} // namespace emulation
