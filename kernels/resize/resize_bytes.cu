/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Resizes 8-bit images of up to four interleaved channels, which is what video needs.
 *
 * A block makes a tile that is two bands of four rows tall. In the first pass, a thread filters one
 * word of the source down to all four rows of a band, so each byte that it converts serves four
 * sums. A row gives the weight 0 to the source rows that only its neighbours read. In the second
 * pass, a thread filters one sample across in all the tile's rows, so each weight serves eight. */
#include "cuda/fours.cuh"
#include "cuda/runtime.h"
#include "resize/alpha.cuh"

using Args = VopsResizeArgs;

constexpr int BAND_ROWS = VOPS_RESIZE_BAND_ROWS, BANDS = VOPS_RESIZE_TILE_ROWS / BAND_ROWS;
constexpr int LINE_SAMPLES = VOPS_RESIZE_LINE_SAMPLES, LINE_WORDS = LINE_SAMPLES / 4;
static_assert(VOPS_RESIZE_THREADS == BANDS * LINE_WORDS, "a thread filters one word down");

/* One sample in each row of a band. */
using Column = Four<float>;

/* What the first pass leaves. The gap after every eight samples avoids bank conflicts. */
struct Lines {
    Column columns[BANDS][LINE_SAMPLES + LINE_SAMPLES / 8];

    __device__ Column &at(int band, unsigned sample)
    {
        return columns[band][sample + sample / 8];
    }
};

/* For a word that is misaligned, or of which only some bytes are in the row. */
VOPS_DEVICE_INLINE Four<float> load_bytes(const uint8_t *from, int count)
{
    Four<float> samples;
#pragma unroll
    for (int i = 0; i < 4; i++)
        samples.at[i] = vops_word_sample<uint8_t>(i < count ? __ldg(from + i) : 0, 0);
    return samples;
}

template <bool ALPHA, typename Load>
VOPS_DEVICE_INLINE void add_rows(const Args &args, const uint8_t *from, const Column *weights,
                                 int rows, Column (&sums)[4], Load load)
{
#pragma unroll 4
    for (int k = 0; k < rows; k++, from += args.src.row_step) {
        Four<float> samples = load(from);
        if constexpr (ALPHA)
            premultiply(args, samples.at);
        const Four<float> weight = vops_load_four(weights[k].at);
#pragma unroll
        for (int i = 0; i < 4; i++)
#pragma unroll
            for (int row = 0; row < BAND_ROWS; row++)
                sums[i].at[row] = fmaf(weight.at[row], samples.at[i], sums[i].at[row]);
    }
}

/* Filters the source's samples from begin, a multiple of four, to below end. */
template <bool ALPHA>
VOPS_DEVICE_INLINE void filter_down(const Args &args, const uint8_t *plane, int begin, int end,
                                    Lines &lines)
{
    const int band = threadIdx.x / LINE_WORDS, place = threadIdx.x % LINE_WORDS * 4;
    const int index = blockIdx.y * BANDS + band, sample = begin + place;
    if (sample >= end)
        return;
    Column sums[4] = {};
    if (index < args.y.tiles) {
        const VopsResizeWindow span = args.y.spans[index];
        const Column *weights = static_cast<const Column *>(args.y.weights) + index * args.y.pitch;
        const uint8_t *from = plane + span.start * args.src.row_step + sample;
        const int left = args.x.in * args.group - sample;
        if (left >= 4 && vops_is_aligned(plane, 4) && args.src.row_step % 4 == 0)
            add_rows<ALPHA>(args, from, weights, span.count, sums,
                            [](const uint8_t *word) { return vops_load_four(word); });
        else
            add_rows<ALPHA>(args, from, weights, span.count, sums,
                            [&](const uint8_t *word) { return load_bytes(word, left); });
    }
#pragma unroll
    for (int i = 0; i < 4; i++)
        lines.at(band, place + i) = sums[i];
}

struct Sums {
    float rows[BANDS * BAND_ROWS];
};

/* One channel of output column x. The lines start at the source's sample begin. */
VOPS_DEVICE_INLINE Sums filter_across(const Args &args, Lines &lines, int begin, int x, int channel)
{
    const VopsResizeWindow window = args.x.windows[x];
    const float *weights = static_cast<const float *>(args.x.weights) + x * args.x.pitch;
    int sample = window.start * args.group + channel - begin;
    Sums sums = {};
#pragma unroll 4
    for (int k = 0; k < window.count; k++, sample += args.group) {
        const float weight = __ldg(weights + k);
#pragma unroll
        for (int band = 0; band < BANDS; band++) {
            const Column column = lines.at(band, sample);
#pragma unroll
            for (int row = 0; row < BAND_ROWS; row++) {
                float &sum = sums.rows[band * BAND_ROWS + row];
                sum = fmaf(weight, column.at[row], sum);
            }
        }
    }
    return sums;
}

/* Four neighbouring lanes hold a pixel. */
VOPS_DEVICE_INLINE void divide_by_alpha(const Args &args, int channel, Sums &sums)
{
#pragma unroll
    for (float &sum : sums.rows) {
        const float alpha = __shfl_sync(VOPS_ALL_LANES, sum, args.alpha, 4);
        sum = channel == args.alpha ? sum : unpremultiply(sum, alpha, args.top);
    }
}

VOPS_DEVICE_INLINE void store_column(const Args &args, uint8_t *plane, int sample, const Sums &sums)
{
    const int top = blockIdx.y * VOPS_RESIZE_TILE_ROWS, rows = args.y.out - top;
    uint8_t *to = plane + top * args.dst.row_step + sample;
#pragma unroll
    for (int row = 0; row < VOPS_RESIZE_TILE_ROWS; row++, to += args.dst.row_step)
        if (row < rows)
            *to = min(__float2uint_rz(sums.rows[row] + 0.5F), unsigned(args.top));
}

VOPS_DEVICE_INLINE ptrdiff_t plane_offset(const Args &args, const VopsResizeView &view, int index)
{
    if (args.slices_per_item == 1)
        return index * view.item_step;
    return index / args.slices_per_item * view.item_step +
           index % args.slices_per_item * view.channel_step;
}

template <bool ALPHA> VOPS_DEVICE_INLINE void resize_tiles(const Args &args)
{
    __shared__ Lines lines;
    const VopsResizeWindow span = args.x.spans[blockIdx.x];
    const int begin = span.start * args.group & ~3, end = (span.start + span.count) * args.group;
    const int first = blockIdx.x * args.x.tile * args.group;
    const int last = min(first + args.x.tile * args.group, args.x.out * args.group);
    /* Dividing by alpha takes whole warps. */
    const int warps_end = ALPHA ? first + int(vops_round_up(last - first, VOPS_CUDA_WARP)) : last;
    for (int index = blockIdx.z; index < args.slices; index += gridDim.z) {
        filter_down<ALPHA>(args, args.src.data + plane_offset(args, args.src, index), begin, end,
                           lines);
        __syncthreads();
#pragma unroll 1
        for (int sample = first + threadIdx.x; sample < warps_end; sample += VOPS_RESIZE_THREADS) {
            const int x = args.group == 3 ? sample / 3U : sample >> args.group / 2U;
            const int channel = sample - x * args.group;
            const bool exists = !ALPHA || sample < last;
            Sums sums = exists ? filter_across(args, lines, begin, x, channel) : Sums{};
            if constexpr (ALPHA)
                divide_by_alpha(args, channel, sums);
            if (exists)
                store_column(args, args.dst.data + plane_offset(args, args.dst, index), sample,
                             sums);
        }
        __syncthreads();
    }
}

VOPS_KERNEL_FOR(resize_bytes, VOPS_RESIZE_THREADS, 3, Args, resize_tiles<false>)
VOPS_KERNEL_FOR(resize_bytes_alpha, VOPS_RESIZE_THREADS, 2, Args, resize_tiles<true>)
