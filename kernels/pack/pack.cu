/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Packing on the GPU. Each thread holds runs of 16 bytes in registers, and moves them in one access
 * where they are whole and aligned. */
#include "cuda/kernel.cuh"

#include "pack/pack_cuda.h"

constexpr int RUN = VOPS_PACK_RUN_BYTES;

struct Run {
    uint32_t words[4];
};

/* Reads the first count bytes, or all of the run if there are more. */
VOPS_DEVICE_INLINE Run load_run(const uint8_t *bytes, int count)
{
    if (count >= RUN && vops_is_aligned(bytes, RUN)) {
        const uint4 whole = *reinterpret_cast<const uint4 *>(bytes);
        return {{whole.x, whole.y, whole.z, whole.w}};
    }
    Run run = {};
#pragma unroll
    for (int i = 0; i < RUN; i++)
        if (i < count)
            run.words[i / 4] |= uint32_t(bytes[i]) << i % 4 * 8;
    return run;
}

VOPS_DEVICE_INLINE void store_run(uint8_t *bytes, int count, const Run &run)
{
    if (count >= RUN && vops_is_aligned(bytes, RUN)) {
        *reinterpret_cast<uint4 *>(bytes) =
            make_uint4(run.words[0], run.words[1], run.words[2], run.words[3]);
        return;
    }
#pragma unroll
    for (int i = 0; i < RUN; i++)
        if (i < count)
            bytes[i] = uint8_t(run.words[i / 4] >> i % 4 * 8);
}

/* Where this thread's run starts. */
struct Place {
    int plane, y, x;
};

VOPS_DEVICE_INLINE uint8_t *row_of(const VopsImage &image, const Place &at)
{
    const VopsPlane plane = vops_image_plane(&image, at.plane);
    return vops_plane_row(&plane, at.y);
}

template <typename Work>
VOPS_DEVICE_INLINE void in_each_plane(const VopsShape &shape, int row_bytes, Work work)
{
    const int x = (blockIdx.x * blockDim.x + threadIdx.x) * RUN;
    const int y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= row_bytes || y >= shape.height)
        return;
    for (int plane = blockIdx.z; plane < vops_plane_count(&shape); plane += gridDim.z)
        work(Place{plane, y, x});
}

/* A word holds two uint16 samples. */
template <VopsPackKind KIND> VOPS_DEVICE_INLINE uint32_t change(uint32_t word, int bits)
{
    if (KIND == VOPS_PACK_COPY)
        return word;
    if (KIND == VOPS_PACK_SWAP_BYTES)
        return __byte_perm(word, 0, 0x2301);
    /* The masks drop the bits that would cross from one sample to the other. */
    return bits < 0 ? word >> -bits & (0xFFFFU >> -bits) * 0x10001
                    : (word & (0xFFFFU >> bits) * 0x10001) << bits;
}

template <VopsPackKind KIND> VOPS_DEVICE_INLINE void move(const VopsPackArgs &args)
{
    in_each_plane(args.dst.shape, args.row_bytes, [&](const Place &at) {
        Run run = load_run(row_of(args.src, at) + at.x, args.row_bytes - at.x);
        for (uint32_t &word : run.words)
            word = change<KIND>(word, args.bits);
        store_run(row_of(args.dst, at) + at.x, args.row_bytes - at.x, run);
    });
}

/* The even or the odd bytes of two runs. */
VOPS_DEVICE_INLINE Run alternate_bytes(const Run &a, const Run &b, bool odd)
{
    const unsigned pick = odd ? 0x7531 : 0x6420;
    return {{__byte_perm(a.words[0], a.words[1], pick), __byte_perm(a.words[2], a.words[3], pick),
             __byte_perm(b.words[0], b.words[1], pick), __byte_perm(b.words[2], b.words[3], pick)}};
}

VOPS_DEVICE_INLINE void split_422(const VopsPackArgs &args)
{
    in_each_plane(args.dst.shape, args.row_bytes, [&](const Place &at) {
        const int pixels = args.row_bytes - at.x, padded = pixels + pixels % 2;
        const uint8_t *packed = row_of(args.src, at) + 2 * at.x;
        const Run a = load_run(packed, 2 * padded), b = load_run(packed + RUN, 2 * padded - RUN);
        store_run(row_of(args.dst, at) + at.x, pixels, alternate_bytes(a, b, args.luma_at));
        store_run(row_of(args.chroma, at) + at.x, padded, alternate_bytes(a, b, !args.luma_at));
    });
}

VOPS_DEVICE_INLINE void merge_422(const VopsPackArgs &args)
{
    in_each_plane(args.dst.shape, args.row_bytes, [&](const Place &at) {
        const int pixels = args.row_bytes - at.x, padded = pixels + pixels % 2;
        const uint8_t *luma_row = row_of(args.src, at) + at.x;
        const Run luma = load_run(luma_row, pixels);
        const Run chroma = load_run(row_of(args.chroma, at) + at.x, padded);
        uint8_t *packed = row_of(args.dst, at) + 2 * at.x;
        const unsigned low = args.luma_at ? 0x1504 : 0x5140, high = low + 0x2222;
#pragma unroll
        for (int half = 0; half < 2; half++) {
            const uint32_t *y = luma.words + 2 * half, *uv = chroma.words + 2 * half;
            store_run(packed + half * RUN, 2 * padded - half * RUN,
                      {{__byte_perm(y[0], uv[0], low), __byte_perm(y[0], uv[0], high),
                        __byte_perm(y[1], uv[1], low), __byte_perm(y[1], uv[1], high)}});
        }
        if (pixels < RUN && pixels % 2)
            packed[2 * pixels + args.luma_at] = luma_row[pixels - 1];
    });
}

/* Sample is an unsigned type of the samples' size. */
template <typename Sample> VOPS_DEVICE_INLINE void fill(const VopsPackFillArgs &args)
{
    constexpr int SIZE = sizeof(Sample);
    const VopsShape &shape = args.dst.shape;
    const int channels = vops_plane_channels(&shape), row_bytes = shape.width * channels * SIZE;
    const Sample *samples = reinterpret_cast<const Sample *>(args.samples);
    in_each_plane(shape, row_bytes, [&](const Place &at) {
        uint8_t *bytes = row_of(args.dst, at) + at.x;
        const int offset = at.plane % vops_planes_per_item(&shape) - args.first;
        const bool all_channels = args.count == shape.channels;
        int channel = at.x / SIZE % channels;
        Run run = {};
#pragma unroll
        for (int i = 0; i < RUN; i += SIZE) {
            const int index = offset + channel;
            if (all_channels)
                run.words[i / 4] |= uint32_t(samples[index]) << i % 4 * 8;
            else if (index >= 0 && index < args.count && at.x + i < row_bytes)
                *reinterpret_cast<Sample *>(bytes + i) = samples[index];
            channel = channel + 1 < channels ? channel + 1 : 0;
        }
        if (all_channels)
            store_run(bytes, row_bytes - at.x, run);
    });
}

VOPS_KERNEL(pack_copy, VOPS_PACK_THREADS, VopsPackArgs, move<VOPS_PACK_COPY>)
VOPS_KERNEL(pack_shift, VOPS_PACK_THREADS, VopsPackArgs, move<VOPS_PACK_SHIFT>)
VOPS_KERNEL(pack_swap_bytes, VOPS_PACK_THREADS, VopsPackArgs, move<VOPS_PACK_SWAP_BYTES>)
VOPS_KERNEL(pack_split_422, VOPS_PACK_THREADS, VopsPackArgs, split_422)
VOPS_KERNEL(pack_merge_422, VOPS_PACK_THREADS, VopsPackArgs, merge_422)
VOPS_KERNEL(pack_fill_u8, VOPS_PACK_THREADS, VopsPackFillArgs, fill<uint8_t>)
VOPS_KERNEL(pack_fill_u16, VOPS_PACK_THREADS, VopsPackFillArgs, fill<uint16_t>)
VOPS_KERNEL(pack_fill_f32, VOPS_PACK_THREADS, VopsPackFillArgs, fill<uint32_t>)
