/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The inside of a warp plan, and the piece of work that it hands to a CPU back end. */
#pragma once

#include <visionops/warp.h>

#include "core/engine.h"
#include "core/image.h"
#include "cuda/runtime.h"
#include "warp/map.h"

enum {
    /* Threads share the output in bands of this many rows. */
    VOPS_WARP_BAND_ROWS = 32,
    VOPS_WARP_MOST_BANDS = 16, /* that a back end takes at once */
};

/* Faster ways to sample a tile on x86. Each takes only tiles of some sizes, so a run has the
 * shortcuts of every engine that suits it, from the chosen one on. */
enum {
    VOPS_WARP_TRANSPOSE = 1,
    VOPS_WARP_TABLES = 2,
    VOPS_WARP_CUBIC = 4,
    VOPS_WARP_BLOCKS = 8,
    VOPS_WARP_QUADS = 16,
};

/* One plane's warp. */
typedef struct VopsWarpPlane {
    const VopsWarpMap *map;
    VopsPlane src, dst;
    VopsSampleType type;
    int top;
    int pixel_bytes;
    VopsBorder border;
    const uint8_t *fill; /* one pixel */
    unsigned shortcuts;
} VopsWarpPlane;

/* Takes the indices that vops_border_index gives. */
VOPS_INLINE const uint8_t *vops_warp_pixel(const VopsWarpPlane *plane, int column, int row)
{
    if (column < 0 || row < 0)
        return plane->fill;
    return vops_plane_row(&plane->src, row) + column * plane->pixel_bytes;
}

static inline const uint8_t *vops_warp_source_pixel(const VopsWarpPlane *plane, int x, int y)
{
    return vops_warp_pixel(plane, vops_border_index(plane->border, x, plane->src.width),
                           vops_border_index(plane->border, y, plane->src.height));
}

typedef struct VopsWarpBands {
    double nanos_per_tap; /* roughly, for each sample */
    int most_bands;       /* of pixels of one byte */
    /* Writes the output rows [y0, y1), which start a band and are at most that many. */
    void (*warp)(const VopsWarpPlane *plane, int y0, int y1, void *scratch);
    size_t (*scratch_bytes)(int pixel_bytes); /* NULL if it needs none */
} VopsWarpBands;

/* It is chosen for each run, because the choice depends on the matrix. */
typedef struct VopsWarpEngine {
    VopsEngine base; /* its job is the first VopsWarpPlane */
    const VopsWarpBands *bands;
    unsigned shortcut;
} VopsWarpEngine;

struct VopsWarp {
    VopsContext *context;
    VopsShape src, dst;
    int taps;
    VopsBorder border;
    uint8_t *fill; /* a sample for each channel */
    const VopsCudaKernel *kernel;
    const VopsCudaKernel *copying_kernel; /* for a map of one tap */
    VopsCudaBuffer device_fill;
};

/* The plane with this index of two resolved images, with no shortcuts. */
VopsWarpPlane vops_warp_describe_plane(const VopsWarp *plan, const VopsWarpMap *map,
                                       const VopsImage *src, const VopsImage *dst, int index);

/* The definition of one output pixel. */
void vops_warp_sample_pixel(const VopsWarpPlane *plane, VopsWarpPosition position, uint8_t *out);

extern const VopsEngine *const vops_warp_engines[];
extern const VopsWarpEngine vops_warp_scalar, vops_warp_neon;
extern const VopsWarpEngine vops_warp_copy_avx2, vops_warp_transpose_avx2, vops_warp_blocks_avx2,
    vops_warp_quads_avx2, vops_warp_tiles_avx2, vops_warp_turn_avx2;
extern const VopsWarpEngine vops_warp_tables_avx512, vops_warp_cubic_avx512, vops_warp_turn_avx512;

VopsStatus vops_warp_init_cuda(VopsWarp *plan);
VopsStatus vops_warp_run_cuda(const VopsWarp *plan, const VopsWarpMap *map, const VopsImage *src,
                              const VopsImage *dst);
