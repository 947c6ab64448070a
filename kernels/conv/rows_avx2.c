/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Rows of samples into and out of scratch, in AVX2. The last vector of a row steps back to fit. */
#include "conv/channels.h"
#include "conv/dsp.h"
#include "core/avx2.h"

/* The rows of a tile are too short for the CPU to see them coming, so the image is asked for this
 * far ahead. */
enum {
    BYTES_AHEAD = 2048,
    CACHE_LINE = 64
};

VOPS_INLINE ptrdiff_t distance_ahead(ConvRows image, int row_bytes)
{
    return vops_div_up(BYTES_AHEAD, vops_max(row_bytes, CACHE_LINE)) * image.stride;
}

VOPS_INLINE void move_samples(const ConvCopy *copy, void *to, const void *from, ptrdiff_t x,
                              int count, VopsSampleType type, bool storing)
{
    const VopsSampleType from_type = storing ? VOPS_F32 : type, to_type = storing ? type : VOPS_F32;
    __m256 values = count == 8 ? vops_load_samples(from, from_type, x)
                               : vops_load_some_samples(from, from_type, x, count);
    if (storing)
        values = _mm256_add_ps(values, _mm256_set1_ps(copy->offset));
    if (count == 8)
        vops_store_samples(to, to_type, x, values, copy->top);
    else
        vops_store_some_samples(to, to_type, x, values, copy->top, count);
}

/* 32 bytes at once, which shares the packing. The packs saturate at 0. */
VOPS_INLINE void store_32_bytes(uint8_t *to, const float *from, float offset)
{
    __m256i whole[4];
    for (int v = 0; v < 4; v++) {
        const __m256 raised =
            _mm256_add_ps(_mm256_loadu_ps(from + 8 * v), _mm256_set1_ps(offset + 0.5F));
        whole[v] = _mm256_cvttps_epi32(_mm256_min_ps(raised, _mm256_set1_ps(UINT8_MAX)));
    }
    const __m256i bytes = _mm256_packus_epi16(_mm256_packs_epi32(whole[0], whole[1]),
                                              _mm256_packs_epi32(whole[2], whole[3]));
    vops_store256(to,
                  _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
}

/* count is 1 to 8, or 32. */
VOPS_INLINE void move_run(const ConvCopy *copy, void *to, const void *from, ptrdiff_t x, int count,
                          VopsSampleType type, bool storing)
{
    if (count < 32)
        move_samples(copy, to, from, x, count, type, storing);
    else if (storing && type == VOPS_U8)
        store_32_bytes((uint8_t *)to + x, (const float *)from + x, copy->offset);
    else
        for (int v = 0; v < 4; v++)
            move_samples(copy, to, from, x + 8 * v, 8, type, storing);
}

/* Moves each row in runs of one length, which is at most the row's. */
VOPS_INLINE void move_rows(ConvCopy copy, int run, VopsSampleType type, bool storing)
{
    const int size = vops_type_size(type), last = copy.count - run;
    const ptrdiff_t ahead = distance_ahead(storing ? copy.to : copy.from, copy.count * size);
    for (int y = 0; y < copy.rows; y++) {
        const void *from = conv_row(copy.from, y);
        void *to = conv_row(copy.to, y);
        const void *image = storing ? to : from;
        for (ptrdiff_t x = 0; x < last; x += run) {
            for (int line = 0; line < run * size; line += CACHE_LINE)
                vops_prefetch(image, ahead + x * size + line);
            move_run(&copy, to, from, x, run, type, storing);
        }
        vops_prefetch(image, ahead + (copy.count - 1) * size);
        move_run(&copy, to, from, last, run, type, storing);
    }
}

VOPS_INLINE void move_by_count(const ConvCopy *copy, VopsSampleType type, bool storing)
{
    if (copy->count >= 32)
        move_rows(*copy, 32, type, storing);
    else if (copy->count >= 8)
        move_rows(*copy, 8, type, storing);
    else if (copy->count >= CONV_MAX_SPLIT)
        move_rows(*copy, CONV_MAX_SPLIT, type, storing);
    else
        move_rows(*copy, 1, type, storing);
}

VOPS_INLINE void move_by_type(const ConvCopy *copy, bool storing)
{
    if (copy->type == VOPS_U8)
        move_by_count(copy, VOPS_U8, storing);
    else if (copy->type == VOPS_U16)
        move_by_count(copy, VOPS_U16, storing);
    else
        move_by_count(copy, VOPS_F32, storing);
}

static void load(const ConvCopy *copy)
{
    move_by_type(copy, false);
}

static void store(const ConvCopy *copy)
{
    move_by_type(copy, true);
}

VOPS_INLINE __m256i to_fixed(__m128i bytes)
{
    return _mm256_slli_epi16(_mm256_cvtepu8_epi16(bytes), CONV_FIXED_BITS);
}

static void load_fixed(const ConvCopy *copy)
{
    const int count = copy->count, last = count - 16;
    for (int y = 0; y < copy->rows; y++) {
        const uint8_t *from = conv_row(copy->from, y);
        int16_t *to = conv_row(copy->to, y);
        if (last < 0) {
            vops_store_part256(to, to_fixed(vops_load_part128(from, count)), 2 * count);
            continue;
        }
#pragma GCC unroll 4
        for (ptrdiff_t x = 0; x < last; x += 16)
            vops_store256(to + x, to_fixed(vops_load128(from + x)));
        vops_store256(to + last, to_fixed(vops_load128(from + last)));
    }
}

static void init(ConvDsp *dsp)
{
    *dsp = (ConvDsp){
        .costs =
            {.byte = 0.08, .shuffle = 0.3, .tap = 0.025, .fixed_tap = 0.0155, .fft_level = 0.085},
        .load = load,
        .load_fixed = load_fixed,
        .store = store,
        .split = split,
        .merge = merge,
        .slide = vops_conv_slide_avx2,
        .fft_lanes = 8,
        .transform = vops_conv_transform_avx2,
    };
}

const VopsConvEngine vops_conv_avx2 = {{"conv/avx2", VOPS_CPU_AVX2}, init};
