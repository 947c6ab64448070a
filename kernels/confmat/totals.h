/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The running totals, and the rules by which pairs of labels enter them. Every back end reduces a
 * frame to counts of pairs and hands those here, so the rules are applied to each pair once, and
 * not to each sample. */
#pragma once

#include <visionops/confmat.h>

#include "core/image.h"

/* The label of a float that is not a whole number, or too large for an int. */
#define VOPS_NOT_A_LABEL INT32_MIN

typedef VopsConfmatCell VopsPairCount;

typedef struct VopsMargins {
    uint64_t *hits, *truth, *pred;
    uint64_t ignored;
    int *present; /* the classes that have any count, so that no frame visits the others */
    int n_present;
} VopsMargins;

/* Adds a grid's cells to a row of the matrix, and to the counts of what is predicted, and gives
 * their sum. If that is 0 the row is not touched, and so takes no memory. */
typedef uint32_t VopsAddCells(uint64_t *row, uint32_t *predicted, const uint16_t *cells, int count,
                              bool undoing);

typedef struct VopsConfmatTotals {
    VopsConfmatParams params;
    int limit; /* labels below it are classes */
    int classes;
    uint64_t *matrix, *missed;
    size_t stride;
    VopsMargins total, last, open;
    bool refused; /* the open frame holds a label outside the classes */
    bool undoing; /* what is recorded is taken out of the matrix */
    VopsAddCells *add_cells;
} VopsConfmatTotals;

VOPS_INLINE int32_t vops_float_label(float value)
{
    const int32_t whole = value > -0x1p31F && value < 0x1p31F ? (int32_t)value : VOPS_NOT_A_LABEL;
    return (float)whole == value ? whole : VOPS_NOT_A_LABEL;
}

VOPS_INLINE int32_t vops_load_label(const void *row, VopsSampleType type, ptrdiff_t index)
{
    if (type == VOPS_U8)
        return ((const uint8_t *)row)[index];
    if (type == VOPS_U16)
        return ((const uint16_t *)row)[index];
    return vops_float_label(((const float *)row)[index]);
}

/* A cell of a grid whose first row and column stand for the ignore index, and the others for the
 * classes from 0. */
VOPS_INLINE VopsPairCount vops_grid_pair(const VopsConfmatParams *params, int row, int column,
                                         uint64_t count)
{
    const VopsPairCount pair = {row ? row - 1 : params->ignore_index,
                                column ? column - 1 : params->ignore_index, count};
    return pair;
}

VOPS_INLINE size_t vops_row_samples(const VopsShape *shape)
{
    return (size_t)shape->width * vops_plane_channels(shape);
}

/* Whether there are no gaps between the rows of a plane. */
VOPS_INLINE bool vops_rows_join(const VopsImage *image)
{
    const VopsShape *shape = &image->shape;
    return (size_t)image->row_stride == vops_row_samples(shape) * vops_type_size(shape->type);
}

static inline uint32_t vops_sum_cells(const uint16_t *cells, int count)
{
    uint32_t sum = 0;
    for (int i = 0; i < count; i++)
        sum += cells[i];
    return sum;
}

static inline bool vops_totals_ignores(const VopsConfmatTotals *totals, int32_t label)
{
    return totals->params.has_ignore_index && label == totals->params.ignore_index;
}

static inline bool vops_totals_accepts(const VopsConfmatTotals *totals, int32_t label)
{
    return (uint32_t)label < (uint32_t)totals->limit || vops_totals_ignores(totals, label);
}

VopsStatus vops_totals_init(VopsConfmatTotals *totals, const VopsConfmatParams *params,
                            VopsAddCells *add_cells);
void vops_totals_free(VopsConfmatTotals *totals);
void vops_totals_reset(VopsConfmatTotals *totals);

/* Adds to the open frame. A pair that breaks the rules is left out, and sets `refused`. */
void vops_totals_record(VopsConfmatTotals *totals, const VopsPairCount *pairs, size_t count);

/* The same for a whole grid, laid out as for vops_grid_pair. Up to 7 cells past it may be read. */
void vops_totals_record_grid(VopsConfmatTotals *totals, const uint16_t *cells, int side);

VopsAddCells vops_totals_add_cells, vops_totals_add_cells_avx2, vops_totals_add_cells_avx512;

/* Ends the open frame, which becomes the last one. */
void vops_totals_commit(VopsConfmatTotals *totals);

/* Forgets the open frame, whose pairs must have been recorded once more with `undoing` set. */
void vops_totals_abandon(VopsConfmatTotals *totals);
