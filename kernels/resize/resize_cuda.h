/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the resize kernels take. A block makes a tile of the output: its x and y are the tile's, and
 * its z is the slice: a few channels of one item. Slices past z's limit go on along x. */
#pragma once

#include "resize/axis.h"

enum {
    VOPS_RESIZE_THREADS = 256,
    VOPS_RESIZE_TILE_SAMPLES = 128, /* across a tile, at most */
    VOPS_RESIZE_TILE_ROWS = 8,
    /* For resize_bytes.cu. Its slices are whole planes, and its y axis has bands for tiles. A
     * band's weights are four floats for each row of its span. */
    VOPS_RESIZE_BAND_ROWS = 4,
    VOPS_RESIZE_LINE_SAMPLES = 512, /* of the source, that a tile may read across */
};

/* Samples of either layout. Steps are in bytes. */
typedef struct VopsResizeView {
    uint8_t *data;
    ptrdiff_t item_step, channel_step, row_step, pixel_step;
    int channels;
} VopsResizeView;

typedef struct VopsResizeAxisArgs {
    const VopsResizeWindow *windows;
    const VopsResizeWindow *spans; /* what each tile reads */
    const void *weights;           /* floats, or Pillow's integers */
    int pitch;                     /* of the weights; odd, against bank conflicts */
    int in, out;
    int tile, tiles;
    int shared_offset; /* where a tile's weights are kept, or -1 if they are too many */
} VopsResizeAxisArgs;

typedef struct VopsResizeChannel {
    int source;
    float gain, bias;
} VopsResizeChannel;

typedef struct VopsResizeArgs {
    VopsResizeView src, dst;
    VopsResizeAxisArgs x, y;
    const VopsResizeChannel *channels; /* one for each of dst */
    int group, fanout;                 /* a slice's channels in the source and in the output */
    int slices, slices_per_item;
    int chunk; /* the columns or rows that shared memory holds between the passes */
    int alpha, top;
    bool converts;
} VopsResizeArgs;

typedef struct VopsResizeCuda VopsResizeCuda;

/* Sets the plan's cuda, which must be freed even after a failure. */
VopsStatus vops_resize_init_cuda(VopsResize *plan);
void vops_resize_free_cuda(VopsResize *plan);
VopsStatus vops_resize_run_cuda(const VopsResize *plan, const VopsImage *src, const VopsImage *dst);
