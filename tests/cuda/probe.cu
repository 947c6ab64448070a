/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Kernels that test the emulation itself: some right, and some with a planted fault. */
#include "cuda/kernel.cuh"

#include "probe.h"

/* Each block's running sums, by shuffles within the warps and shared memory between them. */
template <bool WITH_BARRIER> VOPS_DEVICE_INLINE void scan(const ProbeArgs &args)
{
    __shared__ int totals[32];
    const int lane = threadIdx.x % 32, warp = threadIdx.x / 32;
    int *value = args.values + blockIdx.x * blockDim.x + threadIdx.x;
    int sum = *value;
    for (int step = 1; step < 32; step *= 2) {
        const int below = __shfl_up_sync(VOPS_ALL_LANES, sum, step);
        sum += lane >= step ? below : 0;
    }
    if (lane == 31)
        totals[warp] = sum;
    if (WITH_BARRIER)
        __syncthreads();
    for (int i = 0; i < warp; i++)
        sum += unsigned(totals[i]);
    *value = sum;
}

/* Among the lanes whose value is odd: how many hold the same. The others end early. */
VOPS_DEVICE_INLINE void count_equals(const ProbeArgs &args)
{
    int *value = args.values + threadIdx.x;
    const unsigned odd = __ballot_sync(VOPS_ALL_LANES, *value % 2);
    if (*value % 2)
        *value = __popc(__match_any_sync(odd, *value));
}

/* Reports what the two kinds of shared memory hold when a block starts, and then clears them. */
VOPS_DEVICE_INLINE void read_fresh_shared(const ProbeArgs &args)
{
    __shared__ int fixed[32];
    int *both[] = {&fixed[args.offset % 32], vops_shared<int>() + args.offset};
    for (int i = 0; i < 2; i++)
        args.values[2 * blockIdx.x + i] = atomicExch(both[i], 0);
}

VOPS_DEVICE_INLINE void store_vector(const ProbeArgs &args)
{
    *reinterpret_cast<int4 *>(args.values + args.offset) = make_int4(1, 2, 3, 4);
}

VOPS_DEVICE_INLINE void add_floats(const ProbeArgs &args)
{
    auto *floats = reinterpret_cast<float *>(args.values);
    floats[0] += floats[1];
}

VOPS_DEVICE_INLINE void deadlock(const ProbeArgs &)
{
    if (threadIdx.x % 2)
        __syncthreads();
    else
        __syncwarp();
}

VOPS_KERNEL(probe_scan, 256, ProbeArgs, scan<true>)
VOPS_KERNEL(probe_scan_without_barrier, 256, ProbeArgs, scan<false>)
VOPS_KERNEL(probe_count_equals, 32, ProbeArgs, count_equals)
VOPS_KERNEL(probe_read_fresh_shared, 1, ProbeArgs, read_fresh_shared)
VOPS_KERNEL(probe_store_vector, 1, ProbeArgs, store_vector)
VOPS_KERNEL(probe_add_floats, 1, ProbeArgs, add_floats)
VOPS_KERNEL(probe_deadlock, 32, ProbeArgs, deadlock)
