/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Sums over spans, written once for any vector width. The file that includes this defines VECTOR,
 * the bytes in a vector.
 *
 * A span is taken in steps of three vectors. A step holds whole pixels, so each lane sees only one
 * channel, and the channels need no sorting until the lanes are emptied into the totals. */
#pragma once

#include <string.h>

#include "roisum/spans.h"

enum {
    STEP = 3 * VECTOR,
    /* So many bytes fit in a 16-bit lane, and so many words in a 32-bit lane. */
    MOST_BYTE_STEPS = 256,
    MOST_WORD_STEPS = 65536,
    SPANS_AHEAD = 4, /* that are prefetched */
};

typedef int8_t Bytes __attribute__((vector_size(VECTOR)));
typedef uint16_t Words __attribute__((vector_size(VECTOR)));
typedef uint32_t Ints __attribute__((vector_size(VECTOR)));
typedef uint64_t Longs __attribute__((vector_size(VECTOR)));
typedef double Doubles __attribute__((vector_size(VECTOR)));
typedef float Floats __attribute__((vector_size(VECTOR)));
typedef double WideDoubles __attribute__((vector_size(2 * VECTOR)));

/* Sums of narrow values in lanes of twice their width. Each lane of all adds two neighbours as one
 * number, and odd adds only the upper one, so the lower one's sum follows by a subtraction.
 * For floats, the two are the doubles of the vector's first and second half. */
typedef struct Pairs {
    Bytes all, odd;
} Pairs;

/* What one of the three vectors of a step is added to. Integer squares take twice the room of their
 * samples, so those of the even samples go to first and those of the odd ones to second. */
typedef struct Lanes {
    Pairs first, second;
} Lanes;

/* size is the bytes in one value. */
VOPS_INLINE void add_pairs(Pairs *pairs, Bytes values, int size)
{
    if (size == 1) {
        pairs->all = (Bytes)((Words)pairs->all + (Words)values);
        pairs->odd = (Bytes)((Words)pairs->odd + ((Words)values >> 8));
    } else if (size == 2) {
        pairs->all = (Bytes)((Ints)pairs->all + (Ints)values);
        pairs->odd = (Bytes)((Ints)pairs->odd + ((Ints)values >> 16));
    } else {
        pairs->all = (Bytes)((Longs)pairs->all + (Longs)values);
        pairs->odd = (Bytes)((Longs)pairs->odd + ((Longs)values >> 32));
    }
}

VOPS_INLINE void add_floats(Pairs *pairs, Bytes samples, Bytes centres, bool squares)
{
    union {
        WideDoubles whole;
        Doubles halves[2];
    } values = {__builtin_convertvector((Floats)samples, WideDoubles)};
    if (squares) {
        values.whole -= __builtin_convertvector((Floats)centres, WideDoubles);
        values.whole *= values.whole;
    }
    pairs->all = (Bytes)((Doubles)pairs->all + values.halves[0]);
    pairs->odd = (Bytes)((Doubles)pairs->odd + values.halves[1]);
}

VOPS_INLINE void add_vector(Lanes *lanes, Bytes samples, Bytes centres, VopsSampleType type,
                            bool squares)
{
    if (type == VOPS_F32) {
        add_floats(&lanes->first, samples, centres, squares);
    } else if (!squares) {
        add_pairs(&lanes->first, samples, vops_type_size(type));
    } else if (type == VOPS_U8) {
        const Words even = (Words)samples & 0xff, odd = (Words)samples >> 8;
        add_pairs(&lanes->first, (Bytes)(even * even), 2);
        add_pairs(&lanes->second, (Bytes)(odd * odd), 2);
    } else {
        const Ints even = (Ints)samples & 0xffff, odd = (Ints)samples >> 16;
        add_pairs(&lanes->first, (Bytes)(even * even), 4);
        add_pairs(&lanes->second, (Bytes)(odd * odd), 4);
    }
}

/* Writes the sum of each value's place to every stride-th total. */
VOPS_INLINE void unpack_pairs(Pairs pairs, int size, VopsSpanTotal *totals, int stride)
{
    for (int i = 0; i < VECTOR / (2 * size); i++) {
        const uint64_t all = size == 1   ? ((Words)pairs.all)[i]
                             : size == 2 ? ((Ints)pairs.all)[i]
                                         : ((Longs)pairs.all)[i];
        const uint64_t odd = size == 1   ? ((Words)pairs.odd)[i]
                             : size == 2 ? ((Ints)pairs.odd)[i]
                                         : ((Longs)pairs.odd)[i];
        totals[2 * i * stride].whole = (all - (odd << 8 * size)) & UINT64_MAX >> (64 - 16 * size);
        totals[(2 * i + 1) * stride].whole = odd;
    }
}

/* Gives a total for each sample of the vector. */
VOPS_INLINE void unpack_lanes(Lanes lanes, VopsSampleType type, bool squares, VopsSpanTotal *totals)
{
    const int size = vops_type_size(type);
    if (type == VOPS_F32) {
        memcpy(totals, &lanes.first, sizeof lanes.first);
    } else if (squares) {
        unpack_pairs(lanes.first, 2 * size, totals, 2);
        unpack_pairs(lanes.second, 2 * size, totals + 1, 2);
    } else {
        unpack_pairs(lanes.first, size, totals, 1);
    }
}

VOPS_INLINE void empty_lanes(const VopsSpanTask *task, Lanes lanes[3], VopsSampleType type,
                             bool squares)
{
    const int per_vector = VECTOR / vops_type_size(type), channels = task->plane.channels;
    VopsSpanTotal places[STEP];
#pragma GCC unroll 3
    for (int v = 0; v < 3; v++) {
        unpack_lanes(lanes[v], type, squares, places + v * per_vector);
        lanes[v] = (Lanes){0};
    }
    for (int c = 0; c < channels; c++) {
        VopsSpanTotal total = task->totals[c];
        for (int i = c; i < 3 * per_vector; i += channels) {
            if (type == VOPS_F32)
                total.real += places[i].real;
            else
                total.whole += places[i].whole;
        }
        task->totals[c] = total;
    }
}

/* Only the first count bytes are added. The rest are replaced by the centres, which add nothing. */
VOPS_INLINE void add_step(Lanes lanes[3], const uint8_t *from, int count, const Bytes centres[3],
                          VopsSampleType type, bool squares)
{
    Bytes places;
    for (int i = 0; i < VECTOR; i++)
        places[i] = (int8_t)i;
#pragma GCC unroll 3
    for (int v = 0; v < 3; v++) {
        Bytes samples;
        memcpy(&samples, from + v * VECTOR, VECTOR);
        if (count < STEP) {
            const Bytes inside = places + (int8_t)(v * VECTOR) < (int8_t)count;
            samples = (samples & inside) | (centres[v] & ~inside);
        }
        add_vector(&lanes[v], samples, centres[v], type, squares);
    }
}

/* A span begins a row away from the last one, which the CPU's own prefetching does not foresee. */
VOPS_INLINE const uint8_t *span_ahead(const VopsSpanTask *task, int index, int pixel)
{
    const VopsSpan span = task->list.spans[vops_min(index + SPANS_AHEAD, task->list.count - 1)];
    return vops_plane_row(&task->plane, span.y) + (ptrdiff_t)span.left * pixel;
}

VOPS_INLINE void prefetch_step(const uint8_t *base, ptrdiff_t offset)
{
    for (int line = 0; line < STEP; line += 64)
        __builtin_prefetch((const void *)((uintptr_t)base + offset + line));
}

VOPS_INLINE void add_spans(const VopsSpanTask *task, VopsSampleType type, bool squares)
{
    const int pixel = task->plane.channels * vops_type_size(type);
    const int most_steps = type == VOPS_U8 && !squares ? MOST_BYTE_STEPS : MOST_WORD_STEPS;
    Bytes centres[3] = {0};
    for (int at = 0; type == VOPS_F32 && squares && at < STEP; at += pixel)
        memcpy((uint8_t *)centres + at, task->centres, pixel);
    Lanes lanes[3] = {0};
    int steps_left = most_steps;
    for (int i = 0; i < task->list.count; i++) {
        const VopsSpan span = task->list.spans[i];
        const uint8_t *from = vops_plane_row(&task->plane, span.y) + span.left * pixel;
        const uint8_t *ahead = span_ahead(task, i, pixel);
        const int length = (span.right - span.left) * pixel;
        const int readable = (task->plane.width - span.left) * pixel;
        for (int at = 0; at < length; at += STEP) {
            prefetch_step(ahead, at);
            if (length - at >= STEP) {
                add_step(lanes, from + at, STEP, centres, type, squares);
            } else {
                uint8_t copy[STEP];
                const uint8_t *last = from + at;
                if (readable - at < STEP)
                    last = memcpy(memset(copy, 0, STEP), last, length - at);
                add_step(lanes, last, length - at, centres, type, squares);
            }
            if (--steps_left == 0) {
                empty_lanes(task, lanes, type, squares);
                steps_left = most_steps;
            }
        }
    }
    empty_lanes(task, lanes, type, squares);
}

VOPS_INLINE void add_type(const VopsSpanTask *task, VopsSampleType type)
{
    if (task->squares)
        add_spans(task, type, true);
    else
        add_spans(task, type, false);
}

static void add_with_vectors(const VopsSpanTask *task)
{
    if (task->type == VOPS_U8)
        add_type(task, VOPS_U8);
    else if (task->type == VOPS_U16)
        add_type(task, VOPS_U16);
    else
        add_type(task, VOPS_F32);
}

static bool step_holds_whole_pixels(const void *job)
{
    const VopsShape *shape = job;
    return STEP % (vops_plane_channels(shape) * vops_type_size(shape->type)) == 0;
}
