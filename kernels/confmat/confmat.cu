/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The confusion matrix's kernels. A thread merges the runs in a piece of 16 samples, a warp merges
 * its pieces that are all one pair, and a block counts the lower classes in shared memory. */
#include "cuda/kernel.cuh"

#include "confmat/confmat_cuda.h"

constexpr int PIECE = VOPS_CONFMAT_PIECE;

/* A pair's place in the grid, with the row in the high half. */
typedef unsigned Place;

template <VopsSampleType TYPE>
VOPS_DEVICE_INLINE void load_labels_of(const uint8_t *from, int count, int labels[PIECE])
{
    constexpr int SIZE = TYPE == VOPS_U8 ? 1 : TYPE == VOPS_U16 ? 2 : 4;
    if (count < PIECE || !vops_is_aligned(from, sizeof(uint4))) {
#pragma unroll
        for (int i = 0; i < PIECE; i++)
            labels[i] = i < count ? vops_load_label(from, TYPE, i) : 0;
        return;
    }
#pragma unroll
    for (int v = 0; v < SIZE; v++) {
        const uint4 vector = __ldg(reinterpret_cast<const uint4 *>(from) + v);
        const unsigned words[] = {vector.x, vector.y, vector.z, vector.w};
#pragma unroll
        for (int i = 0; i < PIECE / SIZE; i++) {
            const unsigned bits = words[i * SIZE / 4] >> i * SIZE % 4 * 8;
            labels[v * PIECE / SIZE + i] = TYPE == VOPS_F32
                                               ? vops_float_label(__uint_as_float(bits))
                                               : bits & (SIZE == 1 ? 0xFF : 0xFFFF);
        }
    }
}

VOPS_DEVICE_INLINE void load_labels(const VopsImage &image, int plane_index, int y, size_t x,
                                    int count, int labels[PIECE])
{
    const VopsPlane plane = vops_image_plane(&image, plane_index);
    const uint8_t *from = vops_plane_row(&plane, y) + x * vops_type_size(image.shape.type);
    if (image.shape.type == VOPS_U8)
        load_labels_of<VOPS_U8>(from, count, labels);
    else if (image.shape.type == VOPS_U16)
        load_labels_of<VOPS_U16>(from, count, labels);
    else
        load_labels_of<VOPS_F32>(from, count, labels);
}

/* 0 for the ignore index, a class plus 1, and for anything else one more than any of those. */
VOPS_DEVICE_INLINE unsigned code_of(const VopsConfmatArgs &args, int label)
{
    if (args.params.has_ignore_index && label == args.params.ignore_index)
        return 0;
    return min(unsigned(label), unsigned(args.limit)) + 1;
}

VOPS_DEVICE_INLINE Place place_of(const VopsConfmatArgs &args, int truth, int pred)
{
    const unsigned row = code_of(args, truth);
    return row ? row << 16 | code_of(args, pred) : 0;
}

VOPS_DEVICE_INLINE void add_to_grid(const VopsConfmatArgs &args, int row, int column,
                                    unsigned count)
{
    const unsigned cell = row * args.side + column;
    if (atomicAdd(&args.cells[cell], static_cast<unsigned long long>(count)) == 0)
        args.touched[atomicAdd(&args.summary->n_pairs, 1U)] = cell;
}

/* sample is the number of the run's first. Both of the rare cases look before they write, since a
 * frame may be full of them. */
VOPS_DEVICE_INLINE void add_run(const VopsConfmatArgs &args, Place place, unsigned count,
                                unsigned long long sample)
{
    const int row = place >> 16, column = place & 0xFFFF, side = max(row, column) + 1;
    VopsConfmatSummary *summary = args.summary;
    if (side <= args.shared_side)
        atomicAdd(&vops_shared<unsigned>()[row * args.shared_side + column], count);
    else if (side <= args.side)
        add_to_grid(args, row, column, count);
    else if (side > args.limit + 1 && ~sample > __ldcg(&summary->first_bad))
        atomicMax(&summary->first_bad, ~sample);
    else if (side <= args.limit + 1 && unsigned(side) > __ldcg(&summary->side_needed))
        atomicMax(&summary->side_needed, unsigned(side));
}

/* The whole warp must call it, with or without a piece to count. */
VOPS_DEVICE_INLINE void count_piece(const VopsConfmatArgs &args, size_t piece)
{
    const size_t per_row = (args.row_length + PIECE - 1) / PIECE, x = piece % per_row * PIECE;
    const int row = int(piece / per_row), lane = threadIdx.x % warpSize;
    const size_t sample = row * args.row_length + x;
    const int count = piece >= args.pieces           ? 0
                      : x + PIECE <= args.row_length ? PIECE
                                                     : int(args.row_length - x);
    Place open = 0;
    int start = 0;
    if (count) {
        int truth[PIECE], pred[PIECE];
        load_labels(args.truth, row / args.rows, row % args.rows, x, count, truth);
        load_labels(args.pred, row / args.rows, row % args.rows, x, count, pred);
        open = place_of(args, truth[0], pred[0]);
#pragma unroll
        for (int i = 1; i < PIECE; i++) {
            if (i < count && (truth[i] != truth[i - 1] || pred[i] != pred[i - 1])) {
                add_run(args, open, i - start, sample + start);
                open = place_of(args, truth[i], pred[i]);
                start = i;
            }
        }
    }
    /* Pieces that are one run go together. The others get keys that no place has. */
    const unsigned alike = __match_any_sync(VOPS_ALL_LANES, count - start == PIECE ? open : ~lane);
    if (count && lane == __ffs(alike) - 1)
        add_run(args, open, (count - start) * __popc(alike), sample + start);
}

VOPS_DEVICE_INLINE void count_pairs(const VopsConfmatArgs &args)
{
    unsigned *shared = vops_shared<unsigned>();
    const int shared_cells = args.shared_side * args.shared_side;
    for (int i = threadIdx.x; i < shared_cells; i += blockDim.x)
        shared[i] = 0;
    __syncthreads();

    const size_t step = size_t(gridDim.x) * blockDim.x;
    for (size_t piece = size_t(blockIdx.x) * blockDim.x + threadIdx.x;
         piece - threadIdx.x % warpSize < args.pieces; piece += step)
        count_piece(args, piece);
    __syncthreads();

    for (int i = threadIdx.x; i < shared_cells; i += blockDim.x) {
        if (shared[i])
            add_to_grid(args, i / args.shared_side, i % args.shared_side, shared[i]);
    }
}

VOPS_DEVICE_INLINE void gather_pairs(const VopsConfmatArgs &args)
{
    const VopsConfmatSummary summary = *args.summary;
    const unsigned first = blockIdx.x * blockDim.x + threadIdx.x;
    if (first == 0) {
        *args.result = summary;
        *args.next_summary = {};
    }
    VopsPairCount *pairs = reinterpret_cast<VopsPairCount *>(args.result + 1);
    for (unsigned i = first; i < summary.n_pairs; i += gridDim.x * blockDim.x) {
        const int cell = args.touched[i];
        pairs[i] =
            vops_grid_pair(&args.params, cell / args.side, cell % args.side, args.cells[cell]);
        args.cells[cell] = 0;
    }
}

VOPS_KERNEL_FOR(confmat_count, VOPS_CONFMAT_THREADS, 2, VopsConfmatArgs, count_pairs)
VOPS_KERNEL(confmat_gather, VOPS_CONFMAT_THREADS, VopsConfmatArgs, gather_pairs)
