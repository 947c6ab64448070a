/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The definition of LBP rotation on one window, for the host and for CUDA kernels.
 *
 * The places of a ring are numbered clockwise from its top left corner. A window's pattern has
 * bit p set when place p of the inner ring is >= the centre, so a turn just rotates the pattern;
 * its code is the same bits under the documented weights. */
#pragma once

#include <stdbool.h>
#include <string.h>
#include <visionops/lbp.h>

#include "core/image.h"

enum {
    VOPS_LBP_MAX_SIZE = 7,
    VOPS_LBP_MAX_CELLS = VOPS_LBP_MAX_SIZE * VOPS_LBP_MAX_SIZE
};

/* A plan's geometry and tables. It holds no pointer, so it can be copied to a device as it is. */
typedef struct VopsLbpSpec {
    VopsShape src, dst;
    int size, stride, padding;
    int columns, rows; /* of windows; either may be 0 when pixels keep the padded size */
    VopsLbpTieBreak tie_break;
    VopsLbpOutput output;
    int alpha;        /* the channel, or -1 */
    bool keeps_alpha; /* else it is opaque */
    /* By pattern: the smallest code; the first step count that reaches it; and the distance in
     * steps between all those that do (1, 2 or 4; 8 where there is no tie). */
    uint8_t code[256], steps[256], period[256];
    /* Cells are numbered row by row. After s steps, cell i holds what was in turned[s][i]. */
    uint8_t turned[8][VOPS_LBP_MAX_CELLS];
} VopsLbpSpec;

/* The cell at a place (any number from 0) of the ring with that radius. */
VOPS_INLINE int vops_lbp_ring_cell(int size, int radius, int place)
{
    const int low = size / 2 - radius, high = size / 2 + radius;
    const int along = place % (2 * radius);
    switch (place / (2 * radius) % 4) {
    case 0:
        return low * size + low + along;
    case 1:
        return (low + along) * size + high;
    case 2:
        return high * size + high - along;
    default:
        return (high - along) * size + low;
    }
}

/* Samples travel as their bits, so that every float, NaNs too, comes out as it went in. */
VOPS_INLINE uint32_t vops_lbp_load(const uint8_t *row, VopsSampleType type, ptrdiff_t index)
{
    if (type == VOPS_U8)
        return row[index];
    return type == VOPS_U16 ? ((const uint16_t *)row)[index] : ((const uint32_t *)row)[index];
}

VOPS_INLINE void vops_lbp_store(uint8_t *row, VopsSampleType type, ptrdiff_t index, uint32_t bits)
{
    if (type == VOPS_U8)
        row[index] = (uint8_t)bits;
    else if (type == VOPS_U16)
        ((uint16_t *)row)[index] = (uint16_t)bits;
    else
        ((uint32_t *)row)[index] = bits;
}

/* The sample at (x, y) of the padded plane. */
VOPS_INLINE uint32_t vops_lbp_load_padded(const VopsPlane *plane, VopsSampleType type, int padding,
                                          int x, int y, int channel)
{
    x -= padding;
    y -= padding;
    if (x < 0 || x >= plane->width || y < 0 || y >= plane->height)
        return 0;
    return vops_lbp_load(vops_plane_row(plane, y), type, x * plane->channels + channel);
}

/* The bits of an opaque alpha sample: the top of an integer type, or the float 1. */
VOPS_INLINE uint32_t vops_lbp_opaque(const VopsShape *shape)
{
    return shape->type == VOPS_F32 ? 0x3F800000U : (uint32_t)vops_shape_top(shape);
}

VOPS_INLINE bool vops_lbp_at_least(VopsSampleType type, uint32_t a, uint32_t b)
{
    if (type != VOPS_F32)
        return a >= b;
    float first, second;
    memcpy(&first, &a, sizeof first);
    memcpy(&second, &b, sizeof second);
    return first >= second;
}

VOPS_INLINE int vops_lbp_pattern(VopsSampleType type, int size, const uint32_t *cells)
{
    int pattern = 0;
    for (int place = 0; place < 8; place++)
        pattern |= vops_lbp_at_least(type, cells[vops_lbp_ring_cell(size, 1, place)],
                                     cells[size * size / 2])
                   << place;
    return pattern;
}

/* Orders samples by value. Floats that compare neither way (the two zeros, NaNs) are ordered by
 * their bits, or the turns of a window that holds them would not all give one output. */
VOPS_INLINE uint32_t vops_lbp_rank(VopsSampleType type, uint32_t bits)
{
    if (type != VOPS_F32)
        return bits;
    return bits >> 31 ? ~bits : bits | 0x80000000U;
}

/* Whether the window is smaller after a steps than after b, read ring by ring from the inside. */
VOPS_INLINE bool vops_lbp_turn_is_smaller(VopsSampleType type, int size, const uint32_t *cells,
                                          int a, int b)
{
    for (int radius = 1; radius <= size / 2; radius++) {
        for (int place = 0; place < 8 * radius; place++) {
            const uint32_t first = cells[vops_lbp_ring_cell(size, radius, place + a * radius)];
            const uint32_t second = cells[vops_lbp_ring_cell(size, radius, place + b * radius)];
            if (first != second)
                return vops_lbp_rank(type, first) < vops_lbp_rank(type, second);
        }
    }
    return false;
}

/* How many steps the window is turned. */
VOPS_INLINE int vops_lbp_steps(const VopsLbpSpec *spec, VopsSampleType type, int size,
                               const uint32_t *cells)
{
    const int pattern = vops_lbp_pattern(type, size, cells);
    const int first = spec->steps[pattern], period = spec->period[pattern];
    int best = first;
    if (spec->tie_break == VOPS_LBP_TIE_INVARIANT) {
        for (int other = first + period; other < first + 8; other += period)
            if (vops_lbp_turn_is_smaller(type, size, cells, other, best))
                best = other;
    }
    return best % 8;
}
