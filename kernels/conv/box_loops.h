/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The loops of the two box filters. This is a part of bytes_loops.h, which defines its vectors. */
#pragma once

static void add_line(int16_t *columns, const uint8_t *line, int count)
{
    for (ptrdiff_t x = 0; x < count; x += WORDS)
        store(columns + x, load(columns + x) + widen(line + x));
}

typedef uint32_t WideSums __attribute__((vector_size(BYTES)));

/* The sums have 32 bits if they are wide, and otherwise 16. */
VOPS_INLINE Words add(Words a, Words b, bool wide)
{
    return wide ? (Words)((WideSums)a + (WideSums)b) : a + b;
}

/* Adds to each sum the earlier ones of its channel. Those of earlier vectors are in the carry. */
VOPS_INLINE Words prefix_sums(Words sums, Words *carry, const ConvPrefixShuffles *shuffles,
                              int doublings, bool wide)
{
    for (int n = 0; n < doublings; n++)
        sums = add(sums, shuffle(sums, load(shuffles->pixels_up[n])), wide);
    for (int n = 0; 1 << n < LANES; n++)
        sums = add(sums, shuffle(lanes_up(sums, 1 << n), load(shuffles->from_below[n])), wide);
    const Words prefixes = add(sums, *carry, wide);
    *carry = add(shuffle(*carry, load(shuffles->to_next)),
                 shuffle(last_lane(sums), load(shuffles->from_last)), wide);
    return prefixes;
}

/* The prefixes wrap, but the difference of two is still the sum of a box, which fits. */
VOPS_INLINE void sum_columns(const ConvBytes *bytes, int16_t *columns, int16_t *prefixes,
                             const uint8_t *entering, const uint8_t *leaving, int samples,
                             int doublings)
{
    const ConvPrefixShuffles shuffles = bytes->shuffles;
    const Words shrink = spread(bytes->box.shrink);
    Words carry = {0};
    for (ptrdiff_t x = 0; x < samples; x += WORDS) {
        const Words sums = load(columns + x) + widen(entering + x);
        store(columns + x, sums - widen(leaving + x));
        store(prefixes + x, prefix_sums(scale(sums, shrink), &carry, &shuffles, doublings, false));
    }
}

static void box(const ConvBytes *bytes, uint8_t *to, int16_t *columns, int16_t *prefixes,
                const uint8_t *const *lines, const ConvFetch *given, int count)
{
    const uint8_t *entering = lines[bytes->box.height - 1], *leaving = lines[0];
    const ConvFetch fetch = *given;
    const int step = bytes->step, reach = (bytes->box.width - 1) * step;
    if (step == 1)
        sum_columns(bytes, columns, prefixes, entering, leaving, count + reach, 3);
    else
        sum_columns(bytes, columns, prefixes, entering, leaving, count + reach, 2);
    const Ending ending = ending_of(bytes);
    const Words factor = spread(bytes->box.scale);
    Words made;
    ptrdiff_t x = 0;
    for (; x < count; x += BYTES) {
        Words totals[2];
        for (int half = 0; half < 2; half++) {
            const int16_t *first = prefixes + x + half * WORDS;
            totals[half] = scale(load(first + reach) - load(first - step), factor);
        }
        fetch_vector(fetch, x);
        store(x + BYTES > count ? (uint8_t *)&made : to + x, in_order(to_bytes(ending, totals)));
    }
    fetch_rest(fetch, x);
    memcpy(to + count - count % BYTES, &made, count % BYTES);
}

/* The compiler vectorises this loop. */
static void move_sums(uint32_t *restrict sums, const uint8_t *entering, const uint8_t *leaving,
                      int count)
{
    for (ptrdiff_t x = 0; x < count; x++)
        sums[x] += (int16_t)(entering[x] - leaving[x]);
}

VOPS_INLINE void sum_wide_columns(const ConvBytes *bytes, const uint32_t *sums, uint32_t *prefixes,
                                  int samples, int doublings)
{
    const ConvPrefixShuffles shuffles = bytes->shuffles;
    Words carry = {0};
    for (ptrdiff_t x = 0; x < samples; x += BYTES / sizeof *sums)
        store(prefixes + x, prefix_sums(load(sums + x), &carry, &shuffles, doublings, true));
}

/* Gives the levels of a vector of boxes. */
VOPS_INLINE Words wide_levels(ConvWideBox box, const uint32_t *before, const uint32_t *last)
{
    typedef int32_t Ints __attribute__((vector_size(BYTES)));
    typedef float Floats __attribute__((vector_size(BYTES)));
    const Ints sums = (Ints)((WideSums)load(last) - (WideSums)load(before));
    const Floats levels = __builtin_convertvector(sums, Floats) * box.scale + box.offset;
    return (Words) __builtin_convertvector(levels, Ints);
}

static void wide_box(const ConvBytes *bytes, uint8_t *to, const uint32_t *sums, uint32_t *prefixes,
                     int count)
{
    const ConvWideBox box = bytes->wide_box;
    const int step = bytes->step, reach = (box.width - 1) * step;
    if (step == 1)
        sum_wide_columns(bytes, sums, prefixes, count + reach, 2);
    else
        sum_wide_columns(bytes, sums, prefixes, count + reach, 1);
    Words made;
    for (ptrdiff_t x = 0; x < count; x += BYTES) {
        Words levels[4];
        for (int i = 0; i < 4; i++) {
            const uint32_t *first = prefixes + x + i * BYTES / 4;
            levels[i] = wide_levels(box, first - step, first + reach);
        }
        store(x + BYTES > count ? (uint8_t *)&made : to + x, narrow_wide(levels));
    }
    memcpy(to + count - count % BYTES, &made, count % BYTES);
}
