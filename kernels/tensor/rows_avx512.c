/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The tensor operation with AVX-512. */
#include "core/avx512.h"
#include "tensor/plan.h"

typedef float Floats __attribute__((vector_size(64)));
typedef int32_t Ints __attribute__((vector_size(64)));

enum {
    LANES = 16,
    MOST_PICKED = 4,
    PICK_FIRST = 0,
    PICK_STEP = 1,
    WINDOW_LANES = 16,
    WINDOW_BYTES = 64,
};

/* The bytes of 16 pixels of three bytes. */
#define THREE_QUARTERS ((UINT64_C(1) << 48) - 1)

VOPS_INLINE Ints lane_numbers(void)
{
    return (Ints){0, 1, 2, 3, 4, 5, 6, 7, 8, 9, 10, 11, 12, 13, 14, 15};
}

VOPS_INLINE Ints in_register(Ints values)
{
    return (Ints)vops_in_register((__m512i)values);
}

VOPS_INLINE Floats multiply_add(Floats a, Floats b, Floats sum)
{
    return (Floats)_mm512_fmadd_ps((__m512)a, (__m512)b, (__m512)sum);
}

VOPS_INLINE Floats clamp(Floats values, Floats low, Floats high)
{
    return (Floats)_mm512_min_ps((__m512)high, _mm512_max_ps((__m512)low, (__m512)values));
}

VOPS_INLINE Ints load_pixels(const uint8_t *from, int bytes)
{
    if (bytes == 1)
        return (Ints)_mm512_cvtepu8_epi32(vops_load128(from));
    if (bytes == 2)
        return (Ints)_mm512_cvtepu16_epi32(vops_load256(from));
    if (bytes == 4)
        return (Ints)vops_load512(from);
    return (Ints)_mm512_permutexvar_epi8((__m512i)(lane_numbers() * 0x030303 + 0x020100),
                                         _mm512_maskz_loadu_epi8(THREE_QUARTERS, from));
}

VOPS_INLINE Ints pick_bytes(Ints bytes, Ints pattern)
{
    return (Ints)_mm512_shuffle_epi8((__m512i)bytes, (__m512i)pattern);
}

VOPS_INLINE __m512 pick_from_two(const Floats *vectors, Ints places)
{
    return _mm512_permutex2var_ps((__m512)vectors[0], (__m512i)places, (__m512)vectors[1]);
}

VOPS_INLINE Floats pick_floats(const Floats *vectors, int count, Ints places)
{
    if (count == 1)
        return (Floats)_mm512_permutexvar_ps((__m512i)places, (__m512)vectors[0]);
    if (count == 2)
        return (Floats)pick_from_two(vectors, places);
    const __mmask16 is_late = _mm512_test_epi32_mask((__m512i)places, _mm512_set1_epi32(2 * LANES));
    return (Floats)_mm512_mask_blend_ps(is_late, pick_from_two(vectors, places),
                                        pick_from_two(vectors + 2, places));
}

VOPS_INLINE Floats load_fours(const float *row, const int *starts)
{
    __m512 values = _mm512_castps128_ps512(_mm_loadu_ps(row + starts[0]));
    values = _mm512_insertf32x4(values, _mm_loadu_ps(row + starts[4]), 1);
    values = _mm512_insertf32x4(values, _mm_loadu_ps(row + starts[8]), 2);
    return (Floats)_mm512_insertf32x4(values, _mm_loadu_ps(row + starts[12]), 3);
}

VOPS_INLINE Floats zip_low(Floats a, Floats b)
{
    return (Floats)_mm512_unpacklo_ps((__m512)a, (__m512)b);
}

VOPS_INLINE Floats zip_high(Floats a, Floats b)
{
    return (Floats)_mm512_unpackhi_ps((__m512)a, (__m512)b);
}

VOPS_INLINE Ints load_window(const uint8_t *row, const int *bases)
{
    return (Ints)vops_in_register(vops_load512(row + bases[0]));
}

VOPS_INLINE Ints pick_words(const Ints *window, int loads, Ints shuffle)
{
    const __mmask64 even = UINT64_C(0x5555555555555555);
    if (loads == 1)
        return (Ints)_mm512_maskz_permutexvar_epi8(even, (__m512i)shuffle, (__m512i)window[0]);
    return (Ints)_mm512_maskz_permutex2var_epi8(even, (__m512i)window[0], (__m512i)shuffle,
                                                (__m512i)window[1]);
}

VOPS_INLINE Ints dot_words(Ints a, Ints b)
{
    return (Ints)_mm512_madd_epi16((__m512i)a, (__m512i)b);
}

VOPS_INLINE Ints add_dot_words(Ints sum, Ints a, Ints b)
{
    return (Ints)_mm512_dpwssd_epi32((__m512i)sum, (__m512i)a, (__m512i)b);
}

VOPS_INLINE int pair_cost(int loads)
{
    return 1 + loads;
}

VOPS_INLINE void interleave_three(Floats values[3])
{
    const Floats planes[3] = {values[0], values[1], values[2]};
    for (int v = 0; v < 3; v++) {
        const Ints sample = lane_numbers() + v * LANES, pixel = sample / 3, channel = sample % 3;
        const Floats both[2] = {(Floats)pick_from_two(planes, pixel + ((channel == 1) & LANES)),
                                planes[2]};
        const Ints is_last = channel == 2;
        values[v] =
            (Floats)pick_from_two(both, (is_last & (pixel + LANES)) | (~is_last & lane_numbers()));
    }
}

VOPS_INLINE void store_halves(uint8_t *to, Floats values)
{
    vops_store256(to, _mm512_cvtps_ph((__m512)values, _MM_FROUND_TO_NEAREST_INT));
}

/* Each 16 bytes of the result hold four lanes of each vector in turn, and then four spare bytes. */
VOPS_INLINE __m512i pack_bytes(Ints first, Ints second, Ints third)
{
    return _mm512_packus_epi16(_mm512_packs_epi32((__m512i)first, (__m512i)second),
                               _mm512_packs_epi32((__m512i)third, (__m512i)third));
}

VOPS_INLINE void store_bytes(uint8_t *to, Ints values)
{
    const __m512i bytes = pack_bytes(values, values, values);
    vops_store128(
        to, _mm512_castsi512_si128(_mm512_permutexvar_epi32((__m512i)(4 * lane_numbers()), bytes)));
}

VOPS_INLINE void store_three_bytes(uint8_t *to, Ints first, Ints second, Ints third)
{
    Ints order = {0};
    for (int byte = 0; byte < 4; byte++) {
        const Ints place = 4 * lane_numbers() + byte, pixel = place / 3, channel = place % 3;
        order |= (pixel / 4 * 16 + channel * 4 + pixel % 4) << 8 * byte;
    }
    const __m512i bytes = _mm512_permutexvar_epi8((__m512i)order, pack_bytes(first, second, third));
    /* After one masked store, the compiler would load the loop's constants again. */
    vops_store256(to, _mm512_castsi512_si256(bytes));
    vops_store128(to + 32, _mm512_extracti32x4_epi32(bytes, 2));
}

#include "tensor/vector_rows.h"

const VopsTensorEngine vops_tensor_avx512 = {
    .base = {"tensor/avx512", VOPS_CPU_AVX512},
    .nanos_per_sample = 0.06,
    .prepare = prepare,
    .rows = make_rows,
};
