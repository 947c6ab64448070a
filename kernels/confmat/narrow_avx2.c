/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Wide labels mostly fit in bytes, for which the counters are fastest. */
#include "confmat/labels_avx2.h"

enum {
    BLOCK = 32
};

/* The whole numbers, with all bits set for any other. */
VOPS_INLINE __m256i load_floats(const uint8_t *from)
{
    const __m256 values = _mm256_loadu_ps((const float *)from);
    const __m256i labels = _mm256_cvttps_epi32(values);
    return labels | (__m256i)_mm256_cmp_ps(_mm256_cvtepi32_ps(labels), values, _CMP_NEQ_UQ);
}

/* Gives the bits that any of the labels has. Packing works within lanes, and a permutation puts the
 * labels back in order. */
VOPS_INLINE __m256i narrow_block(const uint8_t *from, VopsSampleType type, uint8_t *to)
{
    __m256i labels[4];
    for (int i = 0; i < vops_type_size(type); i++)
        labels[i] = type == VOPS_U16 ? vops_load256(from + 32 * i) : load_floats(from + 32 * i);
    if (type == VOPS_U16) {
        vops_store256(to,
                      _mm256_permute4x64_epi64(_mm256_packus_epi16(labels[0], labels[1]), 0xD8));
        return labels[0] | labels[1];
    }
    const __m256i packed = _mm256_packus_epi16(_mm256_packs_epi32(labels[0], labels[1]),
                                               _mm256_packs_epi32(labels[2], labels[3]));
    vops_store256(to,
                  _mm256_permutevar8x32_epi32(packed, _mm256_setr_epi32(0, 4, 1, 5, 2, 6, 3, 7)));
    return labels[0] | labels[1] | labels[2] | labels[3];
}

VOPS_INLINE bool narrow_labels(const uint8_t *from, VopsSampleType type, int length, uint8_t *to)
{
    const ptrdiff_t size = vops_type_size(type), last = length - BLOCK;
    __m256i bits = _mm256_setzero_si256();
#pragma GCC unroll 2
    for (ptrdiff_t at = 0; at < last; at += BLOCK) {
        prefetch_map(from, type, at, BLOCK);
        bits |= narrow_block(from + at * size, type, to + at);
    }
    /* The last block overlaps the one before it. */
    bits |= narrow_block(from + last * size, type, to + last);
    return _mm256_testz_si256(bits, type == VOPS_U16 ? _mm256_set1_epi16(~0xFF)
                                                     : _mm256_set1_epi32(~0xFF));
}

/* NULL if a label does not fit. */
static const uint8_t *as_bytes(const uint8_t *labels, VopsSampleType type, int length,
                               uint8_t *room)
{
    if (type == VOPS_U8)
        return labels;
    const bool fits = type == VOPS_U16 ? narrow_labels(labels, VOPS_U16, length, room)
                                       : narrow_labels(labels, VOPS_F32, length, room);
    return fits ? room : NULL;
}

bool vops_tally_narrow_avx2(VopsTally *tally, VopsLabelSpan *span)
{
    if (has_types(*span, VOPS_U8))
        return true;
    if (tally->has_large_labels || span->length < BLOCK)
        return false;
    const uint8_t *truth = as_bytes(span->truth, span->truth_type, span->length, tally->bytes[0]);
    const uint8_t *pred =
        truth ? as_bytes(span->pred, span->pred_type, span->length, tally->bytes[1]) : NULL;
    tally->has_large_labels = !pred;
    if (pred)
        *span = (VopsLabelSpan){truth, pred, VOPS_U8, VOPS_U8, span->length};
    return pred;
}
