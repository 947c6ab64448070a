/* The direct method on 8-bit video, with no table: a box is read row by row into a few registers.
 * Pairs of bytes are added as 16-bit words, and so are their high bytes alone; the difference is
 * the sum of the low ones. */
#include "roisum/lanes_avx2.h"

enum {
    MOST_VECTORS = 3,     /* in a period: whole vectors and whole pixels */
    MOST_ADDITIONS = 128, /* of bytes to a word that must stay positive as a signed one */
    PREFETCH_ROWS = 2,
};

typedef struct Words {
    __m256i pairs[MOST_VECTORS], odd[MOST_VECTORS];
} Words;

/* Some columns of a box. */
typedef struct Part {
    const uint8_t *from;
    ptrdiff_t stride;
    int bytes, rows;
    bool may_overread; /* a row's last vector lies within the image's row */
} Part;

VOPS_INLINE int period_vectors(int channels)
{
    return channels == 3 ? 3 : 2;
}

VOPS_INLINE void add_vector(Words *words, int v, __m256i bytes)
{
    words->pairs[v] = _mm256_add_epi16(words->pairs[v], bytes);
    words->odd[v] = _mm256_add_epi16(words->odd[v], _mm256_srli_epi16(bytes, 8));
}

VOPS_INLINE Words add_rows(Part part, int channels)
{
    const int vectors = period_vectors(channels), period = 32 * vectors;
    const int whole = part.bytes / period * period, rest = part.bytes - whole;
    const __m256i last_mask = vops_first_bytes(rest % 32);
    const ptrdiff_t ahead = PREFETCH_ROWS * part.stride;
    Words words = {0};
    for (int y = 0; y < part.rows; y++) {
        const uint8_t *at = part.from + y * part.stride;
        for (const uint8_t *end = at + whole; at < end; at += period) {
            for (int line = 0; line < period; line += 64)
                __builtin_prefetch(at + ahead + line);
            for (int v = 0; v < vectors; v++)
                add_vector(&words, v, vops_load256(at + 32 * v));
        }
        __builtin_prefetch(at + ahead);
        __builtin_prefetch(at + ahead + rest - 1);
        for (int v = 0; v < vectors; v++, at += 32) {
            if (rest >= 32 * (v + 1))
                add_vector(&words, v, vops_load256(at));
            else if (rest > 32 * v)
                add_vector(&words, v,
                           part.may_overread ? _mm256_and_si256(vops_load256(at), last_mask)
                                             : vops_load_part256(at, rest % 32));
        }
    }
    return words;
}

/* Ones in the words that hold this channel, when the first holds byte `first` and each next one the
 * byte two further on. All arguments are constants, and so is the result. */
VOPS_INLINE __m256i channel_words(int first, int channel, int channels)
{
    int16_t ones[16];
#pragma GCC unroll 16
    for (int i = 0; i < 16; i++)
        ones[i] = (first + 2 * i) % channels == channel;
    return vops_load256(ones);
}

VOPS_INLINE __m128i fold_channels(const Words *words, int channels)
{
    __m256i sums[4] = {0};
#pragma GCC unroll 6
    for (int i = 0; i < 2 * period_vectors(channels); i++) {
        const __m256i odd = words->odd[i / 2];
        const __m256i bytes =
            i % 2 ? odd : _mm256_sub_epi16(words->pairs[i / 2], _mm256_slli_epi16(odd, 8));
#pragma GCC unroll 4
        for (int channel = 0; channel < channels; channel++) {
            const __m256i ones = channel_words(i / 2 * 32 + i % 2, channel, channels);
            sums[channel] = _mm256_add_epi32(sums[channel], _mm256_madd_epi16(bytes, ones));
        }
    }
    const __m256i halves =
        _mm256_hadd_epi32(_mm256_hadd_epi32(sums[0], sums[1]), _mm256_hadd_epi32(sums[2], sums[3]));
    return _mm_add_epi32(_mm256_castsi256_si128(halves), _mm256_extracti128_si256(halves, 1));
}

VOPS_INLINE __m128i sum_box(const VopsPlane *plane, VopsBox box, int channels)
{
    const int period = 32 * period_vectors(channels), widest = MOST_ADDITIONS * period;
    __m128i sums = _mm_setzero_si128();
    for (int x = box.x0 * channels; x < box.x1 * channels; x += widest) {
        Part part = {.stride = plane->stride, .bytes = vops_min(box.x1 * channels - x, widest)};
        part.may_overread = x + 32 * vops_div_up(part.bytes, 32) <= plane->width * channels;
        const int tallest = MOST_ADDITIONS / vops_div_up(part.bytes, period);
        for (int y = box.y0; y < box.y1; y += tallest) {
            part.from = vops_plane_row(plane, y) + x;
            part.rows = vops_min(box.y1 - y, tallest);
            const Words words = add_rows(part, channels);
            sums = _mm_add_epi32(sums, fold_channels(&words, channels));
        }
    }
    return sums;
}

void vops_sum_bytes_avx2(const VopsPlane *plane, VopsBox box, double *sums)
{
    uint32_t totals[4];
    vops_store128(totals, plane->channels == 1   ? sum_box(plane, box, 1)
                          : plane->channels == 2 ? sum_box(plane, box, 2)
                          : plane->channels == 3 ? sum_box(plane, box, 3)
                                                 : sum_box(plane, box, 4));
    for (int channel = 0; channel < plane->channels; channel++)
        sums[channel] = totals[channel];
}
