/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The direct method on video, with no table: a box is read once into a few registers.
 *
 * Samples of one channel share a 32-bit place, so a multiply-add sums them or their squares. That
 * takes signed words, so 16-bit samples have 2^15 taken off, which is put back into the totals. */
#include "roisum/lanes_avx2.h"

enum {
    MOST_VECTORS = 16384, /* whose terms fit the places */
    PREFETCH_ROWS = 2,
};

VOPS_INLINE __m256i first_bytes(int count)
{
    const __m256i places = _mm256_setr_epi64x(0x0706050403020100, 0x0F0E0D0C0B0A0908,
                                              0x1716151413121110, 0x1F1E1D1C1B1A1918);
    return _mm256_cmpgt_epi8(_mm256_set1_epi8((char)count), places);
}

/* Samples of one channel are grouped within the halves of a vector, so each half takes whole
 * pixels: with three channels, 12 bytes of them. */

VOPS_INLINE int grouped_bytes(int channels)
{
    return channels == 3 ? 24 : 32;
}

VOPS_INLINE __m256i load_pixels(const uint8_t *from, int channels)
{
    return channels == 3 ? vops_load_lanes(from, from + 12) : vops_load256(from);
}

/* The same from bytes that have been loaded as they lie. */
VOPS_INLINE __m256i spread_pixels(__m256i bytes, int channels)
{
    return channels == 3
               ? _mm256_permutevar8x32_epi32(bytes, _mm256_setr_epi32(0, 1, 2, 3, 3, 4, 5, 6))
               : bytes;
}

/* A shuffle that fills each 32-bit place with neighbouring samples of one channel, going through
 * the channels as a box's totals do. All arguments are constants, and so is the result. */
VOPS_INLINE __m256i group_order(int channels, int sample_size)
{
    const int lanes = vops_total_lanes(channels);
    uint8_t order[16];
#pragma GCC unroll 16
    for (int i = 0; i < 16; i++) {
        const int place = i / 4, pixel = (place / lanes * 4 + i % 4) / sample_size;
        order[i] = (pixel * channels + place % lanes) * sample_size + i % sample_size;
    }
    return vops_load_both_lanes(order);
}

/* Always a constant. */
typedef struct Kind {
    VopsSampleType type;
    bool squares;
    bool has_three; /* channels */
} Kind;

typedef struct Places {
    __m256i sums, squares;
    __m256i high_squares; /* the upper 16 bits of each term, by which `squares` may wrap */
} Places;

VOPS_INLINE void add_bytes(Places *places, __m256i quads, bool with_squares)
{
    if (!with_squares) {
        const __m256i pairs = _mm256_maddubs_epi16(quads, _mm256_set1_epi8(1));
        places->sums =
            _mm256_add_epi32(places->sums, _mm256_madd_epi16(pairs, _mm256_set1_epi16(1)));
        return;
    }
    const __m256i even = _mm256_and_si256(quads, _mm256_set1_epi16(UINT8_MAX));
    const __m256i odd = _mm256_srli_epi16(quads, 8);
    const __m256i sums = _mm256_madd_epi16(_mm256_add_epi16(even, odd), _mm256_set1_epi16(1));
    const __m256i squares =
        _mm256_add_epi32(_mm256_madd_epi16(even, even), _mm256_madd_epi16(odd, odd));
    places->sums = _mm256_add_epi32(places->sums, sums);
    places->squares = _mm256_add_epi32(places->squares, squares);
}

VOPS_INLINE void add_words(Places *places, __m256i pairs, bool with_squares)
{
    const __m256i lowered = _mm256_xor_si256(pairs, _mm256_set1_epi16(INT16_MIN));
    places->sums = _mm256_add_epi32(places->sums, _mm256_madd_epi16(lowered, _mm256_set1_epi16(1)));
    if (!with_squares)
        return;
    const __m256i squares = _mm256_madd_epi16(lowered, lowered);
    places->squares = _mm256_add_epi32(places->squares, squares);
    places->high_squares = _mm256_add_epi32(places->high_squares, _mm256_srli_epi32(squares, 16));
}

VOPS_INLINE void add_vector(Places *places, __m256i pixels, __m256i order, Kind kind)
{
    if (kind.type == VOPS_U8)
        add_bytes(places, _mm256_shuffle_epi8(pixels, order), kind.squares);
    else
        add_words(places, _mm256_shuffle_epi8(pixels, order), kind.squares);
}

/* Some rows of a box. */
typedef struct Part {
    const uint8_t *from;
    ptrdiff_t stride;
    int bytes, rows;
    int readable; /* bytes up to the end of the image's row */
} Part;

VOPS_INLINE Places add_rows(Part part, __m256i order, Kind kind)
{
    const int channels = kind.has_three ? 3 : 4, step = grouped_bytes(channels);
    const ptrdiff_t ahead = PREFETCH_ROWS * part.stride;
    Places places = {0};
    for (int y = 0; y < part.rows; y++) {
        const uint8_t *row = part.from + y * part.stride;
        int at = 0;
        for (; at + step + 32 <= part.bytes; at += 2 * step) {
            vops_prefetch(row + at, ahead);
            add_vector(&places, load_pixels(row + at, channels), order, kind);
            add_vector(&places, load_pixels(row + at + step, channels), order, kind);
        }
        vops_prefetch(row + at, ahead);
        vops_prefetch(row + part.bytes - 1, ahead);
        for (; at < part.bytes; at += step) {
            const int rest = part.bytes - at;
            const __m256i bytes = at + 32 <= part.readable
                                      ? _mm256_and_si256(vops_load256(row + at), first_bytes(rest))
                                      : vops_load_part256(row + at, rest);
            add_vector(&places, spread_pixels(bytes, channels), order, kind);
        }
    }
    return places;
}

/* Adds the two halves in 64-bit lanes. */
VOPS_INLINE __m256i widen(__m256i places)
{
    return _mm256_add_epi64(_mm256_cvtepu32_epi64(_mm256_castsi256_si128(places)),
                            _mm256_cvtepu32_epi64(_mm256_extracti128_si256(places, 1)));
}

typedef struct Totals {
    __m256i sums, squares;
} Totals;

/* Each place has had so many pairs of words, counting the zeros that fill up a row. */
VOPS_INLINE Totals totals_of_words(Places places, int pairs)
{
    const __m256i sums = widen(_mm256_add_epi32(places.sums, _mm256_set1_epi32(pairs << 16)));
    const __m256i low_squares =
        _mm256_sub_epi32(places.squares, _mm256_slli_epi32(places.high_squares, 16));
    /* x^2 = (x - 2^15)^2 + 2^16 x - 2^30, and a lane has four words for each pair. */
    const __m256i high = _mm256_sub_epi64(_mm256_add_epi64(widen(places.high_squares), sums),
                                          _mm256_set1_epi64x((int64_t)pairs << 16));
    return (Totals){sums, _mm256_add_epi64(widen(low_squares), _mm256_slli_epi64(high, 16))};
}

VOPS_INLINE void store_channels(uint64_t *to, __m256i totals, int channels)
{
    const __m128i two =
        _mm_add_epi64(_mm256_castsi256_si128(totals), _mm256_extracti128_si256(totals, 1));
    if (channels == 1)
        *to = vops_sum_u64(totals);
    else if (channels == 2)
        vops_store128(to, two);
    else
        vops_store256(to, totals);
}

VOPS_INLINE __m256i order_of(int channels, int size)
{
    return channels == 1   ? group_order(1, size)
           : channels == 2 ? group_order(2, size)
           : channels == 3 ? group_order(3, size)
                           : group_order(4, size);
}

VOPS_INLINE Totals total_box(const VopsPlane *plane, VopsSumBounds box, Kind kind)
{
    const int size = vops_type_size(kind.type), pixel = plane->channels * size;
    Part part = {.stride = plane->stride,
                 .bytes = (box.x1 - box.x0) * pixel,
                 .readable = (plane->width - box.x0) * pixel};
    const int vectors = vops_div_up(part.bytes, kind.has_three ? 24 : 32);
    Totals totals = {0};
    for (int y = box.y0; y < box.y1; y += part.rows) {
        part.from = vops_plane_row(plane, y) + box.x0 * pixel;
        part.rows = vops_min(box.y1 - y, MOST_VECTORS / vectors);
        const Places places = add_rows(part, order_of(plane->channels, size), kind);
        const Totals more = kind.type == VOPS_U8
                                ? (Totals){widen(places.sums), widen(places.squares)}
                                : totals_of_words(places, part.rows * vectors);
        totals.sums = _mm256_add_epi64(totals.sums, more.sums);
        totals.squares = _mm256_add_epi64(totals.squares, more.squares);
    }
    return totals;
}

VOPS_INLINE Totals total_box_of(const VopsPlane *plane, VopsSumBounds box, VopsSampleType type,
                                bool squares)
{
    return plane->channels == 3 ? total_box(plane, box, (Kind){type, squares, true})
                                : total_box(plane, box, (Kind){type, squares, false});
}

void vops_total_integers_avx2(const VopsPlane *plane, VopsSampleType type, VopsSumBounds box,
                              uint64_t *sums, uint64_t *squares)
{
    const Totals totals = type == VOPS_U8 ? total_box_of(plane, box, VOPS_U8, true)
                          : squares       ? total_box_of(plane, box, VOPS_U16, true)
                                          : total_box_of(plane, box, VOPS_U16, false);
    store_channels(sums, totals.sums, plane->channels);
    if (squares)
        store_channels(squares, totals.squares, plane->channels);
}

void vops_sum_bytes_avx2(const VopsPlane *plane, VopsSumBounds box, double *sums)
{
    uint64_t totals[4];
    store_channels(totals, total_box_of(plane, box, VOPS_U8, false).sums, plane->channels);
    for (int channel = 0; channel < plane->channels; channel++)
        sums[channel] = (double)(int64_t)totals[channel];
}
