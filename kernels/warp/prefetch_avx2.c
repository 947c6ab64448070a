/* SPDX-License-Identifier: LGPL-2.1-or-later */
/* The CPU's own prefetcher cannot follow a slanted path, so each tile asks for the cache lines that
 * the next will read. This file lists them. */
#include "warp/tile_avx2.h"

/* In pixels. Footprints differ by one, samplers read past their taps, and a line that is left out
 * costs far more than one too many. */
enum {
    OUTLINE_MARGIN = 3
};

/* The points whose x lies within reach of slope * y, both counted from a footprint's centre. */
typedef struct Slab {
    float slope, reach;
} Slab;

/* The slab between the two sides of a parallelogram that run along (x, y), widened by a margin. */
static Slab find_slab(float x, float y, float area, int margin)
{
    if (fabsf(y) < 1)
        return (Slab){0, INFINITY};
    const float slope = x / y;
    return (Slab){slope, (area / fabsf(y) + (float)margin * (1 + fabsf(slope))) / 2};
}

/* Lists the bytes from first to last, or does nothing if the list is full. A footprint may start
 * anywhere in a line, so the last byte is listed too. */
VOPS_INLINE int list_row(Lines *lines, int count, ptrdiff_t row_start, int first, int last)
{
    const int end = count + (last - first) / CACHE_LINE + 2;
    const __m256i start = _mm256_set1_epi32((int32_t)row_start);
    const __m256i steps =
        _mm256_slli_epi32(_mm256_setr_epi32(0, 1, 2, 3, 4, 5, 6, 7), __builtin_ctz(CACHE_LINE));
    for (; count < end && end <= MOST_LINES; count += GROUP, first += GROUP * CACHE_LINE) {
        const __m256i bytes = _mm256_add_epi32(steps, _mm256_set1_epi32(first));
        vops_store256(lines->offsets + count,
                      _mm256_add_epi32(start, _mm256_min_epi32(bytes, _mm256_set1_epi32(last))));
    }
    return end;
}

static void end_list(Lines *lines, int count)
{
    lines->count = count <= MOST_LINES ? count : 0;
    for (int i = 0; i < SPARE_LINES; i++)
        lines->offsets[lines->count + i] = 0;
}

static void list_box(Lines *lines, const VopsWarpPlane *plane, VopsRect box)
{
    const ptrdiff_t stride = plane->src.stride;
    const int last = box.width * plane->pixel_bytes - 1;
    int count = 0;
    for (int row = 0; row < box.height && count <= MOST_LINES; row++)
        count = list_row(lines, count, row * stride, 0, last);
    end_list(lines, count);
}

/* The part of a box that lies in both slabs. */
static void list_slabs(Lines *lines, const VopsWarpPlane *plane, VopsRect box, const Slab slabs[2])
{
    const float half_width = (float)box.width / 2;
    int count = 0;
    for (int row = 0; row < box.height && count <= MOST_LINES; row++) {
        float left = -half_width, right = half_width;
        for (int i = 0; i < 2; i++) {
            const float middle = slabs[i].slope * (float)(2 * row + 1 - box.height) / 2;
            left = middle - slabs[i].reach > left ? middle - slabs[i].reach : left;
            right = middle + slabs[i].reach < right ? middle + slabs[i].reach : right;
        }
        const int first = (int)(left + half_width) * plane->pixel_bytes;
        const int last = (int)(right + half_width) * plane->pixel_bytes - 1;
        count = list_row(lines, count, row * plane->src.stride, first, vops_max(first, last));
    }
    end_list(lines, count);
}

/* A turned tile reads less than half of its footprint, and under an affine map all read alike. */
static void list_outline(Lines *lines, const VopsWarpPlane *plane, VopsRect box, int sign)
{
    const VopsWarpMap *map = plane->map;
    const float unit = 1.0F / VOPS_WARP_ONE / (1 << VOPS_WARP_GUARD_BITS);
    const float width = unit * (float)tile_width(plane->pixel_bytes), height = unit * TILE_HEIGHT;
    const float mirror = (float)sign;
    const float across[2] = {(float)map->x.per_column * width * mirror,
                             (float)map->y.per_column * width};
    const float down[2] = {(float)map->x.per_row * height * mirror, (float)map->y.per_row * height};
    const float area = fabsf(across[0] * down[1] - across[1] * down[0]);
    const Slab slabs[2] = {find_slab(across[0], across[1], area, map->taps + OUTLINE_MARGIN),
                           find_slab(down[0], down[1], area, map->taps + OUTLINE_MARGIN)};
    box.width += OUTLINE_MARGIN - 1;
    box.height += OUTLINE_MARGIN - 1;
    list_slabs(lines, plane, box, slabs);
}

/* A sign of 0 asks for the whole part. */
static const Lines *find_lines(const VopsWarpPlane *plane, VopsRect part, int sign,
                               Lookahead *lookahead)
{
    if (!sign) {
        list_box(&lookahead->box, plane, part);
        return &lookahead->box;
    }
    if (lookahead->outline_sign != sign)
        list_outline(&lookahead->outline, plane, part, sign);
    lookahead->outline_sign = sign;
    return &lookahead->outline;
}

Upcoming vops_warp_find_upcoming_avx2(const VopsWarpPlane *plane, VopsRect rect, VopsRect next,
                                      const VopsWarpFootprint *footprint, Lookahead *lookahead)
{
    Upcoming upcoming = nothing_upcoming(plane);
    if (next.width == 0 || plane->pixel_bytes > WIDEST_PREFETCHED_PIXEL)
        return upcoming;
    upcoming.dst_ahead =
        (next.y - rect.y) * plane->dst.stride + (next.x - rect.x) * plane->pixel_bytes;
    const VopsWarpSpan x = footprint->x, y = footprint->y;
    const VopsRect part =
        vops_rect_intersect((VopsRect){x.first, y.first, x.count, y.count},
                            (VopsRect){0, 0, plane->src.width, plane->src.height});
    if (part.height == 0)
        return upcoming;

    /* A patch is a copy of the whole box. */
    const bool regular = !plane->map->projective && part.width == x.count &&
                         part.height == y.count && next.width == tile_width(plane->pixel_bytes) &&
                         next.height == TILE_HEIGHT;
    const Lines *lines = find_lines(plane, part, regular ? x.sign * y.sign : 0, lookahead);
    upcoming.src = vops_plane_row(&plane->src, part.y) + part.x * plane->pixel_bytes;
    upcoming.lines = lines->offsets;
    upcoming.lines_per_row = vops_div_up(lines->count, rect.height);
    return upcoming;
}
