/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Packing with AVX2. The scalar code finishes each row: a last vector that overlapped the one
 * before would shift some samples twice when src is dst. */
#include "core/avx2.h"
#include "pack/rows.h"

static void shift(const uint16_t *src, uint16_t *dst, int count, int bits)
{
    const __m128i distance = _mm_cvtsi32_si128(bits < 0 ? -bits : bits);
    int i = 0;
    for (; i + 16 <= count; i += 16) {
        const __m256i samples = vops_load256(src + i);
        vops_store256(dst + i, bits < 0 ? _mm256_srl_epi16(samples, distance)
                                        : _mm256_sll_epi16(samples, distance));
    }
    vops_pack_scalar.shift(src + i, dst + i, count - i, bits);
}

static void swap_bytes(const uint16_t *src, uint16_t *dst, int count)
{
    static const uint8_t swapped[16] = {1, 0, 3, 2, 5, 4, 7, 6, 9, 8, 11, 10, 13, 12, 15, 14};
    const __m256i order = vops_load_both_lanes(swapped);
    int i = 0;
    for (; i + 16 <= count; i += 16)
        vops_store256(dst + i, _mm256_shuffle_epi8(vops_load256(src + i), order));
    vops_pack_scalar.swap_bytes(src + i, dst + i, count - i);
}

/* Packs and unpacks work on each lane alone. Swapping the two middle quarters makes up for it. */
static __m256i swap_middle_quarters(__m256i bytes)
{
    return _mm256_permute4x64_epi64(bytes, _MM_SHUFFLE(3, 1, 2, 0));
}

static void split_422(const uint8_t *packed, uint8_t *luma, uint8_t *chroma, int width,
                      VopsPacked422 order)
{
    uint8_t *even = order == VOPS_YUY2 ? luma : chroma, *odd = order == VOPS_YUY2 ? chroma : luma;
    const __m256i low_byte = _mm256_set1_epi16(0xFF);
    int x = 0;
    for (; x + 32 <= width; x += 32) {
        const __m256i a = vops_load256(packed + 2 * x), b = vops_load256(packed + 2 * x + 32);
        const __m256i evens =
            _mm256_packus_epi16(_mm256_and_si256(a, low_byte), _mm256_and_si256(b, low_byte));
        const __m256i odds = _mm256_packus_epi16(_mm256_srli_epi16(a, 8), _mm256_srli_epi16(b, 8));
        vops_store256(even + x, swap_middle_quarters(evens));
        vops_store256(odd + x, swap_middle_quarters(odds));
    }
    vops_pack_scalar.split_422(packed + 2 * x, luma + x, chroma + x, width - x, order);
}

static void merge_422(const uint8_t *luma, const uint8_t *chroma, uint8_t *packed, int width,
                      VopsPacked422 order)
{
    const uint8_t *even = order == VOPS_YUY2 ? luma : chroma;
    const uint8_t *odd = order == VOPS_YUY2 ? chroma : luma;
    int x = 0;
    for (; x + 32 <= width; x += 32) {
        const __m256i evens = swap_middle_quarters(vops_load256(even + x));
        const __m256i odds = swap_middle_quarters(vops_load256(odd + x));
        vops_store256(packed + 2 * x, _mm256_unpacklo_epi8(evens, odds));
        vops_store256(packed + 2 * x + 32, _mm256_unpackhi_epi8(evens, odds));
    }
    vops_pack_scalar.merge_422(luma + x, chroma + x, packed + 2 * x, width - x, order);
}

const VopsPackEngine vops_pack_avx2 = {
    {"pack/avx2", VOPS_CPU_AVX2}, shift, swap_bytes, split_422, merge_422,
};
