/* The inside of a warp plan, and the piece of work that it hands to a CPU back end. */
#pragma once

#include <visionops/warp.h>

#include "core/context.h"
#include "core/image.h"
#include "cuda/runtime.h"
#include "warp/map.h"

enum {
    /* Threads share the output in bands of this many rows. */
    VOPS_WARP_BAND_ROWS = 32,
    VOPS_WARP_MOST_BANDS = 16, /* that a back end takes at once */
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
    /* Which AVX-512 samplers take the tiles that are whole strips. The first goes first. */
    bool in_wide_tables, in_wide_groups;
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

typedef struct VopsWarpDsp {
    VopsImplementation implementation;
    double nanos_per_tap; /* roughly, for each sample */
    size_t scratch_bytes;
    int most_bands;
    /* Writes the output rows [y0, y1), which start a band and are at most that many. */
    void (*warp_band)(const VopsWarpPlane *plane, int y0, int y1, void *scratch);
} VopsWarpDsp;

struct VopsWarp {
    VopsContext *context;
    VopsShape src, dst;
    int taps;
    VopsBorder border;
    uint8_t *fill; /* a sample for each channel */
    VopsWarpDsp dsp;
    const VopsCudaKernel *kernel;
    const VopsCudaKernel *copying_kernel; /* for a map of one tap */
    VopsCudaBuffer device_fill;
};

void vops_warp_band_c(const VopsWarpPlane *plane, int y0, int y1, void *scratch);
void vops_warp_band_avx2(const VopsWarpPlane *plane, int y0, int y1, void *scratch);
size_t vops_warp_scratch_bytes_avx2(int pixel_bytes);
bool vops_warp_suits_tables_avx512(const VopsWarpMap *map, VopsSampleType type, int pixel_bytes);
void vops_warp_band_neon(const VopsWarpPlane *plane, int y0, int y1, void *scratch);

VopsStatus vops_warp_init_cuda(VopsWarp *plan);
VopsStatus vops_warp_run_cuda(const VopsWarp *plan, const VopsWarpMap *map, const VopsImage *src,
                              const VopsImage *dst);
