/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The part of groups.h for codes at a stride of 1. Nothing needs sorting there: each cell of the
 * windows is a row of samples, moved by up to two pixels. */
#pragma once

#include "lbp/turns.h"

enum {
    VECTOR = LANES * VOPS_LBP_LANE
};

/* A byte for each of as many samples as a vector has bytes. */
VOPS_INLINE Bytes dense_patterns(VopsSampleType type, const uint8_t *corner, ptrdiff_t stride,
                                 ptrdiff_t pixel_bytes)
{
    Bytes patterns[4];
#pragma GCC unroll 4
    for (int i = 0; i < vops_type_size(type); i++, corner += VECTOR) {
        Bytes cells[9];
#pragma GCC unroll 9
        for (int cell = 0; cell < 9; cell++)
            cells[cell] = load_vector(corner + cell / 3 * stride + cell % 3 * pixel_bytes);
        patterns[i] = typed_pattern(type, 3, cells);
    }
    if (type == VOPS_U8)
        return patterns[0];
    const Bytes first = even_bytes(patterns[0], patterns[1]);
    return type == VOPS_U16 ? first : even_bytes(first, even_bytes(patterns[2], patterns[3]));
}

/* The last vector of a row overlaps the one before. */
VOPS_INLINE void write_dense_codes(const VopsLbpLanes *restrict lanes, VopsSampleType type,
                                   VopsLbpGroups at)
{
    const int samples = at.columns * (int)lanes->dst_step;
    for (int row = 0; row < at.rows; row++) {
        const uint8_t *src = at.src + row * at.src_down;
        uint8_t *dst = at.dst + row * at.dst_down;
        for (int next = 0; next < samples; next += VECTOR) {
            const ptrdiff_t i = vops_min(next, samples - VECTOR);
            const Bytes patterns = dense_patterns(type, src + i * vops_type_size(type),
                                                  at.src_stride, lanes->pixel_bytes);
            Bytes codes[8];
            store_vector(dst + i, turned_codes(lanes, patterns, codes));
        }
    }
}

static void dense_codes(const VopsLbpSpec *spec, const VopsLbpLanes *lanes,
                        const VopsLbpGroups *groups)
{
    if (spec->src.type == VOPS_U8)
        write_dense_codes(lanes, VOPS_U8, *groups);
    else if (spec->src.type == VOPS_U16)
        write_dense_codes(lanes, VOPS_U16, *groups);
    else
        write_dense_codes(lanes, VOPS_F32, *groups);
}
