/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The walk of the engines that filter across first, on AVX2.
 *
 * A few source rows at a time are filtered across into a ring, from which the output rows are
 * filtered down. The output is made in strips, so that a window's rows stay in the first-level
 * cache. */
#pragma once

#include "core/avx2.h"
#include "resize/plan.h"

enum {
    VOPS_RING_MOST_TAPS = 8,
    VOPS_RING_BATCH = 8, /* the rows that are filtered across at once */
    /* A batch, and the windows that wait for it, the later of which may start before the earlier.
     */
    VOPS_RING_ROWS = VOPS_RING_BATCH + 2 * VOPS_RING_MOST_TAPS,
    VOPS_RING_STRIP = 192, /* in vectors */
    /* A constant, so that a batch's rows need no pointers of their own; and an odd count of cache
     * lines, so that they do not collide. */
    VOPS_RING_PITCH = VOPS_RING_STRIP + 2,
};

/* Some samples of a row of the output, from a multiple of 64 on, for the first rows of src. */
typedef void VopsResizeRingAcross(const VopsResize *plan, VopsPlane src, VopsResizeWindow strip,
                                  __m256i *batch);

/* The same samples of output row y, from the rows of its window. */
typedef void VopsResizeRingDown(const VopsResize *plan, const __m256i *const *rows, int y,
                                VopsResizeWindow strip, const VopsPlane *dst);

static inline bool vops_resize_ring_suits(const VopsResize *plan)
{
    return !plan->copies && !plan->pillow_exact && !plan->outputs && plan->alpha < 0 &&
           plan->channels <= 4 && plan->x.in * plan->channels >= 32 &&
           plan->x.taps <= VOPS_RING_MOST_TAPS && plan->y.taps <= VOPS_RING_MOST_TAPS;
}

static inline void vops_resize_ring_prepare(VopsResize *plan)
{
    plan->scratch_bytes = sizeof(__m256i) * VOPS_RING_ROWS * VOPS_RING_PITCH;
    plan->band_rows = vops_div_up(VOPS_RING_BATCH * plan->y.out, plan->y.in);
}

/* Vectors of outputs take turns to ask for the next batch, at the byte that they have reached. */
VOPS_INLINE void vops_resize_prefetch_batch(const VopsPlane *src, int vector, ptrdiff_t at)
{
    at += (VOPS_RING_BATCH + (vector & 1) * VOPS_RING_BATCH / 2) * src->stride;
    for (int y = 0; y < VOPS_RING_BATCH / 2; y++)
        vops_prefetch(src->data, at + y * src->stride);
}

/* An engine's rows, with so many samples in a vector of the ring. */
VOPS_INLINE void vops_resize_ring_rows(const VopsResize *plan, const VopsResizePlane *plane, int y0,
                                       int y1, __m256i *ring, int in_a_vector,
                                       VopsResizeRingAcross *across, VopsResizeRingDown *down)
{
    const int first = vops_resize_axis_span(&plan->y, y0, y1).start;
    const int samples = plan->x.out * plan->channels;
    const int even = vops_div_up(samples, vops_div_up(samples, VOPS_RING_STRIP * in_a_vector));
    for (VopsResizeWindow strip = {0}; strip.start < samples; strip.start += strip.count) {
        strip.count = vops_min((int)vops_round_up(even, 64), samples - strip.start);
        for (int y = y0, filled = 0; y < y1; y++) {
            const int start = plan->y.windows[y].start - first, count = plan->y.windows[y].count;
            for (; filled < start + count; filled += VOPS_RING_BATCH) {
                VopsPlane src = plane->src;
                src.data = vops_plane_row(&src, first + filled);
                src.height -= first + filled;
                across(plan, src, strip, ring + filled % VOPS_RING_ROWS * VOPS_RING_PITCH);
            }
            const __m256i *rows[VOPS_RING_MOST_TAPS];
            for (int k = 0; k < count; k++)
                rows[k] = ring + (start + k) % VOPS_RING_ROWS * VOPS_RING_PITCH;
            down(plan, rows, y, strip, &plane->dst);
        }
    }
}
