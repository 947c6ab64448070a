/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Lets a .cu file compile as host C++. It defines what CUDA has on sm_75 and the kernels need;
 * add to it from the CUDA Math API when they need more. */
#pragma once

#include <limits.h>
#include <math.h>
#include <string.h>

#include <algorithm>
#include <string_view>
#include <type_traits>

#include "block.h"
#include "intrinsics.h"
#include "vectors.h"

#define __global__
#define __device__
#define __host__
#define __constant__
#define __grid_constant__
#define __forceinline__ inline
#define __launch_bounds__(...)
#define __align__(bytes) __attribute__((aligned(bytes)))
#define __shared__ static

#define VOPS_KERNEL(name, threads, Args, ...) VOPS_KERNEL_FOR(name, threads, 0, Args, __VA_ARGS__)
#define VOPS_KERNEL_FOR(name, threads, blocks, Args, ...)                                          \
    static_assert(std::string_view(#name).find(KERNEL_FILE_STEM) == 0,                             \
                  "a kernel's name starts with its file's stem");                                  \
    static_assert(sizeof(Args) <= 4096 && (threads) <= 1024 && (threads) * (blocks) <= 1024);      \
    static void name##_thread(const void *args)                                                    \
    {                                                                                              \
        __VA_ARGS__(*static_cast<const Args *>(args));                                             \
    }                                                                                              \
    static emulation::Kernel name##_kernel = {#name, threads, sizeof(Args), copy_args<Args>,       \
                                              name##_thread};                                      \
    static const bool name##_added = emulation::add_kernel(&name##_kernel);

template <typename Args> static void copy_args(void *to, const void *from)
{
    memcpy(to, from, sizeof(Args));
#if __has_builtin(__builtin_clear_padding)
    __builtin_clear_padding(static_cast<Args *>(to));
#endif
}

inline uint8_t *vops_shared_bytes()
{
    return emulation::dynamic_shared;
}

constexpr int warpSize = 32;

inline void __syncthreads()
{
    emulation::barrier(false);
}

inline int __syncthreads_count(int flag)
{
    return emulation::barrier(flag);
}

inline int __syncthreads_or(int flag)
{
    return emulation::barrier(flag) != 0;
}

inline int __syncthreads_and(int flag)
{
    return emulation::barrier(!flag) == 0;
}

/* The memory model is not emulated: every write is seen at once. */
inline void __threadfence()
{
}

inline void __threadfence_block()
{
}

inline unsigned __ballot_sync(unsigned mask, int flag)
{
    return emulation::exchange(emulation::Exchange::BALLOT, mask, flag != 0);
}

inline int __any_sync(unsigned mask, int flag)
{
    return __ballot_sync(mask, flag) != 0;
}

inline int __all_sync(unsigned mask, int flag)
{
    return __ballot_sync(mask, !flag) == 0;
}

inline void __syncwarp(unsigned mask = ~0U)
{
    __ballot_sync(mask, 0);
}

template <typename T> unsigned __match_any_sync(unsigned mask, T value)
{
    return emulation::exchange(emulation::Exchange::MATCH, mask, bits_as<uint64_t>(value));
}

/* The lanes form groups of width. Small integers come back as ints, as in CUDA. */
template <typename T> auto __shfl_sync(unsigned mask, T value, int source, int width = 32)
{
    const unsigned from = (emulation::lane() & -width) | (source & (width - 1));
    return bits_as<decltype(+value)>(
        emulation::exchange(emulation::Exchange::SHUFFLE, mask, bits_as<uint64_t>(+value), from));
}

template <typename T> auto __shfl_up_sync(unsigned mask, T value, unsigned delta, int width = 32)
{
    const unsigned place = emulation::lane() % width;
    return __shfl_sync(mask, value, place >= delta ? place - delta : place, width);
}

template <typename T> auto __shfl_down_sync(unsigned mask, T value, unsigned delta, int width = 32)
{
    const unsigned place = emulation::lane() % width;
    return __shfl_sync(mask, value, place + delta < unsigned(width) ? place + delta : place, width);
}

template <typename T> auto __shfl_xor_sync(unsigned mask, T value, int flip, int width = 32)
{
    const unsigned self = emulation::lane(), other = self ^ flip;
    return __shfl_sync(mask, value, other / width > self / width ? self : other);
}

/* Threads never run at once, so a plain update is atomic. */
#define ATOMIC(name, update)                                                                       \
    template <typename T> T name(T *address, std::common_type_t<T> value)                          \
    {                                                                                              \
        static_assert(sizeof(T) >= 4 && !std::is_same_v<T, unsigned long>,                         \
                      "CUDA has no such atomic; for 64 bits use unsigned long long");              \
        const T old = *address;                                                                    \
        *address = update;                                                                         \
        return old;                                                                                \
    }
ATOMIC(atomicAdd, old + value)
ATOMIC(atomicSub, old - value)
ATOMIC(atomicExch, value)
ATOMIC(atomicMin, std::min(old, value))
ATOMIC(atomicMax, std::max(old, value))
ATOMIC(atomicAnd, old &value)
ATOMIC(atomicOr, old | value)
ATOMIC(atomicXor, old ^ value)
ATOMIC(atomicInc, old >= value ? 0 : old + 1)
#undef ATOMIC

template <typename T>
T atomicCAS(T *address, std::common_type_t<T> expected, std::common_type_t<T> value)
{
    return atomicExch(address, *address == expected ? value : *address);
}

template <typename T> T __ldg(const T *address)
{
    return *address;
}

template <typename T> T __ldcg(const T *address)
{
    return *address;
}

template <typename T> T __ldcs(const T *address)
{
    return *address;
}

template <typename T> void __stcs(T *address, std::common_type_t<T> value)
{
    *address = value;
}
