/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Warps on the GPU, with the CPU's weights. walk.cuh finds the positions.
 *
 * Taps are read straight through the L1 cache, which suits every scale. A load costs by the cache
 * lines that its 32 lanes touch, so they take a compact 8x4 patch of the output, which stays
 * compact in the source at any angle. Results gather in shared memory, and leave in 16-byte stores.
 */
#include "cuda/fours.cuh"
#include "warp/walk.cuh"

constexpr int THREADS = VOPS_WARP_THREADS, SIDE = VOPS_WARP_TILE_SIDE;
constexpr int PATCH_WIDTH = 8, PATCH_HEIGHT = 4, PATCH_PIXELS = PATCH_WIDTH * PATCH_HEIGHT;
constexpr int THREADS_PER_ROW = THREADS / SIDE, ROW_STEP = THREADS / SIDE;

template <typename T> struct Source {
    VopsPlane plane;
    VopsBorder border;
    const T *fill;
    int top;
    /* The windows that are well inside start at one of so many columns, from the margin on. */
    int margin;
    unsigned inner_columns, inner_rows;
};

/* Where a pixel's taps start, and what they weigh. */
template <int TAPS> struct Window {
    int left, top;
    float across[TAPS], down[TAPS];
};

/* Wide loads may pass the ends of a window's row by up to 7 bytes. */
template <typename T, int TAPS> VOPS_DEVICE_INLINE int margin_pixels(int channels)
{
    return sizeof(T) == sizeof(float) || TAPS == 1 ? 0 : channels * sizeof(T) >= 3 ? 3 : 7;
}

template <typename T, int TAPS>
VOPS_DEVICE_INLINE Source<T> find_source(const VopsWarpArgs &args, int index)
{
    const VopsShape &shape = args.src.shape;
    const int channel = index % vops_planes_per_item(&shape);
    const int margin = margin_pixels<T, TAPS>(vops_plane_channels(&shape));
    return {vops_image_plane(&args.src, index),
            args.border,
            reinterpret_cast<const T *>(args.fill) + channel,
            vops_shape_top(&shape),
            margin,
            unsigned(max(shape.width - 2 * margin - TAPS + 1, 0)),
            unsigned(max(shape.height - TAPS + 1, 0))};
}

template <int TAPS> VOPS_DEVICE_INLINE Window<TAPS> find_window(VopsWarpPosition position)
{
    Window<TAPS> window = {
        vops_warp_first_tap(position.x), vops_warp_first_tap(position.y), {}, {}};
    if constexpr (TAPS > 1) {
        vops_warp_weights(position.x, TAPS, window.across);
        vops_warp_weights(position.y, TAPS, window.down);
    }
    return window;
}

template <typename T> VOPS_DEVICE_INLINE T to_sample(float value, int top)
{
    if constexpr (sizeof(T) == sizeof(float))
        return value;
    else
        return T(min(__float2uint_rz(value + 0.5F), unsigned(top)));
}

/* Any window, with each tap resolved through the border. */

template <typename T>
VOPS_DEVICE_INLINE const T *find_pixel(const Source<T> &src, int column, int row)
{
    if (column < 0 || row < 0)
        return src.fill;
    return reinterpret_cast<const T *>(vops_plane_row(&src.plane, row)) +
           column * src.plane.channels;
}

/* Calls work with the slot and the channel, for the channels first, first + step and so on. */
template <typename Work>
VOPS_DEVICE_INLINE void for_own_channels(int first, int step, int channels, Work work)
{
#pragma unroll
    for (int slot = 0; slot < VOPS_WARP_THREAD_CHANNELS; slot++)
        if (first + slot * step < channels)
            work(slot, first + slot * step);
}

template <typename T>
VOPS_DEVICE_INLINE void sample_anywhere(const Source<T> &src, const Window<1> &window, int first,
                                        int step, T *out)
{
    const T *pixel = find_pixel(src, vops_border_index(src.border, window.left, src.plane.width),
                                vops_border_index(src.border, window.top, src.plane.height));
    for_own_channels(first, step, src.plane.channels,
                     [&](int, int channel) { out[channel] = __ldg(pixel + channel); });
}

template <typename T, int TAPS>
VOPS_DEVICE_INLINE void sample_anywhere(const Source<T> &src, Window<TAPS> window, int first,
                                        int step, T *out)
{
    int columns[TAPS];
#pragma unroll
    for (int i = 0; i < TAPS; i++)
        columns[i] = vops_border_index(src.border, window.left + i, src.plane.width);
    float sums[VOPS_WARP_THREAD_CHANNELS] = {};
    /* Unrolled, this loop would hold all the window's addresses at once. So the weights move up a
     * place for each row: an index known only at run time would send them to local memory. */
#pragma unroll 1
    for (int j = 0; j < TAPS; j++) {
        const int row = vops_border_index(src.border, window.top + j, src.plane.height);
#pragma unroll
        for (int i = 0; i < TAPS; i++) {
            const T *pixel = find_pixel(src, columns[i], row);
            const float weight = window.across[i] * window.down[0];
            for_own_channels(first, step, src.plane.channels, [&](int slot, int channel) {
                sums[slot] = fmaf(float(__ldg(pixel + channel)), weight, sums[slot]);
            });
        }
#pragma unroll
        for (int i = 1; i < TAPS; i++)
            window.down[i - 1] = window.down[i];
    }
    for_own_channels(first, step, src.plane.channels, [&](int slot, int channel) {
        out[channel] = to_sample<T>(sums[slot], src.top);
    });
}

/* A window well inside the source, whose rows are read in wide loads. */

/* Bytes are read as the floats 2^15 + sample, which takes one permutation and no subtraction. The
 * weights add up to 1, so a sum is raised by as much. That costs a fiftieth of a level at most. */
template <typename T> constexpr float RAISED_BY = sizeof(T) == 1 ? 0x1p15F : 0;

/* By aligned words, shifted into place. */
template <typename T, int COUNT>
VOPS_DEVICE_INLINE void load_row(const T *from, float (&row)[COUNT])
{
    constexpr int PER_WORD = 4 / sizeof(T), WORDS = (COUNT + PER_WORD - 1) / PER_WORD;
    const int skew = reinterpret_cast<uintptr_t>(from) % 4;
    const auto *aligned =
        reinterpret_cast<const uint32_t *>(reinterpret_cast<const uint8_t *>(from) - skew);
    uint32_t words[WORDS + 1];
#pragma unroll
    for (int i = 0; i <= WORDS; i++)
        words[i] = __ldg(aligned + i);
#pragma unroll
    for (int i = 0; i < COUNT; i++) {
        const uint32_t word =
            __funnelshift_r(words[i / PER_WORD], words[i / PER_WORD + 1], 8 * skew);
        if constexpr (sizeof(T) == 1)
            row[i] = __uint_as_float(__byte_perm(word, 0x47000000, 0x7404 + i % 4 * 0x10));
        else
            row[i] = vops_word_sample<T>(word, i % 2);
    }
}

template <int COUNT> VOPS_DEVICE_INLINE void load_row(const float *from, float (&row)[COUNT])
{
#pragma unroll
    for (int i = 0; i < COUNT; i++)
        row[i] = __ldg(from + i);
}

/* For pixels of four floats, which lie alike, so that all lanes take the same branch. */
template <int COUNT> VOPS_DEVICE_INLINE void load_quads(const float *from, float (&row)[COUNT])
{
    if (!vops_is_aligned(from, sizeof(float4)))
        return load_row(from, row);
#pragma unroll
    for (int i = 0; i < COUNT; i += 4) {
        const float4 quad = __ldg(reinterpret_cast<const float4 *>(from + i));
        row[i] = quad.x;
        row[i + 1] = quad.y;
        row[i + 2] = quad.z;
        row[i + 3] = quad.w;
    }
}

template <int CHANNELS, typename T, int TAPS>
VOPS_DEVICE_INLINE void blend_inside(const Source<T> &src, const Window<TAPS> &window, T *out)
{
    float sums[CHANNELS] = {};
    const uint8_t *next =
        vops_plane_row(&src.plane, window.top) + unsigned(window.left) * CHANNELS * sizeof(T);
#pragma unroll
    for (int j = 0; j < TAPS; j++, next += src.plane.stride) {
        const T *from = reinterpret_cast<const T *>(next);
        float row[TAPS * CHANNELS];
        if constexpr (sizeof(T) * CHANNELS == sizeof(float4))
            load_quads(from, row);
        else
            load_row(from, row);
#pragma unroll
        for (int c = 0; c < CHANNELS; c++) {
            float line = -RAISED_BY<T>;
#pragma unroll
            for (int i = 0; i < TAPS; i++)
                line = fmaf(row[i * CHANNELS + c], window.across[i], line);
            sums[c] = fmaf(line, window.down[j], sums[c]);
        }
    }
#pragma unroll
    for (int c = 0; c < CHANNELS; c++)
        out[c] = to_sample<T>(sums[c], src.top);
}

/* Nearest sampling keeps a sample's bits. */
template <int CHANNELS, typename T>
VOPS_DEVICE_INLINE void blend_inside(const Source<T> &src, const Window<1> &window, T *out)
{
    const T *row = reinterpret_cast<const T *>(vops_plane_row(&src.plane, window.top));
#pragma unroll
    for (int c = 0; c < CHANNELS; c++)
        out[c] = __ldg(row + window.left * CHANNELS + c);
}

template <typename T, int TAPS>
VOPS_DEVICE_INLINE void sample_pixel(const Source<T> &src, VopsWarpPosition position, T *out)
{
    const int left = vops_warp_first_tap(position.x), top = vops_warp_first_tap(position.y);
    const int channels = src.plane.channels;
    if (unsigned(left - src.margin) < src.inner_columns && unsigned(top) < src.inner_rows) {
        const Window<TAPS> window = find_window<TAPS>(position);
        if (channels == 1)
            blend_inside<1>(src, window, out);
        else if (channels == 3)
            blend_inside<3>(src, window, out);
        else if (channels == 4)
            blend_inside<4>(src, window, out);
        else
            blend_inside<2>(src, window, out);
    } else if (src.border == VOPS_BORDER_CONSTANT && (left <= -TAPS || left >= src.plane.width ||
                                                      top <= -TAPS || top >= src.plane.height)) {
        for_own_channels(0, 1, channels, [&](int, int c) { out[c] = __ldg(src.fill + c); });
    } else {
        sample_anywhere(src, find_window<TAPS>(position), 0, 1, out);
    }
}

/* The kernels. */

/* This thread's share of a row, in whole units and then the bytes left over. */
template <typename Unit>
VOPS_DEVICE_INLINE void copy_row(uint8_t *to, const uint8_t *from, int bytes)
{
    const int lane = threadIdx.x % THREADS_PER_ROW, units = bytes / sizeof(Unit);
#pragma unroll 1
    for (int i = lane; i < units; i += THREADS_PER_ROW)
        reinterpret_cast<Unit *>(to)[i] = reinterpret_cast<const Unit *>(from)[i];
#pragma unroll 1
    for (int i = units * sizeof(Unit) + lane; i < bytes; i += THREADS_PER_ROW)
        to[i] = from[i];
}

VOPS_DEVICE_INLINE void write_tile(const VopsPlane &dst, int pixel_bytes, const uint8_t *tile,
                                   int pitch)
{
    const int left = blockIdx.x * SIDE, row = threadIdx.x / THREADS_PER_ROW;
    const int y = blockIdx.y * SIDE + row;
    if (y >= dst.height)
        return;
    uint8_t *to = vops_plane_row(&dst, y) + left * pixel_bytes;
    const int bytes = vops_min(dst.width - left, SIDE) * pixel_bytes;
    if (vops_is_aligned(to, sizeof(uint4)))
        copy_row<uint4>(to, tile + row * pitch, bytes);
    else if (vops_is_aligned(to, sizeof(uint32_t)))
        copy_row<uint32_t>(to, tile + row * pitch, bytes);
    else
        copy_row<uint8_t>(to, tile + row * pitch, bytes);
}

template <typename T, int TAPS> VOPS_DEVICE_INLINE void warp_tiles(const VopsWarpArgs &args)
{
    /* The padding puts a patch's rows in different banks. */
    constexpr int PITCH = SIDE * VOPS_WARP_THREAD_CHANNELS * sizeof(T) + 2 * sizeof(uint4);
    __shared__ __align__(16) uint8_t tile[SIDE * PITCH];
    __shared__ Tangent tangent;

    const int patch = threadIdx.x / PATCH_PIXELS, lane = threadIdx.x % PATCH_PIXELS;
    const int column = patch % (SIDE / PATCH_WIDTH) * PATCH_WIDTH + lane % PATCH_WIDTH;
    const int first_row = patch / (SIDE / PATCH_WIDTH) * PATCH_HEIGHT + lane / PATCH_WIDTH;
    const int x = blockIdx.x * SIDE + column, top = blockIdx.y * SIDE;
    const VopsShape &shape = args.dst.shape;
    const int rows = x < shape.width ? vops_min(shape.height - top, SIDE) : 0;

    if (args.map.projective) {
        if (threadIdx.x == 0)
            find_tangent(args.map, x + HALF_TILE, top + HALF_TILE, MOST_BEND<T, TAPS>, tangent);
        __syncthreads();
    }
    for (int index = blockIdx.z; index < vops_plane_count(&shape); index += gridDim.z) {
        const Source<T> src = find_source<T, TAPS>(args, index);
        Walk walk = start_walk(args.map, tangent, x, top + first_row, ROW_STEP);
        uint8_t *out = tile + first_row * PITCH + column * src.plane.channels * sizeof(T);
#pragma unroll 1
        for (int y = top + first_row; y < top + rows; y += ROW_STEP, out += ROW_STEP * PITCH)
            sample_pixel<T, TAPS>(src, next_position<TAPS>(args.map, tangent, walk, x, y),
                                  reinterpret_cast<T *>(out));
        __syncthreads();
        write_tile(vops_image_plane(&args.dst, index), src.plane.channels * sizeof(T), tile, PITCH);
        __syncthreads();
    }
}

/* Neighbouring threads take neighbouring channels, so loads and stores coalesce as they are. */
template <typename T, int TAPS> VOPS_DEVICE_INLINE void warp_channels(const VopsWarpArgs &args)
{
    const VopsShape &shape = args.dst.shape;
    const int sharers = vops_div_up(shape.channels, VOPS_WARP_THREAD_CHANNELS);
    const int place = blockIdx.x * blockDim.x + threadIdx.x;
    const int x = place / sharers, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= shape.width || y >= shape.height)
        return;
    const Window<TAPS> window = find_window<TAPS>(vops_warp_position(&args.map, x, y));
    for (int index = blockIdx.z; index < vops_plane_count(&shape); index += gridDim.z) {
        const VopsPlane dst = vops_image_plane(&args.dst, index);
        sample_anywhere(find_source<T, TAPS>(args, index), window, place % sharers, sharers,
                        reinterpret_cast<T *>(vops_plane_row(&dst, y)) + x * shape.channels);
    }
}

/* Without a cap, the compiler either spills to reach full occupancy or takes far more registers. */
VOPS_KERNEL_FOR(warp_tiles_1_u8, THREADS, 6, VopsWarpArgs, warp_tiles<uint8_t, 1>)
VOPS_KERNEL_FOR(warp_tiles_2_u8, THREADS, 6, VopsWarpArgs, warp_tiles<uint8_t, 2>)
VOPS_KERNEL_FOR(warp_tiles_4_u8, THREADS, 5, VopsWarpArgs, warp_tiles<uint8_t, 4>)
VOPS_KERNEL_FOR(warp_tiles_1_u16, THREADS, 6, VopsWarpArgs, warp_tiles<uint16_t, 1>)
VOPS_KERNEL_FOR(warp_tiles_2_u16, THREADS, 6, VopsWarpArgs, warp_tiles<uint16_t, 2>)
VOPS_KERNEL_FOR(warp_tiles_4_u16, THREADS, 5, VopsWarpArgs, warp_tiles<uint16_t, 4>)
VOPS_KERNEL_FOR(warp_tiles_1_f32, THREADS, 6, VopsWarpArgs, warp_tiles<float, 1>)
VOPS_KERNEL_FOR(warp_tiles_2_f32, THREADS, 6, VopsWarpArgs, warp_tiles<float, 2>)
VOPS_KERNEL_FOR(warp_tiles_4_f32, THREADS, 5, VopsWarpArgs, warp_tiles<float, 4>)
VOPS_KERNEL_FOR(warp_channels_1_u8, THREADS, 6, VopsWarpArgs, warp_channels<uint8_t, 1>)
VOPS_KERNEL_FOR(warp_channels_2_u8, THREADS, 6, VopsWarpArgs, warp_channels<uint8_t, 2>)
VOPS_KERNEL_FOR(warp_channels_4_u8, THREADS, 5, VopsWarpArgs, warp_channels<uint8_t, 4>)
VOPS_KERNEL_FOR(warp_channels_1_u16, THREADS, 6, VopsWarpArgs, warp_channels<uint16_t, 1>)
VOPS_KERNEL_FOR(warp_channels_2_u16, THREADS, 6, VopsWarpArgs, warp_channels<uint16_t, 2>)
VOPS_KERNEL_FOR(warp_channels_4_u16, THREADS, 5, VopsWarpArgs, warp_channels<uint16_t, 4>)
VOPS_KERNEL_FOR(warp_channels_1_f32, THREADS, 6, VopsWarpArgs, warp_channels<float, 1>)
VOPS_KERNEL_FOR(warp_channels_2_f32, THREADS, 6, VopsWarpArgs, warp_channels<float, 2>)
VOPS_KERNEL_FOR(warp_channels_4_f32, THREADS, 5, VopsWarpArgs, warp_channels<float, 4>)
