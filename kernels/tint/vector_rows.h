/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The tint operation for any vector width.
 *
 * One row of inks moves down the plane. A mask changes little from row to row, so only the pixels
 * whose id or outline differs from the row before are looked up again. Blending is then the same
 * loop over bytes for every number of channels and every size of colour table.
 *
 * To find those pixels, each row of the mask is compared once with the row before it. Outlines are
 * worked out only for the vectors of ids in which one of the rows that decide them has changed.
 *
 * The including file defines the vectors Bytes and Words, and
 *   flags_of  turns the result of a comparison into FLAGS_PER_BYTE bits for each byte
 *   blend     gives vops_tint_mix of each byte */
#pragma once

#include <string.h>

#include "tint/plan.h"

enum {
    VECTOR = sizeof(Bytes),
    MARKS = 64, /* in a word */
    CACHE_LINE = 64,
};

#define ALL_FLAGS (UINT64_MAX >> (64 - VECTOR * FLAGS_PER_BYTE))

typedef struct Rows {
    uint8_t *keep, *color; /* the inks, laid out as a row of the plane is */
    uint8_t *ids;          /* the current row with its ends repeated, if an end has changed */
    uint8_t *outlines;     /* laid out as the ids are; all ones on an outline */
    uint64_t *marks;       /* a ring of rows, with a bit for each vector of ids that has changed */
} Rows;

/* The marks of the three rows that decide a row's outlines. */
typedef struct Marks {
    const uint64_t *above, *own, *below;
} Marks;

VOPS_INLINE Bytes load(const uint8_t *from)
{
    Bytes bytes;
    memcpy(&bytes, from, VECTOR);
    return bytes;
}

VOPS_INLINE Bytes is_nonzero(Bytes bytes, VopsSampleType type)
{
    return type == VOPS_U8 ? (Bytes)(bytes != 0) : (Bytes)((Words)bytes != 0);
}

VOPS_INLINE void pad_ids(const VopsTintTask *task, const uint8_t *row, uint8_t *padded,
                         ptrdiff_t size)
{
    const ptrdiff_t last = (task->ids.width - 1) * size;
    memcpy(padded, row, last + size);
    for (int step = 1; step <= task->params.outline_width; step++) {
        memcpy(padded - step * size, row, size);
        memcpy(padded + last + step * size, row + last, size);
    }
}

static uint64_t *marks_of(const VopsTintTask *task, Rows rows, int y)
{
    const int reach = task->params.outline_width;
    return rows.marks + (size_t)((y + reach) % (2 * reach + 1)) * vops_tint_mark_words(task);
}

VOPS_INLINE uint64_t differs(const uint8_t *row, const uint8_t *before, int left, int right)
{
    return flags_of((Bytes)(load(row + left) == load(before + left)) &
                    (Bytes)(load(row + right) == load(before + right))) != ALL_FLAGS;
}

/* Marks the vectors of row y that have a changed id within the outline's reach. Two loads cover
 * that reach, unless it is so long that every vector is marked. */
static void mark_changes(const VopsTintTask *task, Rows rows, int y)
{
    const int size = vops_type_size(task->id_type), down = task->params.subsampling_y;
    const int reach = task->params.outline_width * size, last = task->ids.width * size - VECTOR;
    const int vectors = vops_div_up(last, VECTOR) + 1;
    const uint8_t *row = vops_tint_id_row(task, y), *before = vops_tint_id_row(task, y - down);
    const uint8_t *ahead = vops_tint_id_row(task, y + 2 * down);
    uint64_t *marks = marks_of(task, rows, y);
    if (2 * reach > VECTOR) {
        memset(marks, UINT8_MAX, vops_tint_mark_words(task) * sizeof *marks);
        return;
    }
    for (int first = 0; first < vectors; first += MARKS) {
        uint64_t word = 0;
        int at = (vops_min(first + MARKS, vectors) - 1) * VECTOR;
        for (; at + reach > last && at >= first * VECTOR; at -= VECTOR)
            word = 2 * word + differs(row, before, vops_clamp(at - reach, 0, last), last);
#pragma GCC unroll 2
        for (; at >= vops_max(first, 1) * VECTOR; at -= VECTOR) {
            __builtin_prefetch(ahead + last - at);
            word = 2 * word + differs(row, before, at - reach, at + reach);
        }
        if (at == 0 && first == 0)
            word = 2 * word + differs(row, before, 0, reach);
        marks[first / MARKS] = word;
    }
}

/* The rows of the mask that decide the inks of one row. */
typedef struct IdRows {
    const uint8_t *own, *above, *below;
    const uint8_t *before; /* the row that the inks hold now, or NULL */
    const uint8_t *beside; /* the own row again, for the neighbours in it */
} IdRows;

/* Brings the outlines of one vector of ids up to date, and flags the ids whose inks must change. */
VOPS_INLINE uint64_t update_outlines(uint8_t *known, IdRows ids, int at, int reach,
                                     VopsSampleType type)
{
    const int size = vops_type_size(type);
    const Bytes own = load(ids.own + at);
    Bytes others = (own ^ load(ids.above + at)) | (own ^ load(ids.below + at));
    for (int step = size; step <= reach * size; step += size)
        others |= (own ^ load(ids.beside + at - step)) | (own ^ load(ids.beside + at + step));
    const Bytes outlines = is_nonzero(others, type);
    const Bytes changes =
        ids.before ? (own ^ load(ids.before + at)) | (outlines ^ load(known + at)) : ~(Bytes){0};
    memcpy(known + at, &outlines, VECTOR);
    return flags_of(is_nonzero(changes, type));
}

/* Brings the inks to the mask's row y. They hold the row whose ids are `before`, if that is given.
 */
VOPS_INLINE void update_inks(const VopsTintTask *task, Rows rows, int y, const uint8_t *before,
                             VopsSampleType type, size_t pixel_bytes)
{
    const int size = vops_type_size(type), reach = task->params.outline_width;
    const int halving = task->params.subsampling_x - 1, count = task->params.count;
    const int last = task->ids.width - VECTOR / size, flags_per_id = size * FLAGS_PER_BYTE;
    const int vectors = vops_div_up(task->ids.width * size, VECTOR);
    const VopsTintInk *inks = task->inks;
    const uint8_t *row = vops_tint_id_row(task, y);
    IdRows ids = {row, vops_tint_id_row(task, y - reach), vops_tint_id_row(task, y + reach), before,
                  row};
    const Marks marks = {marks_of(task, rows, y - reach), marks_of(task, rows, y),
                         marks_of(task, rows, y + reach)};
    /* One flag for each pixel that gives a sample its colour. */
    const uint64_t sampled = halving ? UINT64_MAX / ((UINT64_C(1) << 2 * flags_per_id) - 1)
                                     : UINT64_MAX / ((UINT64_C(1) << flags_per_id) - 1);
    for (int first = 0; first < vectors; first += MARKS) {
        const int i = first / MARKS;
        uint64_t marked = before ? marks.above[i] | marks.own[i] | marks.below[i] : UINT64_MAX;
        marked &= UINT64_MAX >> vops_max(first + MARKS - vectors, 0);
        for (; marked; marked &= marked - 1) {
            const int left = vops_min((first + __builtin_ctzll(marked)) * (VECTOR / size), last);
            if (ids.beside == row && (left < reach || left + reach > last)) {
                pad_ids(task, row, rows.ids, size);
                ids.beside = rows.ids;
            }
            uint64_t flags = update_outlines(rows.outlines, ids, left * size, reach, type);
            for (flags &= sampled << (left & halving) * flags_per_id; flags; flags &= flags - 1) {
                const int x = left + __builtin_ctzll(flags) / flags_per_id;
                const VopsTintInk *ink = &inks[2 * vops_min(vops_tint_id(row, type, x), count) +
                                               (rows.outlines[(ptrdiff_t)x * size] & 1)];
                memcpy(rows.keep + (x >> halving) * pixel_bytes, &ink->keep, pixel_bytes);
                memcpy(rows.color + (x >> halving) * pixel_bytes, &ink->color, pixel_bytes);
            }
        }
    }
}

VOPS_INLINE void blend_vector(Rows rows, uint8_t *row, int at)
{
    const Bytes tinted = blend(load(row + at), load(rows.keep + at), load(rows.color + at));
    memcpy(row + at, &tinted, VECTOR);
}

/* The next row is fetched meanwhile, but only where this one is tinted. */
VOPS_INLINE void blend_bytes(Rows rows, uint8_t *row, const uint8_t *next, int count)
{
    int at = 0;
    for (; at + CACHE_LINE <= count; at += CACHE_LINE) {
        Bytes keep = load(rows.keep + at);
        for (int i = VECTOR; i < CACHE_LINE; i += VECTOR)
            keep &= load(rows.keep + at + i);
        if (flags_of((Bytes)(keep == VOPS_TINT_WHOLE)) == ALL_FLAGS)
            continue;
        __builtin_prefetch(next + at, 1);
        for (int i = 0; i < CACHE_LINE; i += VECTOR)
            blend_vector(rows, row, at + i);
    }
    for (; at + VECTOR <= count; at += VECTOR)
        blend_vector(rows, row, at);
    for (; at < count; at++)
        row[at] = (uint8_t)vops_tint_mix(row[at], rows.keep[at], rows.color[at]);
}

/* The compiler vectorises this loop. */
VOPS_INLINE void blend_words(Rows rows, uint16_t *restrict row, int count, int unused_bits)
{
    const uint16_t *keep = (const uint16_t *)rows.keep, *color = (const uint16_t *)rows.color;
    for (int i = 0; i < count; i++)
        row[i] = vops_tint_word(row[i], keep[i], color[i], unused_bits);
}

/* A constant size turns the copies of an ink into single moves. */
VOPS_INLINE void update_inks_by_size(const VopsTintTask *task, Rows rows, int y,
                                     const uint8_t *before, VopsSampleType type)
{
    const int pixel_bytes = task->plane.channels * vops_type_size(task->type);
    if (pixel_bytes == 1)
        update_inks(task, rows, y, before, type, 1);
    else if (pixel_bytes == 2)
        update_inks(task, rows, y, before, type, 2);
    else if (pixel_bytes == 3)
        update_inks(task, rows, y, before, type, 3);
    else if (pixel_bytes == 4)
        update_inks(task, rows, y, before, type, 4);
    else
        update_inks(task, rows, y, before, type, pixel_bytes);
}

static void tint_rows(const VopsTintTask *task, int top, int bottom, void *scratch)
{
    const size_t room = vops_tint_row_room(task);
    const int margin = task->params.outline_width * vops_type_size(task->id_type);
    const int down = task->params.subsampling_y, count = task->plane.width * task->plane.channels;
    uint8_t *first = scratch;
    const Rows rows = {first, first + room, first + 2 * room + margin, first + 3 * room,
                       (uint64_t *)(first + 4 * room)};
    /* Subsampling skips some rows of the mask, unless the outlines need them. */
    const int reach = task->params.outline_width, skip = reach % down ? 1 : down;
    for (int y = top, unmarked = (top + 1) * down - reach; y < bottom; y++) {
        for (; unmarked <= y * down + reach; unmarked += skip)
            mark_changes(task, rows, unmarked);
        const uint8_t *before = y > top ? vops_tint_id_row(task, (y - 1) * down) : NULL;
        if (task->id_type == VOPS_U8)
            update_inks_by_size(task, rows, y * down, before, VOPS_U8);
        else
            update_inks_by_size(task, rows, y * down, before, VOPS_U16);
        uint8_t *row = vops_plane_row(&task->plane, y);
        if (task->type == VOPS_U8)
            blend_bytes(rows, row, vops_plane_row(&task->plane, vops_min(y + 1, bottom - 1)),
                        count);
        else
            blend_words(rows, (uint16_t *)row, count, task->params.unused_bits);
    }
}

static bool fills_a_vector(const void *job)
{
    const VopsTintTask *task = job;
    return task->ids.width * vops_type_size(task->id_type) >= VECTOR;
}
