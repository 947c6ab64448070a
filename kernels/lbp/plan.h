/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The inside of an LBP plan. */
#pragma once

#include "core/engine.h"
#include "cuda/runtime.h"
#include "lbp/lanes.h"

typedef struct VopsLbpDsp {
    double nanos_per_sample; /* in a window */
    size_t scratch_bytes;
    /* Writes the output of the rows of windows [top, bottom), in every channel of one plane. */
    void (*windows)(const VopsLbp *plan, const VopsPlane *src, const VopsPlane *dst, int top,
                    int bottom, void *scratch);
    VopsLbpGroupsFunction groups;
} VopsLbpDsp;

/* For code that holds the ring of one window in a vector of eight slots. */
typedef struct VopsLbpRings {
    _Alignas(32) int32_t turned[8][8]; /* by steps: the slot that each slot takes */
    uint8_t turned_at[256];            /* in bytes, by the slots that are >= the centre */
} VopsLbpRings;

/* How code that can permute whole vectors of 64 bytes makes one vector from several. */
typedef struct VopsLbpMix {
    _Alignas(64) uint8_t order[64];                /* each byte's place in its pair of sources */
    uint64_t from_pair[VOPS_LBP_MAX_SIZE / 2 + 1]; /* the bytes that each pair gives */
} VopsLbpMix;

/* A row of windows fills as many vectors as a window has columns. split[x] makes column x of the
 * windows from those vectors, and join[j] vector j from the columns. */
typedef struct VopsLbpPermutes {
    int windows; /* in a vector */
    VopsLbpMix split[VOPS_LBP_MAX_SIZE], join[VOPS_LBP_MAX_SIZE];
} VopsLbpPermutes;

typedef struct VopsLbpEngine {
    VopsEngine base;                /* its job is the VopsLbpSpec */
    void (*prepare)(VopsLbp *plan); /* fills in dsp, and the tables that it uses */
} VopsLbpEngine;

struct VopsLbp {
    VopsContext *context;
    VopsLbpSpec spec;
    const VopsLbpEngine *engine;
    VopsLbpDsp dsp;
    VopsLbpLanes lanes;
    VopsLbpRings rings;
    VopsLbpPermutes permutes;
    const VopsCudaKernel *kernel;
    VopsCudaBuffer tables;
};

extern const VopsEngine *const vops_lbp_engines[];
extern const VopsLbpEngine vops_lbp_scalar, vops_lbp_groups_avx2, vops_lbp_floats_avx2,
    vops_lbp_rows_avx512, vops_lbp_groups_neon;

/* The code of a pattern after so many steps. */
uint8_t vops_lbp_code(int pattern, int steps);

/* Copies count bytes, from the byte `from` on, of row y of the padded plane. Past its end are
 * zeros. */
void vops_lbp_read_padded(const VopsLbpSpec *spec, const VopsPlane *src, int y, ptrdiff_t from,
                          ptrdiff_t count, uint8_t *to);

/* The side of one window's output. */
VOPS_INLINE int vops_lbp_output_side(const VopsLbpSpec *spec)
{
    return spec->output == VOPS_LBP_CODES ? 1 : spec->size;
}
