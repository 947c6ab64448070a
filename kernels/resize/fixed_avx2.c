/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* 8-bit samples in 16-bit arithmetic, down and then across. */
#include <stdlib.h>

#include "core/status.h"
#include "resize/fixed.h"
#include "resize/words_avx2.h"

enum {
    BLOCK = VOPS_BLOCK_VECTORS,
    TERMS_AT_ONCE = 6,
    PREFETCH_BYTES = 1024, /* along a source row */
};

typedef struct Tables {
    VopsResizeTiling tiling;
    VopsResizeFixed weights;
    bool sums_exactly; /* across */
    int ring_rows;     /* of premultiplied words; a power of two */
} Tables;

/* The part of the source that a tile reads. */
typedef struct Source {
    const uint8_t *data;
    ptrdiff_t stride;
    int count; /* of samples; 32 or more */
    /* To prefetch: along a row, and from the turn on at the start of the next output's rows. */
    ptrdiff_t near, turn, far;
} Source;

/* A few terms, in registers. */
typedef struct Terms {
    const uint8_t *rows[TERMS_AT_ONCE]; /* the upper of each */
    __m256i bytes[TERMS_AT_ONCE], scales[TERMS_AT_ONCE];
} Terms;

/* One place in a term's two rows. */
typedef struct Offsets {
    ptrdiff_t rows[2];
} Offsets;

/* Hidden from the compiler, which would else run out of registers for a pointer to each row. */
VOPS_INLINE Offsets moved(Offsets offsets, ptrdiff_t by)
{
    ptrdiff_t upper = offsets.rows[0] + by, lower = offsets.rows[1] + by;
    __asm__("" : "+r"(upper), "+r"(lower));
    return (Offsets){{upper, lower}};
}

/* A unit of 32 samples, so many further on than the offsets. */
VOPS_INLINE void sum_unit(const Terms *terms, int count, bool adds, Offsets at, int further,
                          __m256i *to)
{
    __m256i sums[2] = {adds ? to[0] : _mm256_setzero_si256(),
                       adds ? to[1] : _mm256_setzero_si256()};
#pragma GCC unroll 6
    for (int k = 0; k < count; k++) {
        const __m256i a = vops_load_once(terms->rows[k] + at.rows[0] + further);
        const __m256i b = vops_load_once(terms->rows[k] + at.rows[1] + further);
        const __m256i pairs[2] = {_mm256_unpacklo_epi8(a, b), _mm256_unpackhi_epi8(a, b)};
        for (int i = 0; i < 2; i++) {
            const __m256i both = _mm256_maddubs_epi16(pairs[i], terms->bytes[k]);
            sums[i] = _mm256_add_epi16(sums[i], _mm256_mulhrs_epi16(both, terms->scales[k]));
            __asm__("" : "+x"(sums[i])); /* added in this order, the products need not be spilled */
        }
    }
    to[0] = sums[0];
    to[1] = sums[1];
}

/* Sums a few terms along a row. Only their later rows are prefetched, as the output row above has
 * read the others. */
VOPS_INLINE void sum_terms(const VopsResizeTerm *from, int count, bool adds, Source src,
                           __m256i *to)
{
    Terms terms;
    for (int k = 0; k < count; k++) {
        const uint8_t *row = src.data + from[k].row * src.stride;
        __asm__("" : "+r"(row));
        terms.rows[k] = row;
        terms.bytes[k] = vops_broadcast_pair(from[k].bytes);
        terms.scales[k] = vops_broadcast_pair(from[k].scale);
    }
    const Offsets first = {{0, src.stride}};
    Offsets at = first;
#pragma GCC unroll 1
    for (int turned = 0; turned < 2; turned++) {
        Offsets coming = moved(at, turned ? src.far : src.near);
        for (const ptrdiff_t end = turned ? src.count - 63 : src.turn; at.rows[0] < end;
             to += 2 * BLOCK) {
            for (int row = count; row < 2 * count; row++)
                vops_prefetch(terms.rows[row / 2], coming.rows[row % 2]);
            sum_unit(&terms, count, adds, at, 0, to);
            sum_unit(&terms, count, adds, at, 32, to + BLOCK);
            at = moved(at, 64);
            coming = moved(coming, 64);
        }
    }
#pragma GCC unroll 1
    for (int x = (int)at.rows[0]; x < src.count; x += 32, to += BLOCK)
        sum_unit(&terms, count, adds, moved(first, vops_min(x, src.count - 32)), 0, to);
}

VOPS_INLINE void sum_first_terms(const VopsResizeTerm *terms, int count, Source src, __m256i *to)
{
    switch (count) {
    case 1:
        return sum_terms(terms, 1, false, src, to);
    case 2:
        return sum_terms(terms, 2, false, src, to);
    case 3:
        return sum_terms(terms, 3, false, src, to);
    case 4:
        return sum_terms(terms, 4, false, src, to);
    case 5:
        return sum_terms(terms, 5, false, src, to);
    default:
        return sum_terms(terms, TERMS_AT_ONCE, false, src, to);
    }
}

static Source source_of(const VopsResizeTile *tile)
{
    /* A term reads two rows even where there is only one. */
    const ptrdiff_t stride = tile->plane->src.height > 1 ? tile->plane->src.stride : 0;
    const int count = tile->samples.count, near = vops_min(PREFETCH_BYTES, count);
    const int rows = vops_div_up(tile->plan->y.in, tile->plan->y.out);
    return (Source){tile->plane->src.data + tile->samples.start,
                    stride,
                    count,
                    near,
                    count - near,
                    near - count + rows * stride};
}

/* Gives up at a pixel that is not opaque. Each row is checked last, when its source is in the
 * cache. */
static bool bytes_down(const VopsResizeTile *tile)
{
    const VopsResizeTerms *down = &((const Tables *)tile->plan->tables)->weights.down;
    const Source src = source_of(tile);
    const VopsResizeTerm *all = down->terms;
    const int *starts = down->starts + tile->y, rows = tile->rows;
    for (int row = 0; row < rows; row++) {
        const VopsResizeTerm *terms = all + starts[row], *end = all + starts[row + 1];
        __m256i *to = vops_row_in_blocks(tile->columns, row);
        const int first = (int)(end - terms - 1) % TERMS_AT_ONCE + 1;
        sum_first_terms(terms, first, src, to);
        for (terms += first; terms < end; terms += TERMS_AT_ONCE)
            sum_terms(terms, TERMS_AT_ONCE, true, src, to);
        if (tile->plan->alpha >= 0 && !vops_resize_row_is_opaque(tile, row))
            return false;
    }
    return true;
}

/* To words with 7 fraction bits. */
static void premultiply(const uint8_t *src, int count, int alpha, ptrdiff_t ahead, __m256i *words)
{
    const __m256i to_fixed = _mm256_set1_epi16((int16_t)((128 << 16) / 255 + 1));
    const __m256i zero = _mm256_setzero_si256();
    for (int i = 0; 32 * i < count; i++) {
        vops_prefetch(src, 32 * i + ahead);
        const __m256i bytes = vops_load256(src + vops_min(32 * i, count - 32));
        const __m256i halves[2] = {_mm256_unpacklo_epi8(bytes, zero),
                                   _mm256_unpackhi_epi8(bytes, zero)};
        for (int half = 0; half < 2; half++)
            words[2 * i + half] =
                _mm256_mulhi_epu16(vops_times_alpha(halves[half], alpha), to_fixed);
    }
}

VOPS_INLINE void sum_words(const __m256i *const *rows, const uint32_t *weights, int taps, int at,
                           __m256i *to, int vectors)
{
    __m256i sums[8] = {0};
    for (int k = 0; k < taps; k++)
        for (int i = 0; i < vectors; i++)
            sums[i] = _mm256_add_epi16(
                sums[i], _mm256_mulhrs_epi16(rows[k][at + i], vops_broadcast_pair(weights[k])));
    for (int i = 0; i < vectors; i++)
        to[(at / 2 + i / 2) * BLOCK + i % 2] = sums[i];
}

/* Each source row is premultiplied once, into a ring. */
static void premultiplied_down(const VopsResizeTile *tile)
{
    const VopsResizeWindow samples = tile->samples;
    const VopsResize *plan = tile->plan;
    const Tables *tables = plan->tables;
    const int vectors = 2 * vops_div_up(samples.count, 32);
    int held[2 * VOPS_FIXED_MOST_TAPS];
    memset(held, -1, tables->ring_rows * sizeof *held);
    for (int row = 0; row < tile->rows; row++) {
        const VopsResizeWindow window = plan->y.windows[tile->y + row];
        const __m256i *rows[VOPS_FIXED_MOST_TAPS];
        for (int k = 0; k < window.count; k++) {
            const int y = window.start + k, slot = y & (tables->ring_rows - 1);
            __m256i *words = (__m256i *)tile->spare + slot * vectors;
            if (held[slot] != y)
                premultiply(vops_plane_row(&tile->plane->src, y) + samples.start, samples.count,
                            plan->alpha, tile->plane->src.stride, words);
            held[slot] = y;
            rows[k] = words;
        }
        const uint32_t *weights = tables->weights.down_words.words + (tile->y + row) * plan->y.taps;
        int at = 0;
        for (; at + 8 <= vectors; at += 8)
            sum_words(rows, weights, window.count, at, vops_row_in_blocks(tile->columns, row), 8);
        for (; at < vectors; at += 2)
            sum_words(rows, weights, window.count, at, vops_row_in_blocks(tile->columns, row), 2);
    }
}

/* A rest of fewer than 32 samples gets a block of its own, which overlaps the one before. */
static void down(VopsResizeTile *tile)
{
    tile->premultiplies = !bytes_down(tile);
    if (tile->premultiplies)
        premultiplied_down(tile);
    vops_resize_words_to_columns(tile);
}

static void across(VopsResizeTile *tile)
{
    const Tables *tables = tile->plan->tables;
    (tables->sums_exactly ? vops_resize_words_across_exactly
                          : vops_resize_words_across)(tile, tables->weights.across.words);
}

/* Half of a column's words as floats, times 2^16. */
VOPS_INLINE __m256 widen_half(__m256i words, int half)
{
    const __m256i zero = _mm256_setzero_si256();
    return _mm256_cvtepi32_ps(half ? _mm256_unpackhi_epi16(zero, words)
                                   : _mm256_unpacklo_epi16(zero, words));
}

static void unpremultiply(__m256i *results, int pixels, int alpha, int bits)
{
    const __m256i opaque = _mm256_set1_epi16((int16_t)(255 << bits));
    const __m256i clear = _mm256_set1_epi16((int16_t)((1 << (bits - 1)) - 1));
    const __m256 top = _mm256_set1_ps((float)(255 << bits));
    for (__m256i *pixel = results; pixel < results + 4 * pixels; pixel += 4) {
        const __m256i shows = _mm256_cmpgt_epi16(pixel[alpha], clear);
        const __m256i divisor = _mm256_min_epi16(pixel[alpha], opaque);
        const __m256 factors[2] = {_mm256_div_ps(top, widen_half(divisor, 0)),
                                   _mm256_div_ps(top, widen_half(divisor, 1))};
        for (__m256i *colour = pixel + !alpha; colour < pixel + !alpha + 3; colour++) {
            __m256i halves[2];
            for (int half = 0; half < 2; half++)
                halves[half] =
                    _mm256_cvtps_epi32(_mm256_mul_ps(widen_half(*colour, half), factors[half]));
            *colour = _mm256_and_si256(_mm256_packs_epi32(halves[0], halves[1]), shows);
        }
    }
}

/* 16 columns to bytes. Rows i and i + 8 share a vector. */
VOPS_INLINE void round_to_lanes(const __m256i *results, int bits, __m256i bytes[8])
{
    for (int i = 0; i < 8; i++)
        bytes[i] = vops_round_to_bytes(results + 2 * i, bits);
    vops_riffle(bytes, 8, 1, 4);
}

/* 32 columns to 16 rows of bytes. */
VOPS_INLINE void round_to_rows(const __m256i *results, int bits, __m256i rows[VOPS_TILE_ROWS])
{
    __m256i left[8], right[8];
    round_to_lanes(results, bits, left);
    round_to_lanes(results + 16, bits, right);
    for (int i = 0; i < 8; i++) {
        rows[i] = _mm256_permute2x128_si256(left[i], right[i], 0x20);
        rows[i + 8] = _mm256_permute2x128_si256(left[i], right[i], 0x31);
    }
}

static void store_part(const __m256i *results, int bits, int width, int height, uint8_t *dst,
                       ptrdiff_t stride)
{
    __m256i rows[VOPS_TILE_ROWS];
    round_to_rows(results, bits, rows);
    for (int i = 0; i < height; i++)
        vops_store_part256(dst + i * stride, rows[i], width);
}

static void store(VopsResizeTile *tile)
{
    const VopsResize *plan = tile->plan;
    const int bits = VOPS_FIXED_BITS + ((const Tables *)plan->tables)->weights.across.bits - 15;
    if (tile->premultiplies)
        unpremultiply(tile->results, tile->pixels, plan->alpha, bits);
    const __m256i *results = tile->results;
    const int count = tile->pixels * plan->channels, height = tile->rows;
    const ptrdiff_t stride = tile->plane->dst.stride;
    uint8_t *dst = vops_plane_row(&tile->plane->dst, tile->y) + tile->x * plan->channels;
    for (int at = 0; at < count; at += 32) {
        if (height < VOPS_TILE_ROWS || count - at < 32) {
            store_part(results + at, bits, vops_min(count - at, 32), height, dst + at, stride);
            continue;
        }
        /* Two blocks fill a cache line of each row, so each asks for half of the lines to come. */
        vops_prefetch_rows(dst + at + (at & 32) / 4 * stride, stride, 8);
        __m256i rows[VOPS_TILE_ROWS];
        round_to_rows(results + at, bits, rows);
        uint8_t *to = dst + at;
        for (int i = 0; i < 8; i++, to += stride) {
            vops_store256(to, rows[i]);
            vops_store256(to + 8 * stride, rows[i + 8]);
        }
    }
}

static void release(void *arg)
{
    Tables *tables = arg;
    vops_resize_fixed_free(&tables->weights);
    free(tables->tiling.strips);
}

static bool suits(const void *job)
{
    const VopsResize *plan = job;
    return !plan->copies && !plan->pillow_exact && !plan->outputs && plan->src.type == VOPS_U8 &&
           plan->x.in * plan->channels >= 32;
}

static VopsStatus prepare(VopsResize *plan)
{
    Tables *tables = plan->tables;
    VOPS_TRY(vops_resize_fixed_init(&tables->weights, &plan->x, &plan->y, plan->alpha >= 0));
    /* AVX-512 has a quick way of its own, in floats. */
    tables->sums_exactly = !tables->weights.precise && tables->weights.precise_if_exact &&
                           !(plan->context->cpu & VOPS_CPU_AVX512);
    plan->declined = !tables->weights.precise && !tables->sums_exactly;
    tables->tiling = (VopsResizeTiling){.column_bytes = sizeof(__m256i),
                                        .unit = 32,
                                        .down = down,
                                        .across = across,
                                        .store = store};
    VOPS_TRY(vops_resize_tiling_init(&tables->tiling, plan));
    for (tables->ring_rows = 1; tables->ring_rows < plan->y.taps;)
        tables->ring_rows *= 2;
    if (plan->alpha >= 0)
        plan->scratch_bytes +=
            sizeof(int16_t) * tables->ring_rows * vops_round_up(tables->tiling.most_samples, 32);
    plan->nanos = 0.03 * vops_resize_work(plan, true) * plan->channels;
    return VOPS_OK;
}

const VopsResizeEngine vops_resize_fixed_avx2 = {
    .base = {"resize/fixed-avx2", VOPS_CPU_AVX2, suits},
    .tables_bytes = sizeof(Tables),
    .prepare = prepare,
    .rows = vops_resize_tiled_rows,
    .release = release,
};
