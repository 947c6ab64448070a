/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The inside of a plan that resizes volumes, and the engines that run it. */
#pragma once

#include <visionops/volume.h>

#include "resize/plan.h"

/* The slices of one item, or in the planar layout of one of its channels. */
typedef struct VopsVolumeStack {
    const uint8_t *src;
    uint8_t *dst;
} VopsVolumeStack;

/* The weighted sum of some slices that lie at equal steps in memory. It is computed in float32. */
typedef struct VopsVolumeBlend {
    const uint8_t *first;
    ptrdiff_t step; /* in bytes, from one slice to the next; may be negative */
    VopsSampleType type;
    const double *weights;
    int count;
    size_t samples; /* in a slice */
} VopsVolumeBlend;

typedef struct VopsVolumeEngine {
    VopsEngine base;
    /* Writes the output slices [z0, z1) of a stack. */
    void (*slices)(const VopsVolumeResize *plan, VopsVolumeStack stack, int z0, int z1,
                   void *scratch);
    /* For vops_volume_run_slices. Integer results are rounded. NULL in the scalar engine. */
    void (*blend)(const VopsVolumeBlend *blend, VopsSampleType type, void *dst);
} VopsVolumeEngine;

/* The order in which the SIMD engines work. */
typedef enum VopsVolumeOrder {
    VOPS_VOLUME_PICK,         /* each output slice is one resized slice of the source */
    VOPS_VOLUME_BLEND_FIRST,  /* source slices are blended, and the blend is resized */
    VOPS_VOLUME_RESIZE_FIRST, /* source slices are resized, and then blended in pairs */
} VopsVolumeOrder;

struct VopsVolumeResize {
    VopsContext *context;
    const VopsVolumeEngine *engine;
    VopsSampleType type;
    int stacks;
    size_t src_samples, dst_samples; /* in a slice */
    VopsResizeAxis z;
    VopsVolumeOrder order;
    /* Resizes one slice, and holds the other two axes. It works on floats, unless the order is
     * VOPS_VOLUME_PICK. */
    VopsResize *slice;
};

extern const VopsEngine *const vops_volume_engines[];
extern const VopsVolumeEngine vops_volume_scalar, vops_volume_avx2, vops_volume_neon;

/* What the SIMD engines share. */
void vops_volume_run_slices(const VopsVolumeResize *plan, VopsVolumeStack stack, int z0, int z1,
                            void *scratch);
size_t vops_volume_scratch_bytes(const VopsVolumeResize *plan);
