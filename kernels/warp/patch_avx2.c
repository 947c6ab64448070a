/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* Copying a rectangle of the source as the border extends it. The border cuts each axis into runs,
 * and so the rectangle into blocks that are each a plain copy, a mirror image or a repetition. */
#include "warp/tile_avx2.h"

/* Where a block's first pixel comes from, and the way on from there. */
typedef struct Block {
    const uint8_t *src;
    int step;         /* along a row, in pixels: 1, 0 or -1 */
    ptrdiff_t stride; /* from row to row, in bytes */
} Block;

/* By moves that overlap. The rows of a patch are too short to pay for a call to memcpy, and for
 * long ones it may use rep movsb, which crawls on AMD CPUs if the two lie nearly alike in their
 * pages. */
VOPS_INLINE void copy_bytes(uint8_t *to, const uint8_t *from, int count, ptrdiff_t ahead)
{
    if (count >= 32) {
        int i = 0;
        for (; i + CACHE_LINE <= count; i += CACHE_LINE) {
            vops_prefetch(to + i, ahead);
            vops_store256(to + i, vops_load256(from + i));
            vops_store256(to + i + 32, vops_load256(from + i + 32));
        }
        if (i + 32 < count)
            vops_store256(to + i, vops_load256(from + i));
        vops_store256(to + count - 32, vops_load256(from + count - 32));
    } else if (count >= 16) {
        vops_store128(to, vops_load128(from));
        vops_store128(to + count - 16, vops_load128(from + count - 16));
    } else {
        vops_store_part128(to, vops_load_part128(from, count), count);
    }
}

/* With a step of 0, the shuffle that repeats the first pixel of 16 bytes. With -1, the one that
 * reverses their last whole pixels. */
VOPS_INLINE __m128i walking_shuffle(int step, int pixel_bytes)
{
    uint8_t order[16];
    for (int i = 0; i < 16; i++)
        order[i] = i % pixel_bytes + (step ? 16 - (i / pixel_bytes + 1) * pixel_bytes : 0);
    return vops_load128(order);
}

/* Mirrors as many whole steps of four lanes as the row holds, and gives their bytes. end is where
 * the source's first pixel ends. The CPU does not foresee the jump to the next row, so that is
 * prefetched. It is fetched forwards, which memory serves faster than backwards. */
VOPS_INLINE int mirror_steps(uint8_t *to, const uint8_t *end, int bytes, int advance, __m128i order,
                             ptrdiff_t src_ahead, ptrdiff_t dst_ahead)
{
    const __m256i orders = _mm256_broadcastsi128_si256(order);
    int done = 0;
    for (; done + 3 * advance + 16 <= bytes; done += 4 * advance) {
        vops_prefetch(end - bytes + done, src_ahead);
        vops_prefetch(to + done, dst_ahead);
        for (int at = done; at < done + 4 * advance; at += 2 * advance) {
            const __m256i pixels = _mm256_shuffle_epi8(
                vops_load_lanes(end - at - 16, end - at - advance - 16), orders);
            if (advance == 16)
                vops_store256(to + at, pixels);
            else
                vops_store_lanes(to + at, to + at + advance, pixels);
        }
    }
    return done;
}

/* Repeats or mirrors, 16 bytes at a time while they lie in the row, and then pixel by pixel. */
VOPS_INLINE void walk_row(Block block, VopsPlane dst, int y, int pixel_bytes, __m128i order)
{
    const uint8_t *from = block.src + y * block.stride;
    uint8_t *to = vops_plane_row(&dst, y);
    const int step = block.step;
    const int bytes = dst.width * pixel_bytes, advance = 16 / pixel_bytes * pixel_bytes;
    int done = 0;
    if (advance > 0 && step == 0) {
        const __m128i pixels = _mm_shuffle_epi8(vops_load_part128(from, pixel_bytes), order);
        for (; done + 16 <= bytes; done += advance)
            vops_store128(to + done, pixels);
        vops_store_part128(to + done, pixels, bytes - done);
        return;
    }
    const int in_vectors = advance > 0 ? bytes : 0;
    done =
        mirror_steps(to, from + pixel_bytes, in_vectors, advance, order, block.stride, dst.stride);
    for (; done + 16 <= in_vectors; done += advance)
        vops_store128(to + done,
                      _mm_shuffle_epi8(vops_load128(from + pixel_bytes - 16 - done), order));
    /* Where pixels fill a vector, one that overlaps finishes the row. */
    if (advance == 16 && bytes >= 16) {
        vops_store128(to + bytes - 16,
                      _mm_shuffle_epi8(vops_load128(from + pixel_bytes - bytes), order));
        return;
    }
    for (; done < bytes; done += pixel_bytes)
        memcpy(to + done, from + step * done, pixel_bytes);
}

VOPS_INLINE void walk_rows(Block block, VopsPlane dst, int pixel_bytes)
{
    const __m128i order =
        block.step ? walking_shuffle(-1, pixel_bytes) : walking_shuffle(0, pixel_bytes);
    for (int y = 0; y < dst.height; y++)
        walk_row(block, dst, y, pixel_bytes, order);
}

static void copy_block(Block block, VopsPlane dst, int pixel_bytes)
{
    if (block.step == 1 || dst.width == 1) {
        for (int y = 0; y < dst.height; y++)
            copy_bytes(vops_plane_row(&dst, y), block.src + y * block.stride,
                       dst.width * pixel_bytes, 2 * dst.stride);
    } else if (pixel_bytes == 1) {
        walk_rows(block, dst, 1);
    } else if (pixel_bytes == 2) {
        walk_rows(block, dst, 2);
    } else if (pixel_bytes == 3) {
        walk_rows(block, dst, 3);
    } else if (pixel_bytes == 4) {
        walk_rows(block, dst, 4);
    } else if (pixel_bytes == 12) {
        walk_rows(block, dst, 12);
    } else {
        walk_rows(block, dst, pixel_bytes);
    }
}

/* Where all rows are the same, only the first has to be worked out. */
static void write_block(Block block, VopsPlane dst, int pixel_bytes)
{
    if (block.stride == 0 && block.step != 1 && dst.height > 1) {
        VopsPlane first = dst;
        first.height = 1;
        copy_block(block, first, pixel_bytes);
        block = (Block){dst.data, 1, 0};
        dst.data += dst.stride;
        dst.height--;
    }
    copy_block(block, dst, pixel_bytes);
}

static Block find_block(const VopsWarpPlane *plane, VopsWarpRun columns, VopsWarpRun rows)
{
    const uint8_t *src = vops_warp_pixel(plane, columns.first, rows.first);
    if (src == plane->fill)
        return (Block){src, 0, 0};
    return (Block){src, columns.step, rows.step * plane->src.stride};
}

void vops_warp_copy_patch_avx2(const VopsWarpPlane *plane, int x, int y, bool mirrored,
                               const VopsPlane *dst)
{
    VopsWarpRun rows, columns;
    for (int top = 0; top < dst->height; top += rows.count) {
        rows = vops_warp_border_run(plane->border, y + top, plane->src.height, dst->height - top);
        for (int left = 0; left < dst->width; left += columns.count) {
            columns =
                vops_warp_border_run(plane->border, x + left, plane->src.width, dst->width - left);
            if (mirrored) {
                columns.first += columns.step * (columns.count - 1);
                columns.step = -columns.step;
            }
            const int place = mirrored ? dst->width - left - columns.count : left;
            const VopsPlane part = {vops_plane_row(dst, top) + place * plane->pixel_bytes,
                                    dst->stride, columns.count, rows.count, dst->channels};
            write_block(find_block(plane, columns, rows), part, plane->pixel_bytes);
        }
    }
}

void vops_warp_copy_window_avx2(const VopsWarpPlane *plane, int x, int y, VopsPlane dst)
{
    const int taps = dst.width, pixel_bytes = plane->pixel_bytes;
    int columns[VOPS_WARP_MOST_TAPS] = {0};
    bool in_order = true;
    for (int i = 0; i < taps; i++) {
        columns[i] = vops_border_index(plane->border, x + i, plane->src.width);
        in_order &= columns[i] >= 0 && columns[i] == columns[0] + i;
    }
    for (int j = 0; j < taps; j++) {
        const int row = vops_border_index(plane->border, y + j, plane->src.height);
        const int together = in_order && row >= 0 ? taps : 1;
        for (int i = 0; i < taps; i += together)
            copy_bytes(vops_plane_row(&dst, j) + i * pixel_bytes,
                       vops_warp_pixel(plane, columns[i], row), together * pixel_bytes, 0);
    }
}
