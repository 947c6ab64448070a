/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* AVX-512 for a CPU that has only AVX2. Included before each file of avx512_sources.
 *
 * SIMDe has most of it. Here is what its version 0.7 lacks, the masked loads and stores, which must
 * not touch what lies outside their masks, and the multiply-adds, which must round once. */
#pragma once

#include <immintrin.h>
#include <math.h>
#include <string.h>

#define SIMDE_ENABLE_NATIVE_ALIASES
#define SIMDE_NO_INLINE
#include <simde/x86/avx512.h>

/* Inlining all the emulated code takes minutes, and no register holds an emulated vector. */
#define always_inline
#define __asm__(...)

typedef union Places {
    __m128i i128;
    __m256i i256;
    __m512i i512;
    __m256 f256;
    __m512 f512;
    __m256d d256;
    __m512d d512;
    uint8_t u8[64];
    uint16_t u16[32];
    uint32_t u32[16];
    uint64_t u64[8];
    int32_t i32[16];
    int64_t i64[8];
    float f32[16];
    double f64[8];
} Places;

/* A vector of any size and type as its places. */
#define PLACES(vector)                                                                             \
    ({                                                                                             \
        const __auto_type given_ = (vector);                                                       \
        Places places_ = {.u64 = {0}};                                                             \
        memcpy(&places_, &given_, sizeof given_);                                                  \
        places_;                                                                                   \
    })

/* A vector whose place i of the named kind holds the value, in which x, y and z are the places of
 * the operands and k is the mask. */
#define EACH(vector, kind, value, mask, ...) EACH_OF(vector, kind, value, mask, __VA_ARGS__, 0, 0)
#define EACH_OF(vector, kind, value, mask, a, b, c, ...)                                           \
    ({                                                                                             \
        const Places operands_[] = {PLACES(a), PLACES(b), PLACES(c)};                              \
        const uint64_t mask_ = (mask);                                                             \
        Places made_;                                                                              \
        for (unsigned i = 0; i < sizeof made_.vector / sizeof *made_.kind; i++) {                  \
            const Places *x = operands_, *y = x + 1, *z = x + 2;                                   \
            const uint64_t k = mask_;                                                              \
            made_.kind[i] = (value);                                                               \
        }                                                                                          \
        made_.vector;                                                                              \
    })

static inline Places load_masked(const void *from, uint64_t mask, int size, int count)
{
    Places places = {.u64 = {0}};
    for (int i = 0; i < count; i++) {
        if (mask >> i & 1)
            memcpy(places.u8 + i * size, (const uint8_t *)from + i * size, size);
    }
    return places;
}

static inline void store_masked(void *to, uint64_t mask, Places places, int size, int count)
{
    for (int i = 0; i < count; i++) {
        if (mask >> i & 1)
            memcpy((uint8_t *)to + i * size, places.u8 + i * size, size);
    }
}

static inline __m512i compress_bytes(Places kept, uint64_t mask, Places places)
{
    for (int i = 0, count = 0; i < 64; i++) {
        if (mask >> i & 1)
            kept.u8[count++] = places.u8[i];
    }
    return kept.i512;
}

static inline uint64_t add_places(Places places, int size)
{
    uint64_t sum = 0;
    for (int i = 0; i < 64 / size; i++)
        sum += size == 4 ? places.u32[i] : places.u64[i];
    return sum;
}

/* Some of these replace a macro of the compiler's or of SIMDe's. */
#pragma GCC system_header

#define _mm_maskz_loadu_epi8(m, from) load_masked(from, m, 1, 16).i128
#define _mm_maskz_loadu_epi16(m, from) load_masked(from, m, 2, 8).i128
#define _mm256_maskz_loadu_epi16(m, from) load_masked(from, m, 2, 16).i256
#define _mm512_maskz_loadu_epi8(m, from) load_masked(from, m, 1, 64).i512
#define _mm512_maskz_loadu_epi16(m, from) load_masked(from, m, 2, 32).i512
#define _mm512_maskz_loadu_epi32(m, from) load_masked(from, m, 4, 16).i512
#define _mm512_maskz_loadu_epi64(m, from) load_masked(from, m, 8, 8).i512
#define _mm512_maskz_load_ps(m, from) load_masked(from, m, 4, 16).f512
#define _mm_mask_storeu_epi8(to, m, a) store_masked(to, m, PLACES(a), 1, 16)
#define _mm256_mask_storeu_epi16(to, m, a) store_masked(to, m, PLACES(a), 2, 16)
#define _mm256_mask_storeu_epi64(to, m, a) store_masked(to, m, PLACES(a), 8, 4)
#define _mm256_mask_storeu_pd(to, m, a) store_masked(to, m, PLACES(a), 8, 4)
#define _mm512_mask_storeu_epi8(to, m, a) store_masked(to, m, PLACES(a), 1, 64)
#define _mm512_mask_storeu_ps(to, m, a) store_masked(to, m, PLACES(a), 4, 16)
#define _mm512_mask_storeu_pd(to, m, a) store_masked(to, m, PLACES(a), 8, 8)

#define _mm256_cvtepu32_pd(a) EACH(d256, f64, x->u32[i], 0, a)
#define _mm512_cvtepi32_epi8(a) EACH(i128, u8, x->u32[i], 0, a)
#define _mm512_cvtepi32_epi16(a) EACH(i256, u16, x->u32[i], 0, a)
#define _mm512_cvtepi32_ps(a) EACH(f512, f32, x->i32[i], 0, a)
#define _mm512_cvtepi64_pd(a) EACH(d512, f64, x->i64[i], 0, a)
#define _mm512_cvtepu8_epi16(a) EACH(i512, u16, x->u8[i], 0, a)
#define _mm512_cvtepu8_epi32(a) EACH(i512, u32, x->u8[i], 0, a)
#define _mm512_cvtepu16_epi32(a) EACH(i512, u32, x->u16[i], 0, a)
#define _mm512_cvtepu16_epi64(a) EACH(i512, u64, x->u16[i], 0, a)
#define _mm512_cvtepu32_epi64(a) EACH(i512, u64, x->u32[i], 0, a)
#define _mm512_cvtepu64_pd(a) EACH(d512, f64, x->u64[i], 0, a)
#define _mm512_cvtps_epi32(a) EACH(i512, i32, _mm_cvtss_si32(_mm_set_ss(x->f32[i])), 0, a)
#define _mm512_cvtps_pd(a) EACH(d512, f64, x->f32[i], 0, a)
#define _mm512_cvtps_ph(a, rounding) EACH(i256, u16, _cvtss_sh(x->f32[i], rounding), 0, a)
#define _mm512_cvttpd_epi64(a) EACH(i512, i64, _mm_cvttsd_si64(_mm_set_sd(x->f64[i])), 0, a)
#define _mm512_cvttps_epi32(a) EACH(i512, i32, _mm_cvttss_si32(_mm_set_ss(x->f32[i])), 0, a)
#define _mm512_mask_cvtps_epi32(a, m, b)                                                           \
    EACH(i512, i32, k >> i & 1 ? _mm_cvtss_si32(_mm_set_ss(y->f32[i])) : x->i32[i], m, a, b)

#define _mm512_alignr_epi32(a, b, n)                                                               \
    EACH(i512, u32, (i + k < 16 ? y : x)->u32[(i + k) % 16], n, a, b)
#define _mm512_broadcast_i32x8(a) EACH(i512, u32, x->u32[i % 8], 0, a)
#define _mm512_extractf32x8_ps(a, n) EACH(f256, f32, x->f32[8 * k + i], n, a)
#define _mm512_mask_compress_epi8(k, m, a) compress_bytes(PLACES(k), m, PLACES(a))
#define _mm512_maskz_compress_epi8(m, a) compress_bytes(PLACES(0), m, PLACES(a))
#define _mm512_permutevar_ps(a, b) EACH(f512, f32, x->f32[i / 4 * 4 + y->u32[i] % 4], 0, a, b)
#define _mm512_shuffle_epi32(a, n) EACH(i512, u32, x->u32[i / 4 * 4 + (k >> i % 4 * 2) % 4], n, a)
#define _mm512_zextsi256_si512(a) PLACES(a).i512

#define _mm512_cmpneq_epi8_mask(a, b) (~_mm512_cmpeq_epi8_mask(a, b))
#define _mm512_cmpneq_epi32_mask(a, b) ((__mmask16)~_mm512_cmpeq_epi32_mask(a, b))
#define _mm512_fmadd_ps(a, b, c) _mm512_mask3_fmadd_ps(a, b, c, UINT16_MAX)
#define _mm512_madd_epi16 simde_mm512_madd_epi16
#define _mm512_mask3_fmadd_ps(a, b, c, m)                                                          \
    EACH(f512, f32, k >> i & 1 ? fmaf(x->f32[i], y->f32[i], z->f32[i]) : z->f32[i], m, a, b, c)
#define _mm512_mask_sub_epi16(a, m, b, c)                                                          \
    EACH(i512, u16, k >> i & 1 ? y->u16[i] - z->u16[i] : x->u16[i], m, a, b, c)
#define _mm512_maskz_rcp14_ps(m, a) EACH(f512, f32, k >> i & 1 ? 1 / x->f32[i] : 0, m, a)
#define _mm512_mulhi_epu16(a, b) EACH(i512, u16, (uint32_t)x->u16[i] * y->u16[i] >> 16, 0, a, b)
#define _mm512_reduce_add_epi32(a) ((int32_t)add_places(PLACES(a), 4))
#define _mm512_reduce_add_epi64(a) ((int64_t)add_places(PLACES(a), 8))
#define _mm512_srai_epi32(a, n) EACH(i512, i32, x->i32[i] >> k, n, a)
