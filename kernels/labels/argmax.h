/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the two ways from logits to ids share. */
#pragma once

#include "labels/rows.h"

/* A point between two neighbouring logits of one axis. */
typedef struct VopsLogitTap {
    int first;
    float weight; /* of the logit after the first */
} VopsLogitTap;

/* The position is in cells, so logit i lies at i + 0.5. Past the ends, the end holds. */
VOPS_INLINE VopsLogitTap vops_logit_tap(double position, int count)
{
    const double place = position > 0.5 ? (position < count - 0.5 ? position - 0.5 : count - 1) : 0;
    /* A matrix's round-off must not take a point off the centre of a cell. */
    const int first = (int)(place + 1e-9);
    const VopsLogitTap tap = {first, place - first > 1e-9 ? (float)(place - first) : 0};
    return tap;
}

/* Checks and resolves the shapes, and gives the channels to search. */
VopsStatus vops_argmax_accept(const VopsArgmaxParams *params, VopsShape *src, VopsShape *dst,
                              VopsArgmaxSpec *spec);

/* The image must be resolved. */
VopsLogitRow vops_logit_row(const VopsImage *src, int y);

/* Writes one cell's logits pitch floats apart. Cells are counted row by row. */
void vops_logit_unpack_cell(const VopsImage *src, int cell, float *logits, int pitch);

/* For a matrix that only scales, mirrors and shifts. to_logits is its inverse. The substitutes
 * must have been checked. */
VopsStatus vops_argmax_run_scaled(VopsContext *context, const VopsMatrix *to_logits,
                                  const VopsArgmaxWarpParams *params, const VopsImage *src,
                                  const VopsImage *dst);
