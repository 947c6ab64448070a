/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The loops of the byte filters, written once for any vector.
 *
 * The including file defines Words, a vector of uint16_t that takes C's operators and also carries
 * bytes. A vector of bytes widens into two halves of words, in an order that narrow undoes.
 *   WIDE             how many vectors of bytes a block of pairs has registers for
 *   DOWN_ROWS        how many rows of both halves the pass down has registers for
 *   in_register      gives its argument, and may keep the compiler from looking through it
 *   spread_four      four bytes over a vector
 *   scale            the rounded product with a Q15 factor
 *   Pairs, pair_up   two vectors of bytes, ready to be multiplied
 *   add_products     adds a half of those, less PAIR_BIAS, times two int8_t weights
 *   add_bytes        a half of the sum of two vectors of bytes, times 64
 *   finish           (totals + offset) >> shift, where the sum saturates
 *   narrow           two halves as saturated bytes
 *   widen, in_order  half a vector of bytes as words, and what narrow made of two such in order
 *   narrow_wide      four vectors of 32-bit integers as saturated bytes, in their order
 *   shuffle          bytes within each lane of 16
 *   lanes_up, last_lane   move whole lanes, if there are several
 *
 * The block that passes the end of an output row is stored on the stack, and copied from there. */
#pragma once

#include <string.h>

#include "conv/bytes.h"

enum {
    BYTES = sizeof(Words),
    WORDS = BYTES / 2,
    LANES = BYTES / 16,
};

VOPS_INLINE Words load(const void *from)
{
    Words words;
    memcpy(&words, from, BYTES);
    return words;
}

VOPS_INLINE void store(void *to, Words words)
{
    memcpy(to, &words, BYTES);
}

VOPS_INLINE Words spread(int value)
{
    return (Words){0} + (uint16_t)value;
}

/* How totals become bytes. It is a copy, which a store of bytes cannot be thought to change. */
typedef struct Ending {
    Words offset;
    int shift;
} Ending;

VOPS_INLINE Ending ending_of(const ConvBytes *bytes)
{
    return (Ending){spread(bytes->offset), bytes->shift};
}

VOPS_INLINE Words to_bytes(Ending ending, const Words totals[2])
{
    return narrow(finish(totals[0], ending.offset, ending.shift),
                  finish(totals[1], ending.offset, ending.shift));
}

/* The last vector steps back to fit. */
VOPS_INLINE void fetch_vector(ConvFetch fetch, ptrdiff_t x)
{
    x = x < fetch.count - BYTES ? x : fetch.count - BYTES;
    conv_prefetch(fetch.from, fetch.ahead + x);
    store(fetch.to + x, load(fetch.from + x));
}

VOPS_INLINE void fetch_rest(ConvFetch fetch, ptrdiff_t x)
{
    for (; x < fetch.count; x += BYTES)
        fetch_vector(fetch, x);
}

/* Gives the lines of the block at x, and prefetches that block of the next call's new lines. */
VOPS_INLINE const uint8_t *const *lines_at(const ConvLines *lines, ptrdiff_t x, int block,
                                           int count, int rows)
{
    for (int i = count - rows; i < count; i++)
        for (int at = 0; at < block; at += 64)
            conv_prefetch(lines->sources[i], lines->ahead + x + at);
    return (size_t)(x - lines->begin) < (size_t)(lines->end - lines->begin) ? lines->sources
                                                                            : lines->copies;
}

typedef struct PairSums {
    Words at[CONV_PAIRS_ROWS][WIDE][2];
} PairSums;

VOPS_INLINE void add_column(PairSums *sums, const ConvPairColumn *column,
                            const uint8_t *const *lines, ptrdiff_t x, int pairs)
{
#pragma GCC unroll 5
    for (int p = 0; p < pairs; p++)
        for (int v = 0; v < WIDE; v++) {
            const Pairs samples = pair_up(in_register(load(lines[2 * p] + x + v * BYTES)),
                                          in_register(load(lines[2 * p + 1] + x + v * BYTES)));
            for (int row = 0; row < CONV_PAIRS_ROWS; row++)
                for (int half = 0; half < 2; half++)
                    sums->at[row][v][half] = in_register(add_products(
                        sums->at[row][v][half], samples, half, column->weights[p][row]));
        }
}

/* Adds the scaled sums of a group to the totals, or starts the totals with them. */
VOPS_INLINE void add_group(PairSums *totals, const ConvPairs *taps, int index, int columns,
                           const uint8_t *const *lines, ptrdiff_t x, int pairs, bool first)
{
    const ConvPairGroup *group = &taps->groups[index];
    const Words start = spread_four(&group->start) + spread(PAIR_BIAS * group->weight_sum);
    PairSums sums;
    for (int i = 0; i < CONV_PAIRS_ROWS * WIDE * 2; i++)
        sums.at[i / 2 / WIDE][i / 2 % WIDE][i % 2] = start;
    const ConvPairColumn *column = &taps->columns[index];
    add_column(&sums, column, lines, x + column->offset, pairs);
    for (int i = 1; i < columns; i++)
        add_column(&sums, &column[i], lines, x + column[i].offset, pairs);
    for (int row = 0; row < CONV_PAIRS_ROWS; row++)
        for (int v = 0; v < WIDE; v++)
            for (int half = 0; half < 2; half++) {
                const Words part = scale(sums.at[row][v][half], spread_four(&group->scale));
                totals->at[row][v][half] = first ? part : totals->at[row][v][half] + part;
            }
}

/* The first group has this many columns, and any others have one. */
VOPS_INLINE void slide_pairs(const ConvBytes *restrict bytes, uint8_t *const *restrict to,
                             const ConvLines *restrict given, int count, int pairs, int columns,
                             int groups)
{
    const Ending ending = ending_of(bytes);
    Words made[CONV_PAIRS_ROWS][WIDE];
    for (ptrdiff_t x = 0; x < count; x += WIDE * BYTES) {
        const uint8_t *const *lines = lines_at(given, x, WIDE * BYTES, 2 * pairs, CONV_PAIRS_ROWS);
        PairSums totals;
        add_group(&totals, &bytes->pairs, 0, columns, lines, x, pairs, true);
        for (int g = 1; g < groups; g++)
            add_group(&totals, &bytes->pairs, g, 1, lines, x, pairs, false);
        const bool last = x + WIDE * BYTES > count;
        for (int row = 0; row < CONV_PAIRS_ROWS; row++)
            for (int v = 0; v < WIDE; v++)
                store(last ? (uint8_t *)&made[row][v] : to[row] + x + v * BYTES,
                      to_bytes(ending, totals.at[row][v]));
    }
    const int rest = count % (WIDE * BYTES);
    for (int row = 0; rest && row < CONV_PAIRS_ROWS; row++)
        memcpy(to[row] + count - rest, made[row], rest);
}

/* The pairs of a column are unrolled, and so are the columns of a 3x3 kernel. */
static void pairs(const ConvBytes *restrict bytes, uint8_t *const *restrict to,
                  const ConvLines *restrict given, int count)
{
    const int pairs = bytes->pairs.pairs;
    const int columns = bytes->pairs.group_columns, groups = bytes->pairs.group_count;
    if (pairs == 2 && columns == 2)
        slide_pairs(bytes, to, given, count, 2, 2, 1);
    else if (pairs == 2 && columns == 3)
        slide_pairs(bytes, to, given, count, 2, 3, 1);
    else if (pairs == 2 && groups == 3)
        slide_pairs(bytes, to, given, count, 2, 1, 3);
    else if (pairs == 1)
        slide_pairs(bytes, to, given, count, 1, columns, groups);
    else if (pairs == 2)
        slide_pairs(bytes, to, given, count, 2, columns, groups);
    else if (pairs == 3)
        slide_pairs(bytes, to, given, count, 3, columns, groups);
    else if (pairs == 4)
        slide_pairs(bytes, to, given, count, 4, columns, groups);
    else
        slide_pairs(bytes, to, given, count, CONV_MAX_PAIRS, columns, groups);
}

/* Filters two lines across. Their middle samples share one pair. */
VOPS_INLINE void across_two_lines(Words sums[2][2], const ConvFactored *taps,
                                  const uint8_t *const *lines, ptrdiff_t x, ptrdiff_t step,
                                  bool has_centre)
{
    const Pairs centres = pair_up(load(lines[0] + x + step), load(lines[1] + x + step));
    for (int line = 0; line < 2; line++) {
        const Pairs outer = pair_up(in_register(load(lines[line] + x)),
                                    in_register(load(lines[line] + x + 2 * step)));
        for (int half = 0; half < 2; half++) {
            sums[line][half] = add_products((Words){0}, outer, half, taps->outer);
            if (has_centre)
                sums[line][half] =
                    add_products(sums[line][half], centres, half, taps->centre[line]);
        }
    }
}

VOPS_INLINE void slide_factored(const ConvBytes *restrict bytes, uint8_t *const *restrict to,
                                const ConvLines *restrict given, int count, bool has_centre,
                                bool is_difference)
{
    const ConvFactored taps = bytes->factored;
    const Words start = spread(taps.start + PAIR_BIAS * taps.weight_sum);
    Words made[CONV_FACTORED_ROWS];
    for (ptrdiff_t x = 0; x < count; x += BYTES) {
        const uint8_t *const *lines =
            lines_at(given, x, BYTES, CONV_FACTORED_ROWS + 2, CONV_FACTORED_ROWS);
        Words sums[CONV_FACTORED_ROWS + 2][2];
        across_two_lines(sums, &taps, lines, x, bytes->step, has_centre);
#pragma GCC unroll 4
        for (int row = 0; row < CONV_FACTORED_ROWS; row++) {
            if (row % 2 == 0)
                across_two_lines(sums + row + 2, &taps, lines + row + 2, x, bytes->step,
                                 has_centre);
            Words results[2];
            for (int half = 0; half < 2; half++) {
                const Words below = sums[row + 2][half];
                const Words rest =
                    is_difference ? -below : below + sums[row + 1][half] * spread(taps.middle);
                results[half] = scale(start + sums[row][half] + rest, spread(taps.scale));
            }
            store(x + BYTES > count ? (uint8_t *)&made[row] : to[row] + x,
                  narrow(results[0], results[1]));
        }
    }
    const int rest = count % BYTES;
    for (int row = 0; rest && row < CONV_FACTORED_ROWS; row++)
        memcpy(to[row] + count - rest, &made[row], rest);
}

static void factored(const ConvBytes *restrict bytes, uint8_t *const *restrict to,
                     const ConvLines *restrict given, int count)
{
    if (bytes->factored.is_difference)
        slide_factored(bytes, to, given, count, true, true);
    else if (bytes->factored.centre[0][0])
        slide_factored(bytes, to, given, count, true, false);
    else
        slide_factored(bytes, to, given, count, false, false);
}

VOPS_INLINE int weight_count(const ConvMirrored *taps)
{
    return (taps->size + 1) / 2 - taps->first;
}

VOPS_INLINE void slide_across(const ConvBytes *restrict bytes, uint8_t *words, const uint8_t *line,
                              ConvFetch fetch, int count, int weights)
{
    const ConvMirrored *taps = &bytes->symmetric.across;
    const ptrdiff_t step = bytes->step, first = taps->first, last = taps->size - 1 - first;
    const Words start = spread(bytes->symmetric.start);
    ptrdiff_t x = 0;
    for (; x < count; x += 2 * BYTES) {
        Words sums[2][2] = {{start, start}, {start, start}};
        const uint8_t *left = line + x + first * step, *right = line + x + last * step;
        for (int i = 0; i < weights; i++, left += step, right -= step)
            for (int v = 0; v < 2; v++) {
                const Words a = in_register(load(left + v * BYTES));
                const Words b = in_register(load(right + v * BYTES));
                const Words weight = spread_four(&taps->weights[first + i]);
                for (int half = 0; half < 2; half++)
                    sums[v][half] =
                        in_register(sums[v][half] + scale(add_bytes(a, b, half), weight));
            }
        for (int v = 0; v < 2; v++) {
            fetch_vector(fetch, x + v * BYTES);
            for (int half = 0; half < 2; half++)
                store(words + 2 * x + (2 * v + half) * BYTES, sums[v][half]);
        }
    }
    fetch_rest(fetch, x);
}

/* Short kernels are unrolled, in both passes. */
static void across(const ConvBytes *restrict bytes, uint8_t *words, const uint8_t *line,
                   const ConvFetch *fetch, int count)
{
    const int weights = weight_count(&bytes->symmetric.across);
    if (weights == 3)
        slide_across(bytes, words, line, *fetch, count, 3);
    else if (weights == 4)
        slide_across(bytes, words, line, *fetch, count, 4);
    else
        slide_across(bytes, words, line, *fetch, count, weights);
}

/* The rows, and the halves from begin to end, that are summed together. */
typedef struct DownBlock {
    int rows, begin, end;
} DownBlock;

/* From one tap to the next, the rows above move down by one and the rows below move up by one.
 * So a tap costs two loads, however many rows of output it is for. */
VOPS_INLINE void sum_down(Words totals[][2], const ConvMirrored *taps, const uint8_t *const *words,
                          ptrdiff_t at, int weights, DownBlock block)
{
    const ptrdiff_t first = taps->first, last = taps->size - 1 - first;
    const int rows = block.rows;
    Words above[CONV_DOWN_ROWS][2], below[CONV_DOWN_ROWS][2];
    for (int half = block.begin; half < block.end; half++) {
        for (int row = 0; row < rows; row++)
            totals[row][half] = (Words){0};
        for (int row = 1; row < rows; row++) {
            above[row][half] = load(words[first + row - 1] + at + half * BYTES);
            below[row - 1][half] = load(words[last + row] + at + half * BYTES);
        }
    }
#pragma GCC unroll 4
    for (ptrdiff_t n = 0; n < weights; n++)
        for (int half = block.begin; half < block.end; half++) {
            for (int row = 1; row < rows; row++) {
                above[row - 1][half] = above[row][half];
                below[rows - row][half] = below[rows - row - 1][half];
            }
            above[rows - 1][half] = load(words[first + n + rows - 1] + at + half * BYTES);
            below[0][half] = load(words[last - n] + at + half * BYTES);
            const Words weight = spread_four(&taps->weights[first + n]);
            for (int row = 0; row < rows; row++)
                totals[row][half] = in_register(totals[row][half] +
                                                scale(above[row][half] + below[row][half], weight));
        }
}

VOPS_INLINE void slide_down(const ConvBytes *restrict bytes, uint8_t *const *restrict to,
                            const uint8_t *const *restrict words, int count, int weights,
                            bool by_halves)
{
    const Ending ending = ending_of(bytes);
    Words made[CONV_DOWN_ROWS];
    const ConvMirrored *taps = &bytes->symmetric.down;
    const int rows = by_halves ? CONV_DOWN_ROWS : DOWN_ROWS;
    for (ptrdiff_t x = 0; x < count; x += BYTES)
        for (int y = 0; y < CONV_DOWN_ROWS; y += rows) {
            Words totals[CONV_DOWN_ROWS][2];
            sum_down(totals, taps, words + y, 2 * x, weights,
                     (DownBlock){rows, 0, by_halves ? 1 : 2});
            if (by_halves)
                sum_down(totals, taps, words + y, 2 * x, weights, (DownBlock){rows, 1, 2});
            for (int row = 0; row < rows; row++)
                store(x + BYTES > count ? (uint8_t *)&made[y + row] : to[y + row] + x,
                      to_bytes(ending, totals[row]));
        }
    const int rest = count % BYTES;
    for (int row = 0; rest && row < CONV_DOWN_ROWS; row++)
        memcpy(to[row] + count - rest, &made[row], rest);
}

/* One half at a time leaves registers for all the rows. A long kernel, whose ring does not fit the
 * first cache, does better to use both halves of a cache line at once. */
static void down(const ConvBytes *restrict bytes, uint8_t *const *restrict to,
                 const uint8_t *const *restrict words, int count)
{
    const int weights = weight_count(&bytes->symmetric.down);
    if (weights == 3)
        slide_down(bytes, to, words, count, 3, true);
    else if (weights == 4)
        slide_down(bytes, to, words, count, 4, true);
    else
        slide_down(bytes, to, words, count, weights, false);
}

#include "conv/box_loops.h"

static const ConvByteLoops loops = {
    .vector_bytes = BYTES,
    .direct = pairs,
    .factored = factored,
    .across = across,
    .down = down,
    .add_line = add_line,
    .box = box,
    .move_sums = move_sums,
    .wide_box = wide_box,
};
