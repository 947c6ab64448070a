/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The usual LBP rotation, of windows side by side, with AVX-512. Permutes sort a row of windows so
 * that each of their cells has a vector of its own. Masks serve the ends of the rows, the padding,
 * and pixels that take several vectors. */
#include "core/avx512.h"
#include "lbp/plan.h"

enum {
    VECTOR = 64,
    MAX_SIZE = VOPS_LBP_MAX_SIZE,
};

/* What a loop is compiled for. The type matters only to the comparisons, and may be a variable. */
typedef struct Kind {
    int size;
    VopsSampleType type;
    bool plain; /* no padding, and pixels that fit a vector */
} Kind;

/* The vectors of each row of some windows. */
typedef struct Group {
    const uint8_t *src;
    uint8_t *dst;
    ptrdiff_t src_stride, dst_stride;
    int step;      /* from one vector to the next */
    unsigned rows; /* a bit for each that is not padding */
    __mmask64 src_masks[MAX_SIZE], dst_masks[MAX_SIZE];
} Group;

/* A copy of the plan's, which no store can be thought to change, and which may thus stay in
 * registers. */
typedef struct Mix {
    __m512i order;
    __mmask64 from_pair[MAX_SIZE / 2 + 1];
} Mix;

typedef struct Tables {
    Mix split[MAX_SIZE], join[MAX_SIZE];
    __m512i steps[4];
} Tables;

VOPS_INLINE void load_mix(Mix *mix, const VopsLbpMix *from, int size)
{
    mix->order = vops_load512(from->order);
    for (int i = 1; i <= size / 2; i++)
        mix->from_pair[i] = from->from_pair[i];
}

VOPS_INLINE void load_tables(Tables *tables, const VopsLbp *plan, int size)
{
    for (int i = 0; i < size; i++) {
        load_mix(&tables->split[i], &plan->permutes.split[i], size);
        load_mix(&tables->join[i], &plan->permutes.join[i], size);
    }
    for (int i = 0; i < 4; i++)
        tables->steps[i] = vops_load512(plan->spec.steps + VECTOR * i);
}

/* The count of sources is odd, so the last is alone. */
VOPS_INLINE __m512i mix(const __m512i *sources, int count, const Mix *how)
{
    const __m512i order = how->order;
    __m512i mixed = _mm512_permutex2var_epi8(sources[0], order, sources[1]);
    for (int i = 2; i + 1 < count; i += 2)
        mixed = _mm512_mask_blend_epi8(how->from_pair[i / 2], mixed,
                                       _mm512_permutex2var_epi8(sources[i], order, sources[i + 1]));
    return _mm512_mask_permutexvar_epi8(mixed, how->from_pair[count / 2], order,
                                        sources[count - 1]);
}

/* Sets the bit in every byte of the samples where the cell is >= the centre. */
VOPS_INLINE __m512i add_to_pattern(VopsSampleType type, __m512i pattern, __m512i cell,
                                   __m512i centre, int bit)
{
    const __m512i bits = _mm512_set1_epi8((char)(1 << bit));
    if (type == VOPS_U8)
        return _mm512_mask_add_epi8(pattern, _mm512_cmpge_epu8_mask(cell, centre), pattern, bits);
    if (type == VOPS_U16)
        return _mm512_mask_add_epi16(pattern, _mm512_cmpge_epu16_mask(cell, centre), pattern, bits);
    const __mmask16 at_least = _mm512_cmp_ps_mask((__m512)cell, (__m512)centre, _CMP_GE_OQ);
    return _mm512_mask_add_epi32(pattern, at_least, pattern, bits);
}

VOPS_INLINE __m512i find_steps(const __m512i steps[4], Kind kind, const __m512i *cells)
{
    __m512i pattern = _mm512_setzero_si512(), halves[2];
#pragma GCC unroll 8
    for (int place = 0; place < 8; place++)
        pattern = add_to_pattern(kind.type, pattern, cells[vops_lbp_ring_cell(kind.size, 1, place)],
                                 cells[kind.size * kind.size / 2], place);
    for (int half = 0; half < 2; half++, steps += 2)
        halves[half] = _mm512_permutex2var_epi8(steps[0], pattern, steps[1]);
    return _mm512_mask_blend_epi8(_mm512_movepi8_mask(pattern), halves[0], halves[1]);
}

/* By 1, 2 and 4 steps, where the count has that bit. */
VOPS_INLINE void turn_ring(__m512i steps, int size, int radius, __m512i *cells)
{
    const int places = 8 * radius;
#pragma GCC unroll 3
    for (int by = 1; by < 8; by *= 2) {
        const __mmask64 turns = _mm512_test_epi8_mask(steps, _mm512_set1_epi8((char)by));
        __m512i ring[8 * (MAX_SIZE / 2)];
#pragma GCC unroll 24
        for (int place = 0; place < places; place++)
            ring[place] = cells[vops_lbp_ring_cell(size, radius, place)];
#pragma GCC unroll 24
        for (int place = 0; place < places; place++)
            cells[vops_lbp_ring_cell(size, radius, place)] =
                _mm512_mask_blend_epi8(turns, ring[place], ring[(place + by * radius) % places]);
    }
}

VOPS_INLINE void split_row(const Tables *tables, int size, const Group *at, int y, bool masked,
                           __m512i *cells)
{
    __m512i row[MAX_SIZE];
#pragma GCC unroll 7
    for (int j = 0; j < size; j++) {
        const uint8_t *from = at->src + y * at->src_stride + j * at->step;
        row[j] = masked ? _mm512_maskz_loadu_epi8(at->rows >> y & 1 ? at->src_masks[j] : 0, from)
                        : vops_load512(from);
        /* So many rows at once are too much for the CPU's own prefetcher. */
        vops_prefetch(from, size * at->src_stride);
    }
#pragma GCC unroll 7
    for (int x = 0; x < size; x++)
        cells[x] = mix(row, size, &tables->split[x]);
}

VOPS_INLINE void join_row(const Tables *tables, int size, const Group *at, int y, bool masked,
                          const __m512i *cells)
{
#pragma GCC unroll 7
    for (int j = 0; j < size; j++) {
        uint8_t *to = at->dst + y * at->dst_stride + j * at->step;
        const __m512i bytes = mix(cells, size, &tables->join[j]);
        vops_prefetch(to, size * at->dst_stride);
        if (masked)
            _mm512_mask_storeu_epi8(to, at->dst_masks[j], bytes);
        else
            vops_store512(to, bytes);
    }
}

/* Larger windows do not fit the registers, so unrolling all their rows would gain nothing. */
VOPS_INLINE void do_group(const Tables *tables, Kind kind, const Group *at, bool masked)
{
    const int size = kind.size, rings = size / 2;
    __m512i cells[VOPS_LBP_MAX_CELLS];
#pragma GCC unroll 3
    for (int y = 0; y < size; y++)
        split_row(tables, size, at, y, masked, cells + size * y);
    const __m512i steps = find_steps(tables->steps, kind, cells);
#pragma GCC unroll 3
    for (int radius = 1; radius <= rings; radius++)
        turn_ring(steps, size, radius, cells);
#pragma GCC unroll 3
    for (int y = 0; y < size; y++)
        join_row(tables, size, at, y, masked, cells + size * y);
}

/* The bytes of a row of windows, and those of them that are not padding. */
typedef struct Extent {
    int bytes, src_begin, src_end;
} Extent;

/* The group from byte x on. A pixel larger than a vector goes in parts. */
VOPS_INLINE void do_masked_group(const Tables *tables, Kind kind, Group at, int x, Extent extent)
{
    for (int part = 0; part < at.step; part += VECTOR) {
        for (int j = 0; j < kind.size; j++) {
            const int start = x + j * at.step + part;
            at.dst_masks[j] = vops_first_places(vops_min(extent.bytes - start, at.step - part));
            at.src_masks[j] = vops_first_places(extent.src_end - start) &
                              ~vops_first_places(extent.src_begin - start);
        }
        do_group(tables, kind, &at, true);
        at.src += VECTOR;
        at.dst += VECTOR;
    }
}

/* The same where only the row's end cuts the group, which is most of what a small picture has. */
VOPS_INLINE void do_last_group(const Tables *tables, Kind kind, Group at, int bytes_left)
{
    for (int j = 0; j < kind.size; j++)
        at.src_masks[j] = at.dst_masks[j] = vops_first_places(bytes_left - j * at.step);
    do_group(tables, kind, &at, true);
}

/* From left to right, since a vector's spare bytes fall on the next one's output. */
VOPS_INLINE void do_rows(const VopsLbp *plan, Kind kind, const VopsPlane *src, const VopsPlane *dst,
                         int top, int bottom)
{
    const int size = kind.size, pixel_bytes = src->channels * vops_type_size(kind.type);
    const int padding = kind.plain ? 0 : plan->spec.padding;
    Tables tables;
    load_tables(&tables, plan, size);
    const unsigned all_rows = (1U << size) - 1;
    const Extent extent = {size * plan->spec.columns * pixel_bytes, padding * pixel_bytes,
                           (padding + src->width) * pixel_bytes};
    Group at = {.src_stride = src->stride,
                .dst_stride = dst->stride,
                .step = plan->permutes.windows * pixel_bytes};
    const int last_whole = vops_min(extent.bytes, extent.src_end) - (size - 1) * at.step - VECTOR;
    for (int row = top; row < bottom; row++) {
        const int y = size * row - padding;
        const uintptr_t from = (uintptr_t)src->data + y * src->stride - extent.src_begin;
        at.rows = kind.plain
                      ? all_rows
                      : all_rows & vops_first_places(src->height - y) & ~vops_first_places(-y);
        const int last = kind.plain || (at.rows == all_rows && at.step <= VECTOR) ? last_whole : -1;
        for (int x = 0; x < extent.bytes; x += size * at.step) {
            at.src = (const uint8_t *)(from + x);
            at.dst = vops_plane_row(dst, size * row) + x;
            if (x >= extent.src_begin && x <= last)
                do_group(&tables, kind, &at, false);
            else if (kind.plain)
                do_last_group(&tables, kind, at, extent.bytes - x);
            else
                do_masked_group(&tables, kind, at, x, extent);
        }
    }
}

static void windows(const VopsLbp *plan, const VopsPlane *src, const VopsPlane *dst, int top,
                    int bottom, void *scratch)
{
    (void)scratch;
    const VopsSampleType type = plan->spec.src.type;
    if (plan->spec.size == 7)
        do_rows(plan, (Kind){7, type}, src, dst, top, bottom);
    else if (plan->spec.size == 5)
        do_rows(plan, (Kind){5, type}, src, dst, top, bottom);
    else if (plan->spec.padding > 0 || src->channels * vops_type_size(type) > VECTOR)
        do_rows(plan, (Kind){3, type}, src, dst, top, bottom);
    else if (type == VOPS_U8)
        do_rows(plan, (Kind){3, VOPS_U8, true}, src, dst, top, bottom);
    else if (type == VOPS_U16)
        do_rows(plan, (Kind){3, VOPS_U16, true}, src, dst, top, bottom);
    else
        do_rows(plan, (Kind){3, VOPS_F32, true}, src, dst, top, bottom);
}

static void take_byte(VopsLbpMix *how, int place, int source, int place_in_source)
{
    how->order[place] = (uint8_t)(source % 2 * VECTOR + place_in_source);
    how->from_pair[source / 2] |= (uint64_t)1 << place;
}

static void make_permutes(VopsLbpPermutes *permutes, int size, int pixel_bytes)
{
    const int count = permutes->windows = VECTOR / pixel_bytes;
    for (int pixel = 0; pixel < size * count; pixel++) {
        const int vector = pixel / count, in_vector = pixel % count * pixel_bytes;
        const int x = pixel % size, in_cell = pixel / size * pixel_bytes;
        for (int b = 0; b < pixel_bytes; b++) {
            take_byte(&permutes->split[x], in_cell + b, vector, in_vector + b);
            take_byte(&permutes->join[vector], in_vector + b, x, in_cell + b);
        }
    }
}

static bool suits(const void *job)
{
    const VopsLbpSpec *spec = job;
    /* A row costs as much as a full vector of windows, so short ones go faster window by window. */
    if (spec->columns < VECTOR / (int)sizeof(float) && vops_lbp_floats_avx2.base.suits(job))
        return false;
    return spec->stride == spec->size && spec->output == VOPS_LBP_PIXELS &&
           spec->tie_break == VOPS_LBP_TIE_FIRST;
}

static void prepare(VopsLbp *plan)
{
    const VopsLbpSpec *spec = &plan->spec;
    const int sample_bytes = vops_type_size(spec->src.type);
    const int pixel_bytes = vops_plane_channels(&spec->src) * sample_bytes;
    make_permutes(&plan->permutes, spec->size, vops_min(pixel_bytes, VECTOR));
    plan->dsp = (VopsLbpDsp){.nanos_per_sample = 0.04 * sample_bytes, .windows = windows};
}

const VopsLbpEngine vops_lbp_rows_avx512 = {{"lbp/rows-avx512", VOPS_CPU_AVX512, suits}, prepare};
