/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* 3x3 LBP rotation of float planes with AVX2. The ring of one window fills a vector, so a turn is
 * a single permutation, and the narrow planes of a feature map waste nothing. */
#include "core/avx2.h"
#include "lbp/plan.h"

/* The place of the ring in each slot of the vector: the upper row and the right cell, then the
 * lower row and the left cell. The same table gives the slot of each place. */
static const uint8_t PLACE_IN_SLOT[8] = {0, 1, 2, 3, 6, 5, 4, 7};

enum {
    LAST_SLOTS = 0x88,
    UPPER_LANE = 0xF0,
    FLOATS_AHEAD = 512,
    SHORT_ROW_BYTES = 512
};

/* A window that has been read. */
typedef struct Window {
    __m256 ring, middle_row;
    size_t turned_at;
} Window;

/* Each row has a spare float at its end. */
typedef struct Rows {
    __m128 of[3];
} Rows;

/* Into both lanes. The last window of a row takes its spare float from the left. */
VOPS_INLINE __m256 load_three(const float *from, bool last)
{
    if (last)
        return _mm256_permute_ps((__m256)vops_load_both_lanes(from - 1), _MM_SHUFFLE(0, 3, 2, 1));
    return (__m256)vops_load_both_lanes(from);
}

/* Strides are in floats. */
VOPS_INLINE Window read_window(const VopsLbpRings *rings, const float *from, ptrdiff_t stride,
                               bool last)
{
    const __m256 middle = load_three(from + stride, last);
    const __m256 rows =
        _mm256_blend_ps(load_three(from, last), load_three(from + 2 * stride, last), UPPER_LANE);
    const __m256 sides = _mm256_permutevar_ps(middle, _mm256_setr_epi32(2, 2, 2, 2, 0, 0, 0, 0));
    const __m256 ring = _mm256_blend_ps(rows, sides, LAST_SLOTS);
    const __m256 centre = _mm256_permute_ps(middle, _MM_SHUFFLE(1, 1, 1, 1));
    const unsigned at_least = _mm256_movemask_ps(_mm256_cmp_ps(ring, centre, _CMP_GE_OQ));
    return (Window){ring, middle, rings->turned_at[at_least]};
}

VOPS_INLINE Rows turn_window(const VopsLbpRings *rings, Window window)
{
    const __m256i slots = vops_load256((const uint8_t *)rings->turned + window.turned_at);
    const __m256 turned = _mm256_permutevar8x32_ps(window.ring, slots);
    const __m128 upper = _mm256_castps256_ps128(turned), lower = _mm256_extractf128_ps(turned, 1);
    const __m128 sides = _mm_shuffle_ps(lower, upper, _MM_SHUFFLE(3, 3, 3, 3));
    return (Rows){
        {upper, _mm_blend_ps(sides, _mm256_castps256_ps128(window.middle_row), 2), lower}};
}

/* The spare floats fall where the next window will write. */
VOPS_INLINE void store_rows(Rows rows, float *to, ptrdiff_t stride)
{
    for (int y = 0; y < 3; y++)
        _mm_storeu_ps(to + y * stride, rows.of[y]);
}

/* The second's rows start a float early, with the end of the first's, and so spill nothing. */
VOPS_INLINE void store_last_two(Rows first, Rows second, float *to, ptrdiff_t stride)
{
    store_rows(first, to, stride);
    for (int y = 0; y < 3; y++)
        vops_store128(
            to + y * stride + 2,
            _mm_alignr_epi8((__m128i)second.of[y], _mm_slli_si128((__m128i)first.of[y], 4), 12));
}

/* A window is turned after the next one is read, by when its steps are known. */
VOPS_INLINE void do_rows(const VopsLbp *plan, const VopsPlane *src, const VopsPlane *dst, int top,
                         int bottom, bool prefetches)
{
    const VopsLbpRings *rings = &plan->rings;
    const ptrdiff_t src_stride = src->stride / 4, dst_stride = dst->stride / 4;
    const ptrdiff_t columns = plan->spec.columns, step = plan->spec.stride;
    const float *src_data = (const float *)src->data;
    float *dst_data = (float *)dst->data;
    for (ptrdiff_t row = top; row < bottom; row++) {
        const float *from = src_data + row * step * src_stride;
        float *to = dst_data + row * 3 * dst_stride;
        Window window = read_window(rings, from, src_stride, false);
#pragma GCC unroll 2
        for (ptrdiff_t column = 2; column < columns; column++, to += 3) {
            from += step;
            /* A window takes nine floats, so this runs through the next three rows at our pace. */
            if (prefetches) {
                vops_prefetch(from, 4 * (3 * src_stride + 6 * column + FLOATS_AHEAD));
                vops_prefetch(to, 4 * (3 * dst_stride + 6 * column + FLOATS_AHEAD));
            }
            const Window next = read_window(rings, from, src_stride, false);
            store_rows(turn_window(rings, window), to, dst_stride);
            window = next;
        }
        const Window last = read_window(rings, from + step, src_stride, true);
        store_last_two(turn_window(rings, window), turn_window(rings, last), to, dst_stride);
    }
}

/* Short rows are as good as one stream, which the CPU prefetches by itself. */
static void windows(const VopsLbp *plan, const VopsPlane *src, const VopsPlane *dst, int top,
                    int bottom, void *scratch)
{
    (void)scratch;
    if (src->stride > SHORT_ROW_BYTES)
        do_rows(plan, src, dst, top, bottom, true);
    else
        do_rows(plan, src, dst, top, bottom, false);
}

static void make_rings(VopsLbpRings *rings, const VopsLbpSpec *spec)
{
    for (int slots = 0; slots < 256; slots++) {
        int pattern = 0;
        for (int slot = 0; slot < 8; slot++)
            pattern |= (slots >> slot & 1) << PLACE_IN_SLOT[slot];
        rings->turned_at[slots] = (uint8_t)(spec->steps[pattern] * sizeof rings->turned[0]);
    }
    for (int steps = 0; steps < 8; steps++)
        for (int slot = 0; slot < 8; slot++)
            rings->turned[steps][slot] = PLACE_IN_SLOT[(PLACE_IN_SLOT[slot] + steps) % 8];
}

static bool suits(const void *job)
{
    const VopsLbpSpec *spec = job;
    return spec->src.type == VOPS_F32 && vops_plane_channels(&spec->src) == 1 && spec->size == 3 &&
           spec->padding == 0 && spec->columns > 1 && spec->output == VOPS_LBP_PIXELS &&
           spec->tie_break == VOPS_LBP_TIE_FIRST;
}

static void prepare(VopsLbp *plan)
{
    make_rings(&plan->rings, &plan->spec);
    plan->dsp = (VopsLbpDsp){.nanos_per_sample = 0.4, .windows = windows};
}

const VopsLbpEngine vops_lbp_floats_avx2 = {{"lbp/floats-avx2", VOPS_CPU_AVX2, suits}, prepare};
