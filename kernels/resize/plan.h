/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The inside of a resize plan, and the engines that run it. */
#pragma once

#include "core/engine.h"
#include "core/image.h"
#include "core/parallel.h"
#include "resize/axis.h"

/* A source plane and where its result goes: the unit that engines work on. */
typedef struct VopsResizePlane {
    VopsPlane src, dst;
    /* For a converted output, sample x of outputs[i] lies at byte i * channel_step +
     * x * pixel_step of a row of dst, and comes from channel outputs[i].source of src. */
    const VopsResizeOutput *outputs;
    int output_count;
    ptrdiff_t channel_step, pixel_step;
} VopsResizePlane;

/* One way to run a plan on the CPU. */
typedef struct VopsResizeEngine {
    VopsEngine base;     /* its job is the VopsResize */
    size_t tables_bytes; /* the plan's tables are made of this size, and zeroed */
    /* Fills in the tables, and sets band_rows, scratch_bytes and nanos; or sets declined. */
    VopsStatus (*prepare)(VopsResize *plan);
    /* Writes the output rows [y0, y1). y0 is a multiple of band_rows. */
    void (*rows)(const VopsResize *plan, const VopsResizePlane *plane, int y0, int y1,
                 void *scratch);
    void (*release)(void *tables); /* frees what they point to; may be NULL */
} VopsResizeEngine;

struct VopsResize {
    VopsContext *context;
    VopsShape src, dst;
    VopsResizeAxis x, y;
    int channels; /* interleaved in a source plane */
    int planes;
    int alpha; /* the channel to premultiply by, or -1 */
    bool pillow_exact;
    bool vertical_first;       /* binding only with pillow_exact */
    bool copies;               /* every output is one source pixel, bit for bit */
    VopsResizeOutput *outputs; /* NULL, or one for each channel of dst; see source_planes */
    int *source_planes;        /* for a planar source: each output's plane, its source being 0 */

    struct VopsResizeCuda *cuda; /* in a CUDA context, in place of all that follows */
    const VopsResizeEngine *engine;
    void *tables;
    int band_rows; /* threads get whole bands */
    size_t scratch_bytes;
    double nanos;  /* for one plane */
    bool declined; /* the engine's tables proved too coarse */
};

extern const VopsEngine *const vops_resize_engines[];
extern const VopsResizeEngine vops_resize_copy_scalar, vops_resize_filter_scalar;
extern const VopsResizeEngine vops_resize_copy_avx2, vops_resize_pillow_avx2,
    vops_resize_enlarge_avx2, vops_resize_fixed_avx2, vops_resize_enlarge_float_avx2,
    vops_resize_dots_avx2, vops_resize_float_avx2, vops_resize_halve_avx2,
    vops_resize_halve_planes_avx2, vops_resize_sparse_avx2;
extern const VopsResizeEngine vops_resize_enlarge_avx512, vops_resize_fixed_avx512,
    vops_resize_float_avx512, vops_resize_halve_avx512;
extern const VopsResizeEngine vops_resize_filter_neon;

static inline bool vops_resize_copies(const void *plan)
{
    return ((const VopsResize *)plan)->copies;
}

/* For rows of scratch: an odd count of cache lines, so that they do not collide. */
static inline size_t vops_resize_pitch(size_t bytes)
{
    return vops_round_up(bytes, 64) | 64;
}

/* The multiplications for one channel, with either pass first. */
static inline double vops_resize_work(const VopsResize *plan, bool vertical_first)
{
    const VopsResizeAxis *first = vertical_first ? &plan->y : &plan->x;
    const VopsResizeAxis *second = vertical_first ? &plan->x : &plan->y;
    return (double)first->out * ((double)second->in * first->taps + second->out * second->taps);
}
