/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The confusion matrix's kernel. A thread merges the runs in a piece of 16 samples, a warp merges
 * its pieces that are all one pair, and a block counts its frequent pairs in shared memory. */
#include "cuda/kernel.cuh"

#include "confmat/confmat_cuda.h"

constexpr int PIECE = VOPS_CONFMAT_PIECE;

/* A pair's place in the grid, with the row in the high half. */
typedef unsigned Place;

/* A block's own counts. A pair has one possible slot, and goes to the grid if another pair has
 * taken that. Below 31 classes no two pairs share a slot. */
constexpr int SLOTS = 1024;
constexpr Place FREE = ~0U;

struct Slots {
    Place places[SLOTS];
    unsigned counts[SLOTS];
};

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

VOPS_DEVICE_INLINE bool add_to_slot(Slots &slots, Place place, unsigned count)
{
    const unsigned slot = ((place >> 16) * 32 + place) % SLOTS;
    const Place holder = atomicCAS(&slots.places[slot], FREE, place);
    if (holder != FREE && holder != place)
        return false;
    atomicAdd(&slots.counts[slot], count);
    return true;
}

/* sample is the number of the run's first. Both of the rare cases look before they write, since a
 * frame may be full of them. */
VOPS_DEVICE_INLINE void add_run(const VopsConfmatArgs &args, Slots &slots, Place place,
                                unsigned count, unsigned long long sample)
{
    const int row = place >> 16, column = place & 0xFFFF, side = max(row, column) + 1;
    VopsConfmatSummary *summary = args.summary;
    if (side <= args.side) {
        if (!add_to_slot(slots, place, count))
            add_to_grid(args, row, column, count);
    } else if (side > args.limit + 1) {
        if (~sample > __ldcg(&summary->first_bad))
            atomicMax(&summary->first_bad, ~sample);
    } else if (unsigned(side) > __ldcg(&summary->side_needed)) {
        atomicMax(&summary->side_needed, unsigned(side));
    }
}

/* The whole warp must call it, with or without a piece to count. */
VOPS_DEVICE_INLINE void count_piece(const VopsConfmatArgs &args, Slots &slots, size_t piece)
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
                add_run(args, slots, open, i - start, sample + start);
                open = place_of(args, truth[i], pred[i]);
                start = i;
            }
        }
    }
    /* Pieces that are one run go together. The others get keys that no place has. */
    const unsigned alike = __match_any_sync(VOPS_ALL_LANES, count - start == PIECE ? open : ~lane);
    if (count && lane == __ffs(alike) - 1)
        add_run(args, slots, open, (count - start) * __popc(alike), sample + start);
}

/* For the last block. Its loads bypass the first cache, which other blocks' writes do not reach. */
VOPS_DEVICE_INLINE void hand_over(const VopsConfmatArgs &args)
{
    VopsConfmatSummary *summary = args.summary;
    const unsigned n_pairs = __ldcg(&summary->n_pairs);
    VopsPairCount *pairs = reinterpret_cast<VopsPairCount *>(args.result + 1);
    for (unsigned i = threadIdx.x; i < n_pairs; i += VOPS_CONFMAT_THREADS) {
        const unsigned cell = __ldcg(&args.touched[i]);
        if (i < args.room)
            pairs[i] = vops_grid_pair(&args.params, cell / args.side, cell % args.side,
                                      __ldcg(&args.cells[cell]));
        args.cells[cell] = 0;
    }
    __syncthreads();
    if (threadIdx.x == 0) {
        *args.result = {__ldcg(&summary->first_bad), n_pairs, __ldcg(&summary->side_needed), 0};
        *summary = {};
    }
}

/* The first fence puts the block's writes before its arrival. The second puts the last block's
 * reads after every arrival. */
VOPS_DEVICE_INLINE bool is_last_block(const VopsConfmatArgs &args)
{
    __shared__ bool is_last;
    __threadfence();
    __syncthreads();
    if (threadIdx.x == 0) {
        is_last = atomicAdd(&args.summary->finished_blocks, 1ULL) == gridDim.x - 1;
        __threadfence();
    }
    __syncthreads();
    return is_last;
}

VOPS_DEVICE_INLINE void count_pairs(const VopsConfmatArgs &args)
{
    __shared__ Slots slots;
    for (int i = threadIdx.x; i < SLOTS; i += VOPS_CONFMAT_THREADS) {
        slots.places[i] = FREE;
        slots.counts[i] = 0;
    }
    __syncthreads();

    const size_t step = size_t(gridDim.x) * VOPS_CONFMAT_THREADS;
    for (size_t piece = size_t(blockIdx.x) * VOPS_CONFMAT_THREADS + threadIdx.x;
         piece - threadIdx.x % warpSize < args.pieces; piece += step)
        count_piece(args, slots, piece);
    __syncthreads();

    for (int i = threadIdx.x; i < SLOTS; i += VOPS_CONFMAT_THREADS)
        if (slots.counts[i])
            add_to_grid(args, slots.places[i] >> 16, slots.places[i] & 0xFFFF, slots.counts[i]);
    if (is_last_block(args))
        hand_over(args);
}

VOPS_KERNEL_FOR(confmat_count, VOPS_CONFMAT_THREADS, 4, VopsConfmatArgs, count_pairs)
