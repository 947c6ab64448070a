/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Each warp runs as far as it can before the next starts, and the order of warps, lanes and blocks
 * keeps being reversed, so that a missing barrier changes the result. A thread runs as a plain
 * call, and keeps a fiber to itself only once it has to wait. */
#include "block.h"

#include <algorithm>
#include <cfenv>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <cstring>
#include <map>
#include <string>

#include "fiber.h"

dim3 threadIdx, blockIdx, blockDim, gridDim;

/* shared.ld gathers the kernels' __shared__ variables between these. */
extern "C" uint8_t static_shared_begin[], static_shared_end[];

namespace emulation
{

uint8_t *dynamic_shared;

namespace
{

constexpr int MAX_THREADS = 1024, NONE = -1;

struct Thread {
    dim3 index;
    Fiber *fiber; /* while it waits */
    Exchange kind;
    unsigned mask, source;
    uint64_t value, result;
};

/* A bit for each lane. A live lane that is neither ready nor exchanging is at the barrier. */
struct Warp {
    unsigned live, ready, exchanging;
};

struct Launch {
    Kernel *kernel;
    const void *args;
    size_t shared_bytes;
    int n_threads, n_warps;
    uint64_t n_blocks, blocks_started;
    bool backwards;
    int warps_done; /* since the last barrier */
    int flags, flags_at_barrier;
    int running;
};

Launch launch;
Thread threads[MAX_THREADS];
Warp warps[MAX_THREADS / 32];
Fiber host, *current, *idle[MAX_THREADS + 1];
int n_idle;

/* These two pass over the sanitizer's gaps between the variables. */
__attribute__((no_sanitize_address)) void poison_static_shared(size_t begin, size_t end)
{
    auto *words = reinterpret_cast<volatile uint64_t *>(static_shared_begin);
    for (size_t i = begin; i < end; i++)
        words[i] = POISON * 0x0101010101010101U;
}

size_t static_shared_words()
{
    return (static_shared_end - static_shared_begin) / 8;
}

/* Gives the bytes that the last block wrote. */
__attribute__((no_sanitize_address)) size_t learn_static_shared(Kernel *kernel)
{
    const auto *words = reinterpret_cast<const uint64_t *>(static_shared_begin);
    size_t written = 0;
    for (size_t i = 0, count = static_shared_words(); i < count; i++) {
        if (words[i] == POISON * 0x0101010101010101U)
            continue;
        if (kernel->shared_end == 0 || i < kernel->shared_begin)
            kernel->shared_begin = i;
        if (i >= kernel->shared_end)
            kernel->shared_end = i + 1;
        written += 8;
    }
    return written;
}

dim3 index_in(dim3 size, uint64_t rank)
{
    return {unsigned(rank % size.x), unsigned(rank / size.x % size.y),
            unsigned(rank / size.x / size.y)};
}

bool start_block()
{
    if (launch.blocks_started == launch.n_blocks)
        return false;
    const uint64_t turn = launch.blocks_started++, launches = launch.kernel->launches;
    blockIdx = index_in(gridDim, launches % 2 ? turn : launch.n_blocks - 1 - turn);
    launch.backwards = (launches + turn) % 2 == 0;
    for (int i = 0; i < launch.n_warps; i++) {
        const unsigned lanes = ~0U >> std::max(32 * (i + 1) - launch.n_threads, 0);
        warps[i] = {lanes, lanes, 0};
    }
    memset(dynamic_shared, POISON, launch.shared_bytes);
    poison_static_shared(launch.kernel->shared_begin, launch.kernel->shared_end);
    return true;
}

uint64_t result_of(const Thread &thread, const Thread *lanes, unsigned group)
{
    if (thread.kind == Exchange::SHUFFLE)
        return group >> thread.source & 1 ? lanes[thread.source].value
                                          : POISON * 0x0101010101010101U;
    unsigned chosen = 0;
    for (int i = 0; i < 32; i++)
        chosen |= unsigned(thread.kind == Exchange::BALLOT ? lanes[i].value != 0
                                                           : lanes[i].value == thread.value)
                  << i;
    return chosen & group;
}

/* Answers the lanes that exchange with this one, if they have all come. */
void try_exchange(Warp &warp, Thread *lanes, const Thread &first)
{
    const unsigned group = first.mask & warp.live;
    if (group & ~warp.exchanging)
        return;
    for (unsigned rest = group; rest; rest &= rest - 1) {
        const Thread &other = lanes[__builtin_ctz(rest)];
        if (other.mask != first.mask || other.kind != first.kind)
            return;
    }
    const uint64_t common = result_of(first, lanes, group);
    for (unsigned rest = group; rest; rest &= rest - 1) {
        Thread &thread = lanes[__builtin_ctz(rest)];
        thread.result = first.kind == Exchange::BALLOT ? common : result_of(thread, lanes, group);
    }
    warp.exchanging &= ~group;
    warp.ready |= group;
}

void finish_exchanges(Warp &warp, Thread *lanes)
{
    for (int i = 0; i < 32; i++)
        if (warp.exchanging >> i & 1)
            try_exchange(warp, lanes, lanes[i]);
    if (!warp.ready)
        fault("lanes %08x wait in a warp function for lanes that never come", warp.exchanging);
}

bool open_barrier()
{
    bool any = false;
    for (int i = 0; i < launch.n_warps; i++)
        any |= (warps[i].ready = warps[i].live) != 0;
    launch.flags_at_barrier = launch.flags;
    launch.flags = 0;
    return any;
}

/* Makes the next thread the running one. False when the grid is done. */
bool pick_thread()
{
    for (;; launch.warps_done++) {
        if (launch.warps_done == launch.n_warps) {
            if (!open_barrier() && !start_block())
                return false;
            launch.warps_done = 0;
        }
        const int index =
            launch.backwards ? launch.n_warps - 1 - launch.warps_done : launch.warps_done;
        Warp &warp = warps[index];
        if (!warp.ready && warp.exchanging)
            finish_exchanges(warp, &threads[32 * index]);
        if (!warp.ready)
            continue;
        const int lane =
            launch.backwards ? 31 - __builtin_clz(warp.ready) : __builtin_ctz(warp.ready);
        warp.ready &= ~(1U << lane);
        launch.running = 32 * index + lane;
        threadIdx = threads[launch.running].index;
        return true;
    }
}

void switch_to(Fiber *fiber)
{
    Fiber *from = current;
    current = fiber;
    if (fiber != from)
        switch_fiber(from, fiber);
}

/* Runs threads from their start, for as long as the next one is not waiting on another fiber. */
void work()
{
    for (;;) {
        launch.kernel->run(launch.args);
        threads[launch.running].fiber = nullptr;
        warps[launch.running / 32].live &= ~(1U << lane());
        Fiber *next = pick_thread() ? threads[launch.running].fiber : &host;
        if (next) {
            idle[n_idle++] = current;
            switch_to(next);
        }
    }
}

void run_next_thread()
{
    pick_thread();
    Fiber *fiber = threads[launch.running].fiber;
    switch_to(fiber ? fiber : n_idle ? idle[--n_idle] : new_fiber(work));
}

std::map<std::string, Kernel *> &kernels()
{
    static std::map<std::string, Kernel *> all;
    return all;
}

} // namespace

bool add_kernel(Kernel *kernel)
{
    return kernels().emplace(kernel->name, kernel).second;
}

Kernel *find_kernel(const char *name)
{
    const auto found = kernels().find(name);
    return found == kernels().end() ? nullptr : found->second;
}

void fault(const char *format, ...)
{
    fprintf(stderr, "CUDA emulation: ");
    if (launch.kernel)
        fprintf(stderr, "%s, block (%u, %u, %u), thread (%u, %u, %u): ", launch.kernel->name,
                blockIdx.x, blockIdx.y, blockIdx.z, threadIdx.x, threadIdx.y, threadIdx.z);
    va_list args;
    va_start(args, format);
    vfprintf(stderr, format, args);
    va_end(args);
    fprintf(stderr, "\n");
    abort();
}

unsigned lane()
{
    return launch.running % 32;
}

int barrier(bool flag)
{
    launch.flags += flag;
    threads[launch.running].fiber = current;
    run_next_thread();
    return launch.flags_at_barrier;
}

uint64_t exchange(Exchange kind, unsigned mask, uint64_t value, unsigned source)
{
    if (!(mask >> lane() & 1))
        fault("the mask %08x of a warp function leaves out its caller", mask);
    Thread &thread = threads[launch.running];
    thread = {thread.index, current, kind, mask, source, value, 0};
    warps[launch.running / 32].exchanging |= 1U << lane();
    run_next_thread();
    return thread.result;
}

void run_grid(Kernel *kernel, dim3 grid, dim3 block, size_t shared_bytes, size_t shared_limit,
              const void *args)
{
    gridDim = grid;
    blockDim = block;
    const int n_threads = block.x * block.y * block.z, n_warps = (n_threads + 31) / 32;
    launch = {kernel, args,  shared_bytes, n_threads, n_warps, uint64_t(grid.x) * grid.y * grid.z,
              0,      false, n_warps,      0,         0,       NONE};
    for (int i = 0; i < n_threads; i++)
        threads[i].index = index_in(block, i);
    std::fill_n(warps, n_warps, Warp{});
    if (posix_memalign(reinterpret_cast<void **>(&dynamic_shared), 16, shared_bytes))
        fault("no memory for the shared memory");

    /* Looking through every kernel's shared memory is slow, so it is done less and less often. */
    kernel->launches++;
    const bool learning = (kernel->launches & (kernel->launches - 1)) == 0;
    if (learning)
        poison_static_shared(0, static_shared_words());
    /* A GPU does not share the host's floating-point modes. Any library that was built with
     * -ffast-math makes its whole process flush denormals to zero, and some stock plugins are. */
    std::fenv_t host_modes;
    std::fegetenv(&host_modes);
    std::fesetenv(FE_DFL_ENV);
    current = &host;
    run_next_thread();
    std::fesetenv(&host_modes);
    if (learning && learn_static_shared(kernel) + shared_bytes > shared_limit)
        fault("static and dynamic shared memory together pass %zu bytes", shared_limit);
    free(dynamic_shared);
    launch.kernel = nullptr;
}

} // namespace emulation
