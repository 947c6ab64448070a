/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sliding dot products in AVX-512, with the very results of AVX2. */
#include "conv/dsp.h"
#include "core/avx512.h"

typedef __m512 Lanes;

enum {
    BLOCK_BYTES = 3 * sizeof(Lanes),
    FLOAT_LANES = sizeof(Lanes) / sizeof(float),
    TALL_ROWS = 2 * CONV_BLOCK_ROWS,
    SMALL_SIDE = 3,
    BYTES_AHEAD = 8 * sizeof(Lanes),
};

VOPS_INLINE Lanes lanes_spread(const float *value)
{
    return _mm512_set1_ps(*value);
}

VOPS_INLINE Lanes lanes_load(const void *from)
{
    return _mm512_loadu_ps(from);
}

VOPS_INLINE void lanes_store(void *to, Lanes values)
{
    _mm512_storeu_ps(to, values);
}

VOPS_INLINE Lanes in_register(Lanes values)
{
    return (Lanes)vops_in_register((__m512i)values);
}

VOPS_INLINE Lanes multiply_add(Lanes samples, Lanes weight, Lanes sum, bool fixed)
{
    if (!fixed)
        return _mm512_fmadd_ps(samples, weight, sum);
    const __m512i product = _mm512_mulhrs_epi16((__m512i)samples, (__m512i)weight);
    return (Lanes)_mm512_add_epi16((__m512i)sum, product);
}

VOPS_INLINE void store_bytes(uint8_t *to, const Lanes sums[3], int16_t offset, int shift)
{
    __m512i words[3];
    for (int v = 0; v < 3; v++)
        words[v] = _mm512_sra_epi16(_mm512_adds_epi16((__m512i)sums[v], _mm512_set1_epi16(offset)),
                                    _mm_cvtsi32_si128(shift));
    /* Packing works within quarters, which leaves the two vectors' eighths in turns. */
    const __m512i order = _mm512_setr_epi64(0, 2, 4, 6, 1, 3, 5, 7);
    const __m512i last = _mm512_permutexvar_epi64(order, _mm512_packus_epi16(words[2], words[2]));
    vops_store512(to, _mm512_permutexvar_epi64(order, _mm512_packus_epi16(words[0], words[1])));
    vops_store256(to + 64, _mm512_castsi512_si256(last));
}

#include "conv/slide_blocks.h"

/* A load that spans two cache lines costs two, and nearly every load of 64 bytes does. A 3x3 kernel
 * would wait for its loads, so it shares each among six rows of sums and keeps its weights in
 * registers. Its rows are prefetched just ahead, as the first cache cannot hold them end to end. */
VOPS_INLINE void slide_tall_block(const ConvSlide *slide, const Lanes *weights, int x, int y)
{
    Lanes sums[TALL_ROWS];
    for (int row = 0; row < TALL_ROWS; row++)
        sums[row] = lanes_spread(&slide->offset);
    const uint8_t *from = (const uint8_t *)conv_row(slide->from, y) + x * sizeof(float);
#pragma GCC unroll 3
    for (int i = 0; i < SMALL_SIDE; i++, from += slide->step * sizeof(float)) {
#pragma GCC unroll 8
        for (int r = 0; r < SMALL_SIDE + TALL_ROWS - 1; r++) {
            const Lanes samples = in_register(lanes_load(from + r * slide->from.stride));
            if (i == 0)
                conv_prefetch(from, r * slide->from.stride + BYTES_AHEAD);
#pragma GCC unroll 6
            for (int row = 0; row < TALL_ROWS; row++)
                if (row <= r && r - row < SMALL_SIDE)
                    sums[row] =
                        _mm512_fmadd_ps(samples, weights[i * SMALL_SIDE + r - row], sums[row]);
        }
    }
    for (int row = 0; row < TALL_ROWS; row++) {
        float *to = (float *)conv_row(slide->to, y + row) + x;
        conv_prefetch(to, BYTES_AHEAD);
        lanes_store(to, sums[row]);
    }
}

/* The last block of a row or a column steps back to fit. */
static void slide_tall_blocks(ConvSlide slide)
{
    Lanes weights[SMALL_SIDE * SMALL_SIDE];
    for (int i = 0; i < SMALL_SIDE * SMALL_SIDE; i++)
        weights[i] = lanes_spread(&slide.taps.weights[i].real);
    for (int y = 0; y < slide.rows; y += TALL_ROWS)
        for (int x = 0; x < slide.count; x += FLOAT_LANES)
            slide_tall_block(&slide, weights, vops_min(x, slide.count - FLOAT_LANES),
                             vops_min(y, slide.rows - TALL_ROWS));
}

static bool suits_tall_blocks(const ConvSlide *slide)
{
    return slide->output == CONV_SET_FLOATS && slide->taps.width == SMALL_SIDE &&
           slide->taps.height == SMALL_SIDE && slide->rows >= TALL_ROWS &&
           slide->count >= FLOAT_LANES;
}

/* The plan pads to AVX2's blocks. Ours may not fit, nor step back where they add to the output. */
static void slide(const ConvSlide *slide)
{
    const bool fixed = slide->output == CONV_SET_FIXED || slide->output == CONV_SET_BYTES;
    const int bytes = slide->count * (fixed ? 2 : 4);
    if (suits_tall_blocks(slide))
        slide_tall_blocks(*slide);
    else if (bytes < BLOCK_BYTES || (slide->output == CONV_ADD_FLOATS && bytes % BLOCK_BYTES))
        vops_conv_slide_avx2(slide);
    else
        slide_any(slide);
}

static void init(ConvDsp *dsp)
{
    vops_conv_avx2.init(dsp);
    dsp->costs.tap *= 0.55;
    dsp->costs.fixed_tap *= 0.55;
    dsp->costs.fft_level *= 0.6;
    dsp->slide = slide;
    dsp->fft_lanes = 16;
    dsp->transform = vops_conv_transform_avx512;
}

const VopsConvEngine vops_conv_avx512 = {{"conv/avx512", VOPS_CPU_AVX512}, init};
