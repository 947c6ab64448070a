/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The inside of a remap plan. A remap only finds positions, and the warp's samplers do the rest. */
#pragma once

#include <visionops/remap.h>

#include "remap/position.h"
#include "warp/plan.h"

enum {
    /* Threads share the output in bands of this many rows. */
    VOPS_REMAP_BAND_ROWS = 16,
};

struct VopsRemap {
    VopsWarp *warp;  /* has checked the parameters, and holds them */
    VopsWarpMap map; /* the samplers read only the number of taps from it */
    const VopsCudaKernel *kernel;
    VopsCudaBuffer device_fill;
};

/* One item of a batch. Its planes share the positions, so an engine works those out only once. */
typedef struct VopsRemapItem {
    VopsPlane map;
    VopsWarpPlane first;
    int planes;
    ptrdiff_t src_step, dst_step; /* in bytes, from one plane to the next */
} VopsRemapItem;

VOPS_INLINE VopsWarpPlane vops_remap_plane(const VopsRemapItem *item, int index)
{
    VopsWarpPlane plane = item->first;
    plane.src.data += index * item->src_step;
    plane.dst.data += index * item->dst_step;
    plane.fill += index * plane.pixel_bytes;
    return plane;
}

VOPS_INLINE const float *vops_remap_row(const VopsRemapItem *item, int y)
{
    return (const float *)vops_plane_row(&item->map, y);
}

typedef struct VopsRemapEngine {
    VopsEngine base;      /* its job is the first VopsWarpPlane */
    double nanos_per_tap; /* roughly, for each sample */
    /* Writes the output rows [y0, y1), which are one band. */
    void (*remap)(const VopsRemapItem *item, int y0, int y1, void *scratch);
    size_t (*scratch_bytes)(int pixel_bytes); /* NULL if it needs none */
    unsigned shortcuts;                       /* of the warp's */
} VopsRemapEngine;

extern const VopsEngine *const vops_remap_engines[];
extern const VopsRemapEngine vops_remap_scalar, vops_remap_neon, vops_remap_tiles_avx2,
    vops_remap_nearest_avx2, vops_remap_cubic_avx512, vops_remap_blocks_avx512;

/* The faster sampler for 8-bit grey. It gives false if the map is too rough or too steep for it in
 * this part of the output, or reaches the border there. The part must then be written again. */
bool vops_remap_suits_blocks_avx512(const void *job);
bool vops_remap_try_blocks_avx512(const VopsRemapItem *item, VopsRect rect);

VopsStatus vops_remap_init_cuda(VopsRemap *plan);
VopsStatus vops_remap_run_cuda(const VopsRemap *plan, const VopsImage *map, const VopsImage *src,
                               const VopsImage *dst);
