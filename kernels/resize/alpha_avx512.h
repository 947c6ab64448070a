/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Premultiplying four channels of bytes as they are filtered down, and undoing it in the sums. */
#pragma once

#include "resize/fixed.h"
#include "resize/permutes_avx512.h"

enum {
    PREFETCH_BYTES = 1024 /* along a source row */
};

/* Unpacking leaves the quarters of two vectors of words in turns. */
VOPS_INLINE void store_unpacked(__m512i *to, const __m512i words[2])
{
    to[0] =
        _mm512_permutex2var_epi64(words[0], _mm512_setr_epi64(0, 1, 8, 9, 2, 3, 10, 11), words[1]);
    to[1] = _mm512_permutex2var_epi64(words[0], _mm512_setr_epi64(4, 5, 12, 13, 6, 7, 14, 15),
                                      words[1]);
}

VOPS_INLINE __m512i alpha_bits(int alpha)
{
    return _mm512_set1_epi32((int)(0xFFU << 8 * alpha));
}

/* One half of the unpacked bytes, with 7 fraction bits. An alpha in both bytes of a word is very
 * nearly 2^16 / 255 times as much. */
VOPS_INLINE __m512i premultiply(__m512i bytes, int half, int alpha)
{
    const __m512i zero = _mm512_setzero_si512();
    const __m512i colours = _mm512_or_si512(bytes, alpha_bits(alpha));
    const __m512i raised =
        half ? _mm512_unpackhi_epi8(zero, colours) : _mm512_unpacklo_epi8(zero, colours);
    const __m512i places =
        _mm512_add_epi8(_mm512_broadcast_i32x4(_mm_set_epi64x(0x0404040404040404, 0)),
                        _mm512_set1_epi8((char)(8 * half + alpha)));
    return _mm512_srli_epi16(_mm512_mulhi_epu16(raised, _mm512_shuffle_epi8(bytes, places)), 1);
}

/* words are the window's weights, with 14 fraction bits. */
static inline void premultiply_down(const VopsPlane *src, VopsResizeWindow window,
                                    const uint32_t *words, int alpha, __m512i *to)
{
    const int count = 4 * src->width;
    for (int x = 0; x < count; x += 64, to += 2) {
        const __mmask64 mask = vops_first_places(count - x);
        const uint8_t *from = vops_plane_row(src, window.start) + x;
        __m512i sums[2] = {0};
        for (int k = 0; k < window.count; k++, from += src->stride) {
            const __m512i bytes = _mm512_maskz_loadu_epi8(mask, from);
            vops_prefetch(from, PREFETCH_BYTES);
            for (int half = 0; half < 2; half++)
                sums[half] = _mm512_add_epi16(
                    sums[half], _mm512_mulhrs_epi16(premultiply(bytes, half, alpha),
                                                    _mm512_set1_epi32((int)words[k])));
        }
        store_unpacked(to, sums);
    }
}

/* level is what one level amounts to in the sums. A pixel that rounds to clear gets no colour. */
VOPS_INLINE Sums unpremultiply(Sums sums, int alpha, float level)
{
    const __m512 opaque = _mm512_set1_ps(255 * level);
    const __mmask16 colours = (__mmask16) ~(0x1111 << alpha);
    for (int y = 0; y < ROWS; y++) {
        const __m512 values = _mm512_cvtepi32_ps(sums.rows[y]);
        const __m512 cover =
            _mm512_min_ps(_mm512_permutevar_ps(values, _mm512_set1_epi32(alpha)), opaque);
        const __mmask16 shows = _mm512_cmp_ps_mask(cover, _mm512_set1_ps(level / 2), _CMP_GE_OQ);
        const __m512 factor = _mm512_mul_ps(_mm512_maskz_rcp14_ps(shows, cover), opaque);
        sums.rows[y] = _mm512_mask_cvtps_epi32(
            sums.rows[y], colours, _mm512_min_ps(_mm512_mul_ps(values, factor), opaque));
    }
    return sums;
}
