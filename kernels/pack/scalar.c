/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The scalar definition of packing. */
#include "pack/rows.h"

static void shift(const uint16_t *src, uint16_t *dst, int count, int bits)
{
    for (int i = 0; i < count; i++)
        dst[i] = (uint16_t)(bits < 0 ? src[i] >> -bits : src[i] << bits);
}

static void swap_bytes(const uint16_t *src, uint16_t *dst, int count)
{
    for (int i = 0; i < count; i++)
        dst[i] = (uint16_t)(src[i] << 8 | src[i] >> 8);
}

/* Luma and chroma bytes alternate in both orders, and U comes before V. */
static int first_luma_byte(VopsPacked422 order)
{
    return order == VOPS_UYVY;
}

static void split_422(const uint8_t *packed, uint8_t *luma, uint8_t *chroma, int width,
                      VopsPacked422 order)
{
    const int luma_at = first_luma_byte(order);
    for (int x = 0; x < width; x++)
        luma[x] = packed[2 * x + luma_at];
    for (int x = 0; x < width + width % 2; x++)
        chroma[x] = packed[2 * x + 1 - luma_at];
}

static void merge_422(const uint8_t *luma, const uint8_t *chroma, uint8_t *packed, int width,
                      VopsPacked422 order)
{
    const int luma_at = first_luma_byte(order);
    for (int x = 0; x < width + width % 2; x++) {
        packed[2 * x + luma_at] = luma[x < width ? x : width - 1];
        packed[2 * x + 1 - luma_at] = chroma[x];
    }
}

const VopsPackEngine vops_pack_scalar = {
    {"pack/scalar", 0}, shift, swap_bytes, split_422, merge_422,
};
