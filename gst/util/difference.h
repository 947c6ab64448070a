/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Finding where a long stretch of equal bytes ends. */
#pragma once

#include <glib.h>
#include <string.h>
#ifdef __SSE2__
#include <emmintrin.h>
#endif

/* Every 64-bit CPU has vectors of this size. */
typedef guint64 VopsTwoWords __attribute__((vector_size(16), aligned(1), may_alias));

static inline gboolean vops_is_zero(VopsTwoWords words)
{
#ifdef __SSE2__
    return _mm_movemask_epi8(_mm_cmpeq_epi8((__m128i)words, _mm_setzero_si128())) == 0xffff;
#else
    return (words[0] | words[1]) == 0;
#endif
}

static inline gboolean vops_lines_are_equal(const guint8 *a, const guint8 *b)
{
    VopsTwoWords differences = {0};
    for (int i = 0; i < 4; i++)
        differences |= ((const VopsTwoWords *)a)[i] ^ ((const VopsTwoWords *)b)[i];
    return vops_is_zero(differences);
}

static inline guint64 vops_load_word(const guint8 *bytes)
{
    guint64 word;
    memcpy(&word, bytes, sizeof word);
    return GUINT64_FROM_LE(word);
}

/* Gives a bit for each of 16 bytes, which is set if that byte is not zero. */
static inline guint64 vops_nonzero_bytes(const guint8 *bytes)
{
#ifdef __SSE2__
    const __m128i zeros = _mm_cmpeq_epi8(_mm_loadu_si128((const void *)bytes), _mm_setzero_si128());
    return (guint64)_mm_movemask_epi8(zeros) ^ 0xffff;
#else
    const guint64 low_bits = 0x7f7f7f7f7f7f7f7f;
    guint64 bits = 0;
    for (int at = 0; at < 16; at += 8) {
        const guint64 word = vops_load_word(bytes + at);
        const guint64 top_bits = (((word & low_bits) + low_bits) | word) & ~low_bits;
        /* The product gathers the eight top bits in its highest byte. */
        bits |= top_bits * 0x0002040810204081 >> 56 << at;
    }
    return bits;
#endif
}

/* The first place in a line of 64 bytes at which the two differ. There must be one. A loop would
 * end at a place that the CPU cannot predict, so this has no branch. */
static inline gsize vops_find_difference_in_line(const guint8 *a, const guint8 *b)
{
    guint64 equal = 0;
#ifdef __SSE2__
    for (int at = 0; at < 64; at += 16)
        equal |= (guint64)_mm_movemask_epi8(_mm_cmpeq_epi8(_mm_loadu_si128((const void *)(a + at)),
                                                           _mm_loadu_si128((const void *)(b + at))))
                 << at;
    return __builtin_ctzll(~equal);
#else
    for (int at = 0; at < 64; at += 8)
        equal |= (guint64)(vops_load_word(a + at) == vops_load_word(b + at)) << at / 8;
    const gsize at = 8 * (gsize)__builtin_ctzll(~equal);
    return at + __builtin_ctzll(vops_load_word(a + at) ^ vops_load_word(b + at)) / 8;
#endif
}

/* The first place from at on where the two differ, or else the end. They may overlap. */
static inline gsize vops_find_difference(const guint8 *a, const guint8 *b, gsize at, gsize end)
{
    const gsize line = 4 * sizeof(VopsTwoWords), word = sizeof(guint64);
    for (; at + line <= end; at += line)
        if (!vops_lines_are_equal(a + at, b + at))
            return at + vops_find_difference_in_line(a + at, b + at);
    for (; at + word <= end; at += word) {
        const guint64 differences = vops_load_word(a + at) ^ vops_load_word(b + at);
        if (differences)
            return at + __builtin_ctzll(differences) / 8;
    }
    while (at < end && a[at] == b[at])
        at++;
    return at;
}
