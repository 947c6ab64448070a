/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* What the packing functions do to one row. */
#pragma once

#include <visionops/pack.h>

#include "core/engine.h"

typedef struct VopsPackEngine {
    VopsEngine base; /* its job is the VopsPackTask */
    /* Of count samples; src may be dst. */
    void (*shift)(const uint16_t *src, uint16_t *dst, int count, int bits);
    void (*swap_bytes)(const uint16_t *src, uint16_t *dst, int count);
    /* Of width pixels. */
    void (*split_422)(const uint8_t *packed, uint8_t *luma, uint8_t *chroma, int width,
                      VopsPacked422 order);
    void (*merge_422)(const uint8_t *luma, const uint8_t *chroma, uint8_t *packed, int width,
                      VopsPacked422 order);
} VopsPackEngine;

extern const VopsEngine *const vops_pack_engines[];
extern const VopsPackEngine vops_pack_scalar;
extern const VopsPackEngine vops_pack_avx2;
extern const VopsPackEngine vops_pack_neon;
