/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* LBP rotation on the GPU. A window stays in registers: it is turned by conditional moves between
 * fixed cells, since an index known only at run time would send it to local memory. Neighbouring
 * threads read and write neighbouring samples, so shared memory would save nothing. */
#include "cuda/kernel.cuh"

#include "lbp/lbp_cuda.h"

template <int SIZE> struct Window {
    uint32_t cells[SIZE * SIZE];
};

/* The window that a thread does. */
struct Place {
    VopsPlane src, dst;
    int column, row, channel;
};

template <VopsSampleType TYPE, int SIZE>
VOPS_DEVICE_INLINE Window<SIZE> read_window(const Place &at, int left, int top, int padding)
{
    Window<SIZE> window;
#pragma unroll
    for (int i = 0; i < SIZE * SIZE; i++)
        window.cells[i] = vops_lbp_load_padded(&at.src, TYPE, padding, left + i % SIZE,
                                               top + i / SIZE, at.channel);
    return window;
}

template <VopsSampleType TYPE, int SIZE>
VOPS_DEVICE_INLINE void write_window(const Place &at, const Window<SIZE> &window)
{
#pragma unroll
    for (int i = 0; i < SIZE * SIZE; i++) {
        const int x = at.column * SIZE + i % SIZE, y = at.row * SIZE + i / SIZE;
        if (x < at.dst.width && y < at.dst.height)
            vops_lbp_store(vops_plane_row(&at.dst, y), TYPE, x * at.dst.channels + at.channel,
                           window.cells[i]);
    }
}

/* Turns by 1, 2 and 4 steps, each if its bit is set. */
template <int SIZE, int RADIUS = SIZE / 2>
VOPS_DEVICE_INLINE void turn(Window<SIZE> &window, int steps)
{
#pragma unroll
    for (int bit = 0; bit < 3; bit++) {
        const Window<SIZE> before = window;
#pragma unroll
        for (int place = 0; place < 8 * RADIUS; place++) {
            const int to = vops_lbp_ring_cell(SIZE, RADIUS, place);
            const int from = vops_lbp_ring_cell(SIZE, RADIUS, place + (RADIUS << bit));
            window.cells[to] = steps >> bit & 1 ? before.cells[from] : before.cells[to];
        }
    }
    if constexpr (RADIUS > 1)
        turn<SIZE, RADIUS - 1>(window, steps);
}

/* Goes backwards, so that the first cell that differs, from the inner ring on, has the last word.
 */
template <VopsSampleType TYPE, int SIZE, int RADIUS = SIZE / 2>
VOPS_DEVICE_INLINE bool is_smaller(const Window<SIZE> &a, const Window<SIZE> &b,
                                   bool smaller = false)
{
#pragma unroll
    for (int place = 8 * RADIUS - 1; place >= 0; place--) {
        const int cell = vops_lbp_ring_cell(SIZE, RADIUS, place);
        if (a.cells[cell] != b.cells[cell])
            smaller = vops_lbp_rank(TYPE, a.cells[cell]) < vops_lbp_rank(TYPE, b.cells[cell]);
    }
    if constexpr (RADIUS > 1)
        return is_smaller<TYPE, SIZE, RADIUS - 1>(a, b, smaller);
    return smaller;
}

template <VopsSampleType TYPE, int SIZE>
VOPS_DEVICE_INLINE void turn_to_smallest(const VopsLbpArgs &args, Window<SIZE> &best)
{
    const int pattern = vops_lbp_pattern(TYPE, SIZE, best.cells);
    turn(best, __ldg(&args.tables->steps[pattern]));
    if (args.spec.tie_break == VOPS_LBP_TIE_FIRST)
        return;
    const int period = __ldg(&args.tables->period[pattern]);
    Window<SIZE> other = best;
#pragma unroll 1
    for (int steps = period; steps < 8; steps += period) {
        turn(other, period);
        if (is_smaller<TYPE>(other, best))
            best = other;
    }
}

/* A window's output is side pixels wide and high. */
template <typename Work>
VOPS_DEVICE_INLINE void in_each_plane(const VopsLbpArgs &args, int side, Work work)
{
    const VopsShape &shape = args.dst.shape;
    const int channels = vops_plane_channels(&shape);
    const int x = blockIdx.x * blockDim.x + threadIdx.x;
    const int column = x / channels, row = blockIdx.y * blockDim.y + threadIdx.y;
    if (column * side >= shape.width || row * side >= shape.height)
        return;
    for (int plane = blockIdx.z; plane < vops_plane_count(&shape); plane += gridDim.z)
        work(Place{vops_image_plane(&args.src, plane), vops_image_plane(&args.dst, plane), column,
                   row, x % channels});
}

template <VopsSampleType TYPE, int SIZE>
VOPS_DEVICE_INLINE void write_pixels(const VopsLbpArgs &args)
{
    const VopsLbpSpec &spec = args.spec;
    in_each_plane(args, SIZE, [&](const Place &at) {
        /* Alpha is read from where it is written. */
        const bool is_alpha = at.channel == spec.alpha;
        const int stride = is_alpha ? SIZE : spec.stride, padding = is_alpha ? 0 : spec.padding;
        auto window = read_window<TYPE, SIZE>(at, at.column * stride, at.row * stride, padding);
        if (is_alpha && !spec.keeps_alpha) {
#pragma unroll
            for (uint32_t &cell : window.cells)
                cell = vops_lbp_opaque(&spec.dst);
        }
        if (!is_alpha && at.column < spec.columns && at.row < spec.rows)
            turn_to_smallest<TYPE>(args, window);
        write_window<TYPE>(at, window);
    });
}

/* A code comes from the inner ring alone, whatever the window's size. */
template <VopsSampleType TYPE> VOPS_DEVICE_INLINE void write_codes(const VopsLbpArgs &args)
{
    const VopsLbpSpec &spec = args.spec;
    const int inset = spec.size / 2 - 1;
    in_each_plane(args, 1, [&](const Place &at) {
        const auto inner = read_window<TYPE, 3>(at, at.column * spec.stride + inset,
                                                at.row * spec.stride + inset, spec.padding);
        uint32_t code = __ldg(&args.tables->code[vops_lbp_pattern(TYPE, 3, inner.cells)]);
        if (at.channel == spec.alpha)
            code = spec.keeps_alpha
                       ? vops_lbp_load_padded(&at.src, TYPE, 0, at.column, at.row, at.channel)
                       : vops_lbp_opaque(&spec.dst);
        write_window<VOPS_U8>(at, Window<1>{{code}});
    });
}

VOPS_KERNEL(lbp_3_u8, VOPS_LBP_THREADS, VopsLbpArgs, write_pixels<VOPS_U8, 3>)
VOPS_KERNEL(lbp_5_u8, VOPS_LBP_THREADS, VopsLbpArgs, write_pixels<VOPS_U8, 5>)
VOPS_KERNEL(lbp_7_u8, VOPS_LBP_THREADS, VopsLbpArgs, write_pixels<VOPS_U8, 7>)
VOPS_KERNEL(lbp_3_u16, VOPS_LBP_THREADS, VopsLbpArgs, write_pixels<VOPS_U16, 3>)
VOPS_KERNEL(lbp_5_u16, VOPS_LBP_THREADS, VopsLbpArgs, write_pixels<VOPS_U16, 5>)
VOPS_KERNEL(lbp_7_u16, VOPS_LBP_THREADS, VopsLbpArgs, write_pixels<VOPS_U16, 7>)
VOPS_KERNEL(lbp_3_f32, VOPS_LBP_THREADS, VopsLbpArgs, write_pixels<VOPS_F32, 3>)
VOPS_KERNEL(lbp_5_f32, VOPS_LBP_THREADS, VopsLbpArgs, write_pixels<VOPS_F32, 5>)
VOPS_KERNEL(lbp_7_f32, VOPS_LBP_THREADS, VopsLbpArgs, write_pixels<VOPS_F32, 7>)
VOPS_KERNEL(lbp_codes_u8, VOPS_LBP_THREADS, VopsLbpArgs, write_codes<VOPS_U8>)
VOPS_KERNEL(lbp_codes_u16, VOPS_LBP_THREADS, VopsLbpArgs, write_codes<VOPS_U16>)
VOPS_KERNEL(lbp_codes_f32, VOPS_LBP_THREADS, VopsLbpArgs, write_codes<VOPS_F32>)
