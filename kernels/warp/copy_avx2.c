/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The samplers that move whole pixels: nearest, and quarter turns. */
#include "warp/windows_avx2.h"

VOPS_INLINE void copy_small_pixels(Tile tile, int pixel_bytes)
{
    const __m256i closing = closing_shuffle(pixel_bytes);
    for (int y = 0; y < tile.dst.height; y++) {
        for (Group group = first_group(&tile, y, pixel_bytes, false); group.room > 0;
             next_group(&tile, &group)) {
            store_places(group.out, load_windows(tile.src, group.windows, 4, 0), closing,
                         pixel_bytes, group.room);
        }
    }
}

/* By two moves that overlap, since a call to memcpy costs more than a short copy. */
VOPS_INLINE void copy_large_pixel(uint8_t *to, const uint8_t *from, int bytes)
{
    const int piece = bytes >= 32 ? 32 : bytes >= 16 ? 16 : bytes >= 8 ? 8 : 4;
    if (bytes > 64) {
        memcpy(to, from, bytes);
        return;
    }
    for (int size = 4; size <= 32; size *= 2) {
        if (size == piece) {
            memcpy(to, from, size);
            if (bytes > size)
                memcpy(to + bytes - size, from + bytes - size, size);
        }
    }
}

VOPS_INLINE void copy_large_pixels(Tile tile, int pixel_bytes)
{
    for (int y = 0; y < tile.dst.height; y++) {
        for (Group group = first_group(&tile, y, pixel_bytes, false); group.room > 0;
             next_group(&tile, &group)) {
#pragma GCC unroll 8
            for (int i = 0; i < GROUP; i++)
                if (i < group.room)
                    copy_large_pixel(group.out + i * pixel_bytes,
                                     tile.src + group.windows->offsets[i], pixel_bytes);
        }
    }
}

void vops_warp_copy_pixels_avx2(const VopsWarpPlane *plane, Tile tile)
{
    const int bytes = plane->pixel_bytes;
    if (bytes == 1)
        copy_small_pixels(tile, 1);
    else if (bytes == 2)
        copy_small_pixels(tile, 2);
    else if (bytes == 3)
        copy_small_pixels(tile, 3);
    else if (bytes == 4)
        copy_small_pixels(tile, 4);
    else if (bytes == 6)
        copy_large_pixels(tile, 6);
    else if (bytes == 8)
        copy_large_pixels(tile, 8);
    else if (bytes == 12)
        copy_large_pixels(tile, 12);
    else if (bytes == 16)
        copy_large_pixels(tile, 16);
    else
        copy_large_pixels(tile, bytes);
}

/* Eight neighbouring pixels, each at the start of a 32-bit place. */
VOPS_INLINE __m256i load_places(const uint8_t *from, int pixel_bytes)
{
    if (pixel_bytes == 1)
        return _mm256_cvtepu8_epi32(_mm_loadu_si64(from));
    if (pixel_bytes == 2)
        return _mm256_cvtepu16_epi32(vops_load128(from));
    if (pixel_bytes == 4)
        return vops_load256(from);
    const __m128i opening = _mm_setr_epi8(0, 1, 2, 0, 3, 4, 5, 0, 6, 7, 8, 0, 9, 10, 11, 0);
    return _mm256_shuffle_epi8(vops_load_lanes(from, from + 12),
                               _mm256_broadcastsi128_si256(opening));
}

VOPS_INLINE void transpose(Tile tile, int pixel_bytes)
{
    const __m256i closing = closing_shuffle(pixel_bytes);
    for (int y = 0; y < tile.dst.height; y += GROUP) {
        prefetch_share(&tile, y, GROUP, pixel_bytes);
        for (int x = 0; x < tile.dst.width; x += GROUP) {
            const uint8_t *from = tile.src + x * tile.src_stride + y * pixel_bytes;
            __m256 block[GROUP];
            for (int i = 0; i < GROUP; i++)
                block[i] =
                    _mm256_castsi256_ps(load_places(from + i * tile.src_stride, pixel_bytes));
            vops_transpose_8x8(block);
            for (int i = 0; i < GROUP; i++)
                store_places(vops_plane_row(&tile.dst, y + i) + x * pixel_bytes,
                             _mm256_castps_si256(block[i]), closing, pixel_bytes, GROUP);
        }
    }
}

void vops_warp_transpose_tile_avx2(Tile tile, int step, int pixel_bytes)
{
    /* Reading leftwards is reading rightwards into an output that is upside down. */
    if (step < 0) {
        tile.src -= (tile.dst.height - 1) * pixel_bytes;
        tile.dst = upside_down(tile.dst);
    }
    if (pixel_bytes == 1)
        transpose(tile, 1);
    else if (pixel_bytes == 2)
        transpose(tile, 2);
    else if (pixel_bytes == 3)
        transpose(tile, 3);
    else
        transpose(tile, 4);
}
