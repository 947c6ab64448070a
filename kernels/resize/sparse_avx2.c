/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* 8-bit colour that is shrunk far with two taps on each axis. Most source columns are never read,
 * so the four pixels around each output are fetched and blended, and no whole row is filtered. */
#include <stdlib.h>

#include "core/avx2.h"
#include "resize/plan.h"

enum {
    GROUP = 4,         /* the outputs in a vector, with four 16-bit places for each */
    PAIR_BYTES = 8,    /* one load, which holds both taps of an output */
    FRACTION_BITS = 7, /* of a blended sample. All roundings add up to under 0.02 levels */
    LEAST_STEP = 13,   /* in source bytes for each output. Below it, whole rows are as fast */
};

typedef struct Group {
    uint16_t picks[2][4 * GROUP]; /* shuffles that widen the left taps and the right ones */
    int16_t weights[4 * GROUP];   /* of the right taps */
    int32_t offsets[GROUP];
} Group;

typedef struct Tables {
    Group *groups;
} Tables;

static int16_t second_weight(const VopsResizeAxis *axis, int output)
{
    if (axis->windows[output].count < 2)
        return 0;
    return (int16_t)vops_min((int)(vops_resize_axis_weights(axis, output)[1] * 32768 + 0.5),
                             INT16_MAX);
}

VOPS_INLINE __m256i load_pairs(const uint8_t *row, const int32_t *offsets)
{
    __m256i pairs[GROUP];
    for (int i = 0; i < GROUP; i++)
        pairs[i] = _mm256_broadcastq_epi64(_mm_loadu_si64(row + offsets[i]));
    return _mm256_blend_epi32(_mm256_blend_epi32(pairs[0], pairs[1], 0x0c),
                              _mm256_blend_epi32(pairs[2], pairs[3], 0xc0), 0xf0);
}

VOPS_INLINE __m256i mix(__m256i first, __m256i second, __m256i weight)
{
    return _mm256_add_epi16(first, _mm256_mulhrs_epi16(_mm256_sub_epi16(second, first), weight));
}

/* Gives four bytes for each output. */
VOPS_INLINE __m128i blend_group(const Group *group, const uint8_t *upper, const uint8_t *lower,
                                __m256i down)
{
    const __m256i above = load_pairs(upper, group->offsets);
    const __m256i below = load_pairs(lower, group->offsets);
    __m256i sides[2];
    for (int i = 0; i < 2; i++) {
        const __m256i pick = vops_load256(group->picks[i]);
        sides[i] = mix(_mm256_slli_epi16(_mm256_shuffle_epi8(above, pick), FRACTION_BITS),
                       _mm256_slli_epi16(_mm256_shuffle_epi8(below, pick), FRACTION_BITS), down);
    }
    const __m256i rounded =
        _mm256_mulhrs_epi16(mix(sides[0], sides[1], vops_load256(group->weights)),
                            _mm256_set1_epi16(1 << (15 - FRACTION_BITS)));
    return _mm_packus_epi16(_mm256_castsi256_si128(rounded), _mm256_extracti128_si256(rounded, 1));
}

VOPS_INLINE void blend_row(const VopsResize *plan, const VopsResizePlane *plane, int y,
                           int channels)
{
    const VopsResizeWindow window = plan->y.windows[y];
    const uint8_t *upper = vops_plane_row(&plane->src, window.start);
    const uint8_t *lower = vops_plane_row(&plane->src, window.start + window.count - 1);
    const int next = plan->y.windows[vops_min(y + 1, plan->y.out - 1)].start;
    const ptrdiff_t ahead = (next - window.start) * plane->src.stride;
    const __m256i down = _mm256_set1_epi16(second_weight(&plan->y, y));
    const __m128i closing = _mm_setr_epi8(0, 1, 2, 4, 5, 6, 8, 9, 10, 12, 13, 14, 0, 0, 0, 0);
    const Group *group = ((const Tables *)plan->tables)->groups;
    uint8_t *to = vops_plane_row(&plane->dst, y);
    for (int left = plan->x.out * channels; left > 0; left -= GROUP * channels, group++) {
        for (int i = 0; i < GROUP; i += 2) {
            vops_prefetch(upper + group->offsets[i], ahead);
            vops_prefetch(lower + group->offsets[i], ahead);
        }
        __m128i pixels = blend_group(group, upper, lower, down);
        if (channels == 3)
            pixels = _mm_shuffle_epi8(pixels, closing);
        if (left >= 16)
            vops_store128(to, pixels);
        else
            vops_store_part128(to, pixels, left);
        to += vops_min(left, GROUP * channels);
    }
}

static void run_rows(const VopsResize *plan, const VopsResizePlane *plane, int y0, int y1,
                     void *scratch)
{
    (void)scratch;
    for (int y = y0; y < y1; y++) {
        if (plan->channels == 3)
            blend_row(plan, plane, y, 3);
        else
            blend_row(plan, plane, y, 4);
    }
}

/* A bicubic window may be cut down to two taps, and then one of them can be negative. */
static bool blends_two_taps(const VopsResizeAxis *axis)
{
    if (axis->taps > 2)
        return false;
    for (int i = 0; i < axis->out * axis->taps; i++)
        if (axis->weights[i] < 0)
            return false;
    return true;
}

static bool suits(const void *job)
{
    const VopsResize *plan = job;
    return plan->src.type == VOPS_U8 && (plan->channels == 3 || plan->channels == 4) &&
           !plan->copies && plan->alpha < 0 && !plan->outputs && !plan->pillow_exact &&
           plan->x.in * plan->channels >= LEAST_STEP * plan->x.out && plan->y.in >= plan->y.out &&
           blends_two_taps(&plan->x) && blends_two_taps(&plan->y);
}

/* A load near the end of the row starts early, so that it stays inside. */
static void plan_output(const VopsResize *plan, int x, Group *group)
{
    const VopsResizeWindow window = plan->x.windows[x];
    const int channels = plan->channels, place = x % GROUP;
    const int offset = vops_min(window.start * channels, plan->x.in * channels - PAIR_BYTES);
    const int first = place % 2 * PAIR_BYTES + window.start * channels - offset;
    const int16_t weight = second_weight(&plan->x, x);
    group->offsets[place] = offset;
    for (int c = 0; c < 4; c++) {
        /* The top bit makes the shuffle give a zero for the upper byte. */
        group->picks[0][4 * place + c] = (uint16_t)(0x8000 + first + c);
        group->picks[1][4 * place + c] =
            (uint16_t)(0x8000 + first + c + (window.count - 1) * channels);
        group->weights[4 * place + c] = weight;
    }
}

static VopsStatus prepare(VopsResize *plan)
{
    Tables *tables = plan->tables;
    tables->groups = vops_alloc(vops_div_up(plan->x.out, GROUP), sizeof(Group));
    if (!tables->groups)
        return VOPS_ERROR_MEMORY;
    for (int x = 0; x < plan->x.out; x++)
        plan_output(plan, x, &tables->groups[x / GROUP]);
    plan->nanos = 1.0 * plan->x.out * plan->y.out;
    return VOPS_OK;
}

static void release(void *tables)
{
    free(((Tables *)tables)->groups);
}

const VopsResizeEngine vops_resize_sparse_avx2 = {
    .base = {"resize/sparse-avx2", VOPS_CPU_AVX2, suits},
    .tables_bytes = sizeof(Tables),
    .prepare = prepare,
    .rows = run_rows,
    .release = release,
};
