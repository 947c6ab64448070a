/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* LBP rotation with AVX2, whose vectors hold two lanes. */
#include "core/avx2.h"
#include "lbp/plan.h"

typedef __m256i Bytes;

enum {
    LANES = 2
};

VOPS_INLINE Bytes splat(uint8_t value)
{
    return _mm256_set1_epi8((char)value);
}

VOPS_INLINE Bytes load_vector(const uint8_t *from)
{
    return vops_load256(from);
}

VOPS_INLINE void store_vector(uint8_t *to, Bytes bytes)
{
    vops_store256(to, bytes);
}

VOPS_INLINE Bytes load_lanes(const uint8_t *from, ptrdiff_t gap)
{
    return vops_load_lanes(from, from + gap);
}

VOPS_INLINE void store_lane(uint8_t *to, Bytes bytes, int lane, int count)
{
    const __m128i half = lane ? _mm256_extracti128_si256(bytes, 1) : _mm256_castsi256_si128(bytes);
    memcpy(to, &half, count);
}

VOPS_INLINE void load_three(const uint8_t *from, Bytes *first, Bytes *second, Bytes *third)
{
    const Bytes left = vops_load256(from), middle = vops_load256(from + 32);
    const Bytes right = vops_load256(from + 64);
    *first = _mm256_blend_epi32(left, middle, 0xF0);
    *second = _mm256_permute2x128_si256(left, right, 0x21);
    *third = _mm256_blend_epi32(middle, right, 0xF0);
}

VOPS_INLINE void store_three(uint8_t *to, Bytes first, Bytes second, Bytes third)
{
    vops_store256(to, _mm256_inserti128_si256(first, _mm256_castsi256_si128(second), 1));
    vops_store256(to + 32, _mm256_blend_epi32(third, first, 0xF0));
    vops_store256(to + 64, _mm256_permute2x128_si256(second, third, 0x31));
}

VOPS_INLINE Bytes load_table(const uint8_t table[VOPS_LBP_LANE])
{
    return vops_load_both_lanes(table);
}

VOPS_INLINE Bytes shuffle(Bytes bytes, const VopsLbpShuffle order)
{
    return _mm256_shuffle_epi8(bytes, load_table(order));
}

VOPS_INLINE Bytes look_up(const VopsLbpShuffle table, Bytes indices)
{
    return _mm256_shuffle_epi8(load_table(table), indices);
}

VOPS_INLINE Bytes larger(VopsSampleType type, Bytes a, Bytes b)
{
    if (type == VOPS_U8)
        return _mm256_max_epu8(a, b);
    return type == VOPS_U16 ? _mm256_max_epu16(a, b) : _mm256_max_epu32(a, b);
}

VOPS_INLINE Bytes equal(VopsSampleType type, Bytes a, Bytes b)
{
    if (type == VOPS_U8)
        return _mm256_cmpeq_epi8(a, b);
    return type == VOPS_U16 ? _mm256_cmpeq_epi16(a, b) : _mm256_cmpeq_epi32(a, b);
}

VOPS_INLINE Bytes at_least(VopsSampleType type, Bytes a, Bytes b)
{
    if (type == VOPS_F32)
        return (Bytes)_mm256_cmp_ps((__m256)a, (__m256)b, _CMP_GE_OQ);
    return equal(type, larger(type, a, b), a);
}

VOPS_INLINE Bytes high_nibbles(Bytes bytes)
{
    return _mm256_srli_epi16(bytes, 4) & _mm256_set1_epi8(15);
}

VOPS_INLINE Bytes even_bytes(Bytes a, Bytes b)
{
    const Bytes even = _mm256_set1_epi16(0xFF);
    return _mm256_permute4x64_epi64(_mm256_packus_epi16(a & even, b & even), 0xD8);
}

VOPS_INLINE Bytes smaller_bytes(Bytes a, Bytes b)
{
    return _mm256_min_epu8(a, b);
}

/* Averaging with a mask does it, as long as the bit that leaves is 0. */
VOPS_INLINE Bytes shift_in(Bytes bits, Bytes mask)
{
    return _mm256_avg_epu8(bits, mask);
}

VOPS_INLINE Bytes float_merits(Bytes floats)
{
    return floats ^ _mm256_srli_epi32(~_mm256_srai_epi32(floats, 31), 1);
}

/* Given the intrinsic, GCC 12 compares a loaded mask with zero first. */
VOPS_INLINE Bytes choose(Bytes mask, Bytes where_set, Bytes elsewhere)
{
    Bytes chosen;
    __asm__("vpblendvb %1, %2, %3, %0" : "=x"(chosen) : "x"(mask), "xm"(where_set), "x"(elsewhere));
    return chosen;
}

VOPS_INLINE bool any_set(Bytes mask)
{
    return !_mm256_testz_si256(mask, mask);
}

#include "lbp/groups.h"

static void prepare(VopsLbp *plan)
{
    const VopsLbpSpec *spec = &plan->spec;
    vops_lbp_lanes_init(&plan->lanes, spec, LANES);
    plan->dsp = (VopsLbpDsp){
        .nanos_per_sample = 0.1 * (double)vops_sample_size(spec->src.type),
        .scratch_bytes = vops_lbp_lanes_scratch(&plan->lanes),
        .windows = vops_lbp_walk_groups,
        .groups = groups_function(spec, &plan->lanes),
    };
}

const VopsLbpEngine vops_lbp_groups_avx2 = {{"lbp/groups-avx2", VOPS_CPU_AVX2}, prepare};
