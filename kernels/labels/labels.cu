/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Logits to ids, and ids to other ids, on the GPU. The ids are exactly those of the CPU. */
#include "cuda/kernel.cuh"

#include "labels/labels_cuda.h"

constexpr int TILE_WIDTH = VOPS_LABELS_TILE_WIDTH, TILE_HEIGHT = VOPS_LABELS_TILE_HEIGHT;
constexpr int TILE_PIXELS = TILE_WIDTH * TILE_HEIGHT;

VOPS_DEVICE_INLINE float widen(float logit)
{
    return logit;
}

/* The bits of a float16 move to their places in a float32, and a product mends the exponent. */
VOPS_DEVICE_INLINE float widen(uint16_t half)
{
    const unsigned sign = (half & 0x8000U) << 16, size = (half & 0x7fffU) << 13;
    const unsigned infinite = (half & 0x7c00) == 0x7c00 ? 0x7f800000 : 0;
    return __uint_as_float(sign | size | infinite) * 0x1p112F;
}

template <typename Logit> VOPS_DEVICE_INLINE float load(const uint8_t *logit)
{
    return widen(__ldg(reinterpret_cast<const Logit *>(logit)));
}

/* The first logit of a cell, or of the cell that stands in for it. */
VOPS_DEVICE_INLINE const uint8_t *cell_at(const VopsArgmaxArgs &args, int x, int y)
{
    if (args.substitutes) {
        const unsigned cell = args.substitutes[y * args.logits.width + x];
        x = cell % args.logits.width;
        y = cell / args.logits.width;
    }
    return args.logits.data + y * args.row_stride + x * args.logits.pixel_stride;
}

VOPS_DEVICE_INLINE void store_id(const VopsPlane &ids, VopsSampleType type, int x, int y, int id)
{
    uint8_t *row = vops_plane_row(&ids, y);
    if (type == VOPS_U8)
        row[x] = uint8_t(id);
    else
        reinterpret_cast<uint16_t *>(row)[x] = uint16_t(id);
}

struct Maximum {
    float value;
    int id;
};

/* The first NaN is larger than any other value. */
VOPS_DEVICE_INLINE void keep_larger(Maximum &maximum, float value, int id)
{
    if (!(value <= maximum.value) && maximum.value == maximum.value)
        maximum = {value, id};
}

template <typename Logit>
VOPS_DEVICE_INLINE int id_of_cell(const VopsArgmaxArgs &args, int x, int y)
{
    const uint8_t *logit = cell_at(args, x, y);
    Maximum maximum = {args.spec.start, 0};
#pragma unroll 4
    for (int c = 0; c < args.spec.channels; c++, logit += args.logits.channel_stride)
        keep_larger(maximum, load<Logit>(logit), args.spec.first_id + c);
    return maximum.id;
}

VOPS_DEVICE_INLINE float mix(float first, float second, float weight)
{
    return (1 - weight) * first + weight * second;
}

/* Searches the blend of the four cells around a point. */
template <typename Logit>
VOPS_DEVICE_INLINE int id_between(const VopsArgmaxArgs &args, VopsLogitTap x, VopsLogitTap y)
{
    const int right = vops_min(x.first + 1, args.logits.width - 1);
    const int below = vops_min(y.first + 1, args.height - 1);
    const uint8_t *corners[] = {cell_at(args, x.first, y.first), cell_at(args, right, y.first),
                                cell_at(args, x.first, below), cell_at(args, right, below)};
    Maximum maximum = {args.spec.start, 0};
#pragma unroll 4
    for (int c = 0; c < args.spec.channels; c++) {
        float logits[4];
#pragma unroll
        for (int i = 0; i < 4; i++) {
            logits[i] = load<Logit>(corners[i]);
            corners[i] += args.logits.channel_stride;
        }
        const float upper = mix(logits[0], logits[1], x.weight);
        const float lower = mix(logits[2], logits[3], x.weight);
        keep_larger(maximum, mix(upper, lower, y.weight), args.spec.first_id + c);
    }
    return maximum.id;
}

template <typename Logit> VOPS_DEVICE_INLINE void argmax_same(const VopsArgmaxArgs &args)
{
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x < args.ids.width && y < args.ids.height)
        store_id(args.ids, args.id_type, x, y, id_of_cell<Logit>(args, x, y));
}

/* As on the CPU, an id that all four cells share is taken without a blend. */
template <typename Logit> VOPS_DEVICE_INLINE void argmax_warped(const VopsArgmaxArgs &args)
{
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= args.ids.width || y >= args.ids.height)
        return;
    const double(*m)[3] = args.to_logits.m;
    double point[3];
#pragma unroll
    for (int i = 0; i < 3; i++)
        point[i] = m[i][0] * 0.5 + m[i][1] * (y + 0.5) + m[i][2] + m[i][0] * x;
    const double scale = 1 / point[2];
    const VopsLogitTap across = vops_logit_tap(point[0] * scale, args.logits.width);
    const VopsLogitTap down = vops_logit_tap(point[1] * scale, args.height);
    const int id = id_of_cell<Logit>(args, across.first, down.first);
    bool is_shared = true;
#pragma unroll 1
    for (int i = 1; i < 4 && is_shared; i++)
        is_shared =
            id == id_of_cell<Logit>(args, vops_min(across.first + i % 2, args.logits.width - 1),
                                    vops_min(down.first + i / 2, args.height - 1));
    store_id(args.ids, args.id_type, x, y, is_shared ? id : id_between<Logit>(args, across, down));
}

/* Scaled logits. A class that leads at all four corners of a cell, by more than a blend can round,
 * wins throughout it. So a block first finds the leader of each cell under its tile. The pixels
 * that this leaves open lie along the borders between classes. They are put on a list, so that
 * whole warps search them. */

constexpr int MOST_CELLS = TILE_PIXELS / 2;
constexpr int NO_LEADER = -1;

struct Tile {
    VopsLogitTap x[TILE_WIDTH], y[TILE_HEIGHT];
    int16_t leaders[MOST_CELLS];
    uint16_t open[TILE_PIXELS];
    unsigned open_count;
};

/* A logit that is huge or not finite may become NaN in a blend, so its cell has no leader. */
template <typename Logit> VOPS_DEVICE_INLINE int leader_of(const VopsArgmaxArgs &args, int x, int y)
{
    const uint8_t *logit = cell_at(args, x, y);
    float best = -INFINITY, second = -INFINITY, size = 0;
    int id = 0;
#pragma unroll 4
    for (int c = 0; c < args.spec.channels; c++, logit += args.logits.channel_stride) {
        const float value = load<Logit>(logit);
        size += fabsf(value);
        id = value > best ? c : id;
        second = fmaxf(second, fminf(value, best));
        best = fmaxf(best, value);
    }
    const float margin = 0x1p-19F * (fabsf(best) + fabsf(second)) + 1e-36F;
    return size < 1e38F && best - second > margin ? id : NO_LEADER;
}

VOPS_DEVICE_INLINE void find_taps(const VopsArgmaxArgs &args, Tile &tile, VopsRect place)
{
    const int i = threadIdx.x, axis = i >= TILE_WIDTH;
    if (i >= TILE_WIDTH + TILE_HEIGHT)
        return;
    const int pixel = axis ? place.y + vops_min(i - TILE_WIDTH, place.height - 1)
                           : place.x + vops_min(i, place.width - 1);
    const double position =
        args.to_logits.m[axis][2] + (pixel + 0.5) * args.to_logits.m[axis][axis];
    (axis ? tile.y[i - TILE_WIDTH] : tile.x[i]) =
        vops_logit_tap(position, axis ? args.height : args.logits.width);
    if (i == 0)
        tile.open_count = 0;
}

/* The cells that a tile reads. A mirror gives its ends in falling order. */
VOPS_DEVICE_INLINE VopsRect cells_under(const Tile &tile)
{
    const int left = tile.x[0].first, right = tile.x[TILE_WIDTH - 1].first;
    const int top = tile.y[0].first, bottom = tile.y[TILE_HEIGHT - 1].first;
    return {vops_min(left, right), vops_min(top, bottom), abs(right - left) + 2,
            abs(bottom - top) + 2};
}

template <typename Logit>
VOPS_DEVICE_INLINE void find_leaders(const VopsArgmaxArgs &args, Tile &tile, VopsRect cells)
{
    for (int i = threadIdx.x; i < cells.width * cells.height; i += VOPS_LABELS_THREADS)
        tile.leaders[i] = int16_t(
            leader_of<Logit>(args, vops_min(cells.x + i % cells.width, args.logits.width - 1),
                             vops_min(cells.y + i / cells.width, args.height - 1)));
}

VOPS_DEVICE_INLINE int shared_leader(const int16_t *upper, int pitch)
{
    const int id = upper[0];
    return (id == upper[1]) & (id == upper[pitch]) & (id == upper[pitch + 1]) ? id : NO_LEADER;
}

/* Writes the pixels that have a leader, and lists the others. A thread takes a run of rows, which
 * often share their cells. */
VOPS_DEVICE_INLINE void follow_leaders(const VopsArgmaxArgs &args, Tile &tile, VopsRect place,
                                       VopsRect cells, bool has_leaders)
{
    constexpr int ROWS = TILE_PIXELS / VOPS_LABELS_THREADS;
    const int x = threadIdx.x % TILE_WIDTH, top = threadIdx.x / TILE_WIDTH * ROWS;
    if (x >= place.width)
        return;
    const int column = tile.x[x].first - cells.x;
    int id = NO_LEADER, cell_row = -1;
    unsigned open_rows = 0;
    for (int y = top; y < vops_min(top + ROWS, place.height); y++) {
        if (has_leaders && tile.y[y].first != cell_row) {
            cell_row = tile.y[y].first;
            id = shared_leader(tile.leaders + (cell_row - cells.y) * cells.width + column,
                               cells.width);
        }
        if (id == NO_LEADER)
            open_rows |= 1U << y;
        else
            store_id(args.ids, args.id_type, place.x + x, place.y + y, id);
    }
    unsigned slot = open_rows ? atomicAdd(&tile.open_count, unsigned(__popc(open_rows))) : 0;
    for (; open_rows; open_rows &= open_rows - 1)
        tile.open[slot++] = uint16_t((__ffs(open_rows) - 1) * TILE_WIDTH + x);
}

template <typename Logit> VOPS_DEVICE_INLINE void argmax_scaled(const VopsArgmaxArgs &args)
{
    __shared__ Tile tile;
    const int left = blockIdx.x * TILE_WIDTH, top = blockIdx.y * TILE_HEIGHT;
    const VopsRect place = {left, top, vops_min(TILE_WIDTH, args.ids.width - left),
                            vops_min(TILE_HEIGHT, args.ids.height - top)};
    find_taps(args, tile, place);
    __syncthreads();
    const VopsRect cells = cells_under(tile);
    const bool has_leaders = args.spec.channels > 1 && cells.width * cells.height <= MOST_CELLS;
    if (has_leaders)
        find_leaders<Logit>(args, tile, cells);
    __syncthreads();
    follow_leaders(args, tile, place, cells, has_leaders);
    __syncthreads();
    for (unsigned i = threadIdx.x; i < tile.open_count; i += VOPS_LABELS_THREADS) {
        const int x = tile.open[i] % TILE_WIDTH, y = tile.open[i] / TILE_WIDTH;
        store_id(args.ids, args.id_type, left + x, top + y,
                 id_between<Logit>(args, tile.x[x], tile.y[y]));
    }
}

VOPS_DEVICE_INLINE void map_ids(const VopsLabelsMapArgs &args)
{
    const int x = blockIdx.x * blockDim.x + threadIdx.x, y = blockIdx.y * blockDim.y + threadIdx.y;
    if (x >= args.src.width || y >= args.src.height)
        return;
    const uint8_t *row = vops_plane_row(&args.src, y);
    const int id = args.wide_table ? args.wide_table[reinterpret_cast<const uint16_t *>(row)[x]]
                                   : args.table[row[x]];
    store_id(args.dst, args.dst_type, x, y, id);
}

VOPS_KERNEL(labels_same_f32, VOPS_LABELS_THREADS, VopsArgmaxArgs, argmax_same<float>)
VOPS_KERNEL(labels_same_f16, VOPS_LABELS_THREADS, VopsArgmaxArgs, argmax_same<uint16_t>)
VOPS_KERNEL(labels_scaled_f32, VOPS_LABELS_THREADS, VopsArgmaxArgs, argmax_scaled<float>)
VOPS_KERNEL(labels_scaled_f16, VOPS_LABELS_THREADS, VopsArgmaxArgs, argmax_scaled<uint16_t>)
VOPS_KERNEL(labels_warped_f32, VOPS_LABELS_THREADS, VopsArgmaxArgs, argmax_warped<float>)
VOPS_KERNEL(labels_warped_f16, VOPS_LABELS_THREADS, VopsArgmaxArgs, argmax_warped<uint16_t>)
VOPS_KERNEL(labels_map, VOPS_LABELS_THREADS, VopsLabelsMapArgs, map_ids)
