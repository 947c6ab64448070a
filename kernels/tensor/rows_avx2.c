/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The tensor operation with AVX2. */
#include "core/avx2.h"
#include "tensor/plan.h"

typedef float Floats __attribute__((vector_size(32)));
typedef int32_t Ints __attribute__((vector_size(32)));

enum {
    LANES = 8,
    MOST_PICKED = 2,
    PICK_FIRST = 0,
    /* A permutation reads the low three bits of a place. The next bit, which tells the two vectors
     * apart, is counted again in the sign, where a blend reads it. */
    PICK_STEP = 1 + (1 << 28),
    WINDOW_LANES = 4,
    WINDOW_BYTES = 16,
};

VOPS_INLINE Ints in_register(Ints values)
{
    __asm__("" : "+x"(values));
    return values;
}

VOPS_INLINE Floats multiply_add(Floats a, Floats b, Floats sum)
{
    return _mm256_fmadd_ps(a, b, sum);
}

VOPS_INLINE Floats clamp(Floats values, Floats low, Floats high)
{
    return _mm256_min_ps(high, _mm256_max_ps(low, values));
}

VOPS_INLINE Ints pick_bytes(Ints bytes, Ints pattern)
{
    return (Ints)_mm256_shuffle_epi8((__m256i)bytes, (__m256i)pattern);
}

VOPS_INLINE Ints load_pixels(const uint8_t *from, int bytes)
{
    if (bytes == 1)
        return (Ints)_mm256_cvtepu8_epi32(_mm_loadl_epi64((const __m128i *)from));
    if (bytes == 2)
        return (Ints)_mm256_cvtepu16_epi32(vops_load128(from));
    if (bytes == 4)
        return (Ints)vops_load256(from);
    /* The second half ends with the last pixel, so its first pixel starts at byte 4. */
    const __m256i halves = _mm256_setr_m128i(vops_load128(from), vops_load128(from + 8));
    return pick_bytes((Ints)halves, (Ints){0, 3, 6, 9, 4, 7, 10, 13} * 0x010101 + 0x020100);
}

VOPS_INLINE Floats pick_floats(const Floats *vectors, int count, Ints places)
{
    const __m256 first = _mm256_permutevar8x32_ps(vectors[0], (__m256i)places);
    if (count == 1)
        return first;
    return _mm256_blendv_ps(first, _mm256_permutevar8x32_ps(vectors[1], (__m256i)places),
                            (__m256)places);
}

VOPS_INLINE Floats load_fours(const float *row, const int *starts)
{
    return _mm256_loadu2_m128(row + starts[4], row + starts[0]);
}

VOPS_INLINE Floats zip_low(Floats a, Floats b)
{
    return _mm256_unpacklo_ps(a, b);
}

VOPS_INLINE Floats zip_high(Floats a, Floats b)
{
    return _mm256_unpackhi_ps(a, b);
}

VOPS_INLINE Ints load_window(const uint8_t *row, const int *bases)
{
    return (Ints)_mm256_setr_m128i(vops_load128(row + bases[0]), vops_load128(row + bases[1]));
}

/* A byte of a shuffle gives zero if its top bit is set, so each load zeroes the other's bytes. */
VOPS_INLINE Ints pick_words(const Ints *window, int loads, Ints shuffle)
{
    if (loads == 1)
        return pick_bytes(window[0], shuffle);
    const __m256i early = _mm256_adds_epu8((__m256i)shuffle, _mm256_set1_epi8(128 - WINDOW_BYTES));
    const __m256i late = _mm256_sub_epi8((__m256i)shuffle, _mm256_set1_epi8(WINDOW_BYTES));
    return pick_bytes(window[0], (Ints)early) | pick_bytes(window[1], (Ints)late);
}

VOPS_INLINE Ints dot_words(Ints a, Ints b)
{
    return (Ints)_mm256_madd_epi16((__m256i)a, (__m256i)b);
}

VOPS_INLINE Ints add_dot_words(Ints sum, Ints a, Ints b)
{
    return sum + dot_words(a, b);
}

VOPS_INLINE int pair_cost(int loads)
{
    return 1 + 2 * loads;
}

/* One permutation of each plane puts its samples in the lanes that they have in all three results.
 */
VOPS_INLINE void interleave_three(Floats values[3])
{
    const __m256 a = pick_floats(&values[0], 1, (Ints){0, 3, 6, 1, 4, 7, 2, 5});
    const __m256 b = pick_floats(&values[1], 1, (Ints){5, 0, 3, 6, 1, 4, 7, 2});
    const __m256 c = pick_floats(&values[2], 1, (Ints){2, 5, 0, 3, 6, 1, 4, 7});
    values[0] = _mm256_blend_ps(_mm256_blend_ps(a, b, 0x92), c, 0x24);
    values[1] = _mm256_blend_ps(_mm256_blend_ps(c, a, 0x92), b, 0x24);
    values[2] = _mm256_blend_ps(_mm256_blend_ps(b, c, 0x92), a, 0x24);
}

VOPS_INLINE void store_halves(uint8_t *to, Floats values)
{
    vops_store128(to, _mm256_cvtps_ph(values, _MM_FROUND_TO_NEAREST_INT));
}

VOPS_INLINE void store_bytes(uint8_t *to, Ints values)
{
    const __m128i words = _mm_packs_epi32(_mm256_castsi256_si128((__m256i)values),
                                          _mm256_extracti128_si256((__m256i)values, 1));
    _mm_storel_epi64((__m128i *)to, _mm_packus_epi16(words, words));
}

/* Packing leaves four bytes of each channel in each half of the vector. */
VOPS_INLINE void store_three_bytes(uint8_t *to, Ints first, Ints second, Ints third)
{
    const __m256i bytes = _mm256_packus_epi16(_mm256_packs_epi32((__m256i)first, (__m256i)second),
                                              _mm256_packs_epi32((__m256i)third, (__m256i)third));
    const Ints order = {0x01080400, 0x06020905, 0x0b07030a, 0,
                        0x01080400, 0x06020905, 0x0b07030a, 0};
    const __m256i packed = _mm256_permutevar8x32_epi32((__m256i)pick_bytes((Ints)bytes, order),
                                                       _mm256_setr_epi32(0, 1, 2, 4, 5, 6, 0, 0));
    vops_store128(to, _mm256_castsi256_si128(packed));
    _mm_storel_epi64((__m128i *)(to + 16), _mm256_extracti128_si256(packed, 1));
}

#include "tensor/vector_rows.h"

const VopsTensorEngine vops_tensor_avx2 = {
    .base = {"tensor/avx2", VOPS_CPU_AVX2},
    .nanos_per_sample = 0.1,
    .prepare = prepare,
    .rows = make_rows,
};
