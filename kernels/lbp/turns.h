/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The part of groups.h that finds the turns of windows from their cells, and makes them.
 *
 * Masks and patterns fill every byte of their sample, so past the comparisons one code serves all
 * sample types. */
#pragma once

#include "lbp/cells.h"

/* For each of 1, 2 and 4 steps, a mask of the windows that take them. */
typedef struct Turn {
    Bytes by[3];
} Turn;

VOPS_INLINE Bytes typed_pattern(VopsSampleType type, int size, const Bytes *cells)
{
    Bytes pattern = splat(0);
#pragma GCC unroll 24
    for (int place = 0; place < 8; place++)
        pattern = shift_in(pattern, at_least(type, cells[vops_lbp_ring_cell(size, 1, place)],
                                             cells[size * size / 2]));
    return pattern;
}

VOPS_INLINE Bytes pattern_of(VopsSampleType type, int size, const Bytes *cells)
{
    if (type == VOPS_U8)
        return typed_pattern(VOPS_U8, size, cells);
    return type == VOPS_U16 ? typed_pattern(VOPS_U16, size, cells)
                            : typed_pattern(VOPS_F32, size, cells);
}

/* Gives the code after each number of steps, and returns the smallest. */
VOPS_INLINE Bytes turned_codes(const VopsLbpLanes *lanes, Bytes pattern, Bytes codes[8])
{
    const Bytes low = pattern & splat(15), high = high_nibbles(pattern);
    Bytes smallest = splat(0xFF);
#pragma GCC unroll 24
    for (int steps = 0; steps < 8; steps++) {
        codes[steps] = look_up(lanes->turned_code[steps][0], low) |
                       look_up(lanes->turned_code[steps][1], high);
        smallest = smaller_bytes(smallest, codes[steps]);
    }
    return smallest;
}

VOPS_INLINE Turn first_turn(const VopsLbpLanes *lanes, Bytes pattern)
{
    /* A look-up ignores bits 4 to 6 of its index and gives 0 if bit 7 is set, so the pattern
     * itself picks from one half of a table, and with bit 7 flipped from the other. */
    static const VopsLbpShuffle one_bit = {1, 2, 4, 8, 16, 32, 64, 128,
                                           1, 2, 4, 8, 16, 32, 64, 128};
    const Bytes flipped = pattern ^ splat(0x80);
    const Bytes bit = look_up(one_bit, high_nibbles(pattern));
    Turn turn;
#pragma GCC unroll 24
    for (int b = 0; b < 3; b++) {
        const Bytes bits =
            look_up(lanes->step_bits[b][0], pattern) | look_up(lanes->step_bits[b][1], flipped);
        turn.by[b] = equal(VOPS_U8, bits & bit, bit);
    }
    return turn;
}

/* The complement of vops_lbp_rank: the smallest sample has the largest merit. */
VOPS_INLINE Bytes merit_of(VopsSampleType type, Bytes samples)
{
    return type == VOPS_F32 ? float_merits(samples) : ~samples;
}

/* Reads one ring place by place, and strikes out the turns that bring a larger sample there than
 * some other turn still in the running. The last place follows from the others. */
VOPS_INLINE void strike_out(VopsSampleType type, int size, int radius, const Bytes *cells,
                            Bytes running[8])
{
    /* Twice round, so that no index needs wrapping. */
    Bytes merits[2 * MAX_PLACES];
    for (int place = 0; place < 8 * radius; place++)
        merits[place] = merits[place + 8 * radius] =
            merit_of(type, cells[vops_lbp_ring_cell(size, radius, place)]);
    for (int place = 0; place < 8 * radius - 1; place++) {
        Bytes best = merits[place] & running[0];
#pragma GCC unroll 24
        for (int steps = 1; steps < 8; steps++)
            best = larger(type, best, merits[place + steps * radius] & running[steps]);
#pragma GCC unroll 24
        for (int steps = 0; steps < 8; steps++)
            running[steps] &= equal(type, merits[place + steps * radius], best);
    }
}

/* Tied turns are evenly spaced, so each has a partner four steps on. */
VOPS_INLINE bool any_tie(const Bytes running[8])
{
    const Bytes tied = (running[0] & running[4]) | (running[1] & running[5]) |
                       (running[2] & running[6]) | (running[3] & running[7]);
    return any_set(tied);
}

VOPS_INLINE Turn invariant_turn(const VopsLbpLanes *lanes, VopsSampleType type, int size,
                                const Bytes *cells, Bytes pattern)
{
    Bytes codes[8], running[8];
    const Bytes smallest = turned_codes(lanes, pattern, codes);
#pragma GCC unroll 24
    for (int steps = 0; steps < 8; steps++)
        running[steps] = equal(VOPS_U8, codes[steps], smallest);
#pragma GCC unroll 24
    for (int radius = 1; radius <= size / 2; radius++) {
        if (!any_tie(running))
            break;
        if (type == VOPS_U8)
            strike_out(VOPS_U8, size, radius, cells, running);
        else if (type == VOPS_U16)
            strike_out(VOPS_U16, size, radius, cells, running);
        else
            strike_out(VOPS_F32, size, radius, cells, running);
    }
    /* The turns that are left give one output. The first of them has a bit set only if all do. */
    return (Turn){{
        ~(running[0] | running[2] | running[4] | running[6]),
        ~(running[0] | running[1] | running[4] | running[5]),
        ~(running[0] | running[1] | running[2] | running[3]),
    }};
}

/* Long enough to be compiled only once. */
__attribute__((noinline)) static Turn find_invariant_turn(const VopsLbpSpec *spec,
                                                          const VopsLbpLanes *lanes,
                                                          const Bytes *cells, Bytes pattern)
{
    if (spec->size == 3)
        return invariant_turn(lanes, spec->src.type, 3, cells, pattern);
    return spec->size == 5 ? invariant_turn(lanes, spec->src.type, 5, cells, pattern)
                           : invariant_turn(lanes, spec->src.type, 7, cells, pattern);
}

VOPS_INLINE void turn_ring(int size, int radius, const Turn *turn, const Bytes *from, Bytes *to)
{
    Bytes ring[MAX_PLACES];
#pragma GCC unroll 24
    for (int place = 0; place < 8 * radius; place++)
        ring[place] = from[vops_lbp_ring_cell(size, radius, place)];
#pragma GCC unroll 24
    for (int b = 0; b < 3; b++)
        rotate_where(turn->by[b], radius << b, 8 * radius, ring);
#pragma GCC unroll 24
    for (int place = 0; place < 8 * radius; place++)
        to[vops_lbp_ring_cell(size, radius, place)] = ring[place];
}
