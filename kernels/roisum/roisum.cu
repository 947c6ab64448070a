/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The kernels of region sums; roisum_cuda.h has the outline. Wherever threads read samples, thread
 * t has channel t % tile of pixel t / tile, so reads coalesce for any number of channels. */
#include "cuda/kernel.cuh"

#include <type_traits>

#include "roisum/roisum_cuda.h"

typedef VopsRoiSumArgs Args;
typedef unsigned long long Wide;

template <typename Sample>
using WideFor = std::conditional_t<std::is_same_v<Sample, float>, double, Wide>;

VOPS_DEVICE_INLINE size_t first_thread()
{
    return size_t(blockIdx.x) * blockDim.x + threadIdx.x;
}

VOPS_DEVICE_INLINE size_t all_threads()
{
    return size_t(gridDim.x) * blockDim.x;
}

/* plane counts from the first in hand, and channel within the plane. */
VOPS_DEVICE_INLINE size_t result_index(const Args &args, int box, int plane, int channel)
{
    const VopsShape &shape = args.src.shape;
    const int per_item = vops_planes_per_item(&shape), index = args.first_plane + plane;
    return (size_t(index / per_item) * args.n_boxes + box) * shape.channels + index % per_item +
           channel;
}

/* The direct method. */

/* Floats are squared about the box's first sample. That is near enough to the mean for little to
 * cancel, and it leaves a flat box exactly 0. */
template <typename Lane> struct Moments {
    Lane sum, squares;
    Lane offsets; /* of floats from that sample */

    __device__ void operator+=(const Moments &other)
    {
        sum += other.sum;
        squares += other.squares;
        offsets += other.offsets;
    }
};
static_assert(sizeof(Moments<double>) == VOPS_ROISUM_MOMENTS_SIZE);

template <typename Lane>
VOPS_DEVICE_INLINE void store_result(const Args &args, size_t index, Moments<Lane> total, int area)
{
    args.sums[index] = double(total.sum);
    if (!args.variances)
        return;
    if constexpr (std::is_same_v<Lane, double>)
        args.variances[index] =
            area ? (total.squares - total.offsets * total.offsets / area) / area : 0;
    else
        args.variances[index] = vops_integer_variance(total.sum, total.squares, area);
}

/* Adds up every step'th pixel of this block's slice of a box, from the first on. */
template <typename Sample, bool SQUARES>
VOPS_DEVICE_INLINE auto sum_pixels(const VopsPlane &plane, VopsSumBounds box, int channel,
                                   int first, int step)
{
    Moments<WideFor<Sample>> total = {};
    const int width = box.x1 - box.x0, rows = vops_div_up(box.y1 - box.y0, gridDim.y);
    const int top = box.y0 + blockIdx.y * rows, pixels = width * min(rows, box.y1 - top);
    if (first >= pixels)
        return total;
    const auto sample_at = [&](int x, int y) {
        const auto *row = reinterpret_cast<const Sample *>(vops_plane_row(&plane, y));
        return __ldg(row + (box.x0 + x) * plane.channels + channel);
    };
    [[maybe_unused]] const double centre = sample_at(0, box.y0);
    const int across = step % width, down = step / width;
    int x = first % width, y = top + first / width;
#pragma unroll 8
    for (int left = vops_div_up(pixels - first, step); left > 0; left--) {
        const Sample value = sample_at(x, y);
        total.sum += value;
        if constexpr (SQUARES && std::is_same_v<Sample, float>) {
            total.offsets += value - centre;
            total.squares = fma(value - centre, value - centre, total.squares);
        } else if constexpr (SQUARES) {
            total.squares += unsigned(value) * value;
        }
        const bool wraps = x + across >= width;
        x += wraps ? across - width : across;
        y += down + wraps;
    }
    return total;
}

/* Leaves each channel's total with the thread that has its first pixel. */
template <typename Lane>
VOPS_DEVICE_INLINE Moments<Lane> reduce_pixels(Moments<Lane> total, int tile, int pixels)
{
    __shared__ Moments<Lane> shared[VOPS_ROISUM_THREADS];
    const int pixel = threadIdx.x / tile;
    for (int count = pixels; count > 1;) {
        /* Those that write are never among those that read, nor do they write again in this call.
         */
        const int kept = (count + 1) / 2;
        if (pixel >= kept && pixel < count)
            shared[threadIdx.x] = total;
        __syncthreads();
        if (pixel + kept < count)
            total += shared[threadIdx.x + kept * tile];
        count = kept;
    }
    __syncthreads();
    return total;
}

/* Units are numbered by plane, box and tile. */
template <typename Sample> VOPS_DEVICE_INLINE void sum_unit(const Args &args, size_t unit)
{
    typedef Moments<WideFor<Sample>> Total;
    const int index = int(unit / args.tiles % args.n_boxes);
    const int plane_index = int(unit / args.tiles / args.n_boxes);
    const VopsPlane plane = vops_image_plane(&args.src, args.first_plane + plane_index);
    const VopsSumBounds box = args.boxes[index];
    const int channel = int(unit % args.tiles) * args.tile + threadIdx.x % args.tile;
    const int pixel = threadIdx.x / args.tile, pixels = blockDim.x / args.tile;
    const bool active = pixel < pixels && channel < plane.channels;

    Total total = {};
    if (active)
        total = args.variances ? sum_pixels<Sample, true>(plane, box, channel, pixel, pixels)
                               : sum_pixels<Sample, false>(plane, box, channel, pixel, pixels);
    total = reduce_pixels(total, args.tile, pixels);
    if (!active || pixel != 0)
        return;
    const size_t result = result_index(args, index, plane_index, channel);
    if (args.slices == 1)
        store_result(args, result, total, vops_bounds_area(box));
    else
        static_cast<Total *>(args.partials)[result * args.slices + blockIdx.y] = total;
}

template <typename Sample> VOPS_DEVICE_INLINE void sum_units(const Args &args)
{
    const size_t units =
        args.doubtful ? *args.n_doubtful : size_t(args.n_boxes) * args.planes * args.tiles;
    for (size_t i = blockIdx.x; i < units; i += gridDim.x)
        sum_unit<Sample>(args, args.doubtful ? args.doubtful[i] : i);
}

/* A warp for each result. */
template <typename Lane> VOPS_DEVICE_INLINE void merge_slices(const Args &args)
{
    const int channels = args.src.shape.channels, lane = threadIdx.x % warpSize;
    const size_t results = size_t(args.src.shape.batch) * args.n_boxes * channels;
    for (size_t i = first_thread() / warpSize; i < results; i += all_threads() / warpSize) {
        Moments<Lane> total = {};
        for (int slice = lane; slice < args.slices; slice += warpSize)
            total += static_cast<const Moments<Lane> *>(args.partials)[i * args.slices + slice];
        for (int distance = warpSize / 2; distance > 0; distance /= 2)
            total += {__shfl_down_sync(VOPS_ALL_LANES, total.sum, distance),
                      __shfl_down_sync(VOPS_ALL_LANES, total.squares, distance),
                      __shfl_down_sync(VOPS_ALL_LANES, total.offsets, distance)};
        if (lane == 0)
            store_result(args, i, total, vops_bounds_area(args.boxes[i / channels % args.n_boxes]));
    }
}

/* The integral method. The table's first column would be all zeros. In a table of floats it holds
 * the sum of magnitudes of the rows above, which bounds the errors of the whole row. */

template <typename Lane> VOPS_DEVICE_INLINE Lane *table_of(const Args &args, int squares, int plane)
{
    return static_cast<Lane *>(args.table) +
           (size_t(squares) * args.planes + plane) * args.table_plane;
}

/* A table's floats are squared about its first sample, so that neither an offset nor a flat
 * channel puts the boxes in doubt. */
VOPS_DEVICE_INLINE double table_centre(const Args &args, int plane_index, int channel)
{
    const VopsPlane plane = vops_image_plane(&args.src, args.first_plane + plane_index);
    const auto *row = reinterpret_cast<const float *>(vops_plane_row(&plane, args.bounds.y0));
    return __ldg(row + args.bounds.x0 * plane.channels + channel);
}

/* Each lane gets the sum of its channel up to its pixel. */
template <typename Lane> VOPS_DEVICE_INLINE Lane scan_warp(Lane value, int tile)
{
    for (int distance = tile; distance + tile <= VOPS_CUDA_WARP; distance *= 2) {
        const Lane before = __shfl_up_sync(VOPS_ALL_LANES, value, distance);
        value += int(threadIdx.x % VOPS_CUDA_WARP) >= distance ? before : 0;
    }
    return value;
}

/* The neighbouring pixels that a lane takes. The counts are odd, against bank conflicts. */
constexpr int SHORT_RUN = 3;
template <typename Lane> constexpr int LONG_RUN = sizeof(Lane) == 4 ? 15 : 7;

/* Calls visit(i) for each i below count, in a loop that is unrolled up to MOST. */
template <int MOST, typename Visit> VOPS_DEVICE_INLINE void for_first(int count, Visit visit)
{
#pragma unroll
    for (int i = 0; i < MOST; i++)
        if (i < count)
            visit(i);
}

/* A warp scans one tile of one row. Each lane adds up a run of neighbouring pixels by itself, so
 * that one scan of the warp serves them all. The sums leave through shared memory, where the lanes
 * take neighbouring ones again, so that the stores coalesce. */
template <int RUN, typename Sample, typename Lane>
VOPS_DEVICE_INLINE void scan_row(const Sample *from, Lane *to, Lane *sums, int width, int channels,
                                 Lane centre, bool has_channel)
{
    const unsigned tile = min(channels, int(VOPS_ROISUM_TILE)), lane = threadIdx.x % VOPS_CUDA_WARP;
    const int pixel = tile == 1 ? lane : lane / tile, channel = lane - pixel * tile;
    const int pixels = tile == 1 ? int(VOPS_CUDA_WARP) : VOPS_CUDA_WARP / tile;
    const int last = (pixels - 1) * tile + channel;
    const bool active = has_channel && pixel < pixels;
    Lane *own_sums = sums + pixel * RUN * tile + channel;
    Lane carry = 0, magnitude = 0;
    for (int start = 0; start < width; start += RUN * pixels) {
        const int first = start + pixel * RUN, count = active ? width - first : 0;
        const Sample *samples = from + first * channels;
        Lane run[RUN] = {}, total = 0;
        for_first<RUN>(count, [&](int i) { run[i] = __ldg(samples + i * channels) - centre; });
#pragma unroll
        for (Lane &value : run) {
            const Lane term = blockIdx.y ? value * value : value;
            if constexpr (std::is_same_v<Lane, double>)
                magnitude += fabs(term);
            value = total += term;
        }
        total = scan_warp(total, tile);
        const Lane before = __shfl_up_sync(VOPS_ALL_LANES, total, tile % VOPS_CUDA_WARP);
        const Lane base = carry + (pixel > 0 ? before : 0);
        carry += __shfl_sync(VOPS_ALL_LANES, total, last);
        for_first<RUN>(active ? RUN : 0, [&](int i) { own_sums[i * tile] = base + run[i]; });
        __syncwarp();
        Lane *next = to + (start + pixel + 1) * channels;
        const int left = active ? width - start - pixel : 0;
#pragma unroll
        for (int i = 0; i < RUN; i++)
            if (i * pixels < left)
                next[i * pixels * channels] = sums[i * pixels * tile + lane];
        __syncwarp();
    }
    if constexpr (std::is_same_v<Lane, double>)
        magnitude = scan_warp(magnitude, tile);
    if (active && int(lane) == last)
        to[0] = magnitude;
}

template <typename Sample, typename Lane> VOPS_DEVICE_INLINE void scan_rows(const Args &args)
{
    __shared__ Lane all_sums[VOPS_ROISUM_THREADS / VOPS_CUDA_WARP][VOPS_CUDA_WARP * LONG_RUN<Lane>];
    Lane *sums = all_sums[threadIdx.x / VOPS_CUDA_WARP];
    const int width = args.bounds.x1 - args.bounds.x0;
    const unsigned height = args.bounds.y1 - args.bounds.y0, tiles = args.tiles;
    const size_t rows = size_t(args.planes) * height * tiles;
    for (size_t i = first_thread() / VOPS_CUDA_WARP; i < rows;
         i += all_threads() / VOPS_CUDA_WARP) {
        /* The size of the table keeps the count of rows within 32 bits. */
        const unsigned row = tiles == 1 ? unsigned(i) : unsigned(i) / tiles;
        const int y = row % height, plane_index = row / height, lane = threadIdx.x % VOPS_CUDA_WARP;
        const int channel =
            (unsigned(i) - row * tiles) * args.tile + (args.tile == 1 ? 0 : lane % args.tile);
        const VopsPlane plane = vops_image_plane(&args.src, args.first_plane + plane_index);
        const auto *from =
            reinterpret_cast<const Sample *>(vops_plane_row(&plane, args.bounds.y0 + y)) +
            args.bounds.x0 * plane.channels + channel;
        Lane *to =
            table_of<Lane>(args, blockIdx.y, plane_index) + (y + 1) * args.table_row + channel;
        const bool has_channel = channel < plane.channels;
        const bool centres = std::is_same_v<Sample, float> && blockIdx.y && has_channel;
        const Lane centre = centres ? Lane(table_centre(args, plane_index, channel)) : 0;
        /* With one channel every offset is a constant, which makes long runs cheap. */
        if (plane.channels == 1 && width > SHORT_RUN * VOPS_CUDA_WARP)
            scan_row<LONG_RUN<Lane>>(from, to, sums, width, 1, centre, true);
        else
            scan_row<SHORT_RUN>(from, to, sums, width, plane.channels, centre, has_channel);
    }
}

/* Each thread sums its segment of a column, and goes over it again from the sum of those above. */
template <typename Lane> VOPS_DEVICE_INLINE void scan_columns(const Args &args)
{
    __shared__ Lane segments[VOPS_ROISUM_SEGMENTS][VOPS_CUDA_WARP];
    const size_t column = first_thread(), step = args.table_row;
    const int first = threadIdx.y * args.segment_rows, tables = args.variances ? 2 : 1;
    const int rows =
        column < step ? min(args.segment_rows, args.bounds.y1 - args.bounds.y0 - first) : 0;
    for (int plane = blockIdx.y; plane < tables * args.planes; plane += gridDim.y) {
        Lane *top = table_of<Lane>(args, 0, plane) + column, *cells = top + (first + 1) * step;
        Lane sum = 0;
#pragma unroll 8
        for (int y = 0; y < rows; y++)
            sum += cells[y * step];
        segments[threadIdx.y][threadIdx.x] = sum;
        __syncthreads();
        sum = 0;
        for (unsigned above = 0; above < threadIdx.y; above++)
            sum += segments[above][threadIdx.x];
        __syncthreads();

        if (first == 0 && rows > 0)
            *top = 0;
        /* A load cannot pass a store to the same array, so the loads go first. */
        constexpr int LOADS = 8;
        for (int y = 0; y < rows; y += LOADS) {
            Lane values[LOADS];
#pragma unroll
            for (int i = 0; i < LOADS; i++)
                values[i] = y + i < rows ? cells[(y + i) * step] : 0;
#pragma unroll
            for (int i = 0; i < LOADS; i++) {
                if (y + i < rows)
                    cells[(y + i) * step] = sum += values[i];
            }
        }
    }
}

/* One channel of a table. */
template <typename Lane>
VOPS_DEVICE_INLINE Lane read_total(const Args &args, const Lane *table, VopsSumBounds box)
{
    const int channels = vops_plane_channels(&args.src.shape);
    const int left = (box.x0 - args.bounds.x0) * channels,
              right = (box.x1 - args.bounds.x0) * channels;
    const Lane *top = table + (box.y0 - args.bounds.y0) * args.table_row;
    const Lane *bottom = table + (box.y1 - args.bounds.y0) * args.table_row;
    return (bottom[right] - top[right]) - (left ? bottom[left] - top[left] : 0);
}

VOPS_DEVICE_INLINE VopsReading read_floats(const Args &args, const double *table, VopsSumBounds box)
{
    /* Unlike on the CPU, two rows in different segments do not share the errors made above them. */
    const double error = vops_table_error(box) + (args.segment_rows + args.segments + 8) * 0x1p-50;
    return {read_total(args, table, box),
            error * table[(box.y1 - args.bounds.y0) * args.table_row]};
}

/* False if the table cannot vouch for the result. */
template <typename Lane>
VOPS_DEVICE_INLINE bool store_box(const Args &args, VopsSumBounds box, int plane, int channel,
                                  size_t result)
{
    const Lane *sums = table_of<Lane>(args, 0, plane) + channel;
    const Lane *squares = args.variances ? table_of<Lane>(args, 1, plane) + channel : nullptr;
    const int area = vops_bounds_area(box);
    if (area == 0) {
        store_result<Wide>(args, result, {}, 0);
    } else if constexpr (!std::is_same_v<Lane, double>) {
        store_result<Wide>(
            args, result,
            {read_total(args, sums, box), squares ? read_total(args, squares, box) : 0, 0}, area);
    } else {
        const VopsReading sum = read_floats(args, sums, box);
        args.sums[result] = sum.total;
        double variance = 0;
        if (squares)
            args.variances[result] = variance = vops_table_variance(
                sum, read_floats(args, squares, box), table_centre(args, plane, channel), area);
        return vops_is_accurate(sum.total, sum.error) && variance == variance;
    }
    return true;
}

/* Neighbouring threads have one box's channels, as the results do. */
template <typename Lane> VOPS_DEVICE_INLINE void look_up(const Args &args)
{
    const int channels = vops_plane_channels(&args.src.shape);
    const size_t count = size_t(args.n_boxes) * args.planes * channels;
    for (size_t i = first_thread(); i < count; i += all_threads()) {
        const int channel = int(i % channels), plane = int(i / channels % args.planes);
        const int box = int(i / channels / args.planes);
        if (store_box<Lane>(args, args.boxes[box], plane, channel,
                            result_index(args, box, plane, channel)))
            continue;
        const size_t unit = (size_t(plane) * args.n_boxes + box) * args.tiles + channel / args.tile;
        if (atomicExch(&args.is_doubtful[unit], 1U) == 0)
            args.doubtful[atomicAdd(args.n_doubtful, 1ULL)] = unit;
    }
}

constexpr int COLUMN_THREADS = VOPS_CUDA_WARP * VOPS_ROISUM_SEGMENTS;

VOPS_KERNEL(roisum_direct_u8, VOPS_ROISUM_THREADS, Args, sum_units<uint8_t>)
VOPS_KERNEL(roisum_direct_u16, VOPS_ROISUM_THREADS, Args, sum_units<uint16_t>)
VOPS_KERNEL(roisum_direct_f32, VOPS_ROISUM_THREADS, Args, sum_units<float>)
VOPS_KERNEL(roisum_merge_u64, VOPS_ROISUM_THREADS, Args, merge_slices<Wide>)
VOPS_KERNEL(roisum_merge_f64, VOPS_ROISUM_THREADS, Args, merge_slices<double>)
VOPS_KERNEL(roisum_rows_narrow, VOPS_ROISUM_THREADS, Args, scan_rows<uint8_t, unsigned>)
VOPS_KERNEL(roisum_rows_u8, VOPS_ROISUM_THREADS, Args, scan_rows<uint8_t, Wide>)
VOPS_KERNEL(roisum_rows_u16, VOPS_ROISUM_THREADS, Args, scan_rows<uint16_t, Wide>)
/* Left to itself, the compiler aims at four blocks, and then spills registers on sm_75. */
VOPS_KERNEL_FOR(roisum_rows_f32, VOPS_ROISUM_THREADS, 3, Args, scan_rows<float, double>)
VOPS_KERNEL(roisum_columns_u32, COLUMN_THREADS, Args, scan_columns<unsigned>)
VOPS_KERNEL(roisum_columns_u64, COLUMN_THREADS, Args, scan_columns<Wide>)
VOPS_KERNEL(roisum_columns_f64, COLUMN_THREADS, Args, scan_columns<double>)
VOPS_KERNEL(roisum_look_up_u32, VOPS_ROISUM_THREADS, Args, look_up<unsigned>)
VOPS_KERNEL(roisum_look_up_u64, VOPS_ROISUM_THREADS, Args, look_up<Wide>)
VOPS_KERNEL(roisum_look_up_f64, VOPS_ROISUM_THREADS, Args, look_up<double>)
