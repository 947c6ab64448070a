/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The label functions on eight pixels at a time, with AVX2. */
#include "core/avx2.h"
#include "labels/rows.h"

typedef __m256 Lanes;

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

VOPS_INLINE void store_ids(uint16_t *to, Lanes ids)
{
    vops_store_samples(to, VOPS_U16, 0, ids, UINT16_MAX);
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

#include "labels/rule_out.h"

const VopsLabelsEngine vops_labels_avx2 = {
    {"labels/avx2", VOPS_CPU_AVX2}, argmax, unpack, rule_out, stretch, blend, run_length,
};
