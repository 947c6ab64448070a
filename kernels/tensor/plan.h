/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The inside of a tensor plan, and the engines that run it. */
#pragma once

#include "core/engine.h"
#include "cuda/runtime.h"
#include "resize/axis.h"
#include "tensor/colour.h"
#include "tensor/samples.h"
#include "tensor/span.h"

enum {
    VOPS_TENSOR_GRIDS = 2, /* that of the pixels, and that of subsampled chroma */
};

/* One item of the batch. It is planned again only when its placement changes. */
typedef struct VopsTensorItem {
    VopsPlacement placement;
    bool is_planned;
    bool premultiplies;
    VopsTensorSpan x[VOPS_TENSOR_GRIDS], y[VOPS_TENSOR_GRIDS];
    VopsResizeAxis exact_x[VOPS_TENSOR_GRIDS], exact_y[VOPS_TENSOR_GRIDS]; /* if an engine asks */
    VopsScratch tables;                                                    /* the engine's own */
    size_t scratch_bytes;                                                  /* for each worker */
    VopsResize *shrink; /* if set, it makes the item in place of the engine */
} VopsTensorItem;

typedef struct VopsTensorEngine {
    VopsEngine base; /* the job is the plan */
    double nanos_per_sample;
    /* Makes the item's tables from its spans, and sets scratch_bytes. */
    VopsStatus (*prepare)(const VopsTensor *plan, VopsTensorItem *item);
    /* Writes the rows [y0, y1) of the item's rectangle, whose corner is at output. */
    void (*rows)(const VopsTensor *plan, const VopsTensorItem *item, const VopsTensorInput *inputs,
                 const VopsTensorOutput *output, int y0, int y1, void *scratch);
} VopsTensorEngine;

struct VopsTensor {
    VopsContext *context;
    VopsTensorParams params; /* with every default written out */
    int components, grids;
    VopsShape dst; /* of one item */
    VopsTensorColours colours;
    VopsTensorFloatColours float_colours;
    uint8_t *fill_row; /* one whole row of the output that is all fill, with no gaps */
    VopsTensorItem *items;
    int item_count;
    const VopsTensorEngine *engine; /* NULL in a CUDA context */
    const VopsCudaKernel *kernel;   /* NULL on the CPU */
};

extern const VopsEngine *const vops_tensor_engines[];
extern const VopsTensorEngine vops_tensor_scalar, vops_tensor_avx2, vops_tensor_avx512,
    vops_tensor_neon;

/* Checks the parameters, and sets params, components, grids and dst. */
VopsStatus vops_tensor_accept(VopsTensor *plan, const VopsTensorParams *given);

/* Checks the placement, and sets the item's placement, spans and premultiplies. */
VopsStatus vops_tensor_item_place(const VopsTensor *plan, VopsTensorItem *item,
                                  const VopsPlacement *placement);

/* Sets exact_x and exact_y to the weights of the definition. */
VopsStatus vops_tensor_item_weigh(const VopsTensor *plan, VopsTensorItem *item);
void vops_tensor_item_free(VopsTensorItem *item);

/* See shrink.c. The batch is resolved, and index is the item's place in it. */
bool vops_tensor_shrink_suits(const VopsTensor *plan, const VopsTensorItem *item);
VopsStatus vops_tensor_shrink_prepare(const VopsTensor *plan, VopsTensorItem *item);
VopsStatus vops_tensor_shrink_run(const VopsTensorItem *item, const VopsImage *picture,
                                  const VopsImage *batch, int index);

static inline int vops_tensor_grid_of(const VopsTensor *plan, int component)
{
    return component > 0 && plan->grids > 1;
}

static inline bool vops_tensor_item_is_empty(const VopsTensorItem *item)
{
    return item->placement.to.width == 0 || item->placement.to.height == 0;
}
