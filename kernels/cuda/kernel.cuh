/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What every .cu file includes first. The files are C++17, and are compiled twice: by nvcc for
 * sm_75 and up, and for the host by the tests' emulation. So they keep to what
 * tests/cuda/emulation/shim.h defines: no textures, inline PTX, CUB or cooperative groups, and no
 * device pointers inside tables.
 *
 * nvcc runs with --fmad=false: a * b + c rounds twice, as on the CPU, and fmaf() fuses.
 * With -Dwerror=true a kernel that spills registers fails the build. */
#pragma once

#include "core/image.h"

/* For every function but the kernels themselves. VOPS_INLINE functions may be called too. */
#define VOPS_DEVICE_INLINE static __device__ __forceinline__

#ifdef __CUDACC__

/* Makes a kernel of a function, or of an instance of a template, that takes a const Args &:
 *
 *     VOPS_KERNEL(lbp_codes_u8, 256, VopsLbpArgs, write_codes<uint8_t>)
 *
 * The name starts with the file's stem. threads is the most that a block may have. Args is a plain
 * struct of at most 4 KB. It lies in constant memory, where its arrays can be indexed freely. */
#define VOPS_KERNEL(name, threads, Args, ...) VOPS_KERNEL_FOR(name, threads, 0, Args, __VA_ARGS__)

/* The same, with its registers capped so that so many blocks fit a multiprocessor together.
 * On sm_75 threads * blocks is at most 1024. */
#define VOPS_KERNEL_FOR(name, threads, blocks, Args, ...)                                          \
    extern "C" __global__ void __launch_bounds__(threads, blocks)                                  \
        name(const __grid_constant__ Args args)                                                    \
    {                                                                                              \
        __VA_ARGS__(args);                                                                         \
    }

VOPS_DEVICE_INLINE uint8_t *vops_shared_bytes()
{
    extern __shared__ __align__(16) uint8_t vops_dynamic_shared[];
    return vops_dynamic_shared;
}

#endif

/* The launch's dynamic shared memory, which is aligned to 16 bytes, from a byte offset on. */
template <typename T> VOPS_DEVICE_INLINE T *vops_shared(size_t offset = 0)
{
    return reinterpret_cast<T *>(vops_shared_bytes() + offset);
}

/* The mask of a whole warp. */
constexpr unsigned VOPS_ALL_LANES = 0xffffffff;

/* Images are aligned only to their samples, and a misaligned access kills the CUDA context. */
VOPS_DEVICE_INLINE bool vops_is_aligned(const void *pointer, int bytes)
{
    return (reinterpret_cast<uintptr_t>(pointer) & (bytes - 1)) == 0;
}
