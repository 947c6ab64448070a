/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Packing with NEON. The scalar code finishes each row. */
#include "core/neon.h"
#include "pack/plan.h"
#include "pack/rows.h"

/* A shift by a negative distance goes right. */
static void shift(const uint16_t *src, uint16_t *dst, int count, int bits)
{
    const int whole = count & ~7;
    for (int i = 0; i < whole; i += 8)
        vst1q_u16(dst + i, vshlq_u16(vld1q_u16(src + i), vdupq_n_s16((int16_t)bits)));
    vops_pack_scalar.shift(src + whole, dst + whole, count - whole, bits);
}

static void swap_bytes(const uint16_t *src, uint16_t *dst, int count)
{
    const int whole = count & ~7;
    for (int i = 0; i < whole; i += 8)
        vst1q_u16(dst + i, (uint16x8_t)vrev16q_u8((uint8x16_t)vld1q_u16(src + i)));
    vops_pack_scalar.swap_bytes(src + whole, dst + whole, count - whole);
}

static void split_422(const uint8_t *packed, uint8_t *luma, uint8_t *chroma, int width,
                      VopsPacked422 order)
{
    const int whole = width & ~15;
    for (int x = 0; x < whole; x += 16) {
        const uint8x16x2_t bytes = vld2q_u8(packed + 2 * x);
        vst1q_u8((order == VOPS_YUY2 ? luma : chroma) + x, bytes.val[0]);
        vst1q_u8((order == VOPS_YUY2 ? chroma : luma) + x, bytes.val[1]);
    }
    vops_pack_scalar.split_422(packed + 2 * whole, luma + whole, chroma + whole, width - whole,
                               order);
}

static void merge_422(const uint8_t *luma, const uint8_t *chroma, uint8_t *packed, int width,
                      VopsPacked422 order)
{
    const int whole = width & ~15;
    for (int x = 0; x < whole; x += 16) {
        const uint8x16x2_t bytes = {{vld1q_u8((order == VOPS_YUY2 ? luma : chroma) + x),
                                     vld1q_u8((order == VOPS_YUY2 ? chroma : luma) + x)}};
        vst2q_u8(packed + 2 * x, bytes);
    }
    vops_pack_scalar.merge_422(luma + whole, chroma + whole, packed + 2 * whole, width - whole,
                               order);
}

/* Copying and filling are left to libc. */
static bool suits(const void *job)
{
    const VopsPackTask *task = job;
    return task->kind != VOPS_PACK_COPY && task->kind != VOPS_PACK_FILL;
}

const VopsPackEngine vops_pack_neon = {
    {"pack/neon", VOPS_CPU_NEON, suits}, shift, swap_bytes, split_422, merge_422,
};
