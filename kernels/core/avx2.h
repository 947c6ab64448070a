/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Vector helpers that the operations share. Only for files in avx2_sources.
 * Nothing here needs alignment, and nothing touches a byte outside the count that it is given. */
#pragma once

#include <immintrin.h>
#include <string.h>

#include "core/parts.h"

/* Whole vectors of bytes. */

VOPS_INLINE __m128i vops_load128(const void *from)
{
    return _mm_loadu_si128((const __m128i *)from);
}

VOPS_INLINE __m256i vops_load256(const void *from)
{
    return _mm256_loadu_si256((const __m256i *)from);
}

VOPS_INLINE void vops_store128(void *to, __m128i bytes)
{
    _mm_storeu_si128((__m128i *)to, bytes);
}

VOPS_INLINE void vops_store256(void *to, __m256i bytes)
{
    _mm256_storeu_si256((__m256i *)to, bytes);
}

/* 16 bytes from each of two places, one for each lane. */
VOPS_INLINE __m256i vops_load_lanes(const void *low, const void *high)
{
    return _mm256_inserti128_si256(_mm256_castsi128_si256(vops_load128(low)), vops_load128(high),
                                   1);
}

VOPS_INLINE void vops_store_lanes(void *low, void *high, __m256i bytes)
{
    vops_store128(low, _mm256_castsi256_si128(bytes));
    vops_store128(high, _mm256_extracti128_si256(bytes, 1));
}

/* The same 16 bytes in both lanes, as a byte shuffle's table must be. */
VOPS_INLINE __m256i vops_load_both_lanes(const void *from)
{
    return _mm256_broadcastsi128_si256(vops_load128(from));
}

/* The place may lie outside the image, which a prefetch does not mind. */
VOPS_INLINE void vops_prefetch(const void *base, ptrdiff_t offset)
{
    _mm_prefetch((const char *)((uintptr_t)base + offset), _MM_HINT_T0);
}

/* Parts of vectors, in the manner of parts.h. */

/* count is 0 to 16. */
VOPS_INLINE __m128i vops_load_part128(const void *from, int count)
{
    if (count <= 8)
        return _mm_cvtsi64_si128((int64_t)vops_load_part64(from, count));
    const uint64_t high = vops_load_part64((const uint8_t *)from + 8, count - 8);
    return _mm_insert_epi64(_mm_loadu_si64(from), (int64_t)high, 1);
}

VOPS_INLINE void vops_store_part128(void *to, __m128i bytes, int count)
{
    if (count <= 8) {
        vops_store_part64(to, (uint64_t)_mm_cvtsi128_si64(bytes), count);
        return;
    }
    _mm_storeu_si64(to, bytes);
    vops_store_part64((uint8_t *)to + 8, (uint64_t)_mm_extract_epi64(bytes, 1), count - 8);
}

/* count is 0 to 32. */
VOPS_INLINE __m256i vops_load_part256(const void *from, int count)
{
    if (count <= 16)
        return _mm256_zextsi128_si256(vops_load_part128(from, count));
    return _mm256_set_m128i(vops_load_part128((const uint8_t *)from + 16, count - 16),
                            vops_load128(from));
}

VOPS_INLINE void vops_store_part256(void *to, __m256i bytes, int count)
{
    if (count <= 16) {
        vops_store_part128(to, _mm256_castsi256_si128(bytes), count);
        return;
    }
    vops_store128(to, _mm256_castsi256_si128(bytes));
    vops_store_part128((uint8_t *)to + 16, _mm256_extracti128_si256(bytes, 1), count - 16);
}

/* All bits set in the first count of eight 32-bit places. Any count will do. */
VOPS_INLINE __m256i vops_first_of_eight(int count)
{
    return _mm256_cmpgt_epi32(_mm256_set1_epi32(count), _mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7));
}

/* Eight samples as floats: the vector forms of vops_load_sample and vops_store_sample.
 * Give the type as a constant. */

VOPS_INLINE __m256 vops_widen_samples(__m128i packed, VopsSampleType type)
{
    return _mm256_cvtepi32_ps(type == VOPS_U8 ? _mm256_cvtepu8_epi32(packed)
                                              : _mm256_cvtepu16_epi32(packed));
}

/* Rounds half up into 0..top, as 32-bit integers. NaN gives 0, since max then yields its second
 * operand. */
VOPS_INLINE __m256i vops_saturate8(__m256 values, int top)
{
    const __m256 raised = _mm256_add_ps(values, _mm256_set1_ps(0.5F));
    const __m256 positive = _mm256_max_ps(raised, _mm256_setzero_ps());
    return _mm256_cvttps_epi32(_mm256_min_ps(positive, _mm256_set1_ps((float)top)));
}

VOPS_INLINE __m128i vops_narrow_samples(__m256 values, VopsSampleType type, int top)
{
    const __m256i whole = vops_saturate8(values, top);
    const __m128i words =
        _mm_packus_epi32(_mm256_castsi256_si128(whole), _mm256_extracti128_si256(whole, 1));
    return type == VOPS_U8 ? _mm_packus_epi16(words, words) : words;
}

VOPS_INLINE __m256 vops_load_samples(const void *row, VopsSampleType type, ptrdiff_t index)
{
    if (type == VOPS_U8)
        return vops_widen_samples(_mm_loadu_si64((const uint8_t *)row + index), type);
    if (type == VOPS_U16)
        return vops_widen_samples(vops_load128((const uint16_t *)row + index), type);
    return _mm256_loadu_ps((const float *)row + index);
}

VOPS_INLINE void vops_store_samples(void *row, VopsSampleType type, ptrdiff_t index, __m256 values,
                                    int top)
{
    if (type == VOPS_U8)
        _mm_storeu_si64((uint8_t *)row + index, vops_narrow_samples(values, type, top));
    else if (type == VOPS_U16)
        vops_store128((uint16_t *)row + index, vops_narrow_samples(values, type, top));
    else
        _mm256_storeu_ps((float *)row + index, values);
}

/* The same for the first count (0 to 8) of them. */
VOPS_INLINE __m256 vops_load_some_samples(const void *row, VopsSampleType type, ptrdiff_t index,
                                          int count)
{
    if (type == VOPS_U8)
        return vops_widen_samples(vops_load_part128((const uint8_t *)row + index, count), type);
    if (type == VOPS_U16)
        return vops_widen_samples(vops_load_part128((const uint16_t *)row + index, 2 * count),
                                  type);
    return _mm256_castsi256_ps(vops_load_part256((const float *)row + index, 4 * count));
}

VOPS_INLINE void vops_store_some_samples(void *row, VopsSampleType type, ptrdiff_t index,
                                         __m256 values, int top, int count)
{
    if (type == VOPS_U8)
        vops_store_part128((uint8_t *)row + index, vops_narrow_samples(values, type, top), count);
    else if (type == VOPS_U16)
        vops_store_part128((uint16_t *)row + index, vops_narrow_samples(values, type, top),
                           2 * count);
    else
        vops_store_part256((float *)row + index, _mm256_castps_si256(values), 4 * count);
}

/* Transposes. */

/* Each lane of the four rows is a 4x4 matrix of its own. */
VOPS_INLINE void vops_transpose_4x4_lanes(__m256 rows[4])
{
    const __m256 low01 = _mm256_unpacklo_ps(rows[0], rows[1]);
    const __m256 high01 = _mm256_unpackhi_ps(rows[0], rows[1]);
    const __m256 low23 = _mm256_unpacklo_ps(rows[2], rows[3]);
    const __m256 high23 = _mm256_unpackhi_ps(rows[2], rows[3]);
    rows[0] = _mm256_shuffle_ps(low01, low23, _MM_SHUFFLE(1, 0, 1, 0));
    rows[1] = _mm256_shuffle_ps(low01, low23, _MM_SHUFFLE(3, 2, 3, 2));
    rows[2] = _mm256_shuffle_ps(high01, high23, _MM_SHUFFLE(1, 0, 1, 0));
    rows[3] = _mm256_shuffle_ps(high01, high23, _MM_SHUFFLE(3, 2, 3, 2));
}

VOPS_INLINE void vops_transpose_8x8(__m256 rows[8])
{
    vops_transpose_4x4_lanes(rows);
    vops_transpose_4x4_lanes(rows + 4);
    /* The upper right quarter then changes places with the lower left. */
    for (int i = 0; i < 4; i++) {
        const __m256 upper = rows[i], lower = rows[i + 4];
        rows[i] = _mm256_permute2f128_ps(upper, lower, 0x20);
        rows[i + 4] = _mm256_permute2f128_ps(upper, lower, 0x31);
    }
}

/* The sum of a vector's elements, which may wrap. */
VOPS_INLINE uint64_t vops_sum_u64(__m256i values)
{
    const __m128i two =
        _mm_add_epi64(_mm256_castsi256_si128(values), _mm256_extracti128_si256(values, 1));
    return (uint64_t)_mm_cvtsi128_si64(_mm_add_epi64(two, _mm_unpackhi_epi64(two, two)));
}
