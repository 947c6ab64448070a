/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The label functions on eight pixels at a time, with AVX2. */
#include "core/avx2.h"
#include "labels/rows.h"

typedef __m256 Lanes;
typedef uint32_t Bits __attribute__((vector_size(32)));
typedef uint8_t Bytes __attribute__((vector_size(32)));

VOPS_INLINE Lanes lanes_splat(float value)
{
    return _mm256_set1_ps(value);
}

VOPS_INLINE Lanes load_logits(const void *from, bool is_half)
{
    return is_half ? _mm256_cvtph_ps(vops_load128(from)) : _mm256_loadu_ps(from);
}

VOPS_INLINE void lanes_store(float *to, Lanes values)
{
    _mm256_storeu_ps(to, values);
}

VOPS_INLINE __m128i pack_ids(Lanes ids)
{
    const __m256i whole = _mm256_cvttps_epi32(ids);
    return _mm_packus_epi32(_mm256_castsi256_si128(whole), _mm256_extracti128_si256(whole, 1));
}

VOPS_INLINE void store_ids(uint16_t *to, Lanes ids)
{
    vops_store128(to, pack_ids(ids));
}

VOPS_INLINE void store_byte_ids(uint8_t *to, Lanes ids)
{
    _mm_storeu_si64(to, _mm_packus_epi16(pack_ids(ids), pack_ids(ids)));
}

VOPS_INLINE Lanes lanes_permute(Lanes values, Bits places)
{
    return _mm256_permutevar8x32_ps(values, (__m256i)places);
}

VOPS_INLINE bool any_lane(Bits comparison)
{
    return _mm256_movemask_ps((Lanes)comparison) != 0;
}

/* The addition sets the top bit of a place past 15, for which the shuffle gives 0. */
VOPS_INLINE Bytes look_up_16(const uint8_t *table, Bytes places)
{
    return (Bytes)_mm256_shuffle_epi8(vops_load_both_lanes(table),
                                      _mm256_adds_epu8((__m256i)places, _mm256_set1_epi8(0x70)));
}

VOPS_INLINE Lanes lanes_min(Lanes a, Lanes b)
{
    return _mm256_min_ps(a, b);
}

VOPS_INLINE Lanes lanes_max(Lanes a, Lanes b)
{
    return _mm256_max_ps(a, b);
}

VOPS_INLINE void lanes_transpose(Lanes *square)
{
    vops_transpose_8x8(square);
}

VOPS_INLINE void take_larger(Lanes *best, Lanes *ids, Lanes values, Lanes id)
{
    const Lanes wins = _mm256_and_ps(_mm256_cmp_ps(values, *best, _CMP_NLE_UQ),
                                     _mm256_cmp_ps(*best, *best, _CMP_ORD_Q));
    *best = _mm256_blendv_ps(*best, values, wins);
    /* Ids only rise, so taking the larger id saves a second blend. */
    *ids = _mm256_max_ps(*ids, _mm256_and_ps(wins, id));
}

VOPS_INLINE Lanes pick(const float *row, const int32_t *columns, bool are_near)
{
    const float *from = row + columns[0];
    const __m256i offsets = _mm256_sub_epi32(vops_load256(columns), _mm256_set1_epi32(columns[0]));
    return are_near ? _mm256_permutevar8x32_ps(_mm256_loadu_ps(from), offsets)
                    : _mm256_i32gather_ps(from, offsets, sizeof *from);
}

VOPS_INLINE int count_equal_bytes(const uint8_t *a, const uint8_t *b)
{
    return (int)_tzcnt_u32(
        ~_mm256_movemask_epi8(_mm256_cmpeq_epi8(vops_load256(a), vops_load256(b))));
}

#include "labels/cells.h"

const VopsLabelsEngine vops_labels_avx2 = {
    {"labels/avx2", VOPS_CPU_AVX2},
    argmax,
    unpack,
    stretch,
    blend,
    run_length,
    find_leaders,
    enlarge_cells,
    map_bytes,
};
