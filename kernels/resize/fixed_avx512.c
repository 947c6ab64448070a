/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* 8-bit samples, filtered down into rows of words and then across by permutes. */
#include "core/status.h"
#include "resize/alpha_avx512.h"

enum {
    TERMS_AT_ONCE = 6,
    /* A larger source leaves the last-level cache, and is prefetched whole rows ahead. */
    MOST_CACHED_BYTES = 10 << 20,
    /* Short rows are mostly those of a crop. What lies further along them is never read. */
    SHORT_ROW_BYTES = 768,
    SHORT_ROWS_AHEAD = 8,
};

typedef struct Tables {
    VopsResizeFixed weights;
    VopsResizePermutes permutes;
    ptrdiff_t stride;
    int rows_ahead; /* or 0 to prefetch along the rows in hand */
} Tables;

/* Adds a few terms along a whole row. Each load keeps to one source row, and the weights stay in
 * registers. */
typedef struct Pass {
    const VopsResizeTerm *terms;
    const uint8_t *src;
    ptrdiff_t stride, ahead;
    int count; /* of samples */
    bool adds; /* to an earlier pass */
    __m512i *to;
} Pass;

VOPS_INLINE void add_term(const VopsResizeTerm *term, __m512i upper, __m512i lower, __m512i sums[2])
{
    const __m512i pairs[2] = {_mm512_unpacklo_epi8(upper, lower),
                              _mm512_unpackhi_epi8(upper, lower)};
    for (int i = 0; i < 2; i++) {
        const __m512i both = _mm512_maddubs_epi16(pairs[i], _mm512_set1_epi32((int)term->bytes));
        sums[i] = vops_in_register(_mm512_add_epi16(
            sums[i], _mm512_mulhrs_epi16(both, _mm512_set1_epi32((int)term->scale))));
    }
}

/* Gives the bits that all the bytes in each place have. */
VOPS_INLINE __m512i sum_terms(const Pass *pass, const VopsResizeTerm *terms, int count, ptrdiff_t x,
                              __mmask64 mask)
{
    __m512i sums[2] = {0}, common = _mm512_set1_epi8(-1);
    /* Hidden from the compiler, which would else run out of registers for a pointer to each row. */
    ptrdiff_t offsets[2] = {x, x + pass->stride};
    ptrdiff_t coming[2] = {offsets[0] + pass->ahead, offsets[1] + pass->ahead};
    __asm__("" : "+r"(offsets[0]), "+r"(offsets[1]), "+r"(coming[0]), "+r"(coming[1]));
#pragma GCC unroll 6
    for (int k = 0; k < count; k++) {
        const uint8_t *upper = pass->src + terms[k].row * pass->stride;
        __m512i rows[2];
        for (int i = 0; i < 2; i++) {
            rows[i] = vops_in_register(_mm512_maskz_loadu_epi8(mask, upper + offsets[i]));
            if (k >= count / 2) /* The output row above has read the others. */
                vops_prefetch(upper, coming[i]);
        }
        common = _mm512_and_si512(common, _mm512_and_si512(rows[0], rows[1]));
        add_term(terms + k, rows[0], rows[1], sums);
    }
    __m512i words[2], *to = pass->to + (size_t)x / 32;
    store_unpacked(words, sums);
    for (int i = 0; i < 2; i++)
        to[i] = pass->adds ? _mm512_add_epi16(to[i], words[i]) : words[i];
    return common;
}

VOPS_INLINE __m512i run_terms(Pass pass, int count)
{
    VopsResizeTerm terms[TERMS_AT_ONCE];
    for (int k = 0; k < count; k++)
        terms[k] = pass.terms[k];
    __m512i common = _mm512_set1_epi8(-1);
    ptrdiff_t x = 0;
    for (; x + 64 <= pass.count; x += 64)
        common = _mm512_and_si512(common, sum_terms(&pass, terms, count, x, UINT64_MAX));
    if (x == pass.count)
        return common;
    const __mmask64 mask = vops_first_places(pass.count - (int)x);
    return _mm512_mask_blend_epi8(
        mask, common, _mm512_and_si512(common, sum_terms(&pass, terms, count, x, mask)));
}

VOPS_INLINE __m512i run_first_pass(Pass pass, int count)
{
    switch (count) {
    case 1:
        return run_terms(pass, 1);
    case 2:
        return run_terms(pass, 2);
    case 3:
        return run_terms(pass, 3);
    case 4:
        return run_terms(pass, 4);
    case 5:
        return run_terms(pass, 5);
    default:
        return run_terms(pass, TERMS_AT_ONCE);
    }
}

/* Gives the bits that the bytes in each place have in all the rows. */
VOPS_INLINE __m512i filter_down(const Tables *tables, const VopsPlane *src, int y, __m512i *to)
{
    const VopsResizeTerms *down = &tables->weights.down;
    const VopsResizeTerm *end = down->terms + down->starts[y + 1];
    Pass pass = {
        .terms = down->terms + down->starts[y],
        .src = src->data,
        .stride = src->height > 1 ? src->stride : 0, /* A term always reads two rows. */
        .ahead = tables->rows_ahead ? tables->rows_ahead * src->stride : PREFETCH_BYTES,
        .count = src->width * src->channels,
        .to = to,
    };
    const int first = (int)(end - pass.terms - 1) % TERMS_AT_ONCE + 1;
    __m512i common = run_first_pass(pass, first);
    pass.adds = true;
    for (pass.terms += first; pass.terms < end; pass.terms += TERMS_AT_ONCE)
        common = _mm512_and_si512(common, run_terms(pass, TERMS_AT_ONCE));
    return common;
}

/* Most video that has an alpha channel makes no use of it, so a row is first taken to be opaque,
 * unless an earlier one of its band was not. Says whether the row was premultiplied. */
static bool filter_row_down(const VopsResize *plan, const VopsPlane *src, int y, bool translucent,
                            __m512i *to)
{
    const Tables *tables = plan->tables;
    if (plan->alpha < 0) {
        filter_down(tables, src, y, to);
        return false;
    }
    if (!translucent) {
        const __m512i bits = alpha_bits(plan->alpha);
        const __m512i common = filter_down(tables, src, y, to);
        if (!_mm512_cmpneq_epi32_mask(_mm512_and_si512(common, bits), bits))
            return false;
    }
    premultiply_down(src, plan->y.windows[y], tables->weights.down_words.words + y * plan->y.taps,
                     plan->alpha, to);
    return true;
}

/* A row to each quarter. The sums' high halves keep enough of the fraction to round by. */
VOPS_INLINE __m512i round_to_bytes(Sums sums, __m512i to_levels)
{
    __m512i words[2];
    for (int half = 0; half < 2; half++) {
        const __m512i high = _mm512_mask_blend_epi16(
            0xAAAAAAAA, _mm512_srli_epi32(sums.rows[2 * half], 16), sums.rows[2 * half + 1]);
        words[half] = _mm512_mulhrs_epi16(high, to_levels);
    }
    uint8_t order[64];
#pragma GCC unroll 64
    for (int i = 0; i < 64; i++) {
        const int row = i / 16, x = i % 16;
        order[i] = x / 4 * 16 + row / 2 * 8 + x % 4 * 2 + row % 2;
    }
    return _mm512_permutexvar_epi8(vops_load512(order), _mm512_packus_epi16(words[0], words[1]));
}

/* alpha is the channel that the rows are premultiplied by, or -1. */
VOPS_INLINE void across_with(const Tables *tables, VopsResizePermutes permutes, Rows rows,
                             VopsPlane dst, int alpha)
{
    const int fraction_bits = VOPS_FIXED_BITS + tables->weights.across.bits - 16;
    const __m512i to_levels = _mm512_set1_epi16((int16_t)(1 << (15 - fraction_bits)));
    const int count = dst.width * dst.channels;
    for (int x = 0; x < count; x += VOPS_PERMUTE_PLACES) {
        Sums sums = sum_across(&permutes, x >> 4, rows, false);
        if (alpha >= 0)
            sums = unpremultiply(sums, alpha, (float)(1 << (16 + fraction_bits)));
        const __m512i bytes = round_to_bytes(sums, to_levels);
        /* Four vectors fill a cache line of each row, so each asks for one of the lines to come. */
        vops_prefetch(dst.data, (ROWS + (x >> 4 & 3)) * dst.stride + x);
        if (dst.height == ROWS && x + VOPS_PERMUTE_PLACES <= count) {
            vops_store_quarters(dst.data + x, dst.stride, bytes);
            continue;
        }
        __m128i quarters[ROWS];
        vops_store512(quarters, bytes);
        for (int y = 0; y < dst.height; y++)
            _mm_mask_storeu_epi8(vops_plane_row(&dst, y) + x, vops_first_places(count - x),
                                 quarters[y]);
    }
}

static void filter_across(const Tables *tables, Rows rows, VopsPlane dst)
{
    switch (steps_in_one_window(&tables->permutes, 1)) {
    case 1:
        return across_with(tables, unrolled(tables->permutes, 1, 1), rows, dst, -1);
    case 2:
        return across_with(tables, unrolled(tables->permutes, 1, 2), rows, dst, -1);
    case 3:
        return across_with(tables, unrolled(tables->permutes, 1, 3), rows, dst, -1);
    case 4:
        return across_with(tables, unrolled(tables->permutes, 1, 4), rows, dst, -1);
    default:
        return across_with(tables, tables->permutes, rows, dst, -1);
    }
}

static void run_rows(const VopsResize *plan, const VopsResizePlane *plane, int y0, int y1,
                     void *scratch)
{
    const Tables *tables = plan->tables;
    for (int top = y0; top < y1; top += ROWS) {
        VopsPlane dst = plane->dst;
        dst.data = vops_plane_row(&dst, top);
        dst.height = vops_min(y1 - top, ROWS);
        bool translucent = false;
        for (int y = 0; y < dst.height; y++)
            translucent = filter_row_down(plan, &plane->src, top + y, translucent,
                                          (__m512i *)((uint8_t *)scratch + y * tables->stride));
        const Rows rows = {scratch, tables->stride};
        if (translucent)
            across_with(tables, tables->permutes, rows, dst, plan->alpha);
        else
            filter_across(tables, rows, dst);
    }
}

static void release(void *arg)
{
    Tables *tables = arg;
    vops_resize_fixed_free(&tables->weights);
    vops_resize_permutes_free(&tables->permutes);
}

static bool suits(const void *job)
{
    const VopsResize *plan = job;
    return may_use_permutes(plan) && !plan->outputs && plan->src.type == VOPS_U8;
}

static VopsStatus prepare(VopsResize *plan)
{
    Tables *tables = plan->tables;
    VOPS_TRY(vops_resize_fixed_init(&tables->weights, &plan->x, &plan->y, plan->alpha >= 0));
    if (tables->weights.precise)
        VOPS_TRY(vops_resize_permutes_init(&tables->permutes, &plan->x, plan->channels,
                                           tables->weights.across.words));
    plan->declined = !tables->permutes.spread;
    tables->stride = row_stride(plan, &tables->permutes, sizeof(int16_t));
    if (vops_shape_bytes(&plan->src) > MOST_CACHED_BYTES)
        tables->rows_ahead = vops_div_up(plan->y.in, plan->y.out);
    if (plan->x.in * plan->channels < SHORT_ROW_BYTES)
        tables->rows_ahead = SHORT_ROWS_AHEAD * vops_div_up(plan->y.in, plan->y.out);
    plan->band_rows = ROWS;
    plan->scratch_bytes = ROWS * tables->stride;
    plan->nanos = 0.015 * vops_resize_work(plan, true) * plan->channels;
    return VOPS_OK;
}

const VopsResizeEngine vops_resize_fixed_avx512 = {
    .base = {"resize/fixed-avx512", VOPS_CPU_AVX512, suits},
    .tables_bytes = sizeof(Tables),
    .prepare = prepare,
    .rows = run_rows,
    .release = release,
};
