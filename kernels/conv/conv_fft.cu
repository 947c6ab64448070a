/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Overlap-save convolution on the GPU, by the transform that fft_tables.h describes and with the
 * CPU's butterflies. A block holds a few lines of a tile in shared memory. Neighbouring threads do
 * the same step in neighbouring lines, and two passes at a time in registers. */
#include "conv/samples.cuh"

typedef float Lanes;

VOPS_INLINE float lanes_splat(float value)
{
    return value;
}

VOPS_INLINE float lanes_add_product(float a, float b, float c)
{
    return fmaf(a, b, c);
}

VOPS_INLINE float lanes_sub_product(float a, float b, float c)
{
    return fmaf(-a, b, c);
}

#include "conv/fft_butterflies.h"

/* One channel of one tile. */
struct Tile {
    Plane plane;
    int x, y, width, height; /* of its outputs */
    float2 *points;
    uint32_t *wild;
};

/* Which plane the block's tile is in, and which of its tiles it is. */
struct Place {
    int plane, column, row;
};

/* The divisions are made once for the block. */
VOPS_DEVICE_INLINE const Place &find_place(const ConvCudaFft &args)
{
    __shared__ Place place;
    if (threadIdx.x == 0) {
        const int64_t index = args.first_tile + blockIdx.y;
        const int per_plane = args.tiles_across * args.tiles_down, plane = int(index / per_plane);
        const int rest = int(index - int64_t(plane) * per_plane);
        place = {plane, rest % args.tiles_across, rest / args.tiles_across};
    }
    __syncthreads();
    return place;
}

VOPS_DEVICE_INLINE Tile find_tile(const ConvCudaFft &args, const Place &place)
{
    const ConvCudaImages &images = args.images;
    const int width = args.across.length - images.kernel_width + 1;
    const int height = 2 * args.down.length - images.kernel_height + 1;
    const int x = place.column * width, y = place.row * height;
    return {find_plane(images, place.plane),
            x,
            y,
            min(width, images.dst.shape.width - x),
            min(height, images.dst.shape.height - y),
            reinterpret_cast<float2 *>(args.tiles) +
                blockIdx.y * args.down.length * args.across.length,
            args.wild ? args.wild + blockIdx.y * conv_cuda_wild_words(&args) : nullptr};
}

VOPS_DEVICE_INLINE float2 &point(const ConvCudaAxis &axis, int line, int index)
{
    return vops_shared<float2>()[index * (axis.lines + 1) + line];
}

/* A thread's share of the block's lines, whose number is a power of two. */
struct Share {
    int line, first, step;
};

VOPS_DEVICE_INLINE Share own_share(const ConvCudaAxis &axis)
{
    const int bits = __ffs(axis.lines) - 1;
    return {int(threadIdx.x) & (axis.lines - 1), int(threadIdx.x) >> bits, int(blockDim.x) >> bits};
}

/* Butterflies of one block on x[0], x[COUNT]... and on the COUNT - 1 neighbours of each. */
template <int RADIX, int COUNT, bool FORWARD>
VOPS_DEVICE_INLINE void butterflies(Complex *x, const float *twiddles, int block)
{
    Complex w[RADIX - 1];
#pragma unroll
    for (int j = 0; j < RADIX - 1; j++) {
        const float2 twiddle =
            __ldg(reinterpret_cast<const float2 *>(twiddles) + block * (RADIX - 1) + j);
        w[j] = {twiddle.x, twiddle.y};
    }
#pragma unroll
    for (int k = 0; k < COUNT; k++) {
        Complex parts[RADIX];
#pragma unroll
        for (int j = 0; j < RADIX; j++)
            parts[j] = x[j * COUNT + k];
        if (FORWARD)
            split(parts, w, RADIX);
        else
            join(parts, w, RADIX);
#pragma unroll
        for (int j = 0; j < RADIX; j++)
            x[j * COUNT + k] = parts[j];
    }
}

/* Pass p, together with the next if NEXT, the radix of that, is not 1. */
template <int RADIX, int NEXT, bool FORWARD>
VOPS_DEVICE_INLINE void run_round(const ConvCudaAxis &axis, const float *twiddles, int p)
{
    constexpr int POINTS = RADIX * NEXT;
    const int span = axis.passes[p].span / NEXT;
    const Share share = own_share(axis);
    for (int i = share.first; i < axis.length / POINTS; i += share.step) {
        const int block = i / span, first = i + block * (POINTS - 1) * span;
        Complex x[POINTS];
#pragma unroll
        for (int j = 0; j < POINTS; j++) {
            const float2 value = point(axis, share.line, first + j * span);
            x[j] = {value.x, value.y};
        }
        if (FORWARD)
            butterflies<RADIX, NEXT, true>(x, twiddles + axis.passes[p].twiddles, block);
        if constexpr (NEXT > 1) {
#pragma unroll
            for (int j = 0; j < RADIX; j++)
                butterflies<NEXT, 1, FORWARD>(x + j * NEXT, twiddles + axis.passes[p + 1].twiddles,
                                              block * RADIX + j);
        }
        if (!FORWARD)
            butterflies<RADIX, NEXT, false>(x, twiddles + axis.passes[p].twiddles, block);
#pragma unroll
        for (int j = 0; j < POINTS; j++)
            point(axis, share.line, first + j * span) = make_float2(x[j].re, x[j].im);
    }
}

template <bool FORWARD, int RADIX = MAX_RADIX>
VOPS_DEVICE_INLINE void run_by_radix(const ConvCudaAxis &axis, const float *twiddles, int p,
                                     bool paired)
{
    if (axis.passes[p].radix == RADIX && paired)
        run_round<RADIX, 4, FORWARD>(axis, twiddles, p);
    else if (axis.passes[p].radix == RADIX)
        run_round<RADIX, 1, FORWARD>(axis, twiddles, p);
    else if constexpr (RADIX > 2)
        run_by_radix<FORWARD, RADIX - 1>(axis, twiddles, p, paired);
}

/* Transforms the lines in shared memory, with a barrier before and after. A pass of radix 4 goes
 * with the one before it. */
template <bool FORWARD>
VOPS_DEVICE_INLINE void transform(const ConvCudaAxis &axis, const float *twiddles)
{
    __syncthreads();
    for (int left = axis.count; left > 0;) {
        const int next = FORWARD ? axis.count - left : left - 1;
        const bool paired = left > 1 && axis.passes[next + FORWARD].radix == 4;
        run_by_radix<FORWARD>(axis, twiddles, next - (paired && !FORWARD), paired);
        left -= 1 + paired;
        __syncthreads();
    }
}

/* Row y of a real column: the top half is the real part, and the bottom half the imaginary. */
VOPS_DEVICE_INLINE float &real_sample(const ConvCudaAxis &axis, int line, int y)
{
    const bool bottom = y >= axis.length;
    return reinterpret_cast<float *>(&point(axis, line, bottom ? y - axis.length : y))[bottom];
}

VOPS_DEVICE_INLINE uint32_t *wild_row(const ConvCudaFft &args, const Tile &tile, int y)
{
    return tile.wild + 1 + y * (args.across.length / 32);
}

VOPS_DEVICE_INLINE void transform_down(const ConvCudaFft &args)
{
    const ConvCudaImages &images = args.images;
    const ConvCudaAxis &axis = args.down;
    const Tile tile = find_tile(args, find_place(args));
    const int width = tile.width + images.kernel_width - 1;
    if (tile.plane.channel == images.alpha || int(blockIdx.x) * axis.lines >= width)
        return;
    const Share share = own_share(axis);
    const int x = blockIdx.x * axis.lines + share.line;
    const int rows = x < width ? tile.height + images.kernel_height - 1 : 0;
    read_column(images, find_column(images, tile.plane, tile.x + images.left + x, 0),
                tile.y + images.top, share.first, rows, share.step, [&](int y, float sample) {
                    if (tile.wild && !(fabsf(sample) <= args.wild_limit)) {
                        atomicOr(tile.wild, 1U);
                        atomicOr(wild_row(args, tile, y) + x / 32, 1U << x % 32);
                        sample = 0;
                    }
                    real_sample(axis, share.line, y) = sample;
                });
    for (int y = rows + share.first; y < 2 * axis.length; y += share.step)
        real_sample(axis, share.line, y) = 0;
    transform<true>(axis, args.twiddles);
    for (int y = share.first; y < axis.length; y += share.step)
        tile.points[y * args.across.length + x] = point(axis, share.line, y);
}

/* Calls visit(line, x, index in the tile) with the threads along the rows, as memory wants. */
template <typename Visit> VOPS_DEVICE_INLINE void along_rows(const ConvCudaFft &args, Visit visit)
{
    const int first = blockIdx.x * args.across.lines, length = args.across.length;
    const int lines = min(args.across.lines, args.down.length - first);
    for (int x = threadIdx.x; x < length; x += blockDim.x)
#pragma unroll 4
        for (int line = 0; line < lines; line++)
            visit(line, x, (first + line) * length + x);
}

VOPS_DEVICE_INLINE void transform_across(const ConvCudaFft &args)
{
    const ConvCudaAxis &axis = args.across;
    const Tile tile = find_tile(args, find_place(args));
    if (tile.plane.channel == args.images.alpha)
        return;
    const int width = tile.width + args.images.kernel_width - 1;
    along_rows(args, [&](int line, int x, int index) {
        point(axis, line, x) = x < width ? tile.points[index] : make_float2(0, 0);
    });
    transform<true>(axis, args.twiddles);
    along_rows(args, [&](int line, int x, int index) {
        /* Each 16 points of the spectrum are transposed, with four real parts before four others.
         */
        const float *factor = args.spectrum + index / 16 * 32 + x % 4 * 8 + x / 4 % 4;
        float2 &value = point(axis, line, x);
        const Complex product = multiply({value.x, value.y}, {__ldg(factor), __ldg(factor + 4)});
        value = make_float2(product.re, product.im);
    });
    transform<false>(axis, args.twiddles);
    along_rows(args, [&](int line, int x, int index) {
        if (x < tile.width)
            tile.points[index] = point(axis, line, x);
    });
}

/* What the wild samples in its window add to the tile's output (x, y). */
VOPS_DEVICE_INLINE float wild_sum(const ConvCudaFft &args, const Tile &tile, int x, int y)
{
    const ConvCudaImages &images = args.images;
    const int width = images.kernel_width;
    float sum = 0;
    for (int j = 0; j < images.kernel_height && !isnan(sum); j++)
        for (int i = 0; i < width && !isnan(sum);) {
            const uint32_t ahead = wild_row(args, tile, y + j)[(x + i) / 32] >> (x + i) % 32;
            if (ahead & 1) {
                const Column column =
                    find_column(images, tile.plane, tile.x + images.left + x + i, 0);
                sum += args.weights[j * width + i] *
                       read_sample<float>(images, column, tile.y + images.top + y + j);
            }
            i += ahead >> 1 ? __ffs(ahead >> 1) : 32 - (x + i) % 32;
        }
    return sum;
}

VOPS_DEVICE_INLINE void write_outputs(const ConvCudaFft &args, const Tile &tile)
{
    const ConvCudaImages &images = args.images;
    const ConvCudaAxis &axis = args.down;
    const Share share = own_share(axis);
    const int x = blockIdx.x * axis.lines + share.line;
    const bool is_alpha = tile.plane.channel == images.alpha;
    if (x >= tile.width)
        return;
    const bool has_wild = tile.wild && tile.wild[0];
    for (int y = share.first; has_wild && y < tile.height; y += share.step)
        real_sample(axis, share.line, y) += wild_sum(args, tile, x, y);
    const int sample = (tile.x + x) * vops_plane_channels(&images.dst.shape);
    const auto fill = [&](auto write) {
#pragma unroll 1
        for (int y = share.first; y < tile.height; y += share.step)
            write(is_alpha ? read_alpha(images, tile.plane, tile.x + x, tile.y + y)
                           : real_sample(axis, share.line, y));
    };
    write_column(images, tile.plane, sample, tile.y + share.first, share.step,
                 is_alpha ? 0 : images.offset, fill);
}

VOPS_DEVICE_INLINE void transform_up(const ConvCudaFft &args)
{
    const ConvCudaAxis &axis = args.down;
    const Place &place = find_place(args);
    const Tile tile = find_tile(args, place);
    if (int(blockIdx.x) * axis.lines >= tile.width)
        return;
    if (tile.plane.channel != args.images.alpha) {
        const Share share = own_share(axis);
        const int x = blockIdx.x * axis.lines + share.line;
#pragma unroll 4
        for (int y = share.first; y < axis.length; y += share.step)
            point(axis, share.line, y) =
                x < tile.width ? tile.points[y * args.across.length + x] : make_float2(0, 0);
        transform<false>(axis, args.twiddles);
    }
    /* Finding the tile again leaves its registers to the transform. */
    write_outputs(args, find_tile(args, place));
}

VOPS_KERNEL(conv_fft_down, CONV_CUDA_THREADS, ConvCudaFft, transform_down)
VOPS_KERNEL(conv_fft_across, CONV_CUDA_THREADS, ConvCudaFft, transform_across)
VOPS_KERNEL(conv_fft_up, CONV_CUDA_THREADS, ConvCudaFft, transform_up)
